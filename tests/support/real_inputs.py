"""The labelled inputs of the small networks in the outside data."""

import csv

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def column(path, name):
    with path.open() as file:
        return [row[name] for row in csv.DictReader(file)]


def cifar(data):
    folder = data / "dense/small-cnn"
    return np.fromfile(folder / "cifar10-200.u8", np.uint8).reshape(-1, 32, 32, 3), np.int64(
        column(folder / "cifar10-200.csv", "class")
    )


def windows_of(clip):
    """ad01 takes five frames at a time."""
    return np.ascontiguousarray(sliding_window_view(np.fromfile(clip, np.float32), 640)[::128])


def toy_cars(data):
    table = data / "dense/ad01/clips.csv"
    return [windows_of(table.parent / "clips" / name) for name in column(table, "file")], np.int64(
        column(table, "anomaly")
    ) == 1
