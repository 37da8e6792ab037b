"""docs/format.md and docs/arithmetic.md in NumPy. It uses nothing else of goldvec."""

from types import SimpleNamespace

import h5py
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def members(group):
    found = {key: value.decode() if isinstance(value, bytes) else value.tolist() for key, value in group.attrs.items()}
    for key, item in group.items():
        if isinstance(item, h5py.Group):
            found[key] = members(item)
        else:
            found[key] = item[()].astype(np.int64 if item.dtype.kind in "iu" else float)
    return SimpleNamespace(**found)


def read_model(path):
    with h5py.File(path) as file:
        model = members(file["model"])
    model.layers = [SimpleNamespace(name=name, **vars(vars(model.layers)[name])) for name in model.layer_order.split()]
    model.heads = [vars(model.heads)[str(index)] for index in range(model.head_count)]
    for layer in model.layers:
        layer.sources = [model.layers[index] for index in layer.inputs]
    return model


def read_cases(path):
    """For each case, its tensors by layer name."""
    with h5py.File(path) as file:
        return {name: vars(members(case["tensors"])) for name, case in file["cases"].items()}


def round_shift(value, shift, rule):
    below = value >> shift
    twice_rest, one = 2 * (value - (below << shift)), np.int64(1) << shift
    upward = {
        "floor": False, "ceil": True, "toward_zero": value < 0, "away_from_zero": value > 0,
        "half_up": True, "half_down": False, "half_away": value > 0, "half_to_zero": value < 0,
        "half_even": below % 2 == 1, "half_odd": below % 2 == 0,
    }[rule]  # fmt: skip
    if rule.startswith("half"):
        return below + ((twice_rest > one) | ((twice_rest == one) & upward))
    return below + ((twice_rest > 0) & upward)


def overflow(value, rule, signed):
    lowest = -128 if signed else 0
    if rule == "wrap":
        return (value - lowest) % 256 + lowest
    return value.clip(-127 if signed and rule == "symmetric" else lowest, lowest + 255)


def multiply(stage, total, multiplier, shift):
    rule = getattr(stage, "product", "exact")
    if rule == "float32":
        return (total.astype(np.float32) * multiplier.astype(np.float32)).astype(np.int64)
    early = np.minimum(shift, 31) * (rule == "gemmlowp")
    return (round_shift(total * multiplier, early, "half_up") << early) + (
        getattr(stage, "bias_fraction", 0) * multiplier >> 24
    )


def scale(stage, total, rounding=round_shift):
    """The output stage, up to but not including the zero point."""
    if stage.bias_place == "before":
        total = total + stage.bias
    if getattr(stage, "bias_wraps", False):
        total = np.int64(total.astype(np.int32))
    value = rounding(multiply(stage, total, stage.multiplier, stage.shift), stage.shift, stage.rounding)
    if stage.activation_place == "before":
        shift = stage.shift + stage.negative_shift
        leaked = rounding(multiply(stage, total, stage.negative_multiplier, shift), shift, stage.rounding)
        return np.where(total < 0, leaked, value)
    if stage.bias_place == "after":
        value = value + stage.bias
    return np.where(value < 0, rounding(value * stage.negative_multiplier, stage.negative_shift, stage.rounding), value)


def store(stage, value):
    byte = overflow(value + stage.zero_point, stage.overflow, stage.signed)
    return stage.table[byte % 256] if len(stage.table) else byte


def windows(layer, x, fill):
    """Indexed by row, column, kernel row, kernel column and channel."""
    padded = np.pad(x, [layer.padding[:2], layer.padding[2:], (0, 0)], constant_values=fill)
    view = sliding_window_view(padded, layer.window, (0, 1))
    return view[:: layer.stride[0], :: layer.stride[1]].transpose(0, 1, 3, 4, 2)


