"""From pixels to input bytes, with Darknet's or OpenCV's arithmetic in the same order."""

from __future__ import annotations

from typing import Any

import numpy as np

from .host_layers import byte_type, shift_right, wide

ONE = np.float32(1)
SHADES = (np.arange(256) / 255).astype(np.float32)


def placement(model: Any, rows: int, columns: int) -> tuple[int, int, int, int]:
    """Left, top, width and height of the resized picture in the input."""
    full_height, full_width, _ = height, width, _ = model.layers[0].shape
    if model.resize == "letterbox":
        if np.float32(width) / np.float32(columns) < np.float32(height) / np.float32(rows):
            height = min(max(rows * width // columns, 1), height)
        else:
            width = min(max(columns * height // rows, 1), width)
    elif model.resize != "stretch":
        gain = min(height / rows, width / columns)
        if model.resize == "yolox":
            return 0, 0, max(int(columns * gain), 1), max(int(rows * gain), 1)
        width, height = max(round(columns * gain), 1), max(round(rows * gain), 1)
    return (full_width - width) // 2, (full_height - height) // 2, width, height


def blends(source: int, size: int) -> tuple[Any, Any, Any]:
    """For each resized coordinate: the two that it lies between, and how far along."""
    positions = np.arange(size, dtype=np.float32) * (
        np.float32(source - 1) / np.float32(size - 1) if size > 1 else 0 * ONE
    )
    before = np.minimum(positions.astype(np.int32), source - 1)
    return before, np.minimum(before + 1, source - 1), (positions.astype(np.float32) - before.astype(np.float32))


def resize_as_darknet(pixels: Any, width: int, height: int) -> Any:
    west, east, across = blends(pixels.shape[1], width)
    west[-1], across[-1] = pixels.shape[1] - 1, 0
    north, south, down = blends(pixels.shape[0], height)
    upper, lower = (
        (ONE - across[:, None]) * SHADES[pixels[rows][:, west]] + across[:, None] * SHADES[pixels[rows][:, east]]
        for rows in (north, south)
    )
    # Darknet leaves the second term out of the last row.
    lower[-1] = 0
    return (ONE - down[:, None, None]) * upper + down[:, None, None] * lower


def byte_blends(source: int, size: int, are_columns: bool) -> list[tuple[Any, Any]]:
    """The two neighbours of each resized coordinate, with their weights in 2048ths."""
    positions = ((np.arange(size) + 0.5) * (1 / (size / source)) - 0.5).astype(np.float32)
    before = np.floor(positions)
    fraction = positions - before
    fraction[((before < 0) | (before >= source - 1)) & are_columns] = 0
    shares = [ONE - fraction, fraction]
    return [(wide(before + k).clip(0, source - 1), wide(np.rint(shares[k] * 2048))[:, None]) for k in (0, 1)]


def resize_as_opencv(pixels: Any, width: int, height: int) -> Any:
    across = sum(pixels[:, columns] * weights for columns, weights in byte_blends(pixels.shape[1], width, True))
    parts = [
        wide(across)[rows] // 16 * weights[:, None] >> 16 for rows, weights in byte_blends(len(pixels), height, False)
    ]
    return SHADES[np.minimum(parts[0] + parts[1] + 2 >> 2, 255)]


def preprocess(model: Any, pixels: Any) -> Any:
    layer = model.layers[0]
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or pixels.size == 0 or layer.shape[2] not in (1, 3):
        raise ValueError("a picture is uint8 RGB, indexed row, column and channel, for a network of 1 or 3 channels")
    if layer.shape[2] == 1:
        pixels = (pixels @ np.array([[77], [150], [29]], np.int32) >> 8).astype(np.uint8)
    left, top, width, height = placement(model, *pixels.shape[:2])
    in_bytes = model.resize in ("ultralytics", "yolox")
    values = np.full(layer.shape, SHADES[114] if in_bytes else 0.5, np.float32)
    resize = resize_as_opencv if in_bytes else resize_as_darknet
    values[top : top + height, left : left + width] = resize(pixels, width, height)
    return quantize(model.intake, layer, values)


def quantize(intake: Any, layer: Any, shades: Any) -> Any:
    values = shades[..., ::-1] if intake.bgr else shades
    for gain, offset, divisor in np.array(intake.scaling, np.float32).reshape(-1, 3, layer.shape[2]):
        values = (values * gain + offset) / divisor
    early = layer.zero_point * intake.zero_point_first
    if intake.rounding:
        halves = 2 * (values / np.array(layer.scales, np.float32) + np.float32(early)).clip(-999, 999)
        # A last bit says whether anything lies below the half.
        steps = shift_right(wide(np.floor(halves) + np.ceil(halves)), wide(2), intake.rounding) - early
    else:
        steps = np.floor(values * (1 / np.array(layer.scales)).astype(np.float32) + np.float32(0.5))
    limits = np.iinfo(byte_type(layer))
    return (steps + layer.zero_point).clip(*intake.range).clip(limits.min, limits.max).astype(byte_type(layer))
