"""Imported models beside their own runtimes: one input a call from Python, on both sides."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import goldvec
import numpy as np
import onnx
import onnxruntime
import resnet18
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.util.cleanup import cleanup_model
from workbench import Rows, Workbench, figure, ratio, timer

Peer = Callable[[NDArray[Any]], NDArray[Any]]


def litert(path: Path, threads: int, kernels: OpResolverType) -> Peer:
    interpreter = Interpreter(str(path), num_threads=threads, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    feed, result = interpreter.get_input_details()[0], interpreter.get_output_details()[0]

    def run(x: NDArray[Any]) -> NDArray[Any]:
        interpreter.set_tensor(feed["index"], x.reshape(feed["shape"]))
        interpreter.invoke()
        return np.asarray(interpreter.get_tensor(result["index"]))

    return run


def onnx_runtime(path: Path, threads: int) -> Peer:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.qdqisint8allowed", "1")
    session = onnxruntime.InferenceSession(path, options)
    feed = session.get_inputs()[0]
    return lambda x: session.run(None, {feed.name: x.reshape(1, *feed.shape[1:])})[0]


def qonnx_executor(path: Path) -> Peer:
    model = cleanup_model(ModelWrapper(onnx.load(path)))
    shape = model.get_tensor_shape("global_in")
    return lambda x: execute_onnx(model, {"global_in": x.reshape(shape)})["global_out"]


def files_and_peers(bench: Workbench, data: Path) -> Iterator[tuple[Path, dict[str, Peer]]]:
    folder = data / "dense"
    for path in folder / "ad01/ad01_int8.tflite", folder / "small-cnn/pretrainedResnet_quant.tflite":
        kernels = {"reference": OpResolverType.BUILTIN_REF, "XNNPACK": OpResolverType.AUTO}
        yield path, {f"LiteRT, {name}": litert(path, bench.cores, kind) for name, kind in kernels.items()}
    for path in folder / "small-cnn/resnet8_qonnx.onnx", folder / "jet-tagger/qkeras_jettagging.onnx":
        yield path, {"qonnx": qonnx_executor(path)}
    paths = [folder / "small-cnn/micro_kws_m_static_qdq.onnx"]
    source = resnet18.export(bench.folder / "resnet18.onnx")
    pictures = [resnet18.prepare(path) for path in sorted(data.glob("images/*.jpg"))]
    paths += [
        resnet18.quantize(source, bench.folder / f"resnet18_{kind}.onnx", pictures, kind == "int8")
        for kind in ("int8", "uint8")
    ]
    for path in paths:
        yield path, {"ONNX Runtime": onnx_runtime(path, bench.cores)}


def against_own_runtimes(bench: Workbench) -> Rows:
    yield ["File", "Import, ms", "goldvec, ms", "Runtime", "ms", "Ratio", "Same output"]
    goldvec.set_threads(bench.cores)
    for path, peers in files_and_peers(bench, bench.data) if bench.data else ():
        yield from rows_for(bench, path, peers)


def rows_for(bench: Workbench, path: Path, peers: dict[str, Peer]) -> Rows:
    model = goldvec.import_model(path)
    first, last = model.layers[0], model.layers[-1]
    random = np.random.default_rng(0)
    limits = np.iinfo(first.dtype)
    levels = random.normal((limits.min + limits.max) / 2, 40, (20, *first.shape)).clip(limits.min, limits.max)
    inputs = list(first.dequantize(levels.astype(first.dtype)))
    is_tflite = path.suffix == ".tflite"
    ours = [model.preprocess(x) for x in inputs] if is_tflite else inputs
    theirs = ours if is_tflite else [np.ascontiguousarray(x.transpose(2, 0, 1)) for x in inputs]
    outputs = [model.run(x)[last.name] for x in ours]
    (loading,) = bench.in_turn(timer(lambda: goldvec.import_model(path)))
    for name, peer in peers.items():
        same = all(
            np.array_equal((y if is_tflite else last.dequantize(y)).ravel(), peer(x).ravel())
            for x, y in zip(theirs, outputs, strict=True)
        )
        is_open = not is_tflite and not np.allclose(
            (steps := peer(theirs[0]).ravel() / last.scales), steps.round(), atol=1e-3
        )
        own, other = bench.in_turn(timer(lambda: model.run(ours[0])), timer(partial(peer, theirs[0])))
        yield [
            path.name,
            figure(loading),
            figure(own),
            name,
            figure(other),
            ratio(other, own),
            "float" if is_open else "yes" if same else "no",
        ]
