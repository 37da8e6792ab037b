"""Runs each `goldvec` line of the manual and of --help, with the bundled detector standing for the user's files."""

import json
import os
import re
import shutil
import subprocess

import detector_files
import goldvec
import numpy as np
import onnx_files
import pytest
import tflite_files
from harness import BUILD, ROOT, SHAPES, run
from made_up_results import write_results
from PIL import Image

COMMANDS = re.findall(r"^  ([a-z]+) ", run("--help").stdout, re.M)
# The walk-through has a test of its own.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/walkthrough.md"})]
BLOCKS = {
    f"{page.stem}-{index}": lines
    for page in PAGES
    for index, block in enumerate(re.findall(r"```sh\n(.*?)```", page.read_text(), re.S))
    if (lines := re.findall(r"^(?:build/)?(goldvec .*)", block, re.M))
}


def add_darknet_files(folder):
    for kind in "cfg", "weights", "names":
        shutil.copy(SHAPES / f"shapes.{kind}", folder / f"my.{kind}")
    (folder / "photos").mkdir()
    for name in "dog.jpg", "photos/a.jpg":
        shutil.copy(SHAPES / "samples/shapes00.jpg", folder / name)
    width, height = Image.open(folder / "dog.jpg").size
    labels = {
        "images": [{"id": 1, "file_name": "dog.jpg"}],
        "categories": [{"id": 1, "name": (folder / "my.names").read_text().split()[0]}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [0, 0, width / 2, height / 2]}],
    }
    (folder / "instances.json").write_text(json.dumps(labels))


def add_foreign_files(folder):
    for name, filters, window in ("float", 4, 1), ("classifier", 4, 8), ("detector", 5 * 7, 2):
        graph = onnx_files.Graph([1, 3, 8, 8])
        graph.Conv("x", graph.weights(filters, 3, window, window), strides=[window] * 2)
        graph.save(folder / f"{name}.onnx")
    np.save(folder / "inputs.npy", graph.inputs(3))
    graph = tflite_files.Graph([1, 4])
    graph.op("RELU", [0])
    graph.save(folder / "int8.tflite")
    detector_files.yolov8().save(folder / "yolov8n.onnx")


def add_results(folder):
    """What a test bench, a device and a simulator might give."""
    for command in [
        "quantize my.cfg -o model.h5 --method ranges",
        "generate model.h5 dog.jpg -o vectors.h5",
        "export vectors.h5 -o dump",
        "export vectors.h5 --layer 002_conv --format hex --layout hwc -o bench",
        "probe -o probe.h5",
        "export probe.h5 -o answers",
    ]:
        run(*command.split(), cwd=folder)
    shutil.copy(folder / "bench/dog/002_conv.hex", folder / "out.hex")
    for name in "golden.txt", "out.txt":
        np.savetxt(folder / name, np.load(folder / "dump/dog/002_conv.npy").transpose(1, 2, 0).ravel(), "%d")
    found = json.loads(run("detect", "model.h5", "dog.jpg", "--json", cwd=folder).stdout)["detections"]
    rows = [[each["class"], each["score"], *each["box"]] for each in found]
    np.savetxt(folder / "boxes.csv", rows, "%g", ",", header="class,score,x1,y1,x2,y2", comments="")
    write_results(folder / "results.csv", 20)
    shutil.copytree(
        ROOT / "hw/rtl", folder / "board/vitis/pynq_z2/syn/verilog", ignore=shutil.ignore_patterns("example")
    )
    design = json.loads((ROOT / "hw/rtl/example/pointwise.json").read_text())
    design["sources"] = [str(ROOT / "hw/rtl/example" / source) for source in design["sources"]]
    (folder / "design.json").write_text(json.dumps(design))


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    for add in add_darknet_files, add_foreign_files, add_results:
        add(folder)
    return folder


@pytest.fixture
def desk(users_files, tmp_path):
    return shutil.copytree(users_files, tmp_path / "desk")


def run_lines(lines, folder):
    for line in lines:
        result = subprocess.run(
            ["bash", "-c", line],
            cwd=folder,
            env=os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, f"{line}\n{result.stdout[-2000:]}{result.stderr}"


@pytest.mark.parametrize("block", BLOCKS)
def test_the_manuals_commands_work(block, desk):
    if block.startswith("versal"):
        network, random = goldvec.Network(16), np.random.default_rng(0)
        for inputs, outputs in (16, 64), (64, 32), (32, 32), (32, 8):
            network.dense(random.normal(size=(outputs, inputs)), activation="relu")
        samples = random.normal(size=(8, 16))
        goldvec.generate(goldvec.quantize(network, samples), samples, desk / "vectors.h5")
    if block.startswith("README"):
        # It quantizes anew, so the test bench's output must follow its export.
        run_lines([*BLOCKS[block][:-1], "cp export/dog/002_conv.hex out.hex"], desk)
    run_lines(BLOCKS[block][-1:] if block.startswith("README") else BLOCKS[block], desk)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_commands_help_has_an_example_that_works(command, desk):
    lines = [line.strip() for line in run(command, "--help").stdout.split("Example:")[1].strip().splitlines()]
    assert lines and all(line.startswith(f"goldvec {command} ") for line in lines)
    if command == "shrink":
        (desk / "out.hex").write_text(re.sub(r"(?m)[0-9a-f]$", "0", (desk / "out.hex").read_text()))
    run_lines(lines, desk)


def test_the_manual_is_found_and_its_links_lead_somewhere():
    assert len(COMMANDS) >= 19 and len(BLOCKS) >= 15
    for page in ROOT / "README.md", *ROOT.glob("docs/*.md"):
        for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M) if heading else []
            assert not heading or heading in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
            ], f"{page.name}: #{heading}"


def test_the_architecture_page_names_every_folder_and_no_other():
    named = set(re.findall(r"^\| `([\w/]+)/`", (ROOT / "docs/architecture.md").read_text(), re.M))
    tops = ["sim", "vectors", "hw", "golden", "bindings", "tools"]
    below = {
        f"{top}/{path.name}"
        for top in tops
        for path in (ROOT / top).iterdir()
        if path.is_dir() and path.name[0] not in "._"
    }
    assert named == {*tops, "tests", *below}
