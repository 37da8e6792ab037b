"""Small detectors with the float tails that the stock exports of YOLOv5, YOLOv8 and YOLOX have."""

import numpy as np
from onnx import helper, load, save
from onnx_files import Graph

SIDE, STRIDES, NAMES = 64, (8, 16), ["cat", "dog's bowl", "fox"]
ANCHORS = {8: [(15, 18), (20, 24)], 16: [(24, 20), (30, 32)]}


def conv(g, x, channels, filters, size=1, gain=1):
    return g.Conv(x, gain * g.weights(filters, channels, size, size), g.weights(filters) / 4, strides=[size] * 2)


def features(g, gain=1):
    """A map of 8 channels for each stride."""
    fine = conv(g, "x", 3, 8, 8, gain)
    fine = g.Mul(fine, g.Sigmoid(fine))
    return zip(STRIDES, [fine, g.Relu(conv(g, fine, 8, 8, 2))], strict=True)


def cells(stride):
    """x and y of each."""
    return np.float32(np.indices([SIDE // stride] * 2)[::-1]).transpose(1, 2, 0)


def parted(g, x, sizes, axis):
    ends = np.cumsum(sizes)
    return [g.Slice(x, [end - size], [end], [axis]) for size, end in zip(sizes, ends, strict=True)]


def yolov5():
    g, rows = Graph([1, 3, SIDE, SIDE]), []
    for stride, x in features(g):
        side = SIDE // stride
        fields = g.Transpose(g.Reshape(conv(g, x, 8, 16, gain=2), [1, 2, 8, side, side]), perm=[0, 1, 3, 4, 2])
        centre, size, scores = parted(g, g.Sigmoid(fields), [2, 2, 4], 4)
        centre = g.Mul(g.Add(g.Mul(centre, 2.0), cells(stride) - 0.5), float(stride))
        size = g.Mul(g.Pow(g.Mul(size, 2.0), 2.0), np.float32(ANCHORS[stride]).reshape(1, 2, 1, 1, 2))
        rows.append(g.Reshape(g.Concat(centre, size, scores, axis=4), [1, -1, 8]))
    g.Concat(*rows, axis=1)
    return g


def yolov8():
    g, bins = Graph([1, 3, SIDE, SIDE]), 4
    grids = [g.Concat(conv(g, x, 8, 4 * bins, gain=2), conv(g, x, 8, 3, gain=2), axis=1) for _, x in features(g)]
    joined = g.Concat(*(g.Reshape(grid, [1, 4 * bins + 3, -1]) for grid in grids), axis=2)
    sides, classes = parted(g, joined, [4 * bins, 3], 1)
    shares = g.Softmax(g.Transpose(g.Reshape(sides, [1, 4, bins, -1]), perm=[0, 2, 1, 3]), axis=1)
    distances = g.Reshape(g.Conv(shares, np.arange(bins, dtype=np.float32).reshape(1, bins, 1, 1)), [1, 4, -1])
    before, after = parted(g, distances, [2, 2], 1)
    middles = np.concatenate([cells(stride).reshape(-1, 2) + 0.5 for stride in STRIDES]).T[None]
    first, last = g.Sub(middles, before), g.Add(middles, after)
    strides = np.float32(np.concatenate([[stride] * (SIDE // stride) ** 2 for stride in STRIDES]))
    boxes = g.Mul(g.Concat(g.Div(g.Add(first, last), 2.0), g.Sub(last, first), axis=1), strides)
    g.Concat(boxes, g.Sigmoid(classes), axis=1)
    return g


def yolox():
    g, grids = Graph([1, 3, SIDE, SIDE]), []
    for _, x in features(g, 1 / 255):
        parts = conv(g, x, 8, 4), g.Sigmoid(conv(g, x, 8, 1, gain=2)), g.Sigmoid(conv(g, x, 8, 3, gain=2))
        grids.append(g.Reshape(g.Concat(*parts, axis=1), [1, 8, -1]))
    g.Transpose(g.Concat(*grids, axis=2), perm=[0, 2, 1])
    return g


FAMILIES = {"yolov5": yolov5, "yolov8": yolov8, "yolox": yolox}


def save_detector(family, folder):
    path = FAMILIES[family]().save(folder / f"{family}.onnx")
    model = load(path)
    helper.set_model_props(model, {"names": repr(dict(enumerate(NAMES)))})
    save(model, path)
    return path


def boxes_in(family, output):
    """Corners and class scores, as each family's own software reads the file's output."""
    rows = np.float64(output[0].T if family == "yolov8" else output[0])
    centres, sizes = rows[:, :2], rows[:, 2:4]
    if family == "yolox":
        strides = np.concatenate([[[stride]] * (SIDE // stride) ** 2 for stride in STRIDES])
        centres = (centres + np.concatenate([cells(stride).reshape(-1, 2) for stride in STRIDES])) * strides
        sizes = np.exp(sizes) * strides
    scores = rows[:, 4:] if family == "yolov8" else rows[:, 4:5] * rows[:, 5:]
    return np.hstack([centres - sizes / 2, centres + sizes / 2]), scores
