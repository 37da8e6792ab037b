"""Reads the layers of a goldvec model file, for building the same network in other runtimes."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Layer:
    name: str
    op: str
    inputs: list[int]
    shape: list[int]
    """Height, width, channels."""
    window: list[int]
    stride: list[int]
    padding: list[int]
    """Top, bottom, left, right."""
    groups: int
    group: int
    activation: str
    weights: NDArray[np.int8]
    """Filter, row, column, channel."""
    bias: NDArray[np.int32]


def read_layer(name: str, group: h5py.Group) -> Layer:
    attributes = group.attrs
    stage = group.get("stage")
    return Layer(
        name=name,
        op=attributes["op"].decode(),
        activation=stage.attrs["activation"].decode() if stage else "linear",
        weights=group["weights"][()] if "weights" in group else np.empty(0, np.int8),
        bias=stage["bias"][()] if stage else np.empty(0, np.int32),
        **{
            key: attributes[key].tolist()
            for key in ("inputs", "shape", "window", "stride", "padding", "groups", "group")
        },
    )


def read_layers(path: Path) -> list[Layer]:
    with h5py.File(path) as file:
        model = file["model"]
        return [read_layer(name, model["layers"][name]) for name in model.attrs["layer_order"].decode().split("\n")]


def output_indices(layers: list[Layer]) -> list[int]:
    read = {source for layer in layers for source in layer.inputs}
    return [index for index in range(len(layers)) if index not in read]
