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


def scale(stage, total, rounding=round_shift):
    """The output stage, up to but not including the zero point."""
    if stage.bias_place == "before":
        total = total + stage.bias
    value = rounding(total * stage.multiplier, stage.shift, stage.rounding)
    if stage.activation_place == "before":
        leaked = rounding(total * stage.negative_multiplier, stage.shift + stage.negative_shift, stage.rounding)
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
    assert layer.op == "reorg"
    step, (height, width, _) = layer.stride[0], x.shape
    phases = x.transpose(2, 0, 1).reshape(-1, height, step, width, step).transpose(2, 4, 0, 1, 3)
    return phases.reshape(-1, height // step, width // step).transpose(1, 2, 0)


def inputs_of(layer, tensors):
    return [tensors[source.name] for source in layer.sources]
