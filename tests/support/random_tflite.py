"""Seeded TFLite graphs, in which convolutions alternate with the operators of today's networks."""

import numpy as np
from tflite_files import SAME, VALID, Graph

# Each step takes a graph and a tensor, and returns a new tensor.


def conv(g, x, filters=None, size=1, grid=None):
    *sides, channels = g.shape(x)
    filters = filters or channels
    constants = g.parameters(x, [filters, size, size, channels], 0, per_channel=g.dtype != np.uint8)
    steps = {"strideW": 1, "strideH": 1, "dilationWFactor": 1, "dilationHFactor": 1}
    return g.op("CONV_2D", [x, *constants], [*sides, filters], grid, "Conv2D", padding=SAME, **steps)


def resized(g, x, axis, length):
    return [int(length) if each == axis else side for each, side in enumerate(g.shape(x))]


def any_axis(g):
    return int(g.random.integers(1, 4))


def reshaped(g, x, shape):
    return g.op("RESHAPE", [x, g.integers(shape)], shape, g.grid(x))


def unit_grid(g):
    return 1 / 256, -128 * (g.dtype == np.int8)


def sliced(g, x):
    axis, begin, steps = any_axis(g), [0] * 4, [1] * 4
    begin[axis], steps[axis] = 1, 2
    if g.random.integers(2):
        shape = resized(g, x, axis, g.shape(x)[axis] - 1)
        return g.op("SLICE", [x, g.integers(begin), g.integers(shape)], shape, g.grid(x), "Slice")
    limits = [g.integers(each) for each in (begin, g.shape(x), steps)]
    return g.op("STRIDED_SLICE", [x, *limits], resized(g, x, axis, g.shape(x)[axis] // 2), g.grid(x), "StridedSlice")


def split(g, x):
    whole = conv(g, x, 6)
    half = resized(g, whole, 3, 3)
    first = g.op("SPLIT", [g.integers(3), whole], half, g.grid(whole), "Split", numSplits=2)
    second = g.tensor(half, *g.grid(whole))
    g.graph.operators[-1].outputs.append(second)
    return g.op("MUL", [second, first], options="Mul")


def gathered(g, x):
    axis = any_axis(g)
    picks = g.integers(g.random.integers(0, g.shape(x)[axis], 4))
    return g.op("GATHER", [x, picks], resized(g, x, axis, 4), g.grid(x), "Gather", axis=axis)


def packed(g, x):
    axis, shape = int(g.random.integers(1, 5)), g.shape(x)
    pair = [x, conv(g, x, grid=g.grid(x))]
    both = g.op("PACK", pair, [*shape[:axis], 2, *shape[axis:]], g.grid(x), "Pack", valuesCount=2, axis=axis)
    return reshaped(g, both, resized(g, x, 3, 2 * shape[3]))


def joined(g, x):
    axis, pair = any_axis(g), [x, conv(g, x, grid=g.grid(x))]
    shape = resized(g, x, axis, 2 * g.shape(x)[axis])
    return g.op("CONCATENATION", pair, shape, g.grid(x), "Concatenation", axis=axis - 4)


def transposed(g, x):
    order = [0, *(g.random.permutation(3) + 1)]
    return g.op("TRANSPOSE", [x, g.integers(order)], [g.shape(x)[each] for each in order], g.grid(x), "Transpose")


def pooled(g, x):
    return g.op("MEAN", [x, g.integers([1, 2])], [1, 1, 1, g.shape(x)[3]], options="Reducer", keepDims=True)


def excited(g, x):
    return g.op("MUL", [x, g.op("LOGISTIC", [conv(g, pooled(g, x))], grid=unit_grid(g))], options="Mul")


def broadcast(g, x):
    small = conv(g, x, 1) if g.random.integers(2) else conv(g, pooled(g, x))
    name = str(g.random.choice(["Add", "Mul", "Sub"]))
    return g.op(name.upper(), [x, small] if g.random.integers(2) else [small, x], g.shape(x), options=name)


def attended(g, x):
    _, rows, columns, _ = g.shape(x)
    cells = rows * columns
    query, key, value = (reshaped(g, conv(g, x, 4), [1, cells, 4]) for _ in range(3))
    products = g.op("BATCH_MATMUL", [query, key], [1, cells, cells], options="BatchMatMul", adjY=True)
    shares = g.op("SOFTMAX", [products], grid=unit_grid(g), options="Softmax", beta=1.0)
    return reshaped(
        g, g.op("BATCH_MATMUL", [shares, value], [1, cells, 4], options="BatchMatMul"), [1, rows, columns, 4]
    )


def deconvolved(g, x):
    size, stride, padding = int(g.random.integers(2, 5)), int(g.random.integers(1, 3)), g.random.choice([SAME, VALID])
    _, *sides, channels = g.shape(x)
    shape = [1, *(side * stride if padding == SAME else (side - 1) * stride + size for side in sides), 3]
    weights, bias = g.parameters(x, [3, size, size, channels], 0, per_channel=g.dtype != np.uint8)
    options = {"padding": int(padding), "strideW": stride, "strideH": stride}
    return g.op("TRANSPOSE_CONV", [g.integers(shape), weights, x, bias], shape, None, "TransposeConv", **options)


def blended(g, x):
    sides, mode = [int(each) for each in g.random.integers(3, 10, 2)], g.random.integers(3)
    options = {"alignCorners": bool(mode == 1), "halfPixelCenters": bool(mode == 2)}
    shape = [1, *sides, g.shape(x)[3]]
    return g.op("RESIZE_BILINEAR", [x, g.integers(sides)], shape, g.grid(x), "ResizeBilinear", **options)


def by_channel(g, x, grid):
    steps = g.random.integers(-100, 100, (1, 1, g.shape(x)[3]))
    values = steps * grid[0] if g.dtype.kind == "f" else steps + 128 * (g.dtype == np.uint8)
    return g.tensor(steps.shape, *grid, data=values.astype(g.dtype))


def prelu(g, x):
    return g.op("PRELU", [x, by_channel(g, x, g.any_grid(0.004))])


def extreme(g, x):
    other = conv(g, x, grid=g.grid(x)) if g.random.integers(2) else by_channel(g, x, g.grid(x))
    return g.op(str(g.random.choice(["MAXIMUM", "MINIMUM"])), [x, other], grid=g.grid(x), options="MaximumMinimum")


def elu(g, x):
    return g.op("ELU", [x])


STEPS = [sliced, split, gathered, packed, joined, transposed, excited, broadcast, attended, deconvolved, blended]
STEPS += [prelu, extreme, elu]


def random_graph(seed, dtype):
    """The seeds take each step in turn as their first."""
    # LiteRT has no unsigned kernel for two of them.
    steps = [step for step in STEPS if dtype != np.uint8 or step not in (attended, elu)]
    g, x = Graph([1, 4 + seed % 3, 5, 3], dtype, seed), 0
    for step in steps[seed % len(steps)], *g.random.choice(steps, 2):
        x = conv(g, x, int(g.random.integers(4, 20)), 3)
        if min(g.shape(x)[1:]) > 1 and np.prod(g.shape(x)[1:3]) < 200:
            x = step(g, x)
    logits = conv(g, x, 5)
    ending = seed // len(steps) % 3
    if ending == 1:
        g.op("LOG_SOFTMAX", [logits], grid=(1 / 16, 255 if dtype == np.uint8 else 127), options="LogSoftmax")
    if ending == 2:
        classes = g.op("ARG_MAX", [logits, g.integers(3)], g.shape(logits)[:3], options="ArgMax", outputType=2)
        g.graph.tensors[classes].type, g.graph.tensors[classes].quantization = 2, None
    return g
