"""The commands that work layer by layer, on each operator that the random graphs bring."""

import goldvec
import numpy as np
import pytest
import random_onnx
import random_tflite
from harness import ask, dump_of, run


def vectors_of(kind, seed, folder):
    if kind == "tflite":
        g = random_tflite.random_graph(seed, np.int8)
        path, inputs = g.save(folder / "net.tflite"), g.random.normal(size=(4, *g.shape(0)[1:]))
    else:
        g = random_onnx.random_graph(seed)
        path, inputs = g.save(folder / "net.onnx"), np.moveaxis(g.inputs(4)[:, 0], 1, -1)
    np.save(folder / "inputs.npy", np.float32(inputs))
    run("quantize", path, "--calibrate", folder / "inputs.npy", "-o", folder / "model.h5")
    run("generate", folder / "model.h5", folder / "inputs.npy", "--directed", "-o", folder / "vectors.h5")
    return folder / "vectors.h5"


# These seeds begin with each step once, and have both endings.
@pytest.mark.parametrize(
    ("kind", "seed"), [*(("onnx", s) for s in range(24, 40)), *(("tflite", s) for s in range(21, 35))]
)
def test_every_operator_is_explained_covered_compared_and_shrunk(kind, seed, tmp_path):
    vectors = vectors_of(kind, seed, tmp_path)
    dump_of(vectors, tmp_path / "dump")
    assert ask("compare", vectors, tmp_path / "dump")["passed"]
    layers = goldvec.Model.load(vectors).layers[1:]
    covered = {layer["name"] for layer in ask("coverage", vectors)["layers"]}
    for layer in {layer.op: layer for layer in layers}.values():
        assert layer.name in covered
        good = np.load(tmp_path / f"dump/inputs/{layer.name}.npy")[0]
        last = ",".join(str(side - 1) for side in good.shape)
        assert ask("explain", vectors, "--layer", layer.name, "--at", last)["value"] == good[-1, -1, -1]
        np.save(tmp_path / "bad.npy", good ^ 1)
        wrong = [vectors, tmp_path / "bad.npy", "--layer", layer.name, "--case", "inputs_00000"]
        assert ask("compare", *wrong, status=1)["first_wrong"] == layer.name
        run("shrink", *wrong, "-o", tmp_path / "small.h5")
    # Neither target rounds as LiteRT does.
    for target in ("pl", "aie") if kind == "onnx" else ():
        report = ask("cosim", vectors, "--target", target, "--partial", status=None)
        assert {layer["status"] for layer in report["layers"]} <= {"pass", "host", "refused"}
