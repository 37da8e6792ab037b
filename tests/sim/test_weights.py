import struct

import numpy as np
import numpy_model
import pytest
from harness import SHAPES, ask, make_vectors, refusal
from onnx_files import Graph

WEIGHTS = (SHAPES / "shapes.weights").read_bytes()


def quantize(command, folder, weights):
    (folder / "w.weights").write_bytes(weights)
    return command("quantize", SHAPES / "shapes.cfg", "--weights", folder / "w.weights", "-o", folder / "m.h5")


def test_both_header_sizes_give_the_same_model(tmp_path):
    digests = set()
    for weights in (WEIGHTS, struct.pack("<4i", 0, 1, 0, 7) + WEIGHTS[20:]):
        quantize(ask, tmp_path, weights)
        digests.add(ask("inspect", tmp_path / "m.h5")["digest"])
    assert len(digests) == 1


@pytest.mark.parametrize("weights", [WEIGHTS[:-4], WEIGHTS + b"\0"], ids=["short", "long"])
def test_a_file_of_the_wrong_size_gives_both_sizes(tmp_path, weights):
    assert f"has {len(weights)} bytes, but the cfg needs {len(WEIGHTS)}" in quantize(refusal, tmp_path, weights)


@pytest.mark.parametrize(
    ("index", "value", "message"), [(40, np.nan, "NaN"), (1, np.inf, "infinity"), (24, -1, "variance")]
)
def test_impossible_values_name_their_layer(tmp_path, index, value, message):
    values = np.frombuffer(WEIGHTS[20:], "<f4").copy()
    values[index] = value
    line = quantize(refusal, tmp_path, WEIGHTS[:20] + values.tobytes())
    assert "layer 000_conv" in line
    assert message in line


@pytest.mark.parametrize(
    ("weight", "variance", "message"), [(np.nan, 1, "NaN"), (np.inf, 1, "infinity"), (1, -1, "variance of -1")]
)
def test_impossible_values_in_an_onnx_file_name_their_layer(tmp_path, weight, variance, message):
    g = Graph([1, 1, 2, 2])
    g.BatchNormalization(g.Conv("x", [[[[float(weight)]]]]), [1.0], [0.0], [0.0], [float(variance)])
    line = refusal("quantize", g.save(tmp_path / "n.onnx"), "-o", tmp_path / "m.h5")
    assert all(part in line for part in ("n.onnx: ", "batchnormalization1", message)), line


def test_a_built_in_network_needs_weights_or_a_seed(tmp_path):
    assert "--random-weights" in refusal("quantize", "yolov2", "-o", tmp_path / "m.h5")
    assert "yolov2, yolov2-tiny" in refusal("quantize", "yolov9", "-o", tmp_path / "m.h5")


def test_random_weights_keep_all_of_yolov2_alive_and_say_so(tmp_path):
    path = make_vectors(tmp_path, "yolov2", "--random-weights", 5, "--size", 160)
    assert ask("inspect", path)["weights"] == "random (seed 5)"
    assert ask("detect", path, SHAPES / "samples/shapes00.jpg")["random_weights"]
    outputs = [tensor for name, tensor in numpy_model.read_cases(path)["shapes00"].items() if name.endswith("conv")]
    assert len(outputs) == 23
    for tensor in outputs:
        assert np.median(tensor.std((0, 1))) > 2
        assert np.isin(tensor, (-128, 127)).mean() < 0.02
