"""Reads model.json and schedule.txt."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np


@dataclass
class Step:
    """Register writes, then a start of the accelerator or a layer on the host. Some have only the writes."""

    tap: bool
    writes: list[tuple[int, int]] = field(default_factory=list)
    chains: dict[str, Any] = field(default_factory=dict)
    """By stream: rows of first word and count."""
    command: str = ""
    layer: int = 0


class Deployment:
    def __init__(self, folder: Path) -> None:
        text = (folder / "model.json").read_text(encoding="utf-8")
        self.model = json.loads(text, object_hook=lambda fields: SimpleNamespace(**fields))
        lines = [
            line.split() for line in (folder / "schedule.txt").read_text(encoding="utf-8").splitlines() if line.strip()
        ]
        if getattr(self.model, "goldvec_deploy", 0) != 2 or lines[:1] + lines[-1:] != [
            ["goldvec_schedule", "1"],
            ["end"],
        ]:
            raise ValueError(f"{folder} is unfinished, or comes from another version of goldvec deploy")
        self.parameters = folder / "parameters.bin"
        self.memory_words = int(lines[1][1])
        self.blocks = [[int(word) for word in line[5:]] for line in lines if line[0] == "tensor"]
        """By layer: the first word of each block of channels."""
        self.steps: list[Step] = []
        for line in lines[2 + len(self.blocks) : -1]:
            tap = line[0] == "tap"
            if not self.steps or self.steps[-1].command or self.steps[-1].tap != tap:
                self.steps.append(Step(tap))
            step, command, numbers = self.steps[-1], line[tap], [int(word) for word in line[tap + 1 :]]
            if command == "write":
                step.writes.append((numbers[0], numbers[1]))
            elif command in ("start", "host"):
                step.command, step.layer = command, numbers[0]
            else:
                step.chains[command] = np.array(numbers, np.int64).reshape(-1, 2)
        if self.parameters.stat().st_size != 8 * self.blocks[0][0]:
            raise ValueError(f"{self.parameters} is not of the size that the schedule expects")
