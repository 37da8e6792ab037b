"""`quantize` writes the same file on every CPU, with any number of threads."""

import os
import platform

import numpy as np
import pytest
from harness import BUILD, SHAPES, run
from onnx_files import Graph


@pytest.fixture(params=["detector", "every layer", "dense"])
def recipe(request, every_layer, tmp_path):
    if request.param == "detector":
        return [SHAPES / "shapes.cfg", "--size", 64, "--calibrate", SHAPES / "samples"]
    if request.param == "every layer":
        return [every_layer, "--random-weights", 1, "--arithmetic", "shift", "--calibrate", SHAPES / "samples"]
    graph = Graph([1, 70])
    graph.Sigmoid(graph.MatMul(graph.Tanh(graph.MatMul("x", graph.weights(70, 37))), graph.weights(37, 5)))
    np.save(tmp_path / "x.npy", graph.inputs(300))
    return [graph.save(tmp_path / "n.onnx"), "--calibrate", tmp_path / "x.npy"]


def test_threads_make_no_difference(recipe, tmp_path):
    for threads in (1, 2, 5):
        run("quantize", *recipe, "--threads", threads, "-o", tmp_path / f"{threads}.h5")
    assert len({path.read_bytes() for path in tmp_path.glob("*.h5")}) == 1


@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="a sanitizer cannot run under qemu")
@pytest.mark.skipif(platform.machine() != "x86_64", reason="tools/test-arm compares Arm with x86-64")
@pytest.mark.parametrize("cpu", ["Haswell", "Nehalem"])
def test_nor_does_the_cpu(recipe, tmp_path, cpu):
    run("quantize", *recipe, "-o", tmp_path / "here.h5")
    command = [BUILD / "goldvec", "quantize", *recipe, "-o", tmp_path / "there.h5"]
    run("-cpu", cpu, *command, program="qemu-x86_64")
    assert (tmp_path / "here.h5").read_bytes() == (tmp_path / "there.h5").read_bytes()
