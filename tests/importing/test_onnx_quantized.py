from importlib import import_module

import goldvec
import numpy as np
import onnx
import pytest
import resnet18
from onnx import numpy_helper
from onnx.backend.test.case import node as node_cases
from onnx_files import (
    Graph,
    assert_export_gives_the_same,
    assert_same_layers,
    channels_last,
    named_layers,
    run_named,
    session,
)
from onnxruntime.quantization import QuantFormat

for kind in "qlinearconv", "qlinearmatmul", "quantizelinear", "convinteger", "matmulinteger":
    import_module(f"{node_cases.__name__}.{kind}")
CASES = {case.name: case for case in node_cases._NodeTestCases}
FLOAT_OPERATORS = {"Conv", "FusedConv", "Gemm", "MatMul", "Add", "Mul", "AveragePool", "GlobalAveragePool", "Softmax"}


def assert_equals_onnx_runtime(path, inputs, folder, **options):
    model = goldvec.import_model(path, **options)
    plain = session(path)
    shown = session(path, [layer.source_tensor for layer in named_layers(model)], folder / "optimized.onnx")
    assert not FLOAT_OPERATORS & {node.op_type for node in onnx.load(folder / "optimized.onnx").graph.node}
    for x in inputs:
        ours, theirs = model.run_all(channels_last(x).reshape(model.layers[0].shape)), run_named(shown, x)
        assert_same_layers(model, ours, theirs)
        for name, output in run_named(plain, x).items():
            np.testing.assert_array_equal(output, theirs[name], "showing the tensors changed them")
    assert_export_gives_the_same(model, ours, folder / "out.onnx")
    return model


def test_the_keyword_spotter_equals_onnx_runtime(data, tmp_path):
    random = np.random.default_rng(0)
    inputs = np.float32(random.normal(size=(300, 1, 1960)) * random.uniform(0.1, 3, (300, 1, 1)))
    model = assert_equals_onnx_runtime(data / "dense/small-cnn/micro_kws_m_static_qdq.onnx", inputs, tmp_path)
    assert model.layers[0].shape == (49, 40, 1)
    assert len(named_layers(model)) == len(model.layers[1:]) == 13


@pytest.fixture(scope="module")
def resnet(data, tmp_path_factory):
    pictures = [resnet18.prepare(path) for path in sorted((data / "images").glob("*.jpg"))]
    return resnet18.export(tmp_path_factory.mktemp("resnet") / "float.onnx"), pictures


@pytest.mark.parametrize(("signed", "form"), [(True, QuantFormat.QDQ), (False, QuantFormat.QOperator)])
def test_resnet18_equals_onnx_runtime(resnet, signed, form, data, tmp_path):
    source, pictures = resnet
    path = resnet18.quantize(
        source, tmp_path / "int8.onnx", pictures[:3], signed, quant_format=form, per_channel=signed
    )
    model = assert_equals_onnx_runtime(path, pictures, tmp_path, mean=resnet18.MEAN, std=resnet18.STD, resize="stretch")
    assert len(named_layers(model)) == len(model.layers) == 32
    bald_eagle = 22
    assert model.detect(data / "images/eagle.jpg")[0].class_index in (bald_eagle, bald_eagle - 1)


def test_a_bias_that_overflows_in_onnx_runtime_wraps_here_too_and_is_named(tmp_path, caplog):
    g = Graph([1, 1, 1, 1], np.uint8)
    one, zero = np.float32(1), np.uint8(0)
    g.QLinearConv(
        "x", one, zero, np.uint8([[[[100]]]]), np.float32(2**-25), zero, one, np.uint8(128), np.int32([2**31 - 10_000])
    )
    path, inputs = g.save(tmp_path / "huge.onnx"), np.uint8([[0], [255]])
    model = assert_equals_onnx_runtime(path, inputs.reshape(2, 1, 1, 1, 1), tmp_path)
    assert "Layer 000_conv has a bias that can overflow" in caplog.text
    assert model.run(inputs)["000_conv"].tolist() == [[192], [64]]
    assert model.run_all(inputs[1], engine="reference")["000_conv"] == 64
    assert goldvec.import_model(path, arithmetic="scaled").run(inputs)["000_conv"].tolist() == [[192], [192]]


def mixed_network(seed):
    g = Graph(["batch", 3, 12, 10], seed=seed)
    a = g.LeakyRelu(g.Conv("x", g.weights(8, 3, 3, 3), g.weights(8), pads=[1] * 4), alpha=0.1)
    b = g.Conv(a, g.weights(8, 1, 3, 3), g.weights(8), pads=[2] * 4, dilations=[2, 2], group=8)
    c = g.Relu(g.Add(g.Mul(b, g.Sigmoid(b)), a))
    d = g.Resize(g.MaxPool(c, kernel_shape=[2, 2], strides=[2, 2]), "", np.float32([1, 1, 2, 2]), mode="nearest")
    e = g.Concat(d, g.Mul(a, b), g.Add(a, g.weights(8, 1, 1)), axis=1)
    f = g.AveragePool(e, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4, count_include_pad=seed % 2)
    h = g.Clip(g.Conv(f, g.weights(6, 24, 1, 1) * 9, g.weights(6)), 0.0, 6.0)
    i = g.MatMul(g.Reshape(g.AveragePool(h, kernel_shape=[2, 2]), [-1, 120]), g.weights(9, 120).T.copy())
    j = g.Gemm(g.Flatten(g.GlobalAveragePool(e)), g.weights(9, 24), g.weights(9), transB=1)
    g.Softmax(g.Add(i, j))
    return g


@pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator])
@pytest.mark.parametrize("seed", range(4))
def test_what_onnx_runtimes_quantizer_writes_equals_it(seed, form, tmp_path):
    g = mixed_network(seed)
    # Its QOperator form of signed tensors keeps ReLU in float.
    signed = seed < 2 and form == QuantFormat.QDQ
    path = resnet18.quantize(
        g.save(tmp_path / "float.onnx"),
        tmp_path / "int8.onnx",
        g.inputs(8),
        signed,
        quant_format=form,
        per_channel=signed and seed == 0,
    )
    model = assert_equals_onnx_runtime(path, g.inputs(60), tmp_path)
    x = g.inputs(1)[0, 0].transpose(1, 2, 0)
    np.testing.assert_equal(model.run_all(x, engine="reference"), model.run_all(x))


@pytest.mark.parametrize("op", ["QLinearAdd", "QLinearMul"])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_every_pair_of_bytes_is_combined_as_onnx_runtime_does(op, dtype, tmp_path):
    x = np.broadcast_to(np.arange(256).astype(dtype), (1, 1, 256, 256)).copy()
    for seed in range(25):
        g = Graph([1, 1, 256, 256], dtype, seed=seed)
        a, b, c = (
            [np.float32(g.random.uniform(0.01, 0.05)), np.uint8(g.random.integers(256)).astype(dtype)] for _ in range(3)
        )
        getattr(g, op)("x", *a, g.Transpose("x", perm=[0, 1, 3, 2]), *b, *c, domain="com.microsoft")
        path = g.save(tmp_path / "pairs.onnx")
        (ours,), (theirs,) = (
            goldvec.import_model(path).run(x[0].transpose(1, 2, 0)).values(),
            session(path).run(None, {"x": x}),
        )
        np.testing.assert_array_equal(ours, channels_last(theirs)[0])


def load_case(name):
    """The case with all inputs but the first as initializers, its first input, and its output."""
    model = onnx.load_from_string(CASES[name].model.SerializeToString())
    ((inputs, (expected,)),) = CASES[name].data_sets
    first, *others = (
        numpy_helper.from_array(np.asarray(array), feed.name)
        for array, feed in zip(inputs, model.graph.input, strict=True)
    )
    model.graph.initializer.extend(others)
    return model, first, expected


@pytest.mark.parametrize("name", [name for name in CASES if not name.startswith("test_quantizelinear_")])
def test_the_onnx_packages_cases_pass(name, tmp_path):
    case, first, expected = load_case(name)
    onnx.save(case, tmp_path / "case.onnx")
    model = goldvec.import_model(tmp_path / "case.onnx")
    batch = numpy_helper.to_array(first)
    batch = channels_last(batch) if "conv" in name else batch
    outputs = []
    for x in batch.reshape(-1, *model.layers[0].shape):
        tensors, last = model.run_all(x), model.layers[-1]
        is_sum = expected.dtype == np.int32
        outputs.append(
            model.run_layer(last.name, [tensors[last.inputs[0]]], accumulators=True) if is_sum else tensors[last.name]
        )
    expected = channels_last(expected) if "conv" in name else expected
    np.testing.assert_array_equal(np.reshape(outputs, expected.shape), expected, strict=True)


@pytest.mark.parametrize("name", ["", "_axis", "_blocked_asymmetric"])
def test_the_onnx_packages_quantizelinear_cases_pass_as_weights(name, tmp_path):
    """Only weights may have a zero point for each channel or block."""
    case, first, expected = load_case("test_quantizelinear" + name)
    g = Graph([1, 1], np.uint8, opset=21)
    first.name = case.graph.node[0].input[0] = "weights"
    g.constants += [first, *case.graph.initializer]
    g.nodes += case.graph.node
    g.Cast(g.MatMulInteger("x", g.Reshape("y", [1, -1])), to=onnx.TensorProto.FLOAT)
    weights = goldvec.import_model(g.save(tmp_path / "case.onnx")).layers[1].weights
    np.testing.assert_array_equal(weights.reshape(expected.shape), expected, strict=True)


def test_narrow_widths_may_be_written_with_clip(tmp_path):
    g = Graph([1, 4, 5, 5])
    four_bits = [np.int8(-8), np.int8(7)]

    def rounded(tensor, scale, *limits):
        grid = [np.float32(scale), np.int8(0)]
        levels = g.QuantizeLinear(tensor, *grid)
        return g.DequantizeLinear(g.Clip(levels, *limits) if limits else levels, *grid)

    rounded(g.Conv(rounded("x", 0.04), rounded(g.weights(6, 4, 3, 3), 2**-5, *four_bits)), 0.11, *four_bits)
    path, levels = g.save(tmp_path / "qcdq.onnx"), g.nodes[-2].name
    model, runner = goldvec.import_model(path), session(path, [levels])
    assert [layer.op for layer in model.layers] == ["input", "conv"]
    for x in g.inputs(20):
        ours = model.run(channels_last(x)[0])["000_conv"]
        np.testing.assert_array_equal(ours, channels_last(run_named(runner, x)[levels])[0])
        assert (ours.min(), ours.max()) == (-8, 7)
