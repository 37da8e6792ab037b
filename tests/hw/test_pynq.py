"""plan, deploy, and what deploy writes: the driver, the test bench and the scripts."""

import ast
import json
import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import random_onnx
from detector_files import FAMILIES, save_detector
from harness import BUILD, ROOT, SHAPES, ask, make_vectors, refusal, run
from onnx_files import Graph
from PIL import ExifTags, Image

PYNQ = ("--device", "pynq-z2")
PICTURE = SHAPES / "samples/shapes00.jpg"


def deploy(vectors, folder):
    run("deploy", vectors, *PYNQ, "-o", folder)
    return folder


def on_board(folder, *arguments, status=0, fault=""):
    library = BUILD / "tests/libstand_in_accelerator.so"
    settings = {
        "PYTHONPATH": str(ROOT / "tests/support/stand_in"),
        "STAND_IN_LIBRARY": str(library),
        "STAND_IN_FAULT": fault,
        # For a sanitizer build of that library.
        "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
    }
    return run(*arguments, program=sys.executable, status=status, cwd=folder, env=os.environ | settings)


def driver(folder, *arguments, **options):
    return on_board(folder, "-m", "goldvec_pynq", *arguments, **options)


def require_golden_boxes(vectors, folder, picture, threshold):
    golden = ask("detect", vectors, picture, "--threshold", threshold)["detections"]
    found = json.loads(driver(folder, "detect", picture, "--threshold", threshold).stdout)["detections"]
    assert [each | {"image": str(picture)} for each in found] == golden != []


@pytest.fixture(scope="module")
def deployed(shapes, tmp_path_factory):
    return deploy(shapes, tmp_path_factory.mktemp("deployed"))


def test_yolov2_fits_in_48_million_cycles_and_runs_exactly_as_deployed(tmp_path):
    vectors = make_vectors(tmp_path, "yolov2", "--random-weights", 1, "--size", 416)
    plan = ask("plan", vectors, *PYNQ)
    assert plan["fits"]
    assert plan["pl_cycles"] + plan["host_cycles"] == plan["latency_cycles"] <= 48_000_000
    report = ask("cosim", vectors, "--target", "pl", "--chained")
    assert {row["ran_on"] for row in report["layers"] if row["op"] in ("conv", "maxpool")} == {"pl"}
    simulated = {row["name"]: row["cycles"] for row in report["layers"] if row.get("cycles")}
    assert simulated == {row["name"]: row["pl_cycles"] for row in plan["layers"] if row["pl_cycles"]}
    manual = (ROOT / "docs/pynq.md").read_text()
    assert run("plan", vectors, *PYNQ).stdout in manual


def test_assumptions_change_the_plan(shapes):
    usual = ask("plan", shapes, *PYNQ)
    assert ask("plan", shapes, *PYNQ, "--host-call-us", 0, "--host-byte-ns", 0)["host_cycles"] == 0
    slow = ask("plan", shapes, *PYNQ, "--ddr-efficiency", 0.01)
    assert {row["bound"] for row in slow["layers"]} == {"transfer", "host"}
    assert slow["pl_cycles"] > usual["pl_cycles"]
    assert ask("plan", shapes, *PYNQ, "--batch", 3)["latency_cycles"] == 3 * usual["latency_cycles"]
    assert "efficiency" in refusal("plan", shapes, *PYNQ, "--ddr-efficiency", 60)
    assert "cycles" not in ask("cosim", shapes, "--target", "pl")["layers"][0]


def test_synthesis_reports_are_shown_beside_the_estimate(data, shapes):
    report = ask("plan", shapes, *PYNQ, "--report", data / "hls-reports/conv-z7020/csynth.xml")["synthesis"]
    assert [report[key] for key in ("dsp", "bram36", "lut", "latency_cycles", "clock_ns")] == [11, 9, 20810, 24, 10.224]
    vitis = data / "hls-reports/finn-mvau-z7020/MVAU_hls_0_csynth.xml"
    assert ask("plan", shapes, *PYNQ, "--report", vitis)["synthesis"]["dsp"] == 48
    assert "not a csynth.xml" in refusal("plan", shapes, *PYNQ, "--report", PICTURE)


