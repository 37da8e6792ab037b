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
    """For each case or event, its tensors by layer name."""
    cases = {}
    with h5py.File(path) as file:
        for name, group in file["cases"].items():
            case = members(group)
            tensors = vars(case.tensors)
            if not hasattr(case, "events"):
                cases[name] = tensors
            for index in range(getattr(case, "events", 0)):
                number = case.first_number + index * case.number_step
                cases[f"{case.event_prefix}{number:05}"] = {layer: stack[index] for layer, stack in tensors.items()}
    return cases


def bits_of(owner):
    return getattr(owner, "bits", 8)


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


def overflow(value, rule, signed, bits=8, narrow=False):
    lowest = -(2 ** (bits - 1)) if signed else 0
    highest = lowest + 2**bits - 1
    if rule == "wrap":
        return (value - lowest) % 2**bits + lowest
    return value.clip(lowest + (signed and (narrow or rule == "symmetric")), highest - (narrow and not signed))


def narrow_to(owner, value, rule):
    return overflow(value, rule, owner.signed, bits_of(owner), getattr(owner, "narrow", False))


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


def look_up(table, value):
    return table[np.int64(value % len(table))].astype(value.dtype)


def interpolate(table, value, fraction_bits):
    index = np.int64((value >> fraction_bits) + len(table) // 2)
    return (table[index] << fraction_bits) + (table[index + 1] - table[index]) * (value % 2**fraction_bits)


def store(stage, value):
    value = narrow_to(stage, value + stage.zero_point, stage.overflow)
    if fraction_bits := getattr(stage, "table_fraction_bits", 0):
        return round_shift(interpolate(stage.table, value, fraction_bits), fraction_bits, "half_up")
    return look_up(stage.table, value) if len(stage.table) else value


def apply_step(name, step, value):
    def times(multiplier, shift):
        return round_shift(multiply(step, value, multiplier, shift), shift, step.rounding)

    return {
        "bias": lambda: value + step.bias,
        "scale": lambda: np.where(
            value < 0, times(step.negative_multiplier, step.negative_shift), times(step.multiplier, step.shift)
        ),
        "scale_float64": lambda: round_shift(np.int64(value * step.factors * 2), 1, "half_away").astype(object),
        "round": lambda: round_shift(value, step.shift, step.rounding),
        "leak": lambda: np.where(value < 0, times(step.multiplier, step.shift), value),
        "offset": lambda: value + step.amount,
        "narrow": lambda: narrow_to(step, value, step.overflow),
        "table": lambda: look_up(step.table, value),
        "interpolated_table": lambda: interpolate(step.table, value, step.fraction_bits),
        "thresholds": lambda: (value[..., None] >= step.thresholds).sum(-1).astype(object),
    }[name]()


def finish(stage, total):
    if not hasattr(stage, "steps"):
        return store(stage, scale(stage, total))
    for index, name in enumerate(stage.steps.split()):
        total = apply_step(name, vars(stage)[str(index)], total)
    return total


def windows(layer, x, fill):
    """Indexed by row, column, kernel row, kernel column and channel."""
    top, bottom, left, right = layer.padding
    padded = np.full(np.add(x.shape, (top + bottom, left + right, 0)), fill, x.dtype)
    padded[top : top + x.shape[0], left : left + x.shape[1]] = x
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


def is_plain(layer):
    """Whether int64 holds all its products. Any other layer is computed in Python's integers."""
    widths = [getattr(layer, "weights_bits", 8), *map(bits_of, [layer, layer.stage, *layer.sources])]
    return max(widths) <= 8 and not hasattr(layer, "accumulator") and not hasattr(layer.stage, "steps")


def corners(layer, x):
    """The four cells of each output, from left to right and then down, and the places of their weights."""
    rows, columns = np.split(np.arange(len(layer.blend_cells)).reshape(-1, 2), [layer.shape[0]])
    places = [(row[:, None], column[None]) for row in rows.T for column in columns.T]
    return [(x[layer.blend_cells[r], layer.blend_cells[c]], r[..., None], c[..., None]) for r, c in places]


def products(layer, centred):
    """Indexed by row, column, output channel and term, in the accumulator's order."""
    if layer.op == "add":
        return np.stack([x * m for x, m in zip(centred, np.split(layer.input_multipliers, 2), strict=True)], 3)
    if layer.op == "mul":
        return (centred[0] * centred[1])[..., None]
    if layer.op == "matmul":
        return centred[0][:, :, None] * centred[1].transpose(0, 2, 1)[:, None]
    if layer.op == "bilinear":
        weights = layer.blend_weights
        return np.stack([x * weights[row] * weights[column] for x, row, column in corners(layer, centred[0])], 3)
    cells = windows(layer, centred[0], 0)
    if layer.op == "avgpool":
        return np.moveaxis(cells, 4, 2).reshape(*layer.shape, -1)
    weights = np.split(layer.weights - layer.weight_zero_points[:, None, None, None], layer.groups)
    terms = np.concatenate(
        [x[:, :, None] * w for x, w in zip(np.split(cells, layer.groups, 4), weights, strict=True)], 2
    )
    channels_first = hasattr(layer, "accumulator") and layer.accumulator.order == "chw"
    return (np.moveaxis(terms, 5, 3) if channels_first else terms).reshape(*layer.shape, -1)


def first_bias(stage):
    if hasattr(stage, "steps"):
        return vars(stage)["0"].bias if stage.steps.startswith("bias") else 0
    return stage.bias * (stage.bias_place == "before")


def add_in_register(register, terms, start):
    def held(value):
        return overflow(value, register.overflow, True, register.bits) if register.bits else value

    total = held(start + 0 * terms[..., 0])
    for term in np.moveaxis(round_shift(terms, register.product_shift, register.product_rounding), 3, 0):
        total = held(total + held(term))
    return total - start


def accumulate(layer, inputs):
    centred = [x - source.zero_point for x, source in zip(inputs, layer.sources, strict=True)]
    if is_plain(layer):
        return convolve(layer, centred[0]) if layer.op == "conv" else products(layer, centred).sum(3)
    terms = products(layer, [x.astype(object) for x in centred])
    if not hasattr(layer, "accumulator"):
        return terms.sum(3)
    return add_in_register(layer.accumulator, terms, first_bias(layer.stage) * layer.accumulator.starts_at_bias)


def pair(layer, inputs):
    combine = {"add": np.add, "subtract": np.subtract, "multiply": np.multiply}[layer.function]
    centred = [x - source.zero_point for x, source in zip(inputs, layer.sources, strict=True)]
    if layer.op == "pair_float32":
        reals = [np.float32(x) * np.float32(own) for x, own in zip(centred, layer.constants, strict=True)]
        steps = np.int64(np.rint(combine(*reals) / np.float32(layer.scales)))
    else:
        rule = "half_up" if layer.product == "exact" else "half_away"

        def scaled(value, index):
            multiplier, shift = layer.factors[2 * index : 2 * index + 2]
            return round_shift(multiply(layer, value, multiplier, shift), shift, rule)

        steps = scaled(combine(*(scaled(x << layer.gain_bits, index) for index, x in enumerate(centred))), 2)
    return (steps + layer.zero_point).clip(layer.lowest, layer.highest)


def softmax_int16(layer, x):
    def curve(table, value):
        return round_shift(interpolate(table, value.clip(-(2**15), 2**15 - 1), 7), 7, "half_up")

    exponentials, reciprocals = np.split(layer.table, 2)
    rule = SimpleNamespace(product="gemmlowp")
    below = multiply(rule, x - x.max(2, keepdims=True), layer.input_multiplier, layer.input_shift)
    powers = curve(exponentials, round_shift(below, layer.input_shift, "half_away") + 2**15 - 1)
    total = powers.sum(2, keepdims=True)
    width = np.int64(np.frexp(total)[1])
    inverse = curve(reciprocals, round_shift(total << 17, width, "half_up") - 2**16 - 2**15)
    return round_shift(powers * inverse, width - 1, "half_up").clip(0, 2**15 - 1)


def quantized(layer, reals):
    return narrow_to(layer, np.int64(np.rint(reals / np.float32(layer.scales))) + layer.zero_point, "saturate")


def bilinear_float32(layer, x):
    shares = np.float32(layer.blend_shares)
    if layer.blend_rule == "onnx":
        reals = np.float32(x - layer.sources[0].zero_point) * np.float32(layer.constants)
        return quantized(layer, sum(shares[column] * shares[row] * each for each, row, column in corners(layer, reals)))
    terms = [each * shares[row] * shares[column] for each, row, column in corners(layer, np.float32(x))]
    return narrow_to(layer, np.int64(terms[0] + terms[2] + terms[1] + terms[3] + np.float32(0.5)), "saturate")


def mean(layer, x):
    cells = windows(layer, np.ones_like(x), 0).sum((2, 3))
    if layer.op == "mean":
        total = windows(layer, x, 0).sum((2, 3))
        return np.sign(total) * ((abs(total) + cells // 2) // cells)
    scale, counts_padding, *factor = np.float32(layer.constants)
    terms = windows(layer, np.float32(x - layer.sources[0].zero_point) * scale, 0)
    total = sum(terms[:, :, row, column] for row, column in np.ndindex(*layer.window))
    average = total / np.float32(np.prod(layer.window) if counts_padding else cells)
    if factor:
        return quantized(layer, average * factor[0])
    level = average / np.float32(layer.scales)
    return narrow_to(layer, np.int64(np.rint(level + np.float32(layer.zero_point))), "saturate")


def times(a, b):
    return round_shift(a * b, 31, "half_up")


def reciprocal(value):
    """Of 1..2, with 31 fraction bits."""
    half = value // 2
    guess = round(48 / 17 * 2**29) + times(half, round(-32 / 17 * 2**29))
    for _ in range(3):
        guess += 4 * times(guess, 2**29 - times(half, guess))
    return np.minimum(2 * guess, 2**31 - 1)


def logarithm(value):
    """From 19 fraction bits to 26."""

    def fraction(real):
        return round(real * 2**31)

    root, root_half, fourth_root_half = 2**0.25, fraction(0.5**0.5), fraction(0.5**0.25)
    width, lower_width = (np.int64(np.frexp(each)[1]) for each in (value, times(value, root_half)))
    mantissa = np.minimum(2 * times(value << 31 - width, root_half), value << 31 - lower_width).clip(0, 2**31 - 1)
    quarters = np.maximum(4 * (width - 20) + 1, 4 * (lower_width - 19) - 1)
    middle, distance = (mantissa + fourth_root_half + 1) // 2, 2 * (mantissa - fourth_root_half)
    square = times(distance, distance)
    above = times(distance, mantissa) + times(times(distance, square), fraction(11 / 240 * root))
    below = times(middle, fraction(2 / root - root) + distance + times(fraction(root / 20), square))
    ratio = times(round_shift(above, 6, "half_away"), reciprocal(2**31 + below + times(fraction(root / 4), distance)))
    return 2 * (times(quarters << 23, fraction(np.log(2))) + ratio)


def log_softmax(layer, x):
    below = x.max(2, keepdims=True) - x
    result = -layer.depths[below] - logarithm(layer.exponentials[below].sum(2, keepdims=True))
    product = multiply(SimpleNamespace(product="gemmlowp"), result, layer.output_multiplier, layer.output_shift)
    return narrow_to(layer, round_shift(product, layer.output_shift, "half_away") + layer.zero_point, "saturate")


def softmax(layer, x):
    powers = layer.constants[x.max(2, keepdims=True) - x]
    if layer.op == "softmax_float32":
        shares = np.rint(powers * layer.constants[-1] / np.float32(powers).cumsum(2)[..., -1:])
        return narrow_to(layer, np.int64(shares) + layer.zero_point, "saturate")

    total = round_shift(np.int64(powers), 12, "half_away").sum(2, keepdims=True)
    width = np.int64(np.frexp(total)[1])
    shares = round_shift(times(reciprocal(total << 32 - width), np.int64(powers)), width + 3, "half_away")
    return overflow(shares - 128 * layer.signed, "saturate", layer.signed)


def compute(layer, inputs):
    x = inputs[0]
    if hasattr(layer, "stage"):
        return np.int64(finish(layer.stage, accumulate(layer, inputs)))
    if layer.op == "maxpool":
        return windows(layer, x, x.min()).max((2, 3))
    if layer.op == "pad":
        sides = [layer.padding[:2], layer.padding[2:], getattr(layer, "channel_padding", (0, 0))]
        return np.pad(x, sides, constant_values=layer.zero_point)
    if layer.op in ("maximum", "minimum"):
        return getattr(np, layer.op)(*inputs)
    if layer.op == "argmax":
        return (x.shape[2] - 1 - x[..., ::-1].argmax(2) if layer.takes_last else x.argmax(2))[..., None]
    if layer.op == "concat":
        return np.concatenate(inputs, ["rows", "columns"].index(layer.along))
    if layer.op == "strided":
        origins = layer.first_origin + np.tensordot(layer.loop_steps, np.indices(layer.loop_counts), 1)
        return x.ravel()[np.int64(origins)].reshape(layer.shape)
    if layer.op in ("bilinear_float32", "log_softmax"):
        return (log_softmax if layer.op == "log_softmax" else bilinear_float32)(layer, x)
    if layer.op == "route":
        return np.concatenate([np.split(each, layer.groups, 2)[layer.group] for each in inputs], 2)
    if layer.op == "upsample":
        return x.repeat(layer.stride[0], 0).repeat(layer.stride[1], 1)
    if layer.op == "shuffle":
        return x.ravel()[layer.origins].reshape(layer.shape)
    if layer.op == "lookup":
        rows = layer.table.reshape(-1, 2 ** max(8, bits_of(layer.sources[0])))
        own_rows = layer.table_rows.reshape(layer.shape) if hasattr(layer, "table_rows") else np.arange(len(rows))
        return rows[inputs[1] % len(rows) if len(inputs) == 2 else own_rows, x % rows.shape[1]]
    if layer.op.startswith("pair"):
        return pair(layer, inputs)
    if layer.op == "softmax_int16":
        return softmax_int16(layer, x)
    if layer.op.startswith(("mean", "softmax")):
        return (mean if layer.op.startswith("mean") else softmax)(layer, x)
    assert layer.op == "reorg"
    step, (height, width, _) = layer.stride[0], x.shape
    phases = x.transpose(2, 0, 1).reshape(-1, height, step, width, step).transpose(2, 4, 0, 1, 3)
    return phases.reshape(-1, height // step, width // step).transpose(1, 2, 0)


def inputs_of(layer, tensors):
    return [tensors[source.name] for source in layer.sources]
