"""Builds ONNX files, and asks their own runtimes for the tensors that goldvec's layers stand for."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

onnxruntime.set_default_logger_severity(3)


class Graph:
    """`graph.Relu(x)` adds a node. Arrays and numbers among its inputs become initializers."""

    def __init__(self, shape, dtype=np.float32, opset=18, seed=0):
        self.shape, self.dtype, self.opset = shape, np.dtype(dtype), opset
        self.nodes, self.constants = [], []
        self.random = np.random.default_rng(seed)

    def name(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        if not isinstance(value, np.ndarray | np.generic) and array.dtype.kind == "f":
            array = array.astype(np.float32)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, op):
        def add(*inputs, **attributes):
            name = f"{op.lower()}{len(self.nodes)}"
            self.nodes.append(helper.make_node(op, [self.name(each) for each in inputs], [name], name, **attributes))
            return name

        return add

    def weights(self, *shape):
        return (self.random.normal(size=shape) / np.sqrt(np.prod(shape[1:]))).astype(np.float32)

    def inputs(self, count):
        return self.random.normal(size=(count, 1, *self.shape[1:])).astype(np.float32)

    def save(self, path, *outputs, **options):
        feed = helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(self.dtype), self.shape)
        results = [helper.make_empty_tensor_value_info(name) for name in outputs or [self.nodes[-1].name]]
        if "Quant" in {node.op_type for node in self.nodes}:
            results[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
        domains = {node.domain for node in self.nodes} - {""}
        opsets = [helper.make_opsetid("", self.opset), *(helper.make_opsetid(domain, 1) for domain in domains)]
        graph = helper.make_graph(self.nodes, "test", [feed], results, self.constants)
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        onnx.save(model, path, **options)
        return path


def unsigned_conv(path, shape, filters, rng):
    """A quantized 3x3 convolution whose input and output are uint8. `shape` is rows, columns and channels."""
    graph = Graph([1, shape[2], *shape[:2]], opset=13)
    weights = rng.integers(0, 256, (filters, shape[2], 3, 3), np.uint8)
    source, result = (0.02, np.uint8(114)), (0.04, np.uint8(121))
    bytes_in = graph.QuantizeLinear("x", *source)
    graph.QLinearConv(bytes_in, *source, weights, 0.003, np.uint8(128), *result, pads=[1] * 4)
    return graph.save(path)


def channels_last(tensor):
    return np.moveaxis(tensor, 1, -1) if tensor.ndim > 2 else tensor


def session(model, extra_outputs=(), optimized=""):
    """Signed tensors stay signed: by default x86 makes them unsigned, and then saturates pairs of products."""
    model = onnx.load(model)
    known = {output.name for output in model.graph.output}
    model.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in set(extra_outputs) - known)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.optimized_model_filepath = str(optimized)
    options.add_session_config_entry("session.qdqisint8allowed", "1")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run_named(runner, x):
    names = [output.name for output in runner.get_outputs()]
    return dict(zip(names, runner.run(None, {runner.get_inputs()[0].name: x}), strict=True))


def named_layers(model):
    return [layer for layer in model.layers if layer.source_tensor]


def assert_same_layers(model, ours, theirs, layout=channels_last):
    """Every layer that stands for a tensor of the file. Where that tensor is real, the layer's real values."""
    assert model.layers[-1].source_tensor
    for layer in named_layers(model):
        expected = layout(theirs[layer.source_tensor]).reshape(layer.shape)
        actual = layer.dequantize(ours[layer.name]) if expected.dtype.kind == "f" else ours[layer.name]
        assert actual.dtype == expected.dtype or layer.bits > 16
        np.testing.assert_array_equal(actual, expected, f"{layer.name}, from {layer.source_tensor}")


def assert_export_gives_the_same(model, tensors, path):
    """`tensors` are every layer's bytes for one input."""
    model.save_onnx(path)
    onnx.checker.check_model(path, full_check=True)
    assert {node.domain for node in onnx.load(path).graph.node} == {""}
    batch = np.stack([tensors["input"].transpose(2, 0, 1)] * 2)
    for name, output in run_named(session(path, list(tensors)[1:]), batch).items():
        assert output.dtype == tensors[name].dtype
        np.testing.assert_array_equal(channels_last(output), [tensors[name]] * 2, name)
