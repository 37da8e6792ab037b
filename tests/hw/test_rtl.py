"""The target rtl. Each distinct text of Verilog costs a build of some seconds, so these tests share few."""

import json
import os
import re
import shutil
import struct
import sys
from concurrent.futures import ThreadPoolExecutor

import goldvec
import numpy as np
import pytest
from harness import BUILD, ROOT, ask, make_vectors, refusal, run, with_room

RTL = ("--target", "rtl")
CORE = ROOT / "hw/rtl"
EXAMPLE = CORE / "example/pointwise.json"
PLANTED = ROOT / "tests/hw/rtl/planted.sv"
FAULTS = re.findall(r"\w+", re.search(r"typedef enum .*?\{(.*?)\}", PLANTED.read_text(), re.DOTALL)[1].lower())


def cycles(report):
    return {row["name"]: row["cycles"] for row in report["layers"] if row.get("cycles")}


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def plant(folder, fault, watchdog=20000):
    """The options that run a copy of the core with that fault."""
    for source in [*CORE.glob("*.sv"), PLANTED]:
        shutil.copy(source, folder)
    replace(
        folder / "goldvec_rounder.sv",
        "32'(increment)",
        f"32'(increment && planted.fault != {FAULTS.index('truncates')})",
    )
    (folder / "fault.hex").write_text(f"{FAULTS.index(fault):x}\n")
    return (*RTL, "--rtl", folder, "--top", "planted", "--watchdog", watchdog)


def describe(folder, **changes):
    """The example's file, with some keys changed or, for Ellipsis, left out."""
    keys = json.loads(EXAMPLE.read_text()) | changes
    (folder / "design.json").write_text(json.dumps({key: value for key, value in keys.items() if value is not ...}))
    return (*RTL, "--interface", folder / "design.json", "--rtl", EXAMPLE.parent)


@pytest.mark.parametrize("options", ["--chained", "--stalls 30"])
def test_a_real_detector_is_exact_on_the_core(data, tmp_path, options):
    dog = data / "images/dog.jpg"
    vectors = make_vectors(tmp_path, data / "models/yolo-lite-voc.cfg", "--calibrate", dog, pictures=[dog])
    report = ask("cosim", vectors, *RTL, *options.split())
    assert [row["ran_on"] for row in report["layers"]] == ["rtl"] * 12
    if options == "--chained":
        planned = {row["name"]: row["pl_cycles"] for row in ask("plan", vectors, "--device", "pynq-z2")["layers"]}
        assert planned == pytest.approx(cycles(report), rel=0.05)


@pytest.mark.parametrize("options", ["", "--arithmetic shift --bias after --rounding half_even --overflow wrap"])
def test_directed_vectors_for_every_kind_of_layer_are_exact(every_layer, tmp_path, options):
    vectors = make_vectors(tmp_path, every_layer, "--random-weights", 1, *options.split(), generate=["--directed"])
    report = ask("cosim", vectors, *RTL, "--chained", "--stalls", 20)
    assert report["cases"] > 10
    assert {row["ran_on"] for row in report["layers"] if row["op"] in ("conv", "maxpool")} == {"rtl"}


def test_the_core_is_built_at_the_sizes_that_goldvec_plans_for(every_layer, tmp_path):
    """These cut every layer into many tiles, and a kernel into several runs of taps."""
    vectors = make_vectors(tmp_path, every_layer, "--random-weights", 1)
    program = BUILD / "tests/hw/planted/pl_small/goldvec"
    assert ask("cosim", vectors, *RTL, "--chained", "--stalls", 20, program=program)["passed"]


def test_stalls_are_seeded_and_cost_cycles_as_slow_memory_does(shapes):
    def count(*options):
        return cycles(ask("cosim", shapes, *RTL, "--layer", 15, *options))["015_conv"]

    assert count() == count("--stalls", 20, "--seed", 1) != count("--seed", 2)
    assert count("--stalls", 0, "--ddr-efficiency", 1) < count("--stalls", 0) < count("--stalls", 60)


