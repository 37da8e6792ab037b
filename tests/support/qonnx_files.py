"""Adds QONNX's nodes to a graph, and runs a file on its executor."""

import numpy as np
from onnx import helper
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.transformation.infer_shapes import InferShapes

DOMAIN = "qonnx.custom_op.general"
CHANNELS_LAST = "qonnx.custom_op.channels_last"


def execute(path, batch):
    """Every tensor, for each input of the batch."""
    model = ModelWrapper(str(path))
    for node in model.graph.node:
        node.domain = node.domain if node.domain in ("", CHANNELS_LAST) else DOMAIN
        if node.domain == CHANNELS_LAST and helper.make_attribute("ceil_mode", 0) in node.attribute:
            # qonnx runs that pool under an opset which lacks this attribute.
            node.attribute.remove(helper.make_attribute("ceil_mode", 0))
    # The shapes are found again for the batch, which qonnx cannot do for its channels-last nodes.
    if all(node.domain != CHANNELS_LAST for node in model.graph.node):
        del model.graph.value_info[:]
    model.graph.output[0].type.tensor_type.ClearField("shape")
    model.set_tensor_shape(model.graph.input[0].name, list(batch.shape))
    model = model.transform(InferShapes())
    tensors = execute_onnx(model, {model.graph.input[0].name: batch}, return_full_exec_context=True)
    return [
        {name: value[index : index + 1] for name, value in tensors.items() if np.shape(value)[:1] == (len(batch),)}
        for index in range(len(batch))
    ]


def quant(g, tensor, scale, bits, zero_point=0.0, signed=1, narrow=0, mode="ROUND"):
    return g.Quant(
        tensor,
        np.float32(scale),
        zero_point,
        float(bits),
        signed=signed,
        narrow=narrow,
        rounding_mode=mode,
        domain=DOMAIN,
    )
