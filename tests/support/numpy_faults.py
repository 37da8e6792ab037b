"""Hardware faults, built in NumPy from their descriptions in docs/diagnosis.md. It shares nothing with the diagnoser."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import numpy_model as golden

STAGE_FAMILIES = "rounding double_rounding overflow shift constants accumulator bias leaky_slope order table stuck_bit"


def changed(original, **changes):
    return SimpleNamespace(**(vars(original) | changes))


def in_stage(fault):
    return fault.split(":")[0] in STAGE_FAMILIES.split() or fault == "zero_point:output"


def as_bytes(values):
    return np.asarray(values).astype(np.uint8).view(np.int8)


def constant_slope(stage):
    """The leaky slope as a constant of 8 bits and a shift."""
    if stage.activation_place == "after" or stage.negative_shift:
        return stage.negative_multiplier, stage.negative_shift
    return {"leaky": (205, 11), "relu": (0, 0)}.get(stage.activation, (1, 0))


def with_late_activation(stage, **changes):
    numerator, bits = constant_slope(stage)
    return changed(stage, activation_place="after", negative_multiplier=numerator, negative_shift=bits, **changes)


def stage_under(faults, stage, total):
    """The stored bytes for accumulators `total`."""
    found = dict(fault.split(":", 1) for fault in faults)
    rounding = golden.round_shift
    stage = changed(
        stage, rounding=found.get("rounding", stage.rounding), overflow=found.get("overflow", stage.overflow)
    )
    if "constants" in found:
        stage = changed(stage, **{key: vars(stage)[key][0] for key in ("multiplier", "negative_multiplier", "shift")})
    stage.shift = np.maximum(0, stage.shift + int(found.get("shift", 0)))
    if "accumulator" in found:
        rule, bits = found["accumulator"].split(":")
        limit = 2 ** (int(bits) - 1)
        total = (total + limit) % (2 * limit) - limit if rule == "wrap" else total.clip(-limit, limit - 1)
    if found.get("bias") == "missing":
        stage.bias = 0
    if found.get("bias") == "after_shift" or found.get("order", "").startswith("activation_after"):
        stage = with_late_activation(stage, bias_place="after" if found.get("bias") == "after_shift" else "before")
    if "leaky_slope" in found:
        slope = Fraction(found["leaky_slope"])
        stage.negative_shift = slope.denominator.bit_length() - 1
        stage.negative_multiplier = slope.numerator * (stage.multiplier if stage.activation_place == "before" else 1)
    if found.get("double_rounding") == "gemmlowp":
        leaks = (total + stage.bias < 0) & (stage.activation_place == "before")
        length = np.frexp(np.where(leaks, stage.negative_multiplier, stage.multiplier))[1]

        def rounding(product, shift, _):
            first = np.minimum(length, shift)
            return golden.round_shift(golden.round_shift(product, first, "half_up"), shift - first, "half_away")
    elif "double_rounding" in found:

        def rounding(product, shift, rule):
            kept = np.minimum(int(found["double_rounding"]), shift)
            return golden.round_shift(golden.round_shift(product, shift - kept, rule), kept, rule)

    numerator, bits = constant_slope(stage)

    def leak(value):
        return np.where(value < 0, golden.round_shift(value * numerator, bits, stage.rounding), value)

    linear = changed(stage, activation_place="after", negative_multiplier=1, negative_shift=0)
    if "zero_point" in found:
        stage.zero_point = 0
    if "table" in found:
        stage.table = []
    if found.get("order") == "activation_before_bias":
        result = golden.store(stage, golden.scale(linear, leak(total), rounding))
    elif found.get("order") == "activation_after_overflow":
        result = leak(golden.store(stage, golden.scale(linear, total, rounding)) - stage.zero_point) + stage.zero_point
    elif found.get("order") == "zero_point_after_overflow":
        result = golden.store(changed(stage, zero_point=0), golden.scale(stage, total, rounding)) + stage.zero_point
    else:
        result = golden.store(stage, golden.scale(stage, total, rounding))
    return stick(faults, as_bytes(result))


def stick(faults, result):
    for fault in faults:
        if fault.startswith("stuck_bit"):
            mask = as_bytes(1 << int(fault[-3]))
            result = result | mask if fault[-1] == "1" else result & ~mask
    return result


def reorder_weights(weights, written, read):
    memory = weights.transpose(["ohwi".index(axis) for axis in written])
    seen = memory.reshape([weights.shape["ohwi".index(axis)] for axis in read])
    return seen.transpose([read.index(axis) for axis in "ohwi"])


def saturating_pairs(layer, x):
    zero_point = layer.sources[0].zero_point
    cells = np.split(golden.windows(layer, x, zero_point) + 128, layer.groups, 4)
    sums = []
    for index, weights in enumerate(layer.weights):
        products = (cells[index * layer.groups // len(layer.weights)] * weights).reshape(*layer.shape[:2], -1)
        pairs = np.add.reduceat(products, range(0, weights.size, 2), 2).clip(-32768, 32767)
        sums.append(pairs.sum(2) - (zero_point + 128) * weights.sum())
    return np.stack(sums, 2)


def sums_under(fault, layer, inputs):
    """Accumulators, or the values moved, with one fault before the output stage or none."""
    family, _, detail = fault.partition(":")
    x, fill = inputs[0], None
    if fault == "unsigned:input":
        inputs, layer = [each % 256 for each in inputs], changed(layer, signed=False)
    elif fault == "zero_point:input":
        layer = changed(layer, sources=[changed(source, zero_point=0) for source in layer.sources])
    elif fault == "unsigned:weights":
        layer = changed(layer, weights=layer.weights % 256)
    elif family == "kernel":
        axes = {"flipped": (1, 2), "flipped_rows": 1, "flipped_columns": 2}.get(detail)
        layer = changed(layer, weights=np.flip(layer.weights, axes) if axes else layer.weights.swapaxes(1, 2))
    elif family == "weight_layout":
        layer = changed(layer, weights=reorder_weights(layer.weights, *detail.split("_read_as_")))
    elif family == "dropped":
        depth = layer.weights.shape[3]
        layer = changed(layer, weights=layer.weights * (np.arange(depth) < depth - int(detail.split(":")[1])))
    elif detail.startswith("side"):
        top, bottom, left, right = layer.padding
        sides = [top + bottom, 0, left + right, 0] if detail == "side:before" else [0, top + bottom, 0, left + right]
        layer = changed(layer, padding=sides)
    elif detail.startswith("value"):
        fill = int(detail.split(":")[1])
    elif fault == "padding:edge":
        inputs = [np.pad(x, [layer.padding[:2], layer.padding[2:], (0, 0)], "edge")]
        layer = changed(layer, padding=[0] * 4)
    elif fault == "input:bgr":
        inputs = [x[..., ::-1]]
    elif detail == "chw_read_as_hwc":
        inputs = [x.transpose(2, 0, 1).reshape(x.shape)]
    elif detail == "hwc_read_as_chw":
        inputs = [x.reshape(x.shape[2], *x.shape[:2]).transpose(1, 2, 0)]
    elif family == "route":
        inputs = inputs[::-1]
    elif family == "reorg":
        return np.concatenate([x[row::2, column::2] for row in (0, 1) for column in (0, 1)], 2)
    elif family == "pair_saturation":
        return saturating_pairs(layer, x)
    else:
        assert not fault, fault
    if fill is not None and layer.op == "maxpool":
        return golden.windows(layer, x, fill).max((2, 3))
    if fill is not None:
        return golden.convolve(layer, x - layer.sources[0].zero_point, fill - layer.sources[0].zero_point)
    return golden.accumulate(layer, inputs) if hasattr(layer, "stage") else golden.compute(layer, inputs)


def is_in_stream(fault):
    family = fault.split(":")[0]
    return family in ("layout", "byte_order", "offset", "unwritten", "stale") or fault in (
        "dropped:tile",
        "dropped:channels",
    )


def stream_under(fault, planes, leftover):
    family, _, detail = fault.partition(":")
    planes, stream = planes.copy(), planes.ravel().copy()
    if family == "layout":
        if detail == "blocked:8":
            return planes.reshape(-1, 8, planes[0].size).swapaxes(1, 2).ravel()
        return planes.transpose({"hwc": (1, 2, 0), "transposed": (0, 2, 1)}[detail]).ravel()
    if family == "byte_order":
        return stream.reshape(-1, int(detail) // 8)[:, ::-1].ravel()
    if family == "offset":
        return np.roll(stream, int(detail))
    if family in ("unwritten", "stale"):
        first = min(stream.size, leftover.size) // 3 + 1
        stream[first : 2 * first] = leftover.ravel()[first : 2 * first] if family == "stale" else 0
        return stream
    if detail == "tile":
        planes[:, (planes.shape[1] - 1) // 4 * 4 :] = 0
    else:
        planes[-1] = 0
    return planes.ravel()


def inject(faults, layer, inputs):
    """The layer's output under `faults`, as a flat CHW stream."""
    in_sums = [fault for fault in faults if not in_stage(fault) and not is_in_stream(fault)]
    total = sums_under(in_sums[0] if in_sums else "", layer, inputs)
    if hasattr(layer, "stage"):
        output = stage_under([fault for fault in faults if in_stage(fault)], layer.stage, total)
    else:
        output = stick(faults, as_bytes(total))
    if faults and is_in_stream(faults[0]):
        return stream_under(faults[0], output.transpose(2, 0, 1), as_bytes(inputs[0]).transpose(2, 0, 1))
    return output.transpose(2, 0, 1).ravel()