def convolve(layer, centred, fill=0):
    # Doubles hold these sums exactly, and multiply far faster than NumPy's integers.
    weights = (layer.weights - layer.weight_zero_points[:, None, None, None]).astype(float)
    cells = np.split(windows(layer, centred.astype(float), fill), layer.groups, 4)
    sums = [
        np.tensordot(x, w, ((2, 3, 4), (1, 2, 3))) for x, w in zip(cells, np.split(weights, layer.groups), strict=True)
    ]
    return np.concatenate(sums, 2).astype(np.int64)


def accumulate(layer, inputs):
    centred = [x - source.zero_point for x, source in zip(inputs, layer.sources, strict=True)]
    if layer.op == "conv":
        return convolve(layer, centred[0])
    if layer.op == "avgpool":
        return windows(layer, centred[0], 0).sum((2, 3))
    first, second = np.split(layer.input_multipliers, 2)
    return centred[0] * first + centred[1] * second


def mean(layer, x):
    cells = windows(layer, np.ones_like(x), 0).sum((2, 3))
    if layer.op == "mean":
        total = windows(layer, x, 0).sum((2, 3))
        return np.sign(total) * ((abs(total) + cells // 2) // cells)
    scale, counts_padding = np.float32(layer.constants)
    terms = windows(layer, np.float32(x - layer.sources[0].zero_point) * scale, 0)
    total = sum(terms[:, :, row, column] for row, column in np.ndindex(*layer.window))
    level = total / np.float32(np.prod(layer.window) if counts_padding else cells) / np.float32(layer.scales)
    return overflow(np.int64(np.rint(level + np.float32(layer.zero_point))), "saturate", layer.signed)


def softmax(layer, x):
    powers = layer.constants[x.max(2, keepdims=True) - x]
    if layer.op == "softmax_float32":
        shares = np.rint(powers * layer.constants[256] / np.float32(powers).cumsum(2)[..., -1:])
        return overflow(np.int64(shares) + layer.zero_point, "saturate", layer.signed)

    def times(a, b):
        return round_shift(a * b, 31, "half_up")

    total = round_shift(np.int64(powers), 12, "half_away").sum(2, keepdims=True)
    width = np.int64(np.frexp(total)[1])
    half = (total << 32 - width) // 2
    guess = round(48 / 17 * 2**29) + times(half, round(-32 / 17 * 2**29))
    for _ in range(3):
        guess += 4 * times(guess, 2**29 - times(half, guess))
    shares = round_shift(times(np.minimum(2 * guess, 2**31 - 1), np.int64(powers)), width + 3, "half_away")
    return overflow(shares - 128 * layer.signed, "saturate", layer.signed)


def compute(layer, inputs):
    x = inputs[0]
    if hasattr(layer, "stage"):
        return store(layer.stage, scale(layer.stage, accumulate(layer, inputs)))
    if layer.op == "maxpool":
        return windows(layer, x, -128 if layer.signed else 0).max((2, 3))
    if layer.op == "route":
        return np.concatenate([np.split(each, layer.groups, 2)[layer.group] for each in inputs], 2)
    if layer.op == "upsample":
        return x.repeat(layer.stride[0], 0).repeat(layer.stride[1], 1)
    if layer.op == "shuffle":
        return x.ravel()[layer.origins].reshape(layer.shape)
    if layer.op == "lookup":
        rows = layer.table.reshape(-1, 256)
        return rows[inputs[1] % 256 if len(inputs) == 2 else np.arange(len(rows)), x % 256]
    if layer.op.startswith(("mean", "softmax")):
        return (mean if layer.op.startswith("mean") else softmax)(layer, x)
    assert layer.op == "reorg"
    step, (height, width, _) = layer.stride[0], x.shape
    phases = x.transpose(2, 0, 1).reshape(-1, height, step, width, step).transpose(2, 4, 0, 1, 3)
    return phases.reshape(-1, height // step, width // step).transpose(1, 2, 0)


def inputs_of(layer, tensors):
    return [tensors[source.name] for source in layer.sources]
