"""Seeded models of any width, as manifests, with the integer oracle's answers for a few events."""

import json
import random

import integer_oracle as oracle
import numpy as np

ROUNDINGS = ["floor", "ceil", "toward_zero", "away_from_zero"]
ROUNDINGS += [f"half_{tie}" for tie in ("up", "down", "away", "to_zero", "even", "odd")]
OVERFLOWS = ["saturate", "saturate", "symmetric", "wrap"]
EVENTS = 3


def bits_of(name):
    return int(name.strip("uint_arow"))


def dtype_of(name):
    size = next(size for size in (8, 16, 32, 64) if size >= bits_of(name))
    return np.dtype(f"{'u' if name.startswith('u') and size < 64 else ''}int{size}")


class RandomModel:
    """`events` holds every layer's tensor for each event. Each stage is aimed at the sums that those events give."""

    def __init__(self, seed, widest=64):
        self.random, self.widest = random.Random(seed), widest
        self.layers, self.events = [], [{} for _ in range(EVENTS)]
        flat = self.random.random() < 0.3
        sides = (1, 1) if flat else (self.random.randint(2, 5), self.random.randint(2, 5))
        channels = self.random.randint(1, 20 if flat else 6)
        self.inputs = [self.add_input(name, sides, channels) for name in ["a", "b"][: self.random.choice([1, 1, 2])]]
        if len(self.inputs) == 2:
            self.add_sum(*self.inputs)
        for remaining in (2, 1, 0):
            self.add_conv(self.layers[-1], is_last=remaining == 0)
            self.random.choice([self.add_move, self.add_move, self.add_average, lambda _: None])(self.layers[-1])

    def array(self, layer):
        """The layer's tensors, indexed event, row, column and channel."""
        values = [[event[layer["name"]][at] for at in oracle.positions(layer)] for event in self.events]
        shape = (EVENTS, layer["rows"], layer["columns"], layer["channels"])
        return np.array(values, dtype_of(layer["format"])).reshape(shape)

    def save(self, folder):
        """Returns the manifest, and a file of its inputs."""
        (folder / "own.json").write_text(json.dumps({"layout": "hwc", "layers": self.layers}))
        np.savez(folder / "events.npz", **{layer["name"]: self.array(layer) for layer in self.inputs})
        return folder / "own.json", folder / "events.npz"

    def format(self, most):
        most = min(most, self.widest)
        bits = min(most, self.random.choice([4, 8, 16, 32, most, *(self.random.randint(1, most) for _ in range(4))]))
        unsigned = bits < 64 and self.random.random() < 0.3
        narrow = bits > 2 and self.random.random() < 0.1
        return f"{'u' * unsigned}int{bits}{'_narrow' * narrow}"

    def value(self, name):
        lowest, highest = oracle.limits(name)
        return self.random.choice([lowest, highest, *(self.random.randint(lowest, highest) for _ in range(6))])

    def zero_point(self, name):
        return self.value(name) if bits_of(name) <= 30 and self.random.random() < 0.4 else 0

    def add_input(self, name, sides, channels):
        own = self.format(40)
        layer = {"name": name, "op": "input", "rows": sides[0], "columns": sides[1], "channels": channels}
        layer |= {"format": own, "zero_point": self.zero_point(own)}
        self.layers.append(layer)
        for event in self.events:
            event[name] = {at: self.value(own) for at in oracle.positions(layer)}
        return layer

    def start(self, op, sources, **keys):
        shape = {key: sources[0][key] for key in ("rows", "columns", "channels", "format", "zero_point")}
        return (
            {"name": f"{op}{len(self.layers)}", "op": op, "inputs": [each["name"] for each in sources]} | shape | keys
        )

    def finish(self, layer, sources):
        self.layers.append(layer)
        for event in self.events:
            event[layer["name"]] = oracle.output_of(layer, sources, event)

    def window(self, source, sizes=(1, 2, 3)):
        keys = {"window": [], "stride": [], "padding": []}
        for side in ("rows", "columns"):
            size = self.random.choice(sizes) if source["rows"] * source["columns"] > 1 else 1
            stride, before = self.random.choice([1, 1, 1, 2]), self.random.randrange(size)
            after = max(self.random.randrange(size), size - source[side] - before)
            keys["window"].append(size)
            keys["stride"].append(stride)
            keys["padding"] += [before, after]
            keys[side] = (source[side] + before + after - size) // stride + 1
        return keys

    def add_move(self, source):
        rows, columns, channels = source["rows"], source["columns"], source["channels"]
        padded = {"window": [1, 1], "stride": [1, 1], "padding": [1, 0, 0, 1], "rows": rows + 1, "columns": columns + 1}
        op, sources, keys = self.random.choice(
            [
                ("maxpool", [source], self.window(source)),
                ("route", [source, source], {"channels": 2 * channels}),
                ("upsample", [source], {"stride": [1, 2], "columns": 2 * columns}),
                ("pad", [source], padded),
            ]
        )
        self.finish(self.start(op, sources, **keys), sources)

    def add_average(self, source):
        if bits_of(source["format"]) <= 48:
            self.add_summing(self.start("avgpool", [source], **self.window(source)), [source], 40)

    def add_sum(self, first, second):
        multipliers = [self.random.randint(0, 2**12) for _ in range(2 * first["channels"])]
        self.add_summing(self.start("add", [first, second], input_multipliers=multipliers), [first, second], 40)

    def add_conv(self, source, is_last):
        groups = self.random.choice([1, 1, source["channels"]])
        filters = groups * self.random.randint(1, 6 if groups == 1 else 1)
        layer = self.start("conv", [source], channels=filters, groups=groups, **self.window(source))
        own = self.format(min(32, 50 - bits_of(source["format"]))).removesuffix("_narrow")
        shape = (filters, *layer["window"], source["channels"] // groups)
        weights = np.array([self.value(own) for _ in range(np.prod(shape))]).reshape(shape)
        layer |= {"weights_format": own, "weights": weights.tolist()}
        layer["weight_zero_points"] = [self.zero_point(own)] * filters
        self.add_summing(layer, [source], 64 if is_last else 40)

    def add_summing(self, layer, sources, widest):
        products = [oracle.products_of(layer, sources, self.events[0], at) for at in oracle.positions(layer)]
        product_bits = max(abs(each) for terms in products for each in [1, *terms]).bit_length()
        if self.random.random() < 0.3:
            layer["accumulator"] = self.accumulator(product_bits)
            product_bits -= layer["accumulator"]["product_shift"]
        bias = self.by_channel(layer, -(2**product_bits) // 4, 2**product_bits // 4)
        layer["stage"] = {"steps": [{"step": "bias", "bias": bias}]}
        sums = oracle.sums_of(layer, sources, self.events[0])
        sum_bits = max(abs(value + bias[at[2]]) for at, value in sums.items()).bit_length()
        layer["format"] = self.format(widest)
        layer["zero_point"] = self.zero_point(layer["format"])
        layer["stage"]["steps"] += self.ending(layer, sum_bits)
        self.finish(layer, sources)

    def accumulator(self, product_bits):
        shift = self.random.choice([0, self.random.randint(0, product_bits // 2)])
        return {
            "bits": self.random.choice([0, *[max(2, product_bits - shift + self.random.randint(-1, 3))] * 3]),
            "overflow": self.random.choice(OVERFLOWS),
            "product_shift": shift,
            "product_rounding": self.random.choice(["floor", self.random.choice(ROUNDINGS)]),
            "starts_at_bias": self.random.random() < 0.7,
            "order": self.random.choice(["hwc", "chw"]),
        }

    def by_channel(self, layer, low, high):
        return [self.random.randint(low, high) for _ in range(layer["channels"])]

    def scaling(self, layer, from_bits, to_bits):
        """Steps that bring values of one width to about another."""
        rounding = self.random.choice(ROUNDINGS)
        # A greater gain could overflow on other inputs, and goldvec would refuse the model.
        dropped = max(from_bits - to_bits + self.random.randint(0, 1), -4)
        if self.random.random() < 0.1 and dropped > 10:
            factors = [each / 2**dropped / 4 for each in self.by_channel(layer, 2, 4)]
            return [{"step": "scale_float64", "factors": [self.random.choice([each, each * 0.9]) for each in factors]}]
        if self.random.random() < 0.25:
            leak = {"multiplier": self.by_channel(layer, -3, 3276), "shift": self.by_channel(layer, 15, 15)}
            shifts = self.by_channel(layer, max(0, dropped), max(0, dropped) + 1)
            steps = [{"step": "leak", **leak, "rounding": rounding}, {"step": "round", "shift": shifts}]
            steps[1]["rounding"] = self.random.choice(ROUNDINGS)
            return self.random.sample(steps, 2)
        bits = min(self.random.choice([0, 2, 15, 24, 30]), 58 - dropped)
        shifts = self.by_channel(layer, max(0, dropped + bits), max(0, dropped + bits) + self.random.choice([0, 2]))
        multipliers = self.by_channel(layer, 2**bits // 2 * self.random.choice([1, 1, 1, -1]), 2**bits)
        step = {"step": "scale", "multiplier": multipliers, "shift": shifts, "rounding": rounding}
        further, slope = self.random.choice([(0, 1), (0, 0), (2, 1)])
        step["negative_multiplier"] = [slope * each for each in multipliers]
        step["negative_shift"] = [each + further for each in shifts]
        return [step]

    def ending(self, layer, sum_bits):
        own = layer["format"]
        bits, highest = bits_of(own), oracle.limits(own)[1]

        def narrow(name):
            rules = OVERFLOWS[:3] if name.endswith("narrow") else OVERFLOWS
            return {"step": "narrow", "format": name, "overflow": self.random.choice(rules)}

        kind = self.random.choice(["plain"] * 5 + ["table", "interpolated", "thresholds"])
        if kind == "table":
            index_bits = self.random.choice([3, 8, 10])
            table = {"step": "table", "table": [self.value(own) for _ in range(2**index_bits)]}
            return [*self.scaling(layer, sum_bits, index_bits), narrow(f"int{index_bits}"), table]
        if kind == "interpolated" and bits <= 30:
            curve = {"step": "interpolated_table", "table": [self.value(own) for _ in range(513)], "fraction_bits": 7}
            back = {"step": "round", "shift": [7] * layer["channels"], "rounding": "half_up"}
            return [*self.scaling(layer, sum_bits, 16), narrow("int16"), curve, back]
        if kind == "thresholds" and highest > 0:
            reach = 2**sum_bits // 2
            columns = [self.by_channel(layer, -reach, reach) for _ in range(min(highest, 15))]
            return [{"step": "thresholds", "thresholds": [sorted(row) for row in zip(*columns, strict=True)]}]
        offset = [{"step": "offset", "amount": layer["zero_point"]}] if layer["zero_point"] else []
        return [*self.scaling(layer, sum_bits, min(bits, 58)), *offset, narrow(own)]