def test_what_the_board_cannot_run_is_refused_by_name(tmp_path):
    (tmp_path / "n.cfg").write_text("[net]\nwidth=70\nheight=70\nchannels=3\n[maxpool]\nsize=65\n[conv]\nfilters=1")
    vectors = make_vectors(tmp_path, tmp_path / "n.cfg", "--random-weights", 1)
    assert "000_maxpool" in refusal("deploy", vectors, *PYNQ, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_deploying_again_keeps_the_users_files(shapes, tmp_path):
    (deploy(shapes, tmp_path) / "hls/config.hpp").write_text("mine")
    assert "config.hpp" in ask("deploy", shapes, *PYNQ, "-o", tmp_path)["notes"][0]
    assert (tmp_path / "hls/config.hpp").read_text() == "mine"
    (tmp_path / "model.json").write_text("{}")
    assert "not goldvec's" in refusal("deploy", shapes, *PYNQ, "-o", tmp_path)


@pytest.mark.parametrize("size", [(400, 300), (31, 500), (128, 128), (1, 1)])
def test_the_driver_gives_the_golden_boxes(shapes, deployed, tmp_path, size):
    Image.open(PICTURE).resize(size).save(tmp_path / "picture.png")
    require_golden_boxes(shapes, deployed, tmp_path / "picture.png", 0.00001)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_driver_letterboxes_and_decodes_as_each_family_does(tmp_path, family):
    vectors = make_vectors(tmp_path, save_detector(family, tmp_path), "--calibrate", SHAPES / "calibration")
    deploy(vectors, tmp_path / "board")
    for size in (200, 123), (21, 50):
        Image.open(PICTURE).resize(size).save(tmp_path / "picture.png")
        require_golden_boxes(vectors, tmp_path / "board", tmp_path / "picture.png", 0.2)


@pytest.mark.parametrize("model", ["yolo-lite-voc", "yolo-fastest-1.1", "tiny-darknet"])
def test_the_driver_gives_the_golden_boxes_for_real_models(data, tmp_path, model):
    dog = data / "images/dog.jpg"
    vectors = make_vectors(tmp_path, data / f"models/{model}.cfg", "--calibrate", data / "images", pictures=[dog])
    for threshold in (0.25, 0.005):
        require_golden_boxes(vectors, deploy(vectors, tmp_path / "board"), dog, threshold)


@pytest.mark.parametrize(
    "options", ["", "--arithmetic shift --bias after --rounding half_even --overflow wrap", "--rounding toward_zero"]
)
def test_the_driver_checks_every_kind_of_layer(every_layer, tmp_path, options):
    vectors = make_vectors(tmp_path, every_layer, "--random-weights", 1, *options.split(), generate=["--directed"])
    folder = deploy(vectors, tmp_path / "board")
    verdict = driver(folder, "check", vectors).stdout
    assert "000_conv: pass" in verdict
    assert "On the host: 002_dropout, 003_add" in verdict
    require_golden_boxes(vectors, folder, PICTURE, 0.25)


def test_the_driver_computes_moves_and_products_of_tensors(tmp_path):
    g, sides = Graph([1, 4, 4, 4]), (4, 4, 4)
    x = random_onnx.conv(g, "x", sides)
    x = g.Min(g.Max(x, random_onnx.conv(g, x, sides)), random_onnx.conv(g, x, sides))
    x, _ = random_onnx.excited(g, g.MatMul(x, random_onnx.conv(g, x, sides)), sides)
    random_onnx.conv(g, g.Slice(g.Concat(x, random_onnx.conv(g, x, sides), axis=3), [1], [8], [3], [2]), sides)
    np.save(tmp_path / "x.npy", g.inputs(1)[0, 0])
    network = g.save(tmp_path / "net.onnx"), "--calibrate", tmp_path / "x.npy"
    vectors = make_vectors(tmp_path, *network, pictures=[tmp_path / "x.npy"])
    operators = {layer["op"] for layer in ask("inspect", vectors)["layers"]}
    assert operators >= {"strided", "concat", "maximum", "minimum", "mul", "matmul"}
    driver(deploy(vectors, tmp_path / "board"), "check", vectors, "--dump", tmp_path / "dump")
    run("compare", vectors, tmp_path / "dump")


def test_the_driver_runs_an_imported_model_or_deploy_says_why_not(data, tmp_path):
    folder, dog = data / "dense/small-cnn", data / "images/dog.jpg"
    vectors = make_vectors(
        tmp_path, folder / "resnet8_qonnx.onnx", "--bgr", "--mean", 0.4, "--std", "1,2,3", pictures=[dog]
    )
    assert "_rescale" in driver(deploy(vectors, tmp_path / "board"), "check", vectors).stdout
    require_golden_boxes(vectors, tmp_path / "board", dog, 0.001)
    for options, cause in ([], "as gemmlowp does"), (["--arithmetic", "scaled"], "it has no softmax"):
        run("quantize", folder / "pretrainedResnet_quant.tflite", *options, "-o", tmp_path / "model.h5")
        assert cause in refusal("deploy", tmp_path / "model.h5", *PYNQ, "-o", tmp_path / "other")


def test_a_faulty_board_fails_the_check_and_its_dump_goes_to_compare(shapes, deployed, tmp_path):
    assert driver(deployed, "check", shapes, "--dump", tmp_path / "good").stdout.count("pass") == 13
    assert ask("compare", shapes, tmp_path / "good", "--partial")["passed"]
    assert (
        "000_conv: 1 bytes differ"
        in driver(deployed, "check", shapes, "--dump", tmp_path / "bad", fault="flip", status=1).stdout
    )
    assert ask("compare", shapes, tmp_path / "bad", "--partial", status=1)["first_wrong"] == "000_conv"
    other = make_vectors(tmp_path, SHAPES / "shapes.cfg", "--rounding", "floor")
    assert "deployed model" in driver(deployed, "check", other, status=2).stderr


def test_cases_that_the_board_cannot_run_fail_its_check_unless_that_is_allowed(shapes, deployed, tmp_path):
    run("generate", shapes, PICTURE, "--directed", "-o", tmp_path / "v.h5")
    assert "directed_001_maxpool_0" in driver(deployed, "check", tmp_path / "v.h5", status=1).stdout
    assert "directed_001_maxpool_0" in driver(deployed, "check", tmp_path / "v.h5", "--partial").stdout


def test_the_driver_turns_a_picture_as_its_exif_says(shapes, deployed, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.open(PICTURE).resize((200, 120)).save(tmp_path / "turned.png", exif=exif)
    require_golden_boxes(shapes, deployed, tmp_path / "turned.png", 0.001)


def test_a_stalled_dma_times_out(deployed):
    message = driver(deployed, "--timeout", 0.05, "detect", PICTURE, fault="stall", status=1).stderr
    assert "timed out after 0.05 s while running 001_maxpool" in message
    assert "parameters: busy" in message


def test_the_driver_issues_the_calls_that_the_plan_counts(shapes, deployed):
    code = """
import goldvec_pynq, numpy, pynq
board = goldvec_pynq.Board(".")
frames = [board.run(numpy.ones((128, 128, 3), "int8"))["015_conv"] for _ in range(2)]
assert (frames[0] == frames[1]).all()
print(len(pynq.register_writes) // 2)
"""
    plan = ask("plan", shapes, *PYNQ, "--clock-mhz", 1, "--host-call-us", 1, "--host-byte-ns", 0)
    host_layers = sum(row["bound"] == "host" for row in plan["layers"])
    assert int(on_board(deployed, "-c", code).stdout) == plan["host_cycles"] - host_layers


def test_the_driver_reads_the_registers_by_name(deployed):
    code = """
import goldvec_pynq, json, numpy
board = goldvec_pynq.Board(".")
board.run(numpy.ones((128, 128, 3), "int8"))
print(json.dumps(board.settings()))
"""
    settings = json.loads(on_board(deployed, "-c", code).stdout)
    last = json.loads((deployed / "model.json").read_text())["layers"][-1]
    assert [settings["output_rows"], settings["output_columns"]] == last["shape"][:2]
    assert settings["output_blocks"] == -(-last["shape"][2] // 8)
    assert [settings[name] for name in ("pool", "kernel_columns", "rounding", "group_blocks")] == [0, 1, 4, 6]


def test_the_driver_is_python_3_8():
    for path in (ROOT / "hw/pynq/goldvec_pynq").glob("*.py"):
        ast.parse(path.read_text(), feature_version=(3, 8))


@pytest.mark.parametrize("headers", ["stand-ins", "hls4ml"])
def test_the_test_bench_passes_and_can_fail(shapes, deployed, tmp_path, headers):
    includes = [f"-I{ROOT}/hw/standins/hls"]
    if headers == "hls4ml":
        (package,) = find_spec("hls4ml").submodule_search_locations
        includes.insert(0, f"-I{package}/templates/vivado/ap_types")
    sources = [deployed / "hls/accelerator.cpp", deployed / "hls/testbench.cpp"]
    subprocess.run(
        ["g++", "-std=c++14", "-O1", "-w", "-pthread", *includes, *sources, "-o", tmp_path / "bench"], check=True
    )
    run("export", shapes, "--format", "bin", "--layout", "blocked:8", "-o", tmp_path)
    case = tmp_path / "shapes00"
    assert run(deployed, case, program=tmp_path / "bench").stdout.count("PASS") == 13
    assert run(deployed, case, "008_conv", program=tmp_path / "bench").stdout.count("PASS") == 1
    (np.fromfile(case / "015_conv.bin", np.uint8) ^ 1).tofile(case / "015_conv.bin")
    assert "FAIL" in run(deployed, case, program=tmp_path / "bench", status=1).stderr
    run(deployed, case, "no_such_layer", program=tmp_path / "bench", status=1)
    run(deployed, tmp_path / "missing", program=tmp_path / "bench", status=1)


def test_the_vendor_scripts_are_sound_tcl(deployed, tmp_path):
    """Every vendor command is only printed, so this shows no more than that the scripts run to their end."""
    prelude = "proc unknown args { puts $args; return 0 }; source [lindex $argv 0]"
    (tmp_path / "trace.tcl").write_text(prelude)
    settings = os.environ | {"GOLDVEC_CASE": "a [case]", "GOLDVEC_STEPS": "csim csynth cosim export"}
    trace = run(tmp_path / "trace.tcl", deployed / "hls/vitis.tcl", program="tclsh", env=settings).stdout
    assert [line.split()[0] for line in trace.splitlines()][-4:] == [
        "csim_design",
        "csynth_design",
        "cosim_design",
        "export_design",
    ]
    assert "a [case]" in trace
    trace = run(tmp_path / "trace.tcl", deployed / "vivado.tcl", program="tclsh", status=1)
    assert "wait_on_run impl_1" in trace.stdout
    assert "goldvec_wrapper.bit" in trace.stderr
    settings = os.environ | {"GOLDVEC_CORE": "rtl"}
    trace = run(tmp_path / "trace.tcl", deployed / "vivado.tcl", program="tclsh", status=1, env=settings).stdout
    assert "rtl/goldvec_accelerator.sv" in trace
    assert "*:rtl:goldvec_accelerator" in trace
    assert "wait_on_run impl_1" in trace
