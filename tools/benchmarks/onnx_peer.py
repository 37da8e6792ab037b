"""The same network in ONNX Runtime, in the QOperator form that its own quantizer writes.

It has goldvec's layers and weights, but one scale for all tensors: scales change no timing. Pictures go in and come
out channels-last, which lets the runtime drop its own transposes.
"""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from stored_model import Layer, output_indices

Form = Literal["u8u8", "u8s8", "float"]
WEIGHT_STEP = 1 / 2048


class GraphBuilder:
    def __init__(self, form: Form) -> None:
        self.form = form
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.quantization = [self.constant(np.float32(0.05)), self.constant(np.uint8(128))]

    def constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"tensor{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def elementwise(self, op: str, *inputs: str, **attributes: Any) -> str:
        if self.form == "float":
            return self.node(op, *inputs, **attributes)
        operands = [name for tensor in inputs for name in (tensor, *self.quantization)]
        return self.node("QLinear" + op, *operands, *self.quantization, domain="com.microsoft", **attributes)

    def weighted(self, op: str, x: str, weights: NDArray[np.int8], bias: NDArray[np.int32], **attributes: Any) -> str:
        """A Conv or a Gemm."""
        if self.form == "float":
            reals = (self.constant(values.astype(np.float32) * WEIGHT_STEP) for values in (weights, bias // 64))
            return self.node(op, x, *reals, **attributes)
        stored = weights if self.form == "u8s8" else weights.view(np.uint8) ^ 128
        zero_point = np.int8(0) if self.form == "u8s8" else np.uint8(128)
        operands = [x, *self.quantization, *map(self.constant, (stored, np.float32(WEIGHT_STEP), zero_point))]
        if op == "Gemm":
            return self.node(
                "QGemm", *operands, self.constant(bias), *self.quantization, domain="com.microsoft", **attributes
            )
        return self.node("QLinearConv", *operands, *self.quantization, self.constant(bias), **attributes)

    def reshape(self, x: str, *shape: int) -> str:
        return self.node("Reshape", x, self.constant(np.array(shape, np.int64)))

    def layer(self, layer: Layer, inputs: list[str], dense: bool) -> str:
        x = inputs[0]
        height, width, channels = layer.shape
        pads = [layer.padding[index] for index in (0, 2, 1, 3)]
        window = {"kernel_shape": layer.window, "strides": layer.stride, "pads": pads}
        if dense:
            x = self.weighted("Gemm", x, layer.weights[:, 0, 0], layer.bias, transB=1)
        elif layer.op == "conv":
            x = self.weighted("Conv", x, layer.weights.transpose(0, 3, 1, 2), layer.bias, group=layer.groups, **window)
        elif layer.op == "maxpool":
            x = self.node("MaxPool", x, **window)
        elif layer.op == "avgpool":
            x = self.elementwise("GlobalAveragePool", x)
        elif layer.op == "add":
            x = self.elementwise("Add", *inputs)
        elif layer.op == "upsample":
            x = self.node("Resize", x, "", self.constant(np.array([1, 1, *layer.stride], np.float32)), mode="nearest")
        elif layer.op == "reorg":
            step = layer.stride[0]
            x = self.reshape(x, -1, channels // step**4, height * step, step, width * step, step)
            x = self.reshape(self.node("Transpose", x, perm=[0, 3, 5, 1, 2, 4]), -1, channels, height, width)
        elif layer.op != "route" or layer.groups != 1:
            raise NotImplementedError(layer.name)
        elif len(inputs) > 1:
            x = self.node("Concat", *inputs, axis=1)
        if layer.activation == "leaky":
            return self.elementwise("LeakyRelu", x, alpha=0.1)
        if layer.activation not in ("linear", "relu"):
            raise NotImplementedError(layer.activation)
        # A quantized ReLU is free: it is the clamp of an output whose zero point is 0.
        return self.node("Relu", x) if layer.activation == "relu" and self.form == "float" else x

    def session(self, shape: list[int], outputs: list[str], threads: int) -> onnxruntime.InferenceSession:
        kind = onnx.TensorProto.FLOAT if self.form == "float" else onnx.TensorProto.UINT8
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        feed = helper.make_tensor_value_info("input", kind, shape)
        graph = helper.make_graph(self.nodes, "peer", [feed], results, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def is_dense(layers: list[Layer]) -> bool:
    return layers[0].shape[:2] == [1, 1] and all(layer.op == "conv" for layer in layers[1:])


def prepare(layers: list[Layer], form: Form, threads: int, batch: int = 1) -> Callable[[], object]:
    """Returns a call that runs one batch."""
    builder = GraphBuilder(form)
    dense = is_dense(layers)
    shape = [batch, *layers[0].shape[2 if dense else 0 :]]
    tensors = ["input" if dense else builder.node("Transpose", "input", perm=[0, 3, 1, 2])]
    for layer in layers[1:]:
        tensors.append(builder.layer(layer, [tensors[source] for source in layer.inputs], dense))
    outputs = [tensors[index] for index in output_indices(layers)]
    if not dense:
        outputs = [builder.node("Transpose", name, perm=[0, 2, 3, 1]) for name in outputs]
    session = builder.session(shape, outputs, threads)
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    # Bound inputs and outputs keep Python's share of a small network's time low.
    binding = session.io_binding()
    binding.bind_cpu_input("input", (pixels / np.float32(255)) if form == "float" else pixels)
    for name in outputs:
        binding.bind_output(name)
    return lambda: session.run_with_iobinding(binding)


def is_exact(form: Form) -> bool:
    """Whether this CPU's kernel for `form` sums full-range products without saturating pairs of them."""
    builder = GraphBuilder(form)
    channels = 64
    cancelling = np.full(channels, -127 * 127 * channels, np.int32)
    result = builder.weighted("Conv", "input", np.full((channels, channels, 1, 1), 127, np.int8), cancelling)
    shape = [1, channels, 8, 8]
    outputs = builder.session(shape, [result], 1).run(None, {"input": np.full(shape, 255, np.uint8)})
    return bool((outputs[0] == 128).all())
