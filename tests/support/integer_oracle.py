"""docs/arithmetic.md and docs/own-integers.md in Python's unbounded integers, one value at a time.

It reads a manifest whose lists are written out, and shares nothing with goldvec or with the NumPy model.
"""

import math
import re
from fractions import Fraction
from itertools import product


def limits(name):
    unsigned, bits, narrow = re.fullmatch(r"(u?)int(\d+)(_narrow)?", name).groups()
    count, spare = 2 ** int(bits), bool(narrow)
    return (0, count - 1 - spare) if unsigned else (-count // 2 + spare, count // 2 - 1)


def rounded(numerator, shift, rule):
    exact = Fraction(numerator, 2**shift)
    down, up = math.floor(exact), math.ceil(exact)
    inward, outward = (down, up) if exact > 0 else (up, down)
    if not rule.startswith("half"):
        return {"floor": down, "ceil": up, "toward_zero": inward, "away_from_zero": outward}[rule]
    if exact - down != Fraction(1, 2):
        return round(exact)
    even, odd = (down, up) if down % 2 == 0 else (up, down)
    return {"up": up, "down": down, "away": outward, "to_zero": inward, "even": even, "odd": odd}[rule[5:]]


def narrowed(value, name, rule):
    if rule == "wrap":
        lowest, highest = limits(name.removesuffix("_narrow"))
        return (value - lowest) % (highest - lowest + 1) + lowest
    lowest, highest = limits(name)
    if rule == "symmetric" and not name.startswith("u"):
        lowest = -highest
    return min(max(value, lowest), highest)


def apply_step(step, channel, value):
    def own(key):
        return step[key][channel]

    match step["step"]:
        case "bias":
            return value + own("bias")
        case "scale":
            side = "negative_" if value < 0 else ""
            return rounded(value * own(side + "multiplier"), own(side + "shift"), step["rounding"])
        case "scale_float64":
            numerator, denominator = (value * own("factors")).as_integer_ratio()
            return rounded(numerator, denominator.bit_length() - 1, "half_away")
        case "round":
            return rounded(value, own("shift"), step["rounding"])
        case "leak":
            return rounded(value * own("multiplier"), own("shift"), step["rounding"]) if value < 0 else value
        case "offset":
            return value + step["amount"]
        case "narrow":
            return narrowed(value, step["format"], step["overflow"])
        case "table":
            return step["table"][value % len(step["table"])]
        case "interpolated_table":
            table, width = step["table"], 2 ** step["fraction_bits"]
            index, rest = divmod(value + (len(table) - 1) // 2 * width, width)
            return table[index] * (width - rest) + table[index + 1] * rest
        case "thresholds":
            return sum(value >= threshold for threshold in own("thresholds"))
    raise KeyError(step["step"])


def accumulated(layer, channel, products):
    """The sum as the layer's accumulator leaves it, without the bias."""
    register = layer.get("accumulator")
    if register is None:
        return sum(products)

    def held(value):
        return narrowed(value, f"int{register['bits']}", register["overflow"]) if register["bits"] else value

    first = layer["stage"]["steps"][0]
    start = first["bias"][channel] if register["starts_at_bias"] and first["step"] == "bias" else 0
    total = held(start)
    for each in products:
        total = held(total + held(rounded(each, register["product_shift"], register["product_rounding"])))
    return total - start


def positions(layer):
    return product(range(layer["rows"]), range(layer["columns"]), range(layer["channels"]))


def cells(layer, source, row, column):
    """The window's places that lie inside the input, each with its place in the kernel."""
    for tap in product(*map(range, layer["window"])):
        y = row * layer["stride"][0] - layer["padding"][0] + tap[0]
        x = column * layer["stride"][1] - layer["padding"][2] + tap[1]
        if 0 <= y < source["rows"] and 0 <= x < source["columns"]:
            yield tap, (y, x)


def products_of(layer, sources, tensors, at):
    row, column, channel = at
    centred = [lambda place, source=source: tensors[source["name"]][place] - source["zero_point"] for source in sources]
    if layer["op"] == "add":
        return [centred[i](at) * layer["input_multipliers"][i * layer["channels"] + channel] for i in (0, 1)]
    window = list(cells(layer, sources[0], row, column))
    if layer["op"] == "avgpool":
        return [centred[0]((*place, channel)) for _, place in window]
    depth = sources[0]["channels"] // layer["groups"]
    first = channel // (layer["channels"] // layer["groups"]) * depth
    terms = list(product(window, range(depth)))
    if layer.get("accumulator", {}).get("order") == "chw":
        terms.sort(key=lambda term: term[1])
    weights, zero_point = layer["weights"][channel], layer["weight_zero_points"][channel]
    return [(weights[y][x][k] - zero_point) * centred[0]((*place, first + k)) for ((y, x), place), k in terms]


def sums_of(layer, sources, tensors):
    return {at: accumulated(layer, at[2], products_of(layer, sources, tensors, at)) for at in positions(layer)}


def moved(layer, sources, tensors, at):
    row, column, channel = at
    first = tensors[sources[0]["name"]]
    if layer["op"] == "upsample":
        return first[row // layer["stride"][0], column // layer["stride"][1], channel]
    if layer["op"] == "route":
        owners = [(source["name"], own) for source in sources for own in range(source["channels"])]
        name, own = owners[channel]
        return tensors[name][row, column, own]
    values = [first[(*place, channel)] for _, place in cells(layer, sources[0], row, column)]
    return max(values, default=layer["zero_point"])  # the default serves `pad`


def output_of(layer, sources, tensors):
    """A tensor is a dict by row, column and channel."""
    if "stage" not in layer:
        return {at: moved(layer, sources, tensors, at) for at in positions(layer)}
    values = sums_of(layer, sources, tensors)
    for step in layer["stage"]["steps"]:
        values = {at: apply_step(step, at[2], value) for at, value in values.items()}
    return values
