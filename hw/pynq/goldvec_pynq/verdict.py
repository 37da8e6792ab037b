"""What a check of the board found."""

from __future__ import annotations

from typing import Dict


class Verdict(Dict[str, int]):
    """The wrong bytes of each layer that the accelerator ran, over all cases.

    It is true only if it passed: everything was compared, or `partial` excuses what could not be, and nothing differed.
    """

    def __init__(self, partial: bool) -> None:
        super().__init__()
        self.partial = partial
        self.host_layers: list[str] = []
        """Computed by the processor, or routes that move nothing. One that differs is also counted as wrong."""
        self.layers_not_run: list[str] = []
        self.cases_not_run: list[str] = []

    @property
    def passed(self) -> bool:
        is_whole = not self.layers_not_run and not self.cases_not_run
        return len(self) > 0 and not any(self.values()) and (is_whole or self.partial)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        lines = [f"{name}: {count} bytes differ" if count else f"{name}: pass" for name, count in self.items()]
        if self.host_layers:
            lines.append(f"On the host: {', '.join(self.host_layers)}")
        if self.layers_not_run:
            lines.append(f"No case ran on: {', '.join(self.layers_not_run)}")
        if self.cases_not_run:
            lines.append(f"Not run, since a fused pool's input never reaches DDR: {', '.join(self.cases_not_run)}")
        return "\n".join([*lines, self._conclusion()])

    def _conclusion(self) -> str:
        if self.passed:
            return "PASS"
        if any(self.values()):
            return "FAIL. For the cause, run with --dump FOLDER, then: goldvec compare VECTORS FOLDER --partial"
        if len(self) == 0:
            return "FAIL: the accelerator ran no layer"
        return "FAIL: not everything was run; --partial allows that"
