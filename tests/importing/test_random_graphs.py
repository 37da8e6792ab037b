"""Seeded graphs over the operators of today's networks, against their runtimes. GOLDVEC_SEEDS asks for more."""

import os

import goldvec
import numpy as np
import numpy_model
import pytest
import random_onnx
import random_tflite
import resnet18
from harness import run
from onnx_files import Graph, assert_export_gives_the_same, named_layers, run_named, session
from onnxruntime.quantization import QuantFormat
from runtime_checks import as_layer, assert_equals_its_runtime
from tflite_files import reference_kernels

SEEDS = range(int(os.environ.get("GOLDVEC_SEEDS", "48")))


def assert_every_form_agrees(model, x, folder):
    """The engine, the reference, NumPy on the stored model, its manifest, and the ONNX that it writes."""
    tensors = model.run_all(x.reshape(model.layers[0].shape))
    model.save(folder / "model.h5")
    run("export", folder / "model.h5", "-o", folder / "manifest")
    plain = goldvec.import_model(folder / "manifest").run_all(tensors["input"], engine="reference", input_as="integers")
    for name, tensor in tensors.items():
        np.testing.assert_array_equal(tensor, plain[name], name)
    wide = {name: np.int64(tensor) for name, tensor in tensors.items()}
    for layer in numpy_model.read_model(folder / "model.h5").layers[1:]:
        computed = numpy_model.compute(layer, numpy_model.inputs_of(layer, wide))
        np.testing.assert_array_equal(computed, tensors[layer.name], layer.name)
    assert_export_gives_the_same(model, tensors, folder / "out.onnx")


def assert_float_follows(path, x, theirs, folder):
    network = goldvec.import_network(path)
    samples = np.random.default_rng(0).normal(size=(8, *x.shape)).astype(np.float32)
    ours = network.run(x)
    for arithmetic, bits in ("scaled", 8), ("shift", 8), ("scaled", 4), ("scaled", 12):
        model = goldvec.quantize(network, samples, arithmetic=arithmetic, activation_bits=bits, tables="layer")
        assert_every_form_agrees(model, x, folder)
    layers = [layer for layer in named_layers(model)[1:] if layer.name in ours]
    assert layers[-1].name == model.layers[-1].name
    given = theirs([layer.source_tensor for layer in layers])
    for layer in layers:
        readings = as_layer(given[layer.source_tensor], layer, path.suffix == ".onnx")
        assert any(np.allclose(each, ours[layer.name], atol=1e-4 * max(1, np.abs(each).max())) for each in readings), (
            layer.name
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_a_float_onnx_graph_follows_onnx_runtime(seed, tmp_path):
    g = random_onnx.random_graph(seed)
    path, (x,) = g.save(tmp_path / "float.onnx"), g.inputs(1)
    assert_float_follows(path, np.moveaxis(x[0], 0, -1), lambda names: run_named(session(path, names), x), tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_quantized_onnx_graph_equals_onnx_runtime(seed, tmp_path):
    signed, form = [(True, QuantFormat.QDQ), (False, QuantFormat.QDQ), (False, QuantFormat.QOperator)][seed % 3]
    # That form leaves the weights of a transposed convolution in float.
    g = random_onnx.random_graph(seed, [random_onnx.deconvolved] if form == QuantFormat.QOperator else [])
    inputs = g.inputs(6)
    path = resnet18.quantize(
        g.save(tmp_path / "float.onnx"),
        tmp_path / "int8.onnx",
        inputs[:4],
        signed,
        quant_format=form,
        per_channel=signed,
    )
    model, *_ = assert_equals_its_runtime(path, inputs)
    assert_every_form_agrees(model, inputs[0], tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_a_quantized_tflite_graph_equals_litert(seed, dtype, tmp_path):
    g = random_tflite.random_graph(seed, dtype)
    inputs = np.float32(g.random.normal(size=(6, *g.shape(0))))
    model, _, near_ties = assert_equals_its_runtime(g.save(tmp_path / "net.tflite"), inputs)
    assert near_ties == 0
    assert_every_form_agrees(model, inputs[0], tmp_path)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_a_float_tflite_graph_follows_litert(seed, tmp_path):
    g = random_tflite.random_graph(seed, np.float32)
    path, x = g.save(tmp_path / "net.tflite"), np.float32(g.random.normal(size=g.shape(0)[1:]))
    assert_float_follows(path, x, lambda names: reference_kernels(path)(x, names), tmp_path)


def test_integers_that_onnx_runtime_blends_in_floats_are_refused(tmp_path):
    g = Graph([1, 3, 6, 5])
    g.Resize(g.Conv("x", g.weights(4, 3, 1, 1)), "", "", [1, 4, 6, 7], mode="linear")
    source, form = g.save(tmp_path / "float.onnx"), QuantFormat.QOperator
    with pytest.raises(goldvec.InputError, match="either of two rules"):
        goldvec.import_model(resnet18.quantize(source, tmp_path / "int8.onnx", g.inputs(2), False, quant_format=form))
