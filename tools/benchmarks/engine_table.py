"""The engine alone, from int8 input to the last layer."""

from functools import partial

import goldvec
import ncnn_peer
import numpy as np
import onnx_peer
from stored_model import read_layers
from workbench import DENSE, Rows, Workbench, figure, ratio, timer

FRAMES_IN_A_BATCH = 8


def against_onnx_runtime(bench: Workbench) -> Rows:
    signed = "exact" if onnx_peer.is_exact("u8s8") else "inexact"
    yield ["network", "batch", "threads", "goldvec, ms", "u8u8, ms", "ratio", f"u8s8 ({signed} here), ms", "ratio"]
    for name in bench.chosen():
        layers = read_layers(bench.model(name))
        runs = [(batch, threads) for batch in ((8, 100_000) if name == DENSE else (1,)) for threads in {1, bench.cores}]
        for batch, threads in runs + [(FRAMES_IN_A_BATCH, bench.cores)] * (name == "yolov2-416"):
            peers = [timer(onnx_peer.prepare(layers, form, threads, batch), batch) for form in ("u8u8", "u8s8")]
            ours, *theirs = (batch * each for each in bench.in_turn(bench.engine(name, threads, batch), *peers))
            cells = [cell for each in theirs for cell in (figure(each), ratio(each, ours))]
            yield [name, f"{batch:,}", str(threads), figure(ours), *cells]


def against_other_runtimes(bench: Workbench) -> Rows:
    yield ["network", "goldvec, ms", "ONNX Runtime float, ms", "ncnn int8, ms"]
    for name in bench.chosen("yolov2-416", "yolov2-tiny", "yolo-fastest-1.1-xl", "yolo-lite-coco"):
        layers = read_layers(bench.model(name))
        peers = [onnx_peer.prepare(layers, "float", bench.cores), ncnn_peer.prepare(layers, bench.cores, bench.folder)]
        yield [name, *map(figure, bench.in_turn(bench.engine(name, bench.cores), *map(timer, peers)))]


def python_against_cpp(bench: Workbench) -> Rows:
    yield ["network", "batch", "C++, ms", "Python, ms", "ratio"]
    for name in bench.chosen("yolov2-416", "yolo-fastest-1.1-xl", "yolo-lite-coco", "shapes", DENSE):
        model = goldvec.Model.load(bench.model(name))
        for batch in (8, 1000, 100_000) if name == DENSE else (1,):
            inputs = np.random.default_rng(0).integers(-128, 128, (batch, *model.layers[0].shape), np.int8)
            times = bench.in_turn(bench.engine(name, bench.cores, batch), timer(partial(model.run, inputs), batch))
            yield [name, f"{batch:,}", *(figure(batch * each) for each in times), ratio(times[1], times[0])]
