"""Whole commands, from the start of the process to its end."""

import shutil
import time
from pathlib import Path

import onnx_peer
import python_evaluation
from stored_model import read_layers
from workbench import Rows, Workbench, figure, measure, ratio, timer

PHOTOS = 64


def run_once(bench: Workbench, *arguments: object) -> tuple[float, float]:
    """Milliseconds, and the peak of memory in MB."""
    seconds, peak = measure([bench.program, *arguments])
    return 1e3 * seconds, peak


def whole_commands(bench: Workbench) -> Rows:
    yield ["yolov2-416", "seconds", "peak MB", "beside ONNX Runtime's", "its seconds", "share of that"]
    model, photos, output = bench.model("yolov2-416"), bench.photos(PHOTOS), bench.folder / "output"
    one_photo, vectors, export = photos / "0000.jpg", bench.folder / "vectors.h5", bench.folder / "export"
    bench.command("generate", model, one_photo, "-o", vectors)
    bench.command("export", vectors, "-o", export)
    dump = shutil.copytree(export, bench.folder / "dump", dirs_exist_ok=True)
    quantize = ["quantize", *bench.networks["yolov2-416"], "--calibrate", photos, "-o", output / "model.h5"]
    jobs: list[tuple[str, list[object], onnx_peer.Form, int]] = [
        (f"`generate`, {PHOTOS} photos", ["generate", model, photos, "-o", output / "vectors.h5"], "u8u8", PHOTOS),
        ("`detect`, one photo", ["detect", model, one_photo], "u8u8", 1),
        (f"`quantize --method ranges`, {PHOTOS} photos", [*quantize, "--method", "ranges"], "float", PHOTOS),
        (f"`quantize`, {PHOTOS} photos", [*quantize], "float", PHOTOS),
        ("`export`, npy", ["export", vectors, "-o", output], "u8u8", 1),
        ("`export`, hex", ["export", vectors, "--format", "hex", "--bus-bits", 64, "-o", output], "u8u8", 1),
        ("`compare`, npy", ["compare", vectors, dump], "u8u8", 1),
        ("`cosim --target pl`", ["cosim", vectors, "--target", "pl"], "u8u8", 1),
        ("`cosim --target pl --chained`", ["cosim", vectors, "--target", "pl", "--chained"], "u8u8", 1),
        ("`cosim --target aie`", ["cosim", vectors, "--target", "aie"], "u8u8", 1),
    ]
    layers = read_layers(model)
    for title, arguments, form, frames in jobs:
        peer = timer(onnx_peer.prepare(layers, form, bench.cores))
        runs = []
        for _ in range(3):
            runs.append((*run_once(bench, *arguments), frames * peer(bench.seconds / 3)))
            shutil.rmtree(output, ignore_errors=True)
            time.sleep(0.2)
        ours, memory, theirs = (sorted(column)[1] for column in zip(*runs, strict=True))
        yield [
            title,
            figure(ours / 1e3),
            figure(memory),
            f"{frames} x {form}",
            figure(theirs / 1e3),
            ratio(ours, theirs),
        ]
    ours, memory = run_once(bench, "generate", model, bench.photos(10 * PHOTOS), "-o", output / "vectors.h5")
    shutil.rmtree(output)
    yield [f"`generate`, {10 * PHOTOS} photos", figure(ours / 1e3), figure(memory), "", "", ""]


def evaluation(bench: Workbench) -> Rows:
    yield ["network", "`eval`, s", "mAP@0.5", "Python pipeline, s", "mAP@0.5", "ratio"]
    labels = Path(bench.data or "", "labelled/coco-val2017/instances.json")
    for name in bench.chosen("yolo-lite-coco", "yolo-fastest-1.1", "yolo-fastest-1.1-xl"):
        model = bench.folder / "calibrated.h5"
        bench.command(
            "quantize", *bench.networks[name], "--calibrate", bench.photos(PHOTOS), "--resize", "stretch", "-o", model
        )
        runs = []
        for _ in range(3):
            ours = run_once(bench, "eval", model, "--dataset", labels)[0] / 1e3
            runs.append((ours, *python_evaluation.evaluate(model, labels, bench.cores)))
        ours, theirs, their_score = (sorted(column)[1] for column in zip(*runs, strict=True))
        score = bench.command("eval", model, "--dataset", labels)["map50"]
        yield [name, figure(ours), figure(score), figure(theirs), figure(their_score), ratio(theirs, ours)]
