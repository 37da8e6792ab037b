"""Enough of pynq for the board's driver. Its accelerator is the real HLS source, and it enforces the documented limits
of MMIO, of the contiguous pool, of caches and of the AXI DMA in scatter-gather mode (PG021).

STAND_IN_LIBRARY names the accelerator. STAND_IN_FAULT=stall hangs the parameter DMA, and =flip spoils one result bit.
"""

import ctypes
import os

import numpy as np

POOL_START, POOL_BYTES = 0x1800_0000, 128 << 20
BASES = {"accelerator": 0x4000_0000, "pixel_dma": 0x4040_0000, "parameter_dma": 0x4041_0000}
FAULT = os.environ.get("STAND_IN_FAULT")

# What the DMA sees, and what the processor sees through its cache.
ddr, cached = np.full(POOL_BYTES, 0xA5, np.uint8), np.full(POOL_BYTES, 0xA5, np.uint8)
allocations = []
register_writes = []


class PynqBuffer(np.ndarray):
    @property
    def physical_address(self):
        return POOL_START + self.ctypes.data - cached.ctypes.data

    def _lines(self):
        """Whole cache lines of 32 bytes."""
        start = self.physical_address - POOL_START
        assert self.flags.c_contiguous
        return slice(start // 32 * 32, -(-(start + self.nbytes) // 32) * 32)

    def flush(self):
        ddr[self._lines()] = cached[self._lines()]

    def invalidate(self):
        cached[self._lines()] = ddr[self._lines()]

    def freebuffer(self):
        allocations.remove((self.physical_address - POOL_START, self.nbytes))


def allocate(shape, dtype="u4", cacheable=False):
    assert cacheable, "uncached memory is many times slower to read"
    start = max((-(-(first + size) // 4096) * 4096 for first, size in allocations), default=0)
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    if start + size > POOL_BYTES:
        raise RuntimeError("Failed to allocate Memory!")
    allocations.append((start, size))
    return cached[start : start + size].view(dtype).reshape(shape).view(PynqBuffer)


def memory_at(address, size, alignment):
    start = address - POOL_START
    assert address % alignment == 0
    assert any(first <= start and start + size <= first + length for first, length in allocations), "decode error"
    return ddr[start : start + size]


class Channel:
    def __init__(self):
        self.running, self.idle, self.next, self.pending = False, False, 0, []

    def write(self, offset, value):
        if offset == 0x00:
            self.running = bool(value & 1)
        elif offset == 0x08:
            assert not self.running, "CURDESC is read-only unless the channel is halted"
            self.next = value
        else:
            assert offset == 0x10 and self.running
            self.idle, current = False, None
            while current != value:
                current, descriptor = self.next, memory_at(self.next, 64, 64).view(np.uint32)
                assert not descriptor[7] >> 31, "a descriptor was fetched with its Cmplt bit still set"
                descriptor[7] = 1 << 31
                self.pending.append(descriptor)
                self.next = int(descriptor[0])

    def buffers(self):
        lengths = [int(descriptor[6]) & (1 << 26) - 1 for descriptor in self.pending]
        assert all(length and length % 8 == 0 for length in lengths)
        return [memory_at(int(each[2]), length, 8) for each, length in zip(self.pending, lengths, strict=True)]

    def send(self):
        flags = [int(descriptor[6]) >> 26 for descriptor in self.pending]
        assert flags == [2 * (index == 0) + (index == len(flags) - 1) for index in range(len(flags))], "SOF and EOF"
        return np.concatenate([np.empty(0, np.uint8), *self.buffers()])

    def finish(self):
        self.idle, self.pending = self.idle or bool(self.pending), []


class Fabric:
    def __init__(self):
        self.channels = {(name, side): Channel() for name in ("pixel_dma", "parameter_dma") for side in (0, 0x30)}
        self.registers, self.done = np.zeros(9, np.uint32), False
        self.kernel = ctypes.CDLL(os.environ["STAND_IN_LIBRARY"]).run_accelerator
        self.kernel.argtypes = [ctypes.c_void_p, *[ctypes.c_void_p, ctypes.c_size_t] * 3]

    def write(self, name, offset, value):
        if name != "accelerator" and offset % 0x30 == 0 and value & 4:
            self.channels.update({(name, side): Channel() for side in (0, 0x30)})
        elif name != "accelerator":
            self.channels[name, offset // 0x30 * 0x30].write(offset % 0x30, value)
        elif offset:
            assert offset >= 0x20 and offset % 8 == 0
            self.registers[(offset - 0x20) // 8] = value
        elif value & 1 and FAULT != "stall":
            self.start()

    def read(self, name, offset):
        if name == "accelerator" and offset:
            return self.registers[(offset - 0x20) // 8]
        if name == "accelerator":
            # ap_done clears when it is read.
            done, self.done = self.done, False
            return 6 * done
        channel = self.channels[name, offset // 0x30 * 0x30]
        return {0: int(channel.running), 4: (not channel.running) + 2 * channel.idle}[offset % 0x30]

    def start(self):
        used = [self.channels[key] for key in (("pixel_dma", 0), ("parameter_dma", 0), ("pixel_dma", 0x30))]
        targets = used[2].buffers()
        streams = [used[0].send(), used[1].send(), np.empty(sum(map(len, targets)), np.uint8)]
        if self.kernel(
            self.registers.ctypes.data, *(part for each in streams for part in (each.ctypes.data, len(each) // 8))
        ):
            return
        streams[2][0] ^= FAULT == "flip"
        for target, words in zip(
            targets, np.split(streams[2], np.cumsum([len(each) for each in targets])), strict=False
        ):
            target[:] = words
        for channel in used:
            channel.finish()
        self.done = True


class Overlay:
    def __init__(self, bitstream):
        assert bitstream.endswith(".bit")
        MMIO.fabric = Fabric()
        self.ip_dict = {name: {"phys_addr": base, "addr_range": 0x10000} for name, base in BASES.items()}


class MMIO:
    fabric = None

    def __init__(self, base, length):
        (self.name,) = (name for name in BASES if BASES[name] == base)
        self.length = length

    def write(self, offset, data):
        if type(data) is not int or offset % 4 or not 0 <= offset < self.length or not 0 <= data < 1 << 32:
            raise ValueError("MMIO takes a 32-bit int, at an aligned offset")
        register_writes.append(offset)
        self.fabric.write(self.name, offset, data)

    def read(self, offset):
        return self.fabric.read(self.name, offset)