def test_the_wrapper_passes_without_a_fault(shapes, tmp_path):
    assert ask("cosim", shapes, *plant(tmp_path, "none"), "--layer", 15)["passed"]


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("drops_tlast", "results_TLAST is missing on the last beat"),
        ("early_tlast", "results_TLAST came early, on beat 11 of"),
        ("changes_data", "results_TDATA changed during a stall"),
        ("drops_tvalid", "results_TVALID fell during a stall"),
        ("waits_for_tready", "results_TVALID waits for TREADY"),
        ("loses_a_byte", "results_TKEEP leaves out bytes of beat 11"),
        ("sends_too_much", "results offers a beat after all"),
        ("valid_in_reset", "results_TVALID is high during reset"),
        ("pixels_hang", r"deadlock: .*pixels hangs after 100 of \d+ beats, with pixels_TREADY low"),
        ("results_hang", "deadlock: .*pixels is complete; parameters is complete; results hangs after 10 of"),
        ("ignores_tvalid", "deadlock: .*pixels hangs"),
        ("never_done", "deadlock: every stream is complete, but s_axi_control never says done"),
        ("no_response", "deadlock: s_axi_control_BVALID stays low in a write to offset 0x20"),
        ("early_response", "s_axi_control_BVALID rose before the request"),
        ("error_response", "s_axi_control_BRESP is 2, not OKAY"),
        ("asserts", r"planted.sv:\d+: .*failed assertion"),
    ],
)
def test_a_broken_rule_is_caught_and_named(shapes, tmp_path, fault, named):
    (row,) = ask("cosim", shapes, *plant(tmp_path, fault), "--layer", 15, status=1)["layers"]
    assert row["cause"] == "protocol"
    assert re.search(named, row["note"]), row["note"]


def test_a_rounding_fault_is_named_and_shrunk(shapes, tmp_path):
    options = (*plant(tmp_path, "truncates"), "--layer", 15)
    assert ask("cosim", shapes, *options, status=1)["layers"][0]["cause"] == "rounding:floor"
    assert ask("shrink", shapes, *options, "-o", tmp_path / "small.h5")["confirmed"]
    assert not ask("cosim", tmp_path / "small.h5", *options, status=1)["passed"]


def test_the_schedule_goes_on_after_a_deadlock_and_the_waveform_is_of_it(tmp_path):
    layers = "[net] width=8 height=6 channels=3 [conv] filters=4 [conv] filters=9 activation=leaky [maxpool] size=2 stride=2 [conv] filters=5"
    (tmp_path / "n.cfg").write_text("\n".join(layers.split()))
    vectors = make_vectors(tmp_path, tmp_path / "n.cfg", "--random-weights", 1)
    options = (*plant(tmp_path, "hangs_when_fused", watchdog=1000), "--waveform", tmp_path / "wave.fst")
    assert "no waveform" in ask("cosim", vectors, *options)["notes"][-1]
    assert not (tmp_path / "wave.fst").exists()

    report = ask("cosim", vectors, *options, "--chained", status=1)
    assert [row["status"] for row in report["layers"]] == ["pass", "pass", "fail", "inherited"]
    assert "002_maxpool" in report["notes"][-1]
    # An FST file's header gives its first and last times. There are two to a cycle.
    first, last = struct.unpack_from(">QQ", (tmp_path / "wave.fst").read_bytes(), 9)
    assert first // 2 > cycles(report)["000_conv"]
    assert last // 2 == int(re.search(r"at cycle (\d+)", report["layers"][2]["note"])[1])

    whole = (tmp_path / "wave.fst").read_bytes()
    assert "wave.fst: cannot be written" in refusal(
        "cosim", vectors, *options, "--chained", **with_room(len(whole) - 100)
    )
    assert (tmp_path / "wave.fst").read_bytes() == whole


def test_a_described_design_runs_its_layers(shapes):
    report = ask("cosim", shapes, *RTL, "--interface", EXAMPLE)
    assert [row["name"] for row in report["layers"] if row["ran_on"] == "rtl"] == ["015_conv"] == list(cycles(report))


def test_a_wrong_layout_in_the_file_is_diagnosed(shapes, tmp_path):
    options = describe(tmp_path, output={"port": "results", "bits": 16, "layout": "chw"})
    assert ask("cosim", shapes, *options, "--layer", 15, status=1)["layers"][0]["cause"] == "layout:hwc"


