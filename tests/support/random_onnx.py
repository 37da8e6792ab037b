"""Seeded float ONNX graphs, in which convolutions alternate with the operators of today's networks."""

import numpy as np
from onnx_files import Graph

# Each step takes a graph, a tensor and its channels, rows and columns. It returns a new tensor and its sides.


def conv(g, x, sides, filters=None, size=1):
    filters = filters or sides[0]
    return g.Conv(x, g.weights(filters, sides[0], size, size), g.weights(filters) / 4, pads=[size // 2] * 4)


def resized(sides, axis, length):
    return tuple(int(length) if each == axis else side for each, side in enumerate(sides))


def sliced(g, x, sides):
    axis = int(g.random.integers(3))
    start, step = int(g.random.integers(sides[axis] // 2 + 1)), int(g.random.choice([1, 2, -1]))
    end = 2**31 if step > 0 else -(2**31)
    start = start if step > 0 else sides[axis] - 1
    kept = range(sides[axis])[start:end:step]
    return g.Slice(x, [start], [end], [axis + 1], [step]), resized(sides, axis, len(kept))


def split(g, x, sides):
    axis = int(np.argmax(sides))
    first = int(g.random.integers(1, sides[axis]))
    name = g.Split(x, [first, sides[axis] - first], axis=axis + 1)
    g.nodes[-1].output.append(name + "_rest")
    return g.Concat(name + "_rest", g.Relu(name), axis=axis + 1), sides


def gathered(g, x, sides):
    axis = int(g.random.integers(3))
    picks = g.random.integers(-sides[axis], sides[axis], 4)
    return g.Gather(x, picks, axis=axis + 1), resized(sides, axis, 4)


def joined(g, x, sides):
    axis = int(g.random.integers(3))
    return g.Concat(x, conv(g, x, sides), axis=axis - 3), resized(sides, axis, 2 * sides[axis])


def transposed(g, x, sides):
    order = g.random.permutation(3)
    return g.Transpose(x, perm=[0, *(order + 1)]), tuple(sides[each] for each in order)


def shuffled(g, x, sides):
    groups = g.Reshape(conv(g, x, sides, 6), [1, 2, 3, *sides[1:]])
    return g.Reshape(g.Transpose(groups, perm=[0, 2, 1, 3, 4]), [1, 6, *sides[1:]]), (6, *sides[1:])


def excited(g, x, sides):
    gate = conv(g, g.GlobalAveragePool(x), sides)
    return g.Mul(x, g.HardSigmoid(gate) if g.random.integers(2) else g.Sigmoid(gate)), sides


def broadcast(g, x, sides):
    small = conv(g, x, sides, 1) if g.random.integers(2) else conv(g, g.GlobalAveragePool(x), sides)
    operands = (x, small) if g.random.integers(2) else (small, x)
    return getattr(g, g.random.choice(["Add", "Mul", "Sub"]))(*operands), sides


def attended(g, x, sides):
    query, key, value = (g.Reshape(conv(g, x, sides, 4), [1, 2, 2, -1]) for _ in range(3))
    shares = g.Softmax(g.Mul(g.MatMul(g.Transpose(query, perm=[0, 1, 3, 2]), key), 0.7), axis=-1)
    return g.Reshape(g.MatMul(value, g.Transpose(shares, perm=[0, 1, 3, 2])), [1, 4, *sides[1:]]), (4, *sides[1:])


def softmax(g, x, sides):
    return g.Softmax(x, axis=int(g.random.integers(1, 4))), sides


def deconvolved(g, x, sides):
    size, stride, pad, extra = [(2, 2, 0, 0), (3, 2, 1, 1), (4, 2, 1, 0), (3, 1, 1, 0), (3, 3, 0, 0)][
        g.random.integers(5)
    ]
    options = {"strides": [stride] * 2, "pads": [pad] * 4, "output_padding": [extra] * 2}
    y = g.ConvTranspose(x, g.weights(sides[0], 3, size, size), g.weights(3), **options)
    return y, (3, *((side - 1) * stride + size - 2 * pad + extra for side in sides[1:]))


def blended(g, x, sides):
    rows, columns = (int(each) for each in g.random.integers(3, 10, 2))
    rows += rows == sides[1]
    mode = g.random.choice(["half_pixel", "align_corners", "asymmetric", "pytorch_half_pixel"])
    y = g.Resize(x, "", "", [1, sides[0], rows, columns], mode="linear", coordinate_transformation_mode=str(mode))
    return y, (sides[0], rows, columns)


def prelu(g, x, sides):
    return g.PRelu(x, g.weights(sides[0], 1, 1) / 3), sides


def extreme(g, x, sides):
    other = conv(g, x, sides) if g.random.integers(2) else g.weights(1, sides[0], 1, 1)
    return (g.Max if g.random.integers(2) else g.Min)(x, other), sides


def curved(g, x, sides):
    return getattr(g, g.random.choice(["Selu", "Elu", "HardSwish"]))(x), sides


def computed_shape(g, x, sides):
    channels = g.Unsqueeze(g.Gather(g.Shape(x), np.int64(1)), [0])
    rows = g.Mul(g.Cast(g.Sqrt([float(sides[2] ** 2)]), to=7), [1])
    return g.Reshape(x, g.Concat([1], channels, rows, [-1], axis=0)), (sides[0], sides[2], sides[1])


STEPS = [sliced, split, gathered, joined, transposed, shuffled, excited, broadcast, attended, softmax, deconvolved]
STEPS += [blended, prelu, extreme, curved, computed_shape]


def random_graph(seed, without=()):
    """The seeds take each step in turn as their first."""
    steps = [step for step in STEPS if step not in without]
    sides = (3, 4 + seed % 3, 5)
    g, x = Graph([1, *sides], seed=seed), "x"
    for step in steps[seed % len(steps)], *g.random.choice(steps, 2):
        filters = int(g.random.integers(4, 20))
        x, sides = conv(g, x, sides, filters, 3), (filters, *sides[1:])
        if min(sides) > 1 and sides[1] * sides[2] < 200:
            x, sides = step(g, x, sides)
    logits = conv(g, x, sides, 5)
    ending = seed // len(steps) % 3
    if ending:
        g.LogSoftmax(logits, axis=1) if ending == 1 else g.ArgMax(logits, axis=1)
    return g
