"""The same network in ncnn's int8 mode, which requantizes in float and so is not bit-exact with integer hardware."""

from collections.abc import Callable
from pathlib import Path

import ncnn
import numpy as np
from stored_model import Layer, output_indices

INT8_TAG = np.uint32(0x000D4B38).tobytes()


def describe(layer: Layer, requantizes: bool) -> tuple[str, str, bytes]:
    """The layer's type, parameters and weights."""
    top, bottom, left, right = layer.padding
    if layer.op == "maxpool":
        return "Pooling", f"1={layer.window[0]} 2={layer.stride[0]} 3={left} 13={top} 14={right} 15={bottom} 5=1", b""
    if layer.op != "conv":
        step = layer.stride[0]
        kinds = {
            "add": ("BinaryOp", ""),
            "reorg": ("Reorg", f"0={step}"),
            "upsample": ("Interp", f"0=1 1={step}.0 2={step}.0"),
        }
        return *kinds.get(layer.op, ("Concat" if len(layer.inputs) > 1 else "Noop", "")), b""
    filters, grouped = layer.shape[2], layer.groups > 1
    settings = f"0={filters} 1={layer.window[0]} 3={layer.stride[0]} 4={left} 5=1 6={layer.weights.size}"
    settings += f" 8={(1 if grouped else 2) + 100 * requantizes}" + f" 7={layer.groups}" * grouped
    settings += " 9=2 -23310=1,0.1" * (layer.activation == "leaky")
    weights = layer.weights.transpose(0, 3, 1, 2).tobytes()
    floats = np.array([0] * filters + [2048] * filters + [20] * (1 + requantizes), np.float32).tobytes()
    return "Convolution" + "DepthWise" * grouped, settings, INT8_TAG + weights + bytes(-len(weights) % 4) + floats


def prepare(layers: list[Layer], threads: int, folder: Path) -> Callable[[], object]:
    readers = [[each for each in layers if index in each.inputs] for index in range(len(layers))]
    lines, weights = ["Input input 0 1 0"], b""
    for index, layer in enumerate(layers):
        if index > 0:
            # As ncnn's own optimiser does, bytes pass straight from one convolution to the next.
            kind, settings, data = describe(layer, [each.op for each in readers[index]] == ["conv"])
            inputs = [f"{source}_{layer.name}" if len(readers[source]) > 1 else str(source) for source in layer.inputs]
            lines.append(f"{kind} {layer.name} {len(inputs)} 1 {' '.join(inputs)} {index} {settings}")
            weights += data
        if len(readers[index]) > 1:
            copies = [f"{index}_{each.name}" for each in readers[index]]
            lines.append(f"Split split{index} 1 {len(copies)} {index} {' '.join(copies)}")
    blobs = sum(int(line.split()[3]) for line in lines)
    (folder / "ncnn.param").write_text("\n".join(["7767517", f"{len(lines)} {blobs}", *lines, ""]))
    (folder / "ncnn.bin").write_bytes(weights)
    net = ncnn.Net()
    net.opt.num_threads = threads
    if net.load_param(str(folder / "ncnn.param")) or net.load_model(str(folder / "ncnn.bin")):
        raise RuntimeError("ncnn rejects the network")
    height, width, channels = layers[0].shape
    pixels = np.random.default_rng(0).random((channels, height, width), np.float32)

    def run() -> None:
        extractor = net.create_extractor()
        extractor.input("0", ncnn.Mat(pixels))
        if any(extractor.extract(str(index))[0] for index in output_indices(layers)):
            raise RuntimeError("ncnn fails to run the network")

    return run
