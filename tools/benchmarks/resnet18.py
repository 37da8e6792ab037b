"""timm's resnet18.a1_in1k as the ONNX graph that PyTorch exports, and quantized by ONNX Runtime. It needs no PyTorch."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime import quantization
from PIL import Image
from safetensors.numpy import load_file

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def export(path: Path) -> Path:
    state = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def node(op: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        name = f"{op}{len(nodes)}"
        names = [each if isinstance(each, str) else f"{name}.{index}" for index, each in enumerate(inputs)]
        constants.extend(
            numpy_helper.from_array(each, own)
            for each, own in zip(inputs, names, strict=True)
            if not isinstance(each, str)
        )
        nodes.append(helper.make_node(op, names, [name], **attributes))
        return name

    def conv(x: str, name: str, norm: str, stride: int) -> str:
        gain = state[f"{norm}.weight"] / np.sqrt(state[f"{norm}.running_var"] + np.float32(1e-5))
        weights = state[f"{name}.weight"] * gain[:, None, None, None]
        bias = state[f"{norm}.bias"] - state[f"{norm}.running_mean"] * gain
        return node("Conv", x, weights, bias, strides=[stride] * 2, pads=[weights.shape[2] // 2] * 4)

    x = node("MaxPool", node("Relu", conv("x", "conv1", "bn1", 2)), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in (f"layer{stage}.{index}" for stage in range(1, 5) for index in range(2)):
        stride = 2 if f"{block}.downsample.0.weight" in state else 1
        y = conv(node("Relu", conv(x, f"{block}.conv1", f"{block}.bn1", stride)), f"{block}.conv2", f"{block}.bn2", 1)
        x = node(
            "Relu", node("Add", y, conv(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if stride == 2 else x)
        )
    x = node("Gemm", node("Flatten", node("GlobalAveragePool", x)), state["fc.weight"], state["fc.bias"], transB=1)
    feed = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["batch", 3, 224, 224])
    result = helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, ["batch", 1000])
    graph = helper.make_graph(nodes, "resnet18", [feed], [result], constants)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def prepare(picture: Path) -> NDArray[np.float32]:
    """A batch of one, channels first."""
    shades = np.asarray(Image.open(picture).convert("RGB").resize((224, 224))) / 255
    return np.ascontiguousarray(((shades - MEAN) / STD).transpose(2, 0, 1)[None], np.float32)


def quantize(
    source: Path, path: Path, inputs: Iterable[NDArray[np.float32]], signed: bool = True, **options: Any
) -> Path:
    """Any float file whose input is `x`, by ONNX Runtime's static quantizer."""
    batches = iter(inputs)

    class Reader:
        def get_next(self) -> dict[str, NDArray[np.float32]] | None:
            return next(({"x": batch} for batch in batches), None)

    kind = quantization.QuantType.QInt8 if signed else quantization.QuantType.QUInt8
    quantization.quantize_static(source, path, Reader(), activation_type=kind, weight_type=kind, **options)
    return path
