"""One channel of an AXI DMA in scatter-gather mode (PG021). pynq's own driver moves only one buffer at a time, and
waits with no timeout."""

from __future__ import annotations

from typing import Any

import numpy as np

SEND, RECEIVE = 0x00, 0x30
CONTROL, STATUS, CURRENT, TAIL = 0x00, 0x04, 0x08, 0x10
RUN, RESET = 1, 4
HALTED, IDLE, ERRORS = 1, 2, 0x770
# A descriptor is 16 words.
NEXT, ADDRESS, LENGTH, OUTCOME = 0, 2, 6, 7
FIRST_OF_PACKET, LAST_OF_PACKET = 1 << 27, 1 << 26


class Channel:
    """Holds the descriptors of every chain, so that a transfer is one register write however many segments it has."""

    def __init__(self, mmio: Any, direction: int, chains: dict[int, Any], memory_address: int, allocate: Any) -> None:
        self.mmio, self.direction = mmio, direction
        chains = {step: chain for step, chain in chains.items() if len(chain)}
        ends = np.cumsum([0, *map(len, chains.values())])
        self.spans = {step: (int(ends[i]), int(ends[i + 1]) - 1) for i, step in enumerate(chains)}
        self.descriptors = allocate((max(int(ends[-1]), 1), 16), np.uint32, cacheable=True)
        self.descriptors[:] = 0
        self.descriptors[:, NEXT] = self.address_of(0) + 64 * np.arange(1, len(self.descriptors) + 1, dtype=np.int64)
        for step, (first, last) in self.spans.items():
            self.descriptors[first : last + 1, ADDRESS] = memory_address + 8 * chains[step][:, 0]
            self.descriptors[first : last + 1, LENGTH] = 8 * chains[step][:, 1]
            if direction == SEND:
                self.descriptors[first, LENGTH] |= FIRST_OF_PACKET
                self.descriptors[last, LENGTH] |= LAST_OF_PACKET

    def address_of(self, index: int) -> int:
        return int(self.descriptors.physical_address) + 64 * index

    def begin(self, steps: list[int]) -> None:
        """After a reset: links these steps' chains in order, and sets the channel waiting at the first."""
        spans = [self.spans[step] for step in steps if step in self.spans] or [(0, 0)]
        for index, (_, last) in enumerate(spans):
            self.descriptors[last, NEXT] = self.address_of(spans[(index + 1) % len(spans)][0])
        self.descriptors[:, OUTCOME] = 0
        self.descriptors.flush()
        self.mmio.write(self.direction + CURRENT, self.address_of(spans[0][0]))
        self.mmio.write(self.direction + CONTROL, RUN)

    def transfer(self, step: int) -> None:
        if step in self.spans:
            self.mmio.write(self.direction + TAIL, self.address_of(self.spans[step][1]))

    def status(self) -> int:
        return int(self.mmio.read(self.direction + STATUS))

    def is_done(self, step: int) -> bool:
        return step not in self.spans or bool(self.status() & IDLE)
