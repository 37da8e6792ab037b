"""Seeded pictures of circles, squares and triangles, with their boxes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

CIRCLE, SQUARE, TRIANGLE = range(3)


@dataclass(frozen=True)
class Box:
    """A shape's class, centre and side, in pixels."""

    kind: int
    x: float
    y: float
    side: float

    def touches(self, other: "Box") -> bool:
        return max(abs(self.x - other.x), abs(self.y - other.y)) < (self.side + other.side) / 2


def draw_picture(rng: np.random.Generator, width: int, height: int) -> tuple[Image.Image, list[Box]]:
    """Draws up to five separate shapes over a smooth, noisy background."""
    backdrop = rng.integers(40, 216, 3) + rng.integers(-40, 41, (3, 4, 3))
    picture = Image.fromarray(backdrop.astype(np.uint8)).resize((width, height), Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(picture)
    boxes: list[Box] = []
    for _ in range(rng.integers(2, 6)):
        side = rng.uniform(0.11, 0.38) * max(width, height)
        half = side / 2
        x, y = rng.uniform(half, width - half), rng.uniform(half, height - half)
        box = Box(int(rng.integers(3)), x, y, side)
        if any(box.touches(other) for other in boxes):
            continue
        colour = rng.integers(0, 256, 3)
        while np.abs(colour - backdrop.mean((0, 1))).max() < 90:
            colour = rng.integers(0, 256, 3)
        fill = tuple(colour.tolist())
        if box.kind == TRIANGLE:
            pen.polygon([(x, y - half), (x + half, y + half), (x - half, y + half)], fill)
        else:
            (pen.ellipse if box.kind == CIRCLE else pen.rectangle)((x - half, y - half, x + half, y + half), fill)
        boxes.append(box)
    noisy = np.asarray(picture) + rng.normal(0, rng.uniform(0, 6), (height, width, 3))
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), boxes


def write_pictures(folder: Path, count: int, seed: int, width: int, height: int) -> None:
    """Writes JPEG files, each beside its labels in YOLO text form."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    for index in range(count):
        picture, boxes = draw_picture(rng, width, height)
        picture.save(folder / f"shapes{index:02}.jpg", quality=80)
        rows = (
            f"{box.kind} {box.x / width:.4f} {box.y / height:.4f} {box.side / width:.4f} {box.side / height:.4f}\n"
            for box in boxes
        )
        (folder / f"shapes{index:02}.txt").write_text("".join(rows))
