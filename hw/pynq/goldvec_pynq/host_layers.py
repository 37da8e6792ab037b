"""The layers that the accelerator leaves to the processor. Types are explicit: the board's default integer has 32 bits."""

from __future__ import annotations

from typing import Any

import numpy as np


def byte_type(layer: Any) -> Any:
    return np.dtype(np.int8 if layer.signed else np.uint8)


def wide(values: Any) -> Any:
    return np.asarray(values, np.int64)


def shift_right(values: Any, shift: Any, rule: str) -> Any:
    """Adds what the rule asks for, then floors."""
    whole, negative, odd = wide(1) << shift, values < 0, (values >> shift) & 1
    if rule.startswith("half"):
        ties_down = {"up": 0, "down": 1, "away": negative, "to_zero": ~negative, "even": 1 - odd, "odd": odd}[rule[5:]]
        return (values + (whole >> 1) - ties_down * wide(whole > 1)) >> shift
    upward = {"floor": 0, "ceil": 1, "toward_zero": negative, "away_from_zero": ~negative}[rule]
    return (values + upward * (whole - 1)) >> shift


def finish(stage: Any, sums: Any) -> Any:
    bias, slope, shift = wide(stage.bias), wide(stage.negative_multiplier), wide(stage.shift)
    sums = sums + bias * (stage.bias_place == "before")
    leaks = (sums < 0) & (stage.activation_place == "before")
    values = shift_right(
        sums * np.where(leaks, slope, wide(stage.multiplier)), shift + leaks * stage.negative_shift, stage.rounding
    )
    values += bias * (stage.bias_place == "after")
    if stage.activation_place == "after":
        values = np.where(values < 0, shift_right(values * slope, wide(stage.negative_shift), stage.rounding), values)
    values += stage.zero_point
    if stage.overflow != "wrap":
        values = values.clip(-128 + (stage.overflow == "symmetric"), 127) if stage.signed else values.clip(0, 255)
    return wide(stage.table)[values.astype(np.uint8)] if stage.table else values


def window_sums(layer: Any, cells: Any) -> Any:
    padded = np.pad(cells, [layer.padding[:2], layer.padding[2:], (0, 0)])
    (rows, columns, _), (down, across) = layer.shape, layer.stride
    return sum(padded[y::down, x::across][:rows, :columns] for y, x in np.ndindex(*layer.window))


def compute(layer: Any, sources: list[Any], inputs: list[Any]) -> Any:
    x = inputs[0]
    if layer.op == "route":
        return np.concatenate([np.split(each, layer.groups, 2)[layer.group] for each in inputs], 2)
    if layer.op == "upsample":
        return x.repeat(layer.stride[0], 0).repeat(layer.stride[1], 1)
    if layer.op == "reorg":
        step, (rows, columns, _) = layer.stride[0], x.shape
        planes = x.transpose(2, 0, 1).reshape(-1, rows, step, columns, step).transpose(2, 4, 0, 1, 3)
        return planes.reshape(-1, *layer.shape[:2]).transpose(1, 2, 0).copy()
    if layer.op == "pad":
        return np.pad(
            x, [layer.padding[:2], layer.padding[2:], layer.channel_padding], constant_values=layer.zero_point
        )
    if layer.op == "shuffle":
        return x.ravel()[layer.origins].reshape(layer.shape)
    if layer.op == "strided":
        first, counts, steps = layer.loops
        return x.ravel()[first + np.tensordot(wide(steps), np.indices(counts), 1)].reshape(layer.shape)
    if layer.op == "concat":
        return np.concatenate(inputs, layer.axis)
    if layer.op in ("maximum", "minimum"):
        return getattr(np, layer.op)(*inputs)
    if layer.op == "lookup":
        rows = wide(layer.table).reshape(-1, 256).astype(byte_type(layer))
        own_rows = np.reshape(layer.table_rows, layer.shape) if layer.table_rows else np.arange(len(rows))
        return rows[inputs[1].view(np.uint8) if len(inputs) == 2 else own_rows, x.view(np.uint8)]
    cells = [wide(each) - sources[index].zero_point for index, each in enumerate(inputs)]
    if layer.op == "add":
        first, second = wide(layer.input_multipliers).reshape(2, -1)
        sums = cells[0] * first + cells[1] * second
    elif layer.op in ("mul", "matmul"):
        sums = cells[0] * cells[1] if layer.op == "mul" else cells[0] @ cells[1]
    else:
        sums = window_sums(layer, cells[0])
    return finish(layer.stage, sums).astype(byte_type(layer))
