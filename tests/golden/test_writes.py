"""No write loses anything: not by a kill, not by a full disk, and not by landing on an input."""

import fcntl
import os
import shutil
import signal

import goldvec
import h5py
import numpy as np
import pytest
from harness import FORMAT_1, SHAPES, dump_of, refusal, run, with_room
from made_up_results import write_results
from onnx_files import Graph

SMALL_CFG = "[net]\nwidth=8\nheight=8\nchannels=3\n[convolutional]\nfilters=2\n"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    shutil.copy(FORMAT_1 / "vectors.h5", folder / "v.h5")
    (folder / "set").mkdir()
    shutil.copy(SHAPES / "samples/shapes00.jpg", folder / "set/a.jpg")
    (folder / "set/a.txt").write_text("0 .5 .5 .2 .2")
    (folder / "n.cfg").write_text(SMALL_CFG)
    (folder / "n.weights").write_bytes(np.float32([0, 0, 0, 0, *range(8)]).tobytes())
    (folder / "n.names").write_text("a")
    write_results(folder / "runs.csv", 20)
    g = Graph([1, 16])
    g.MatMul("x", g.weights(16, 16))
    g.save(folder / "n.onnx", save_as_external_data=True, location="n.data", size_threshold=0)
    run("quantize", "n.onnx", "-o", "dense.h5", cwd=folder)
    dump_of(folder / "v.h5", folder / "dump", "--layer", 1)
    np.save(folder / "dump/shapes/001_conv.npy", np.load(folder / "dump/shapes/001_conv.npy") ^ 1)
    return folder


@pytest.fixture
def folder(originals, tmp_path):
    return shutil.copytree(originals, tmp_path / "work")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def kill_at_first_write(folder, *arguments, **options):
    """The kernel sends the signal as the first bytes reach any file of the folder."""
    watch = os.open(folder, os.O_RDONLY)

    def arm():
        fcntl.fcntl(watch, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(watch, fcntl.F_NOTIFY, fcntl.DN_MODIFY)

    try:
        run(*arguments, status=-signal.SIGKILL, preexec_fn=arm, pass_fds=[watch], **options)
    finally:
        os.close(watch)


@pytest.mark.parametrize(
    "command",
    [
        "quantize n.cfg -o out.h5",
        "generate v.h5 set -o out.h5",
        "shrink v.h5 dump --layer 1 -o out.h5",
        "probe -o out.h5",
        "export v.h5 -o out.onnx",
        "detect v.h5 set --draw out.png",
        "eval v.h5 --dataset set --save-detections out.json",
        "compare v.h5 dump --layer 1 --html out.html",
        "cosim v.h5 --target pl --junit out.xml",
        "plan dense.h5 --device vek280 --plot out.svg",
        "study --html out.html",
    ],
)
def test_a_full_disk_or_a_kill_leaves_the_earlier_file_whole(folder, command):
    output = folder / command.split()[-1]
    output.write_text("earlier")
    before = contents(folder)
    assert f"{output.name}: cannot be written" in refusal(*command.split(), cwd=folder, **with_room(50))
    assert contents(folder) == before
    kill_at_first_write(folder, *command.split(), cwd=folder)
    after = contents(folder)
    (partial,) = after.keys() - before.keys()
    assert before.items() <= after.items()
    assert partial.match(".goldvec-*.partial")
    if output.suffix == ".h5":
        refusal("inspect", partial)


@pytest.mark.parametrize("room", [100, 50_000, 600_000])
def test_the_disk_may_fill_at_any_point_of_a_vector_file(shapes, tmp_path, room):
    (tmp_path / "out.h5").write_text("old")
    message = refusal("generate", shapes, SHAPES / "samples", "-o", tmp_path / "out.h5", **with_room(room))
    assert "out.h5: cannot be written" in message
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("command", "written", "mark"),
    [
        ("export v.h5 --layer 1 --format hex -o out", "out/shapes", "manifest.json"),
        ("deploy v.h5 --device pynq-z2 -o out", "out", "model.json"),
        ("deploy dense.h5 --device vek280 -o out", "out", "design.mk"),
    ],
)
def test_an_unfinished_folder_has_only_whole_files_and_can_be_written_again(folder, command, written, mark):
    run(*command.split(), cwd=folder)
    finished = contents(folder / "out")
    mark = folder / "out" / mark

    def assert_whole():
        assert all(path.read_bytes() == data for path, data in finished.items() if path != mark)

    kill_at_first_write(folder / written, *command.split(), cwd=folder)
    assert_whole()
    assert "cannot be written" in refusal(*command.split(), cwd=folder, **with_room(200))
    assert_whole()
    assert not mark.exists() or (mark.name == "model.json" and "layers" not in mark.read_text())
    run(*command.split(), cwd=folder)
    assert finished.items() <= contents(folder / "out").items()


