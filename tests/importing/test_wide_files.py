"""Quantized files of other widths than 8 bits, against their own runtimes."""

import goldvec
import numpy as np
import numpy_model
import onnx
import onnx_files
import onnxruntime
import onnxruntime.quantization as quantization
import pytest
import tflite_files
from onnx import TensorProto, helper
from onnx_files import assert_same_layers, channels_last, named_layers, run_named, session
from qonnx_files import execute, quant
from tflite_files import RELU, RELU6, SAME, VALID, assert_equals_litert


def assert_numpy_recomputes(model, inputs, folder):
    path = goldvec.generate(model, inputs, folder / "vectors.h5").path
    for tensors in numpy_model.read_cases(path).values():
        for layer in numpy_model.read_model(path).layers[len(model.inputs) :]:
            computed = numpy_model.compute(layer, numpy_model.inputs_of(layer, tensors))
            np.testing.assert_array_equal(computed, tensors[layer.name], layer.name)


def sixteen_by_eight(seed):
    g = tflite_files.Graph([1, 12, 10, 3], np.int16, seed)
    unit, strides = (1 / 32768, 0), {"strideH": 1, "strideW": 1}
    bias_type = np.int64 if seed % 2 else np.int32

    def parameters(x, shape, axis):
        return g.parameters(x, shape, axis, bias_type=bias_type)

    shape = [1, 12, 10, 8]
    fused = {"padding": SAME, "fusedActivationFunction": RELU6 * (seed // 2 % 2)}
    a = g.op("CONV_2D", [0, *parameters(0, [8, 3, 2, 3], 0)], shape, None, "Conv2D", **fused, **strides)
    inputs = [a, *g.parameters(a, [1, 3, 3, 8], 3, bias_type=np.int64)]
    b = g.op("DEPTHWISE_CONV_2D", inputs, shape, None, "DepthwiseConv2D", padding=SAME, depthMultiplier=1, **strides)
    leaked = g.op("LEAKY_RELU", [b], options="LeakyRelu", alpha=0.2)
    total = g.op("ADD", [leaked, a], options="Add", fusedActivationFunction=RELU * (seed % 2), potScaleInt16=False)
    swish = g.op("MUL", [b, g.op("LOGISTIC", [b], grid=unit)], options="Mul")
    difference = g.op("SUB", [g.op("TANH", [swish], grid=unit), total], options="Sub", potScaleInt16=False)
    window = {"strideH": 2, "strideW": 2, "filterHeight": 3, "filterWidth": 3}
    grid = g.grid(difference)
    small = g.op("MAX_POOL_2D", [difference], [1, 6, 5, 8], grid, "Pool2D", padding=SAME, **window)
    pooled = g.op("AVERAGE_POOL_2D", [small], [1, 2, 2, 8], grid, "Pool2D", padding=VALID, **window)
    flat = g.op("RESHAPE", [pooled, g.integers([-1, 32])], [1, 32], grid)
    logits = g.op("FULLY_CONNECTED", [flat, *parameters(flat, [7, 32], 0)], [1, 7], None, "FullyConnected")
    return g, [
        g.op("SOFTMAX", [logits], grid=unit, options="Softmax", beta=1.0),
        g.op("MEAN", [total, g.integers([1, 2])], [1, 8], None, "Reducer"),
        g.op("RELU", [difference]),
        g.op("QUANTIZE", [difference]),
    ]


@pytest.mark.parametrize("seed", range(6))
def test_tflites_16x8_equals_litert(seed, tmp_path):
    g, outputs = sixteen_by_eight(seed)
    inputs = np.int16(
        (g.random.normal(size=(30, 12, 10, 3)) * g.random.uniform(500, 20000, (30, 1, 1, 1))).clip(-32768, 32767)
    )
    model = assert_equals_litert(g.save(tmp_path / "wide.tflite", *outputs), inputs)
    assert {layer.format for layer in model.layers} == {"int16"}
    assert_numpy_recomputes(model, inputs[:2], tmp_path)


@pytest.mark.parametrize("scale", [2**-12, 2**-11, 3.1e-4, 7e-5])
@pytest.mark.parametrize("curve", ["LOGISTIC", "TANH"])
def test_tflites_16_bit_curves_equal_litert_at_every_value(curve, scale, tmp_path):
    g = tflite_files.Graph([1, 65536], np.int16)
    g.graph.tensors[0].quantization.scale = np.float32([scale])
    g.op(curve, [0], grid=(1 / 32768, 0))
    assert_equals_litert(g.save(tmp_path / "curve.tflite"), [np.arange(-32768, 32768, dtype=np.int16)])


class Feed(quantization.CalibrationDataReader):
    def __init__(self, inputs):
        self.inputs = iter(inputs)

    def get_next(self):
        return next(({"x": x} for x in self.inputs), None)


@pytest.mark.parametrize(
    ("activations", "weights"), [("QInt16", "QInt8"), ("QUInt16", "QInt16"), ("QInt8", "QInt4"), ("QUInt16", "QUInt4")]
)
def test_what_onnx_runtimes_quantizer_writes_keeps_its_integers(activations, weights, tmp_path):
    """ONNX Runtime has no integer kernels for these widths. It sums in float32, so it may be a step from the exact
    result. Each layer therefore gets its inputs from there, and must give the exact result."""
    g = onnx_files.Graph([1, 3, 8, 6], opset=21)
    a = g.Relu(g.Conv("x", g.weights(8, 3, 3, 3), g.weights(8), pads=[1] * 4))
    b = g.MaxPool(g.Add(g.Conv(a, g.weights(8, 8, 1, 1), g.weights(8)), a), kernel_shape=[2, 2], strides=[2, 2])
    g.Gemm(g.Flatten(g.Mul(b, g.Sigmoid(b))), g.weights(5, 96), g.weights(5), transB=1)
    kinds = {"activation_type": quantization.QuantType[activations], "weight_type": quantization.QuantType[weights]}
    path = tmp_path / "wide.onnx"
    quantization.quantize_static(g.save(tmp_path / "float.onnx"), path, Feed(g.inputs(8)), **kinds)
    model = goldvec.import_model(path)
    assert {layer.format for layer in model.layers} == {activations[1:].lower()}
    assert {layer.weights_bits for layer in model.layers if layer.op == "conv"} == {int(weights.strip("QUInt"))}
    runner = session(path, [layer.source_tensor for layer in named_layers(model)])
    differing = total = 0
    for x in g.inputs(20):
        theirs, tensors = run_named(runner, x), {}
        for layer in model.layers:
            ours = model.preprocess(channels_last(x)[0]) if layer.op == "input" else None
            ours = model.run_layer(layer.name, [tensors[name] for name in layer.inputs]) if ours is None else ours
            tensors[layer.name] = (
                channels_last(theirs[layer.source_tensor]).reshape(layer.shape) if layer.source_tensor else ours
            )
            steps = abs(np.int64(ours) - tensors[layer.name])
            assert steps.max() <= (layer.op in ("conv", "lookup")), layer.name
            differing, total = differing + steps.sum(), total + steps.size
    assert differing < total / 200
    assert_numpy_recomputes(model, channels_last(g.inputs(2)[:, 0]), tmp_path)


@pytest.mark.parametrize("kind", ["INT4", "UINT4", "INT16", "UINT16"])
def test_qdq_with_scales_that_floats_hold_exactly_equals_onnx_runtime(kind, tmp_path):
    g = onnx_files.Graph([1, 3, 6, 5], opset=21)
    step = 2**-1 if kind.endswith("4") else 2**-9

    def constant(values, name="INT4"):
        values = np.asarray(values)
        own = helper.make_tensor(
            f"k{len(g.constants)}", getattr(TensorProto, name), values.shape, values.ravel().tolist()
        )
        g.constants.append(own)
        return own.name

    def qdq(x, zero_point):
        zero = constant(zero_point + (8 if kind == "UINT4" else 30000 if kind == "UINT16" else 0), kind)
        return g.DequantizeLinear(g.QuantizeLinear(x, step, zero), step, zero)

    def weights(*shape):
        return g.DequantizeLinear(constant(g.random.integers(-8, 8, shape)), 2**-4, constant(0))

    a = qdq(g.Relu(g.Conv(qdq("x", 1), weights(5, 3, 3, 3), pads=[1] * 4)), -3)
    qdq(g.Add(qdq(g.Conv(a, weights(5, 5, 1, 1)), 0), a), -2)
    path = g.save(tmp_path / "exact.onnx")
    options = onnxruntime.SessionOptions()
    # Its optimizer drops a ReLU before a 4-bit quantizer, whatever the zero point.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    model, runner = goldvec.import_model(path), onnxruntime.InferenceSession(path, options)
    assert {layer.format for layer in model.layers} == {kind.lower()}
    for x in g.inputs(30):
        ours = model.layers[-1].dequantize(model.run(channels_last(x)[0])[model.layers[-1].name])
        np.testing.assert_array_equal(ours, channels_last(runner.run(None, {"x": x})[0])[0])


@pytest.mark.parametrize(("input_bits", "weight_bits", "bits"), [(10, 6, 12), (14, 3, 18), (9, 10, 1), (12, 5, 21)])
def test_qonnx_of_any_width_equals_the_executor(input_bits, weight_bits, bits, tmp_path):
    """The widths keep every sum within the 24 bits of the executor's floats."""
    g = onnx_files.Graph([1, 12], opset=13)
    x = quant(g, "x", 2.0 ** (3 - input_bits), input_bits)
    weights = quant(g, g.weights(12, 9), 2.0 ** (1 - weight_bits), weight_bits)
    hidden = quant(g, g.Relu(g.MatMul(x, weights)), 2.0 ** (1 - min(bits, 16)), bits, signed=0, mode="FLOOR")
    quant(g, g.MatMul(hidden, quant(g, g.weights(9, 4), 2**-2, 2)), 2**-12, 15, narrow=1)
    path = g.save(tmp_path / "wide.onnx")
    model, inputs = goldvec.import_model(path), g.inputs(200)[:, 0]
    assert [layer.format for layer in model.layers] == [f"int{input_bits}", f"uint{bits}", "int15_narrow"]
    for x, theirs in zip(inputs, execute(path, inputs), strict=True):
        assert_same_layers(model, model.run_all(x), theirs)


def test_a_file_with_two_inputs_takes_them_by_name(tmp_path):
    g = onnx_files.Graph([1, 6])
    g.Gemm(g.Concat(g.Relu(g.Gemm("x", g.weights(4, 6), transB=1)), "side", axis=1), g.weights(3, 6), transB=1)
    file = onnx.load(g.save(tmp_path / "two.onnx"))
    file.graph.input.append(helper.make_tensor_value_info("side", TensorProto.FLOAT, [1, 2]))
    onnx.save(file, tmp_path / "two.onnx")
    inputs = {"side": np.float32(g.random.normal(size=(50, 2))), "x": g.inputs(50)[:, 0]}
    model = goldvec.quantize(goldvec.import_network(tmp_path / "two.onnx"), inputs, activation_bits=16, weight_bits=16)
    runner, last = session(tmp_path / "two.onnx"), model.layers[-1]
    expected = [runner.run(None, {name: rows[[i]] for name, rows in inputs.items()})[0][0] for i in range(50)]
    np.testing.assert_allclose(last.dequantize(model.run(inputs)[last.name]), expected, atol=2e-3)
    with pytest.raises(goldvec.InputError, match="is missing"):
        model.run({"x": inputs["x"]})
