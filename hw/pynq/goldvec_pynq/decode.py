"""From outputs to boxes, in goldvec's fixed point: 24 fraction bits, and base-2 logits."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .host_layers import wide
from .picture import placement

BITS, PIXEL = 24, 256
ONE = 1 << BITS
LONGEST = 16384 * PIXEL
LOG2_E, LN_2 = 1.4426950408889634, 0.6931471805599453
# (ln 2)^k / k! with 30 fraction bits, highest power first.
TAYLOR_TERMS = (1419, 16377, 165394, 1431680, 10327387, 59597083, 257941248, 744261118, 1073741824)


class Detection(NamedTuple):
    class_index: int
    name: str
    score: float
    box: tuple[float, ...]
    """x1, y1, x2, y2 in the picture's pixels."""


class Fields(NamedTuple):
    """A head's values, and the same times log2(e)."""

    reals: Any
    logits: Any

    def sigmoids(self, head: Any, columns: slice) -> Any:
        return self.reals[:, columns].clip(0, ONE) if head.follows_sigmoid else sigmoid(self.logits[:, columns])


def fixed(value: Any) -> Any:
    return (np.clip(value, -1024.0, 1024.0) * ONE).astype(np.int64)


def exp2(x: Any) -> Any:
    x = wide(x)
    power, shift = np.zeros_like(x), (x >> BITS) - (30 - BITS)
    for term in TAYLOR_TERMS:
        power = (power * (x & (ONE - 1)) >> BITS) + term
    return power << np.clip(shift, 0, 63) >> np.clip(-shift, 0, 63)


def log2(value: int) -> int:
    result = value.bit_length() - 1
    mantissa = value << 30 >> result
    for _ in range(BITS):
        mantissa = mantissa * mantissa >> 30
        result, mantissa = 2 * result + (mantissa >> 31), mantissa >> (mantissa >> 31)
    return result


def sigmoid(x: Any) -> Any:
    return wide(ONE * ONE) // (ONE + exp2(np.minimum(-x, 31 * ONE)))


