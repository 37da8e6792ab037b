"""Builds a model from the user's own integers, and changes none of them."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from goldvec._native import Model, build_model
from numpy.typing import ArrayLike, NDArray

# A manifest gives these keys to a layer's output stage, and every other to the layer itself.
STAGE_KEYS = frozenset({
    "activation", "activation_place", "bias", "bias_place", "multiplier", "negative_multiplier", "negative_shift",
    "overflow", "rounding", "shift", "steps", "table",
})  # fmt: skip
# These hold integers of any number, which pass as arrays and not as text.
LIST_KEYS = frozenset({"weights", "bias", "multiplier", "negative_multiplier", "shift", "table", "origins"})


class ModelBuilder:
    """Builds an integer model layer by layer. Each method returns its layer's name.

    The keyword arguments are the keys of a manifest, which docs/own-integers.md lists. A layer reads the last one,
    unless `inputs` names others. Nothing is checked before `build`.
    """

    def __init__(self, name: str = "model") -> None:
        self._manifest: dict[str, Any] = {"model": name, "layout": "hwc", "layers": []}
        self._arrays: dict[str, NDArray[Any]] = {}

    def input(self, shape: int | Sequence[int], format: str = "int8", *, name: str = "input", **keys: Any) -> str:
        """Adds an input of a number of features, or of rows, columns and channels."""
        rows, columns, channels = shape if isinstance(shape, Sequence) else (1, 1, shape)
        return self.layer("input", name=name, rows=rows, columns=columns, channels=channels, format=format, **keys)

    def conv(self, weights: ArrayLike, bias: ArrayLike | None = None, **keys: Any) -> str:
        """Weights are indexed filter, row, column, channel."""
        return self.layer("conv", weights=weights, bias=bias, **keys)

    def dense(self, weights: ArrayLike, bias: ArrayLike | None = None, **keys: Any) -> str:
        """Weights are indexed output, input. The input is flattened by row, column and channel."""
        return self.layer("dense", weights=weights, bias=bias, **keys)

    def maxpool(self, size: int | Sequence[int], **keys: Any) -> str:
        """The stride is the size, unless given."""
        return self.layer("maxpool", **{"window": size, "stride": size, **keys})

    def add(self, first: str, second: str, **keys: Any) -> str:
        """The sum of two layers, each times its `input_multipliers`."""
        return self.layer("add", inputs=[first, second], **keys)

    def concat(self, inputs: Sequence[str], **keys: Any) -> str:
        """Joins layers by channel."""
        return self.layer("route", inputs=inputs, **keys)

    def layer(self, op: str, *, name: str | None = None, **keys: Any) -> str:
        """Adds a layer of any operator."""
        layers = self._manifest["layers"]
        if name is None:
            number = sum(layer["op"] != "input" for layer in layers)
            name = f"{number:03}_{'conv' if op == 'dense' else op}"
        entry = {"op": op, "name": name, **keys}
        stage = {key: entry.pop(key) for key in keys if key in STAGE_KEYS and op != "lookup"}
        stage.update(entry.pop("stage", {}))
        if any(value is not None for value in stage.values()):
            entry["stage"] = stage
        layers.append(self._plain(entry))
        return name

    def build(self, outputs: Sequence[str] | None = None) -> Model:
        """The outputs are the layers that nothing reads, unless they are named."""
        named = {} if outputs is None else {"outputs": list(outputs)}
        return build_model(json.dumps({**self._manifest, **named}), self._arrays)

    def _plain(self, value: Any, key: str = "") -> Any:
        """The value as JSON holds it. An array is put aside, as it is now, under a name."""
        if isinstance(value, Mapping):
            return {name: self._plain(part, name) for name, part in value.items() if part is not None}
        if isinstance(value, np.ndarray) and value.size > 1 and key in LIST_KEYS:
            name = f"array {len(self._arrays)}"
            self._arrays[name] = value.copy()
            return name
        if isinstance(value, (list, tuple)):
            return [self._plain(part) for part in value]
        if hasattr(value, "__array__"):
            return np.asarray(value).tolist()
        return value
