import goldvec
import numpy as np
import pytest
from onnx_files import Graph, assert_export_gives_the_same, assert_same_layers, channels_last, named_layers
from qonnx_files import DOMAIN, execute, quant
from real_inputs import cifar
from runtime_checks import assert_equals_its_runtime


def test_resnet8_equals_the_executor_and_gets_178_right(data):
    path = data / "dense/small-cnn/resnet8_qonnx.onnx"
    model = goldvec.import_model(path)
    pictures, classes = cifar(data)
    right = 0
    for picture, label, theirs in zip(
        pictures, classes, execute(path, np.float32(pictures.transpose(0, 3, 1, 2) / 255)), strict=True
    ):
        assert_same_layers(model, model.run_all(picture), theirs)
        right += model.detect(picture, top=1)[0].class_index == label
    assert right == 178
    assert len(named_layers(model)) == len(model.layers)


@pytest.mark.parametrize("calibrated", [False, True])
def test_the_jet_tagger_equals_the_executor(data, calibrated):
    """The file quantizes neither its input nor its logits. So the executor gets the rounded input, and the logits are
    compared as sums."""
    path = data / "dense/jet-tagger/qkeras_jettagging.onnx"
    inputs = np.random.default_rng(0).normal(size=(500, 16)).astype(np.float32) / 2
    model = goldvec.import_model(path, inputs if calibrated else None)
    first, *_, hidden, last = model.layers
    assert first.scales[0] == (1 / 64 if calibrated else 1 / 16)
    rounded = np.float32(model.preprocess(inputs) * first.scales)
    for x, theirs in zip(rounded, execute(path, rounded), strict=True):
        ours = model.run_all(x)
        logits = theirs[last.source_tensor][0]
        sums = model.run_layer(last.name, [ours[hidden.name]], accumulators=True).ravel()
        np.testing.assert_array_equal((sums + last.bias) / 2**11, logits)
        theirs[last.source_tensor] = np.float32(np.round(logits / last.scales) * last.scales)
        assert_same_layers(model, ours, theirs)


def every_width(mode):
    """Every constant is a short binary fraction, so the executor's floats are exact."""
    g = Graph([1, 3, 8, 6], opset=13)

    def weights(bits, *shape, scale=2**-3, **options):
        return quant(g, g.weights(*shape) * 2, scale, bits, **options)

    def sixty_fourths(*shape):
        return np.float32(g.random.integers(-64, 64, shape) / 64)

    x = quant(g, g.Mul(g.Sub("x", sixty_fourths(3, 1, 1)), 2.0), 2**-3, 6, 3.0, narrow=1, mode=mode)
    scales = np.float32(2.0 ** -g.random.integers(3, 5, (8, 1, 1, 1)))
    a = quant(
        g,
        g.Relu(g.Conv(x, weights(4, 8, 3, 3, 3, scale=scales, narrow=1), pads=[1] * 4)),
        2**-2,
        5,
        1.0,
        signed=0,
        mode=mode,
    )
    gains = np.float32([1, -1, 0.5, -2, 0, 1, 2, 1])
    normed = g.BatchNormalization(
        g.Conv(a, weights(2, 8, 8, 1, 1)),
        gains,
        sixty_fourths(8) / 8,
        sixty_fourths(8),
        np.ones(8, np.float32),
        epsilon=0.0,
    )
    b = quant(g, g.LeakyRelu(normed, alpha=0.25), 2**-4, 8, narrow=1, mode=mode)
    total = quant(g, g.Relu(g.Add(a, b)), 2**-1, 3, signed=0, narrow=1, mode=mode)
    signs = g.BipolarQuant(
        g.Conv(total, g.BipolarQuant(g.weights(4, 8, 1, 1), 0.25, domain=DOMAIN)), 0.5, domain=DOMAIN
    )
    joined = quant(
        g,
        g.MaxPool(g.Concat(signs, g.Conv(b, weights(8, 3, 8, 1, 1)), axis=1), kernel_shape=[2, 2]),
        2**-3,
        7,
        mode=mode,
    )
    mean = quant(g, g.AveragePool(joined, kernel_shape=[2, 2], strides=[2, 2]), 2**-3, 6, mode=mode)
    unsigned = weights(3, 42, 5, zero_point=4.0, signed=0)
    quant(g, g.Add(g.MatMul(g.Flatten(mean), unsigned), quant(g, g.weights(5), 2**-9, 16)), 2**-4, 8, -5.0, mode=mode)
    return g


@pytest.mark.parametrize("mode", ["ROUND", "CEIL", "FLOOR", "UP", "DOWN", "HALF_UP", "HALF_DOWN"])
def test_every_width_and_rounding_mode_equals_the_executor(mode, tmp_path):
    g = every_width(mode)
    path = g.save(tmp_path / "every.onnx")
    model = goldvec.import_model(path)
    assert any(layer.bias_fraction.any() for layer in model.layers)
    assert "add" in [layer.op for layer in model.layers]
    inputs = np.float32(np.round(g.inputs(100)[:, 0] * 32) / 32)
    for x, theirs in zip(channels_last(inputs), execute(path, inputs), strict=True):
        ours = model.run_all(x)
        assert_same_layers(model, ours, theirs)
    np.testing.assert_equal(model.run_all(x, engine="reference"), ours)
    assert_export_gives_the_same(model, ours, tmp_path / "out.onnx")


@pytest.mark.parametrize("odd", [1, 1.37])
@pytest.mark.parametrize("pattern", ["residual", "curve", "dead", "float_first"])
def test_sums_may_be_worked_on_before_their_quantizer(pattern, odd, tmp_path):
    g = Graph([1, 3, 6, 5], opset=13)
    x = quant(g, g.Sub(g.Mul("x", 0.5), 0.25) if pattern == "float_first" else "x", odd / 32, 8)
    sums = g.Conv(x, quant(g, g.weights(3, 3, 3, 3), odd / 64, 6), pads=[1] * 4)
    if pattern == "residual":
        sums = g.Relu(g.Add(sums, x))
    if pattern == "curve":
        sums = g.Tanh(sums)
    if pattern == "dead":
        sums = g.BatchNormalization(sums, [0.0, 1e-30, 1.0], [0.3, -0.6, 0.1], [0.0] * 3, [1.0] * 3)
    quant(g, sums, odd / 16, 6)
    model, compared, _ = assert_equals_its_runtime(g.save(tmp_path / "net.onnx"), g.inputs(20))
    assert model.layers[-1].source_tensor and compared >= 20 * 90