def test_the_file_may_be_saved_by_any_editor(shapes, tmp_path):
    options = describe(tmp_path, writes={"offset": 32.0, "value": {"16": "Output_Channels", "0x0": "input_channels"}})
    text = "// A comment\n" + json.dumps(json.loads((tmp_path / "design.json").read_text()), indent="\t")
    (tmp_path / "design.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert ask("cosim", shapes, *options, "--layer", 15)["passed"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"clok": "clk"}, "design.json: 'clok' is not one of"),
        ({"Clock": "clk"}, "clock is given twice"),
        ({"output": ...}, "design.json: output is missing"),
        ({"layers": ...}, "give either ops or layers"),
        ({"layers": ["099_conv"]}, "design.json: layers: there is no layer '099_conv'"),
        ({"top": "--help"}, "design.json: top: '--help' is not a Verilog name"),
        ({"top": "absent"}, "'absent' was not found"),
        ({"sources": ["absent.sv"]}, "absent.sv"),
        ({"clock": "aclk"}, "design.json: pointwise has no port aclk; among its ports are clk"),
        ({"output": {"port": "pixels"}}, "the port pixels_tdata of pointwise must be an output"),
        ({"control": None}, "need a control port"),
        ({"writes": [{"offset": 2, "value": 0}]}, "writes: item 1: offset: 0x2 is not a multiple of 4"),
        ({"writes": [{"offset": 256, "value": 0}]}, "0x100 does not fit the 7 bits of s_axi_awaddr"),
        ({"writes": [{"offset": 32, "value": "rows"}]}, "writes: item 1: value: 'rows' is not one of: input_rows"),
        ({"writes": [{"offset": 32, "value": {"0": 4, "2": 0}}]}, "4 is not a whole number in -2..3"),
        ({"writes": [{"offset": 32, "value": "multiplier"}]}, "its multiplier differs from channel to channel"),
        ({"inputs": {"port": "filters", "send": {"array": "multiplier", "bits": 8}}}, "does not fit in 8 bits"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(shapes, tmp_path, changes, message):
    assert message in refusal("cosim", shapes, *describe(tmp_path, **changes), "--layer", 15)


def test_bad_options_and_bad_verilog_are_refused(shapes, tmp_path):
    (tmp_path / "design.json").write_text('{"top": "a",\n"top": "b"}')
    assert "given twice" in refusal("cosim", shapes, *RTL, "--interface", tmp_path / "design.json")
    (tmp_path / "design.json").write_text('{"top":\n}')
    assert "design.json: parse error at line 2" in refusal(
        "cosim", shapes, *RTL, "--interface", tmp_path / "design.json"
    )
    assert "no .v or .sv" in refusal("cosim", shapes, *RTL, "--rtl", tmp_path)
    (tmp_path / "a.v").write_text("module a;\nwire;\nendmodule")
    assert "a.v:2:" in refusal("cosim", shapes, *RTL, "--rtl", tmp_path, "--top", "a")
    assert "not the name of a module" in refusal("cosim", shapes, *RTL, "--rtl", tmp_path, "--top", "a;b")
    assert "0 to 90" in refusal("cosim", shapes, *RTL, "--stalls", 100)
    assert "must end in .fst" in refusal("cosim", shapes, *RTL, "--waveform", shapes)
    assert "for the target rtl" in refusal("cosim", shapes, "--target", "pl", "--stalls", 5)
    options = plant(tmp_path, "none")
    (tmp_path / "a.v").unlink()
    (tmp_path / "fault.hex").unlink()
    assert "fault.hex: $readmem file not found" in refusal("cosim", shapes, *options)


def test_without_verilator_it_says_how_to_get_it(shapes, tmp_path):
    assert "apt install verilator" in refusal("cosim", shapes, *RTL, env=os.environ | {"PATH": str(tmp_path)})


def test_the_cache_is_shared_and_notices_an_included_file(shapes, tmp_path):
    """In a folder and under names that a shell or make would misread."""
    folder, cache = tmp_path / "my (design); #1", tmp_path / "the cache"
    folder.mkdir()
    shutil.copy(EXAMPLE.with_suffix(".sv"), folder / "-a `b` 'c'.sv")
    replace(folder / "-a `b` 'c'.sv", "sum > 127", 'sum >\n`include "../highest.svh"\n')
    sources = [str(CORE / "goldvec_registers.sv"), str(CORE / "goldvec_control.sv"), "-a `b` 'c'.sv"]
    describe(folder, sources=sources)

    def passes(_=None):
        settings = os.environ | {"GOLDVEC_CACHE": str(cache)}
        arguments = ("cosim", shapes, *RTL, "--interface", folder / "design.json", "--layer", 15)
        return ask(*arguments, status=None, env=settings)["passed"]

    (tmp_path / "highest.svh").write_text("127")
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(passes, range(3))) == [True] * 3
    (built,) = cache.rglob("*.so")
    before = built.stat().st_mtime_ns
    (tmp_path / "highest.svh").write_text("-99")
    assert not passes()
    (tmp_path / "highest.svh").write_text("127")
    assert passes()
    assert built.stat().st_mtime_ns == before


def test_python_takes_the_same_options(shapes, tmp_path):
    vectors = goldvec.Vectors(shapes)
    options = goldvec.Rtl(interface=EXAMPLE, stalls=40, seed=7)
    report = goldvec.cosim(vectors, "rtl", rtl=options, layer=15)
    same = ask("cosim", shapes, *RTL, "--interface", EXAMPLE, "--stalls", 40, "--seed", 7, "--layer", 15)
    assert report["layers"] == same["layers"]
    plant(tmp_path, "truncates")
    options = goldvec.Rtl(tmp_path, top="planted")
    assert goldvec.shrink(vectors, tmp_path / "small.h5", target="rtl", rtl=options, layer=15)["confirmed"]
    with pytest.raises(goldvec.InputError, match="watchdog"):
        goldvec.cosim(vectors, "rtl", rtl=goldvec.Rtl(watchdog=0))


def test_all_that_follows_from_the_register_map_is_up_to_date(tmp_path):
    run(ROOT / "tools/registers.py", "--check", program=sys.executable)
    for folder in ("hw", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "tools").mkdir()
    script = shutil.copy(ROOT / "tools/registers.py", tmp_path / "tools")
    replace(tmp_path / "hw/registers.toml", "first_offset = 0x20", "first_offset = 0x40")
    assert run(script, "--check", program=sys.executable, status=1).stdout.count("out of date") == 5


def test_the_core_and_the_kernel_have_the_same_sizes():
    parameters = re.findall(r"parameter int \w+ *= (\d+)", (CORE / "goldvec_accelerator.sv").read_text())
    assert f"#define GOLDVEC_SIZES {', '.join(parameters)}\n" in (ROOT / "hw/hls/config.hpp").read_text()


SCALER = """
module scaler (
    input logic ap_clk, ap_rst_n, in_tvalid, in_tlast, out_tready,
    input logic [23:0] in_tdata,
    input logic signed [31:0] shift,
    output logic in_tready, out_tvalid, out_tlast,
    output logic [39:0] out_tdata
);
  assign {in_tready, out_tvalid, out_tlast} = {out_tready, in_tvalid, in_tlast};
  for (genvar i = 0; i < 2; i++) assign out_tdata[20*i+:20] = 20'(32'($signed(in_tdata[12*i+:12])) * 300 >>> shift);
endmodule
"""


def test_a_described_design_has_streams_of_any_width(tmp_path):
    design = {"top": "scaler", "ops": ["conv"], "control": None, "pins": {"shift": "shift"}}
    design["inputs"] = [{"port": "in", "send": [{"array": "input", "bits": 12}]}]
    design["output"] = {"port": "out", "bits": 20}
    (tmp_path / "scaler.sv").write_text(SCALER)
    (tmp_path / "design.json").write_text(json.dumps(design))
    causes = []
    for rounding in ("floor", "half_up"):
        builder = goldvec.ModelBuilder()
        builder.input((3, 2, 1), "int12")
        builder.conv([[[[300]]]], weights_format="int10", shift=3, rounding=rounding, format="int20")
        inputs = np.int16([-2048, 2047, -1, 1, 3, -777]).reshape(3, 2, 1)
        vectors = goldvec.generate(builder.build(), inputs, tmp_path / "vectors.h5")
        causes.append(
            goldvec.cosim(vectors, "rtl", rtl=goldvec.Rtl(interface=tmp_path / "design.json")).layers[0]["cause"]
        )
    assert causes[0] is None
    assert "rounding:floor" in causes[1]
