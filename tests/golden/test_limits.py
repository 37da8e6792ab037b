"""What is past a limit of docs/networks.md is refused before memory is spent on it."""

import functools
import io
import os
import resource
import shutil
import struct
import zlib

import h5py
import numpy as np
import onnx_files
import pytest
import tflite_files
from harness import BUILD, FORMAT_1, refusal
from PIL import Image

MODEL, VECTORS = FORMAT_1 / "model.h5", FORMAT_1 / "vectors.h5"
CAP = 2 * 10**9


@functools.cache
def memory_cap():
    # AddressSanitizer reserves terabytes of addresses, so it has to keep the cap itself.
    if b"__asan_init" in (BUILD / "goldvec").read_bytes():
        options = f"{os.environ.get('ASAN_OPTIONS', '')}:max_allocation_size_mb={CAP >> 20}"
        return {"env": os.environ | {"ASAN_OPTIONS": options}}
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))}


def assert_over_the_limit(path, *command, place=""):
    line = refusal(*command, path, cwd=path.parent, **memory_cap())
    assert f"{path.name}: {place}" in line
    assert "over the limit of" in line


QUANTIZE = ["quantize", "-o", "m.h5"]
GENERATE = ["generate", MODEL, "-o", "v.h5"]


@pytest.mark.parametrize(
    ("side", "layers", "place"),
    [
        (2**20 + 1, "[conv]", "line 1"),
        (2**14 + 1, "[conv]", "line 1"),
        (2**14, "[dropout] " * 4, "line 8"),
        (1, "[dropout] " * 10_000, "line 10004"),
        (1, "[conv] filters=32768 " * 2, "line 7"),
        (1, "[conv] filters=16384 " * 6, ""),
    ],
    ids=["side", "tensor", "all tensors", "layers", "a layer's weights", "all weights"],
)
def test_a_cfg(tmp_path, side, layers, place):
    (tmp_path / "n.cfg").write_text(f"[net] width={side} height={side} channels=1 {layers}".replace(" ", "\n"))
    assert_over_the_limit(tmp_path / "n.cfg", *QUANTIZE, "--random-weights", 1, place=place)


@pytest.mark.parametrize("huge", ["input", "weights", "tensor", "all tensors"])
def test_an_onnx_file(tmp_path, huge):
    side = {"input": 2**20, "weights": 4}.get(huge, 2**13)
    g = onnx_files.Graph([1, 1, side, side])
    x = g.Conv("x", g.weights(8 if huge == "tensor" else 4, 1, 1, 1))
    for _ in range(4 if huge == "all tensors" else 0):
        x = g.MaxPool(x, kernel_shape=[2, 2])
    if huge == "weights":
        g.constants[0].dims[0] = 2**31
    assert_over_the_limit(g.save(tmp_path / "n.onnx"), *QUANTIZE)


@pytest.mark.parametrize("huge", ["input", "weights", "tensor"])
def test_a_tflite_file(tmp_path, huge):
    side = {"input": 2**20, "weights": 4, "tensor": 2**13}[huge]
    g = tflite_files.Graph([1, side, side, 1])
    weights, biases = g.parameters(0, [8, 1, 1, 1], 0)
    g.op("CONV_2D", [0, weights, biases], [1, side, side, 8], options="Conv2D", strideW=1, strideH=1)
    if huge == "weights":
        g.graph.tensors[weights].shape[3] = 2**30
    assert_over_the_limit(g.save(tmp_path / "n.tflite"), *QUANTIZE)


@pytest.mark.parametrize(
    ("kind", "width", "height"), [("jpeg", 65000, 65000), ("png", 20000, 20000), ("png", 2**30, 1)]
)
def test_a_picture(tmp_path, kind, width, height):
    Image.new("RGB", (8, 8)).save(saved := io.BytesIO(), kind)
    data = bytearray(saved.getvalue())
    if kind == "jpeg":
        struct.pack_into(">2H", data, data.index(b"\xff\xc0") + 5, height, width)
    else:
        struct.pack_into(">2I", data, 16, width, height)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    (tmp_path / f"a.{kind}").write_bytes(data)
    assert_over_the_limit(tmp_path / f"a.{kind}", "detect", MODEL, place=f"{width}x{height}")


@pytest.mark.parametrize("place", ["/model/layers/000_conv/weights", "/cases/shapes/tensors/000_conv", "/inputs"])
def test_an_hdf5_dataset(tmp_path, place):
    with h5py.File(shutil.copy(VECTORS, tmp_path), "w" if place == "/inputs" else "r+") as file:
        shape = file.pop(place).shape[1:] if place in file else (8, 12, 3)
        file.create_dataset(place, (2**40, *shape), "i1", chunks=(1, *shape))
    assert_over_the_limit(tmp_path / "vectors.h5", *(GENERATE if place == "/inputs" else ["inspect"]), place=place)


@pytest.mark.parametrize("command", [GENERATE, ["compare", VECTORS]], ids=["inputs", "dump"])
def test_an_npy_header(tmp_path, command):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (2**40, 8, 12, 3)})
    assert "a.npy: the npy header promises" in refusal(*command, tmp_path / "a.npy", cwd=tmp_path, **memory_cap())


@pytest.mark.parametrize(
    ("name", "size", "command"),
    [
        ("n.cfg", 2**24, QUANTIZE),
        ("n.onnx", 2**31 - 1, QUANTIZE),
        ("n.tflite", 2**31 - 1, QUANTIZE),
        ("a.jpg", 2**30, GENERATE),
        ("a.csv", 2**30, GENERATE),
        ("a.hex", 2**30, ["compare", VECTORS]),
        ("a.bin", 2**28, ["compare", VECTORS]),
        ("a.json", 2**30, ["eval", VECTORS, "--dataset"]),
        ("a.csv", 2**30, ["fit"]),
    ],
)
def test_a_files_size(tmp_path, name, size, command):
    with (tmp_path / name).open("wb") as file:
        file.truncate(size + 1)
    assert_over_the_limit(tmp_path / name, *command)
