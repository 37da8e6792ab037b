import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import numpy_model
import pytest
from harness import SHAPES, ask, dump_of, failing, make_vectors, refusal, run

LAYOUTS = ["chw", "hwc", "hwc:8", "blocked:8", "blocked:5", "mmul", "mmul:2x16x8"]
ENCODINGS = [
    *["npy", "bin", "hex", "coe", "c", "plio"],
    "bin --bus-bits 64 --byte-order big",
    "hex --bus-bits 24",
    "hex --bus-bits 128 --byte-order big",
    "coe --bus-bits 32",
    "plio --bus-bits 128",
]


@pytest.fixture(scope="module")
def vectors(every_layer, tmp_path_factory):
    return make_vectors(
        tmp_path_factory.mktemp("every"), every_layer, "--random-weights", 1, generate=["--accumulators"]
    )


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_export_reads_back_as_equal(vectors, shapes, tmp_path, encoding, layout):
    options = ["--format", *encoding.split(), "--layout", layout]
    dump_of(vectors, tmp_path, *options)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    written = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert written == {entry["path"] for entry in manifest["files"]} | {"manifest.json"}
    assert [row["status"] for row in ask("compare", vectors, tmp_path)["layers"]] == ["pass"] * 14
    (tmp_path / "manifest.json").unlink()
    assert ask("compare", vectors, tmp_path, *options)["passed"]
    # The same shape with other values must not pass.
    shutil.copy(next(tmp_path.glob("shapes00/001_conv.*")), next(tmp_path.glob("shapes00/000_conv.*")))
    assert failing(ask("compare", vectors, tmp_path, *options, status=1)) == ["000_conv"]


def tiles(matrix, rows, columns):
    padded = np.pad(matrix, [(0, -matrix.shape[0] % rows), (0, -matrix.shape[1] % columns)])
    return padded.reshape(-1, rows, padded.shape[1] // columns, columns).swapaxes(1, 2)


def test_layouts_are_as_documented(vectors, tmp_path):
    layer = numpy_model.read_model(vectors).layers[11]
    tensors = numpy_model.read_cases(vectors)["shapes00"]
    x, y, w = tensors[layer.sources[0].name], tensors[layer.name], layer.weights

    def blocked(array):
        padded = np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, -array.shape[-1] % 8)])
        return np.moveaxis(padded.reshape(*array.shape[:-1], -1, 8), -2, -4)

    expected = {
        "chw": (x.transpose(2, 0, 1), y.transpose(2, 0, 1), w.transpose(0, 3, 1, 2)),
        "hwc": (x, y, w),
        "blocked:8": (blocked(x), blocked(y), blocked(w)),
        "mmul:4x16x8": (
            tiles(x.reshape(-1, 10), 4, 16),
            tiles(y.reshape(-1, 7), 4, 8),
            tiles(w.reshape(7, -1).T, 16, 8),
        ),
    }
    for layout, arrays in expected.items():
        run("export", vectors, "--layer", layer.name, "--layout", layout, "-o", tmp_path)
        files = (
            f"shapes00/inputs/{layer.sources[0].name}",
            f"shapes00/{layer.name}",
            f"parameters/{layer.name}/weights",
        )
        for file, array in zip(files, arrays, strict=True):
            np.testing.assert_array_equal(np.load(tmp_path / f"{file}.npy"), array.astype(np.int8), strict=True)
    for name in ("bias", "multiplier", "negative_multiplier", "shift", "table"):
        np.testing.assert_array_equal(
            np.load(tmp_path / f"parameters/{layer.name}/{name}.npy"), vars(layer.stage)[name]
        )


@pytest.mark.parametrize("order", ["little", "big"])
def test_bus_words_are_as_documented(shapes, tmp_path, order):
    run("export", shapes, "--layer", 15, "--format", "hex", "--bus-bits", 64, "--byte-order", order, "-o", tmp_path)
    output = numpy_model.read_cases(shapes)["shapes00"]["015_conv"].transpose(2, 0, 1).astype(np.int8).tobytes()
    assert (tmp_path / "shapes00/015_conv.hex").read_text().split()[0] == f"{int.from_bytes(output[:8], order):016x}"
    biases = [f"{bias % 2**32:08x}" for bias in numpy_model.read_model(shapes).layers[-1].stage.bias[:2]]
    assert (tmp_path / "parameters/015_conv/bias.hex").read_text().split()[0] == "".join(
        biases[:: 1 if order == "big" else -1]
    )


def test_c_headers_compile_whatever_the_case_is_called(shapes, tmp_path):
    names = ["é * x;", "a-b", "a_b", "a b", "9", "\uffff"]
    pictures = [shutil.copy(SHAPES / "samples/shapes00.jpg", tmp_path / f"{name}.jpg") for name in names]
    run("generate", shapes, *pictures, "-o", tmp_path / "v.h5")
    run("export", tmp_path / "v.h5", "--layer", 15, "--format", "c", "-o", tmp_path / "c")
    files = json.loads((tmp_path / "c/manifest.json").read_text())["files"]
    assert len({file["identifier"] for file in files}) == len(files)
    source = "".join(
        f'#include "c/{file["path"]}"\n_Static_assert(sizeof {file["identifier"]} / sizeof *{file["identifier"]} == {file["elements"]}, "");\n'
        for file in files
    )
    subprocess.run(["gcc", "-fsyntax-only", "-Werror", "-xc", "-"], input=source, text=True, cwd=tmp_path, check=True)


def test_impossible_options_and_foreign_manifests_are_refused(shapes, tmp_path):
    assert "32, 64 or 128" in refusal("export", shapes, "--format", "plio", "--bus-bits", 8, "-o", tmp_path)
    assert "no byte order" in refusal("export", shapes, "--byte-order", "big", "-o", tmp_path)
    assert "mmul:MxKxN" in refusal("export", shapes, "--layout", "mmul:4x8", "-o", tmp_path)
    (tmp_path / "manifest.json").write_text("{}")
    assert "not goldvec's" in refusal("export", shapes, "-o", tmp_path)


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_new_export_removes_only_what_the_last_one_wrote(shapes, tmp_path):
    run("export", shapes, "--format", "hex", "--layer", 15, "-o", tmp_path / "fresh")
    run("export", shapes, "-o", tmp_path / "used")
    own = {"shapes00/notes.txt": b"mine", "shapes00/002_conv.npy": b"a dump"}
    for name, contents in own.items():
        (tmp_path / "used" / name).write_bytes(contents)
    run("export", shapes, "--format", "hex", "--layer", 15, "-o", tmp_path / "used")
    assert files_in(tmp_path / "used") == files_in(tmp_path / "fresh") | own
    assert "002_conv.npy: no export wrote this" in refusal("export", shapes, "-o", tmp_path / "used")
    assert own.items() <= files_in(tmp_path / "used").items()


def test_two_exports_at_once_do_not_mix(shapes, tmp_path):
    choices = [["--layout", "chw"], ["--layout", "hwc"], ["--format", "hex"]]
    for index, options in enumerate(choices):
        run("export", shapes, *options, "-o", tmp_path / str(index))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda options: run("export", shapes, *options, "-o", tmp_path / "shared"), choices * 2))
    assert files_in(tmp_path / "shared") in [files_in(tmp_path / str(index)) for index in range(3)]