@pytest.mark.parametrize(
    ("command", "inputs"),
    [
        ("quantize n.cfg --calibrate set -o", "n.cfg n.weights n.names set/a.jpg"),
        ("quantize n.onnx -o", "n.onnx n.data"),
        ("generate v.h5 set -o", "v.h5 set/../v.h5 set/a.jpg"),
        ("detect v.h5 set --draw", "set/a.jpg"),
        ("eval v.h5 --dataset set --save-detections", "v.h5 set/a.jpg set/a.txt"),
        ("cosim v.h5 --target pl --html", "v.h5"),
        ("cosim v.h5 --target pl --junit", "v.h5"),
        ("compare v.h5 dump --layer 1 --html", "v.h5 dump/shapes/001_conv.npy dump/manifest.json"),
        ("compare v.h5 dump/shapes/001_conv.npy --junit", "dump/shapes/001_conv.npy"),
        ("shrink v.h5 dump --layer 1 -o", "v.h5 dump/shapes/001_conv.npy"),
        ("plan dense.h5 --device vek280 --calibration runs.csv --plot", "dense.h5 runs.csv"),
    ],
)
def test_an_output_never_replaces_an_input(folder, command, inputs):
    before = contents(folder)
    for name in inputs.split():
        assert "the output would overwrite this input" in refusal(*command.split(), name, cwd=folder)
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("export v.h5 -o out.onnx", "out.onnx"),
        ("export v.h5 -o out", "out/shapes/000_conv.npy"),
        ("export v.h5 -o out", "out/manifest.json"),
        ("detect v.h5 set --draw out", "out/a.png"),
        ("deploy v.h5 --device pynq-z2 -o out", "out/parameters.bin"),
        ("deploy dense.h5 --device vek280 -o out", "out/expected.h5"),
    ],
)
def test_nor_does_one_that_is_a_link_to_it(folder, command, output):
    source = folder / command.split()[1]
    before = source.read_bytes()
    (folder / output).parent.mkdir(parents=True, exist_ok=True)
    (folder / output).symlink_to(source)
    assert "overwrit" in refusal(*command.split(), cwd=folder)
    assert source.read_bytes() == before


def test_outputs_that_would_collide_are_refused(folder):
    assert "overwrite the other" in refusal(
        "cosim", "v.h5", "--target", "pl", "--html", "r", "--junit", "./r", cwd=folder
    )
    assert "give -o FILE to write the probe, or" in refusal("probe", "v.h5", "dump", "-o", "v.h5", cwd=folder)


@pytest.mark.parametrize(
    "command",
    [
        "quantize n.cfg -o",
        "generate dense.h5 --directed -o",
        "shrink v.h5 dump --layer 1 -o",
        "probe -o",
        "eval v.h5 --dataset set --save-detections",
        "cosim v.h5 --target pl --html",
        "cosim v.h5 --target pl --junit",
        "plan dense.h5 --device vek280 --plot",
        "study --html",
    ],
)
def test_an_output_never_replaces_a_file_of_another_kind(folder, command):
    shutil.copy(SHAPES / "samples/shapes01.jpg", folder / "photo.jpg")
    np.save(folder / "inputs.npy", np.zeros(3))
    (folder / "thesis.txt").write_text("Chapter 1")
    with h5py.File(folder / "keras.h5", "w") as file:
        file["weights"] = [1.0]
    before = contents(folder)
    for name in ("photo.jpg", "inputs.npy", "thesis.txt", "keras.h5"):
        assert "overwrit" in refusal(*command.split(), name, cwd=folder)
    assert contents(folder) == before


def test_models_and_vectors_are_two_kinds(folder):
    before = contents(folder)
    assert "this is a vector file" in refusal("quantize", "n.cfg", "-o", "v.h5", cwd=folder)
    assert "this is a model file" in refusal("generate", "v.h5", "set", "-o", "dense.h5", cwd=folder)
    assert contents(folder) == before
    run("quantize", "n.cfg", "-o", "dense.h5", cwd=folder)
    run("generate", "dense.h5", "set", "-o", "v.h5", cwd=folder)


PYTHON_WRITES = {
    "the network": lambda: goldvec.quantize(goldvec.import_network("n.onnx"), None).save_onnx("n.onnx"),
    "the vectors of a model": lambda: goldvec.Vectors("v.h5").model.save("v.h5"),
    "the model of vectors": lambda: goldvec.generate(goldvec.Model.load("v.h5"), "set", "v.h5"),
    "the vectors that are shrunk": lambda: goldvec.shrink(goldvec.Vectors("v.h5"), "v.h5", dump="dump", layer=1),
    "a label file": lambda: goldvec.evaluate(goldvec.Model.load("v.h5"), "set", save_detections="set/a.txt"),
    "a picture": lambda: goldvec.write_image("set/a.jpg", "set/a.jpg"),
}


@pytest.mark.parametrize("victim", PYTHON_WRITES)
def test_nor_does_python_replace_what_it_read(folder, monkeypatch, victim):
    monkeypatch.chdir(folder)
    before = contents(folder)
    with pytest.raises(goldvec.InputError, match="would overwrite this input"):
        PYTHON_WRITES[victim]()
    assert contents(folder) == before
