"""Makes directed vectors for many quantizations of each network, and lists any fault or corner that they leave open.

usage: directed_sweep.py GOLDVEC NETWORK... [--pictures FOLDER] [--count N] [--seed N]
"""

import argparse
import json
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

CHOICES = {
    "--arithmetic": ["scaled", "shift"],
    "--method": ["fitted", "ranges"],
    "--rounding": ["half_up", "half_up", "half_even", "floor"],
    "--weight-bits": ["8", "8", "8", "6", "4"],
    "--size": ["64", "96", "128"],
}


def ask(program: Path, *arguments: object) -> Any:
    command = [str(each) for each in (program, *arguments, "--json")]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def open_items(program: Path, network: Path, options: list[object]) -> list[str]:
    with TemporaryDirectory() as folder:
        model, vectors = Path(folder, "model.h5"), Path(folder, "vectors.h5")
        ask(program, "quantize", network, *options, "-o", model)
        ask(program, "generate", model, "--directed", "-o", vectors)
        layers = ask(program, "coverage", vectors)["layers"]
    items = []
    for layer in layers:
        corners = [name for name, hits in layer["corners"].items() if not hits and name not in layer["unreachable"]]
        items += [f"{layer['name']} {name}" for name in layer["missed"] + corners]
    return items


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("networks", type=Path, nargs="+")
    parser.add_argument("--pictures", type=Path, required=True, help="each quantization calibrates on a few of these")
    parser.add_argument("--count", type=int, default=20, help="quantizations of each network")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    pictures = sorted(arguments.pictures.glob("*.jpg"))
    with_gaps = 0
    for network in arguments.networks:
        for _ in range(arguments.count):
            options: list[object] = [word for name, values in CHOICES.items() for word in (name, chance.choice(values))]
            options += ["--calibrate", *chance.sample(pictures, 2)]
            items = open_items(arguments.program, network, options)
            if items:
                with_gaps += 1
                print(network, *options, "leaves open:", ", ".join(items), flush=True)
    print(f"{with_gaps} of {arguments.count * len(arguments.networks)} quantizations leave something open")
    return int(with_gaps > 0)


if __name__ == "__main__":
    sys.exit(main())
