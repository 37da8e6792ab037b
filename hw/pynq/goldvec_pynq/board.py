"""Executes the schedule on the board."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np

from . import dma, host_layers, registers
from .decode import Detection, decode
from .deployment import Deployment, Step
from .picture import preprocess
from .verdict import Verdict


class BoardError(RuntimeError):
    """The hardware misbehaved. Make a new Board, which loads the bitstream again, before going on."""


class BoardTimeout(BoardError):
    pass


def text_of(attribute: bytes | str) -> str:
    """h5py gives bytes for the text that goldvec writes, and str for text that it has rewritten."""
    return attribute.decode() if isinstance(attribute, bytes) else attribute


class Board:
    """Tensors are indexed row, column, channel."""

    def __init__(self, folder: Path | str, timeout: float = 5) -> None:
        import pynq

        self.deployment = deployment = Deployment(Path(folder))
        self.layers, self.timeout = deployment.model.layers, timeout
        overlay = pynq.Overlay(str(Path(folder, "goldvec.bit")))
        self.accelerator, *self.dmas = (
            pynq.MMIO(overlay.ip_dict[name]["phys_addr"], overlay.ip_dict[name]["addr_range"])
            for name in ("accelerator", "pixel_dma", "parameter_dma")
        )
        self.memory = pynq.allocate((deployment.memory_words, 8), np.uint8, cacheable=True)
        parameters = np.fromfile(deployment.parameters, np.uint8).reshape(-1, 8)
        self.memory[: len(parameters)] = parameters
        self.memory.flush()
        # The receiver comes first, so that it is armed before anything can flow.
        wiring = {"results": (0, dma.RECEIVE), "parameters": (1, dma.SEND), "pixels": (0, dma.SEND)}
        self.channels = {}
        for name, (engine, direction) in wiring.items():
            chains = {index: step.chains[name] for index, step in enumerate(deployment.steps) if step.chains}
            self.channels[name] = dma.Channel(
                self.dmas[engine], direction, chains, int(self.memory.physical_address), pynq.allocate
            )

    def __enter__(self) -> Board:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the DMAs, which could still write, and frees the buffers."""
        for mmio in self.dmas:
            mmio.write(dma.CONTROL, dma.RESET)
        for buffer in (self.memory, *(channel.descriptors for channel in self.channels.values())):
            buffer.freebuffer()

    def run(self, input_bytes: Any) -> dict[str, Any]:
        """The network's outputs, by layer name."""
        self._put(0, input_bytes)
        for index, step in self._frame(taps=False):
            self._execute(index, step)
        read = {source for layer in self.layers for source in layer.inputs}
        outputs = set(range(1, len(self.layers))) - read | {
            i for head in self.deployment.model.heads for i in head.layers
        }
        return {self.layers[index].name: self._get(index) for index in sorted(outputs)}

    def detect(self, pixels: Any, threshold: float = 0.25, nms: float = 0.45, top: int = 5) -> list[Detection]:
        """From uint8 RGB pixels to the same boxes as `goldvec detect`."""
        model = self.deployment.model
        return decode(model, self.run(preprocess(model, pixels)), pixels.shape[:2], threshold, nms, top)

    def check(self, vectors: Path | str, dump: Path | str | None = None, partial: bool = False) -> Verdict:
        """Gives each layer its golden inputs, and counts its wrong bytes over all cases. Needs h5py."""
        import h5py

        verdict = Verdict(partial)
        wrong: dict[str, int] = {}
        scheduled = {self.layers[step.layer].name: step.command for step in self.deployment.steps if step.command}
        with h5py.File(vectors, "r") as file:
            for name in self._case_names(file):
                case = file["cases"][name]
                only = text_of(case.attrs.get("only_layer", ""))
                outputs = dict(self._check_case(case["tensors"], only))
                if only and not outputs and scheduled.get(only) == "start":
                    verdict.cases_not_run.append(name)
                for layer, output in outputs.items():
                    wrong[layer] = wrong.get(layer, 0) + int((output != case["tensors"][layer][()]).sum())
                    if dump is not None:
                        Path(dump, name).mkdir(parents=True, exist_ok=True)
                        np.save(Path(dump, name, layer + ".npy"), output.transpose(2, 0, 1).copy())
        for layer in (each.name for each in self.layers[1:]):
            is_on_host = scheduled.get(layer, "host") == "host"
            if is_on_host:
                verdict.host_layers.append(layer)
            elif layer not in wrong:
                verdict.layers_not_run.append(layer)
            if layer in wrong and (wrong[layer] or not is_on_host):
                verdict[layer] = wrong[layer]
        return verdict

    def settings(self) -> dict[str, int]:
        """Every field of the accelerator's registers, read back. After an error they tell what it was doing."""
        return {
            name: int(self.accelerator.read(offset)) >> first & (1 << bits) - 1
            for name, (offset, first, bits) in registers.FIELDS.items()
        }

    def _case_names(self, file: Any) -> list[str]:
        if "model" not in file or text_of(file["model"].attrs["digest"]) != self.deployment.model.digest:
            raise ValueError(f"{file.filename} does not hold vectors of the deployed model")
        names = [name for name in text_of(file["cases"].attrs["case_order"]).split("\n") if name]
        if not names:
            raise ValueError(f"{file.filename} has no case to check")
        for name in names:
            if Path(name).name != name or name == "..":
                raise ValueError(f"{name!r} cannot be the name of a case")
        return names

    def _check_case(self, golden: Any, only: str) -> Iterator[tuple[str, Any]]:
        """Each checked layer's output. A fused pool's start reads its convolution's input, which `only` may lack."""
        steps = self.deployment.steps

        def source_of(index: int) -> Any:
            fused = not steps[index].tap and index + 1 < len(steps) and steps[index + 1].tap
            return self.layers[steps[index + fused].layer]

        def is_due(index: int) -> bool:
            inputs = [self.layers[source].name for source in source_of(index).inputs]
            return only in ("", self.layers[steps[index].layer].name) and all(name in golden for name in inputs)

        for index, step in self._frame(taps=True, wanted=is_due):
            for source in source_of(index).inputs:
                self._put(source, golden[self.layers[source].name][()])
            # Nothing left unwritten can pass.
            self._put(step.layer, ~golden[self.layers[step.layer].name][()])
            self._execute(index, step)
            yield self.layers[step.layer].name, self._get(step.layer)

    def _frame(self, taps: bool, wanted: Callable[[int], bool] = lambda _: True) -> Iterator[tuple[int, Step]]:
        """Readies the DMAs and writes the registers, and yields each wanted step when its turn comes."""
        steps = [(index, step) for index, step in enumerate(self.deployment.steps) if taps or not step.tap]
        due = [index for index, step in steps if step.command and wanted(index)]
        for mmio in self.dmas:
            mmio.write(dma.CONTROL, dma.RESET)
        self._wait("resetting the DMAs", lambda: not any(mmio.read(dma.CONTROL) & dma.RESET for mmio in self.dmas))
        for channel in self.channels.values():
            channel.begin(due)
        for index, step in steps:
            for offset, value in step.writes:
                self.accelerator.write(offset, value)
            if index in due:
                yield index, step

    def _execute(self, index: int, step: Step) -> None:
        layer = self.layers[step.layer]
        if step.command == "host":
            inputs = [self._get(source) for source in layer.inputs]
            self._put(step.layer, host_layers.compute(layer, [self.layers[source] for source in layer.inputs], inputs))
            return
        for channel in self.channels.values():
            channel.transfer(index)
        self.accelerator.write(registers.CONTROL, registers.START)
        self._wait(f"running {layer.name}", lambda: bool(self.accelerator.read(registers.CONTROL) & registers.DONE))
        self._wait(f"moving {layer.name}", lambda: all(channel.is_done(index) for channel in self.channels.values()))

    def _wait(self, doing: str, is_over: Callable[[], bool]) -> None:
        deadline = time.monotonic() + self.timeout
        while not is_over():
            failed = any(channel.status() & dma.ERRORS for channel in self.channels.values())
            if failed or time.monotonic() > deadline:
                states = "; ".join(f"{name}: {describe(channel.status())}" for name, channel in self.channels.items())
                if failed:
                    raise BoardError(f"a DMA failed while {doing} ({states})")
                raise BoardTimeout(f"timed out after {self.timeout:g} s while {doing} ({states})")

    def _blocks(self, index: int) -> Iterator[tuple[slice, Any]]:
        """Each block's channels, and its memory."""
        rows, columns, _ = self.layers[index].shape
        for number, first in enumerate(self.deployment.blocks[index]):
            yield slice(8 * number, 8 * number + 8), self.memory[first : first + rows * columns]

    def _put(self, index: int, tensor: Any) -> None:
        layer = self.layers[index]
        if list(tensor.shape) != layer.shape or tensor.dtype != host_layers.byte_type(layer):
            raise ValueError(
                f"{layer.name} is {host_layers.byte_type(layer)} {tuple(layer.shape)}, not {tensor.dtype} {tensor.shape}"
            )
        pixels = tensor.reshape(-1, layer.shape[2]).view(np.uint8)
        for channels, block in self._blocks(index):
            # A cache line may also hold a neighbour's bytes, which must not be written back stale.
            block.invalidate()
            block[:, : pixels[:, channels].shape[1]] = pixels[:, channels]
            block.flush()

    def _get(self, index: int) -> Any:
        layer, blocks = self.layers[index], []
        for _, block in self._blocks(index):
            block.invalidate()
            blocks.append(np.asarray(block))
        return np.hstack(blocks)[:, : layer.shape[2]].reshape(layer.shape).view(host_layers.byte_type(layer))


def describe(status: int) -> str:
    state = (
        "error" if status & dma.ERRORS else "halted" if status & dma.HALTED else "idle" if status & dma.IDLE else "busy"
    )
    return f"{state}, status {status:#x}"