def softmax(x: Any) -> Any:
    powers = exp2(x - x.max(-1, keepdims=True))
    return powers * (wide(ONE * ONE) // powers.sum(-1, keepdims=True)) >> BITS


def corners(head: Any, cells: Any, anchor: Any, fields: Fields, grid: Any, pixels: Any) -> Any:
    """In the network's pixels. `cells`, `grid` and `pixels` give x and then y."""

    def place(offsets: Any) -> Any:
        scaled = (cells * ONE + offsets >> 8) * pixels
        return np.sign(scaled) * (abs(scaled) // grid) >> 8

    if head.box_rule == "yolov8":
        bins = (fields.logits.shape[1] - head.classes) // 4
        shares = softmax(fields.logits[:, : 4 * bins].reshape(len(cells), 4, bins))
        sides = fields.reals[:, :4] if bins == 1 else shares @ wide(range(bins))
        low, high = place(ONE // 2 - sides[:, :2]), place(ONE // 2 + sides[:, 2:])
    else:
        growth, shares = exp2(np.minimum(fields.logits[:, 2:4], 14 * ONE)), fields.sigmoids(head, slice(4))
        if head.box_rule == "yolox":
            centres, units = place(fields.reals[:, :2]), np.minimum(pixels * PIXEL // grid, LONGEST)
        else:
            centres = place(ONE // 2 + ((shares[:, :2] - ONE // 2) * head.centre_scale >> 16))
            units = wide(head.anchors).reshape(-1, 2)[anchor] // PIXEL
        if head.box_rule == "yolov5":
            growth = (2 * shares[:, 2:]) ** 2 >> BITS
        sizes = np.minimum(units * growth >> BITS, LONGEST)
        low, high = centres - sizes // 2, centres - sizes // 2 + sizes
    reach = max(pixels) * PIXEL + LONGEST
    low = low.clip(-reach, reach)
    return np.hstack([low, high.clip(low, low + LONGEST)])


def candidates(head: Any, whole: Fields, input_shape: list[int], threshold: int) -> Any:
    """Rows of score, class and the corners in the network's pixels."""
    grid = whole.logits.shape[:2]
    whole = Fields(*(each.reshape(*grid, max(len(head.anchors) // 2, 1), -1) for each in whole))
    has_objectness = head.box_rule != "yolov8"
    # Only an unnormalised class score can lift an anchor whose objectness is under the threshold.
    least = log2(threshold) - BITS * ONE - ONE // 16 if threshold and not head.follows_sigmoid else -(1 << 62)
    gates = whole.logits[..., 4] if has_objectness else whole.logits[..., -head.classes :].max(-1)
    row, column, anchor = np.nonzero(gates >= least)
    fields = Fields(*(each[row, column, anchor] for each in whole))
    logits = fields.logits[:, -head.classes :]
    if head.class_score == "identity":
        scores = logits.clip(0, 127 * ONE) * fixed(LN_2) >> BITS
    else:
        scores = softmax(logits) if head.class_score == "softmax" else fields.sigmoids(head, slice(-head.classes, None))
    if has_objectness:
        scores = fields.sigmoids(head, slice(4, 5)) * scores >> BITS
    boxes = corners(head, wide([column, row]).T, anchor, fields, wide(grid[::-1]), wide(input_shape[1::-1]))
    box, kind = np.nonzero(scores > threshold)
    return np.column_stack([scores[box, kind], kind, boxes[box]])


def overlaps(a: list[int], b: list[int], limit: int, exponent: int, size: list[int]) -> bool:
    width, height = (min(a[axis + 2], b[axis + 2]) - max(a[axis], b[axis]) for axis in (0, 1))
    if width <= 0 or height <= 0:
        return False
    joined = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b)) - width * height
    distance = diagonal = 0
    for axis in (0, 1) if exponent else ():
        distance += (abs(a[axis] + a[axis + 2] - b[axis] - b[axis + 2]) * min(size) // size[axis]) ** 2
        diagonal += (2 * (max(a[axis + 2], b[axis + 2]) - min(a[axis], b[axis])) * min(size) // size[axis]) ** 2
    penalty = int(exp2((log2(distance) - log2(diagonal)) * exponent >> 16)) if distance else 0
    return width * height << 16 > joined * (limit + penalty >> BITS - 16)


def decode(model: Any, outputs: dict[str, Any], source: Any, threshold: float, nms: float, top: int) -> list[Detection]:
    """Best first. `source` is the picture's rows and columns."""
    if not model.heads:
        raise ValueError(f"{model.name} has no head to decode")

    def fields_of(head: Any) -> Fields:
        layers = [model.layers[index] for index in head.layers]
        steps = np.dstack([wide(outputs[layer.name]) - layer.zero_point for layer in layers])
        scales = np.concatenate([layer.scales for layer in layers])
        return Fields((steps * fixed(scales)).clip(-16384 * ONE, 16384 * ONE), steps * fixed(scales * LOG2_E))

    def detection(score: int, kind: int, box: Any) -> Detection:
        name = model.class_names[kind] if kind < len(model.class_names) else f"class {kind}"
        return Detection(kind, name, score / ONE, tuple(int(corner) / PIXEL for corner in box))

    extent = wide([source[1], source[0]] * 2)
    if model.heads[0].kind == "classes":
        scores = softmax(fields_of(model.heads[0]).logits.transpose(2, 0, 1).ravel())
        best = np.argsort(-scores, kind="stable")[:top].tolist()
        return [detection(int(scores[kind]), kind, extent * [0, 0, PIXEL, PIXEL]) for kind in best]
    rows = np.concatenate(
        [candidates(head, fields_of(head), model.layers[0].shape, int(fixed(threshold))) for head in model.heads]
    )
    left, upper, *size = placement(model, *source)
    limit, exponent = int(fixed(nms)), model.heads[-1].distance_exponent
    kept: dict[int, list[list[int]]] = {}
    found = []
    for score, kind, *box in rows[np.argsort(-rows[:, 0], kind="stable")].tolist():
        if not any(overlaps(other, box, limit, exponent, size) for other in kept.setdefault(kind, [])):
            kept[kind].append(box)
            inside = (wide(box) - wide([left, upper] * 2) * PIXEL).clip(0, wide(size * 2) * PIXEL)
            found.append(detection(score, kind, inside * extent // wide(size * 2)))
    return found
