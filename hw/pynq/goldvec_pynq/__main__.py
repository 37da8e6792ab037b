"""python3 -m goldvec_pynq detect PICTURE...  |  check VECTORS [--dump FOLDER] [--partial]"""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

import numpy as np

from . import Board, BoardError


def detect(board: Board, arguments: argparse.Namespace) -> int:
    from PIL import Image, ImageOps

    for path in arguments.pictures:
        picture = ImageOps.exif_transpose(Image.open(path))
        # Pillow would clip 16-bit grey, where goldvec keeps the high byte.
        deep = picture.mode.startswith("I")
        pixels = (
            np.dstack([np.asarray(picture) >> 8] * 3).astype(np.uint8) if deep else np.asarray(picture.convert("RGB"))
        )
        found = board.detect(pixels, arguments.threshold, arguments.nms)
        rows = [{"class": each.class_index, "name": each.name, "score": each.score, "box": each.box} for each in found]
        print(json.dumps({"image": str(path), "detections": rows}))
    return 0


def check(board: Board, arguments: argparse.Namespace) -> int:
    verdict = board.check(arguments.vectors, arguments.dump, arguments.partial)
    print(verdict)
    return 0 if verdict.passed else 1


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m goldvec_pynq")
    parser.add_argument("--deployment", type=Path, default=Path(__file__).resolve().parents[1])
    parser.add_argument("--timeout", type=float, default=5, help="seconds for each layer (5)")
    commands = parser.add_subparsers(required=True, dest="command")
    detecting = commands.add_parser("detect", help="print each picture's boxes as a line of JSON")
    detecting.add_argument("pictures", type=Path, nargs="+")
    detecting.add_argument("--threshold", type=float, default=0.25)
    detecting.add_argument("--nms", type=float, default=0.45)
    checking = commands.add_parser("check", help="check the board layer by layer against a vector file")
    checking.add_argument("vectors", type=Path)
    checking.add_argument("--dump", type=Path, help="write each layer's output here, for goldvec compare")
    checking.add_argument("--partial", action="store_true", help="do not fail for cases that the board cannot run")
    arguments = parser.parse_args()
    try:
        with Board(arguments.deployment, timeout=arguments.timeout) as board:
            return (detect if arguments.command == "detect" else check)(board, arguments)
    except (BoardError, OSError, ValueError) as error:
        print(f"goldvec_pynq: {error}", file=sys.stderr)
        return 1 if isinstance(error, BoardError) else 2


if __name__ == "__main__":
    sys.exit(main())
