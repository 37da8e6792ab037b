"""mAP as it is usually computed: Pillow, ONNX Runtime, decoding and NMS in NumPy, and pycocotools.

The peer's network has stand-in scales, so its outputs mean nothing. It is run for its time, and the later steps get
goldvec's outputs for the same resized picture, off the clock.
"""

import contextlib
import io
import time
from pathlib import Path
from typing import Any

import goldvec
import h5py
import numpy as np
import onnx_peer
from numpy.typing import NDArray
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from stored_model import read_layers

THRESHOLD, OVERLAP = 0.005, 0.45
Floats = NDArray[np.float32]


def sigmoid(x: Floats) -> Any:
    return 1 / (1 + np.exp(-x))


def decode(head: dict[str, Any], output: Floats, side: int) -> Any:
    """Rows of left, top, right and bottom as fractions, score and class."""
    anchors = head["anchors"].reshape(-1, 2) / 65536 / side
    cells = output.reshape(*output.shape[:2], len(anchors), -1)
    row, column, anchor = np.nonzero(sigmoid(cells[..., 4]) > THRESHOLD)
    cells = cells[row, column, anchor]
    classes = np.exp(cells[:, 5:])
    classes /= classes.sum(1, keepdims=True) if head["class_score"] == b"softmax" else 1 + classes
    scores = sigmoid(cells[:, 4:5]) * classes
    centres = (np.stack([column, row], 1) + sigmoid(cells[:, :2])) / output.shape[1::-1]
    halves = np.exp(cells[:, 2:4]) * anchors[anchor] / 2
    box, kind = np.nonzero(scores > THRESHOLD)
    return np.column_stack([(centres - halves)[box], (centres + halves)[box], scores[box, kind], kind])


def suppress(rows: Any) -> Any:
    rows = rows[np.argsort(-rows[:, 4])]
    kept = np.ones(len(rows), bool)
    for kind in np.unique(rows[:, 5]):
        (members,) = np.nonzero(rows[:, 5] == kind)
        low, high = rows[members, :2], rows[members, 2:4]
        shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(2)
        areas = (high - low).prod(1)
        overlaps = np.triu(shared > OVERLAP * (areas[:, None] + areas - shared), 1)
        for index in np.flatnonzero(overlaps.any(1)):
            if kept[members[index]]:
                kept[members[overlaps[index]]] = False
    return rows[kept]


def evaluate(path: Path, labels: Path, threads: int) -> tuple[float, float]:
    """Seconds, without building the session, and mAP@0.5."""
    model, infer = goldvec.Model.load(path), onnx_peer.prepare(read_layers(path), "u8u8", threads)
    with h5py.File(path) as file:
        heads = [dict(head.attrs) for head in file["model/heads"].values()]
    layers, side = model.layers, model.layers[0].shape[0]
    start, rows = time.perf_counter(), []
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(labels)
        truth.dataset.setdefault("info", {})
        categories = np.array(sorted(truth.cats))
        for number, entry in truth.imgs.items():
            picture = Image.open(labels.parent / "images" / entry["file_name"]).convert("RGB")
            pixels = np.asarray(picture.resize((side, side), Image.Resampling.BILINEAR))
            infer()
            paused = time.perf_counter()
            outputs = model.run(pixels)
            start += time.perf_counter() - paused
            sources = [layers[head["layer"]] for head in heads]
            reals = [
                (outputs[each.name] - np.float32(each.zero_point)) * each.scales.astype(np.float32) for each in sources
            ]
            found = suppress(
                np.concatenate([decode(head, real, side) for head, real in zip(heads, reals, strict=True)])
            )
            corners = found[:, :4].clip(0, 1) * np.tile(picture.size, 2)
            boxes = [corners[:, :2], corners[:, 2:] - corners[:, :2]]
            rows.append(
                np.column_stack([np.full(len(found), number), *boxes, found[:, 4], categories[found[:, 5].astype(int)]])
            )
        evaluation = COCOeval(truth, truth.loadRes(np.concatenate(rows)), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return time.perf_counter() - start, 100 * float(evaluation.stats[1])
