"""Wider integers, and many small events."""

import shutil
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import goldvec
import h5py
import numpy as np
from numpy.typing import NDArray
from workbench import Rows, Workbench, figure, measure, ratio

WIDTHS = (16, 64, 32, 32, 5)
BLOCK = 16384
Layers = list[tuple[NDArray[Any], NDArray[Any]]]


def sixteen_against_eight(bench: Workbench) -> Rows:
    yield ["network", "8 bits, ms", "16 bits, ms", "ratio", "16 bits, each product shifted, ms", "ratio"]
    wide = ["--activation-bits", "16", "--weight-bits", "16", "--method", "ranges"]
    shifted = [*wide, "--arithmetic", "shift", "--product-shift", "8", "--accumulator-bits", "32"]
    for name in bench.chosen("yolov2-416", "yolov2-tiny", "yolo-fastest-1.1", "yolo-lite-coco"):
        bench.networks[f"{name} wide"] = [*bench.networks[name], *wide]
        bench.networks[f"{name} shifted"] = [*bench.networks[name], *shifted]
        narrow, *others = bench.in_turn(*(bench.engine(name + kind, bench.cores) for kind in ("", " wide", " shifted")))
        yield [name, figure(narrow), *(cell for each in others for cell in (figure(each), ratio(each, narrow)))]
        del bench.networks[f"{name} wide"], bench.networks[f"{name} shifted"]


def store_in_float(layers: Layers, inputs: Path, output: Path, _seconds: float) -> float:
    """The peer: NumPy runs the float network a block at a time, and h5py stores every layer."""
    output.unlink(missing_ok=True)
    start = time.perf_counter()
    events = np.load(inputs, mmap_mode="r")
    with h5py.File(output, "w") as file:
        stored = [file.create_dataset(str(i), (len(events), width), np.float32) for i, width in enumerate(WIDTHS)]
        for first in range(0, len(events), BLOCK):
            stored[0][first : first + BLOCK] = values = events[first : first + BLOCK]
            for dataset, (weights, bias) in zip(stored[1:], layers, strict=True):
                values = values @ weights.T + bias
                dataset[first : first + BLOCK] = values if dataset is stored[-1] else values.clip(0, out=values)
    return time.perf_counter() - start


def run_afresh(command: list[object], output: Path, peaks: list[float], _seconds: float) -> float:
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir()
    seconds, peak = measure(command)
    peaks.append(peak)
    return seconds


def many_events(bench: Workbench) -> Rows:
    yield ["events", "command", "seconds", "peak MB", "NumPy and h5py, s", "share of that", "file over tensors"]
    random, network, folder = np.random.default_rng(0), goldvec.Network(WIDTHS[0]), bench.folder
    layers: Layers = []
    for inputs, outputs in pairwise(WIDTHS):
        layers.append(
            (random.standard_normal((outputs, inputs), np.float32), random.standard_normal(outputs, np.float32))
        )
        network.dense(*layers[-1], "relu" if outputs != WIDTHS[-1] else "linear")
    goldvec.quantize(network, random.normal(size=(1000, WIDTHS[0]))).save(folder / "jets.h5")
    events, vectors, output = folder / "jets.npy", folder / "events.h5", folder / "output"
    for count in (100_000, 1_000_000):
        np.save(events, random.standard_normal((count, WIDTHS[0]), np.float32))
        bench.command("generate", folder / "jets.h5", events, "-o", vectors)
        jobs: dict[str, list[object]] = {"`generate`": ["generate", folder / "jets.h5", events, "-o", output / "v.h5"]}
        for form in ("bin", "npy"):
            bench.command("export", vectors, "--format", form, "-o", folder / f"export_{form}")
            dump = folder / f"dump_{form}"
            shutil.copytree(folder / f"export_{form}", dump, copy_function=shutil.copy, dirs_exist_ok=True)
            jobs[f"`export`, {form}"] = ["export", vectors, "--format", form, "-o", output]
            jobs[f"`compare`, {form}"] = ["compare", vectors, dump]
        for label, arguments in jobs.items():
            peaks: list[float] = []
            ours, theirs = bench.in_turn(
                partial(run_afresh, [bench.program, *arguments], output, peaks),
                partial(store_in_float, layers, events, folder / "float.h5"),
            )
            size = ratio(vectors.stat().st_size, count * sum(WIDTHS)) if label == "`generate`" else ""
            yield [f"{count:,}", label, figure(ours), figure(max(peaks)), figure(theirs), ratio(ours, theirs), size]
