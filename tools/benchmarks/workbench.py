"""What the tables share: the networks, the program, and fair timing."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Any

Rows = Iterator[list[str]]
"""The heading, then the rows."""
Timer = Callable[[float], float]
"""Measures for about so many seconds, and returns milliseconds."""

SHAPES = Path(__file__).parents[1] / "shapes"
DENSE = "dense 256-128-128-128-128-8"
ROUNDS = 5


def timer(call: Callable[[], object], items: int = 1) -> Timer:
    def measure(seconds: float) -> float:
        times: list[float] = []
        while sum(times) < seconds or len(times) < 2:
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
        # The first call warms the caches.
        return 1e3 * median(times[1:]) / items

    return measure


def measure(command: Sequence[object], folder: Path | None = None) -> tuple[float, float]:
    """A process's seconds, and its peak of memory in MB."""
    start = time.perf_counter()
    # A child of this large process would inherit its peak.
    timed = ["/usr/bin/time", "-f", "%M", *map(str, command)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(timed, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{command}: {result.stderr}")
    return time.perf_counter() - start, int(result.stderr.split()[-1]) * 1024 / 1e6


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def ratio(slower: float, faster: float) -> str:
    return figure(slower / faster) + "x"


@dataclass
class Workbench:
    program: Path
    folder: Path
    data: Path | None
    seconds: float
    pattern: str
    cores = len(os.sched_getaffinity(0))

    @cached_property
    def networks(self) -> dict[str, list[str | Path]]:
        """The arguments of `quantize` for each."""
        dense = self.folder / "dense.cfg"
        layers = ["[conv] filters=128 activation=relu"] * 4 + ["[conv] filters=8 activation=linear"]
        dense.write_text("\n".join(f"[net] width=1 height=1 channels=256 {' '.join(layers)}".split()))
        random = ["--random-weights", "1"]
        found: dict[str, list[str | Path]] = {
            "yolov2-416": ["yolov2", "--size", "416", *random],
            "yolov2-608": ["yolov2", "--size", "608", *random],
            "yolov2-tiny": ["yolov2-tiny", *random],
            DENSE: [dense, *random],
            "shapes": [SHAPES / "shapes.cfg"],
        }
        if self.data:
            found["yolov3-tiny"] = [self.data / "cfg/yolov3-tiny.cfg", *random]
            found |= {cfg.stem: [cfg] for cfg in sorted(self.data.glob("models/*.cfg"))}
        return found

    def chosen(self, *names: str) -> list[str]:
        return [name for name in names or self.networks if name in self.networks and re.search(self.pattern, name)]

    def command(self, *arguments: object) -> Any:
        command = [str(self.program), *map(str, arguments), "--json"]
        result = subprocess.run(command, capture_output=True, check=False)
        if result.returncode == 2:
            raise RuntimeError(result.stderr.decode())
        return json.loads(result.stdout)

    def model(self, name: str) -> Path:
        path = self.folder / f"{name}.h5"
        if not path.exists():
            self.command("quantize", *self.networks[name], "-o", path)
        return path

    def engine(self, name: str, threads: int, batch: int = 1) -> Timer:
        """Per input, from `goldvec bench`."""
        arguments = ["bench", self.model(name), "--threads", threads, "--batch", batch, "--seconds"]
        return lambda seconds: float(self.command(*arguments, 2 * seconds)["ms" if batch == 1 else "batch_ms"])

    def in_turn(self, *timers: Timer) -> list[float]:
        """Each one's median over several rounds, so that a busy moment falls on all alike."""
        samples: list[list[float]] = [[] for _ in timers]
        for _ in range(ROUNDS):
            for each, times in zip(timers, samples, strict=True):
                # The last runtime's idle threads spin for a while.
                time.sleep(0.1)
                times.append(each(self.seconds / ROUNDS))
        return [median(times) for times in samples]

    def photos(self, count: int) -> Path:
        sources = sorted((self.data / "images/calibration" if self.data else SHAPES / "calibration").glob("*.jpg"))
        folder = self.folder / f"photos{count}"
        if not folder.exists():
            folder.mkdir()
            for index in range(count):
                (folder / f"{index:04}.jpg").symlink_to(sources[index % len(sources)].resolve())
        return folder
