"""Writes a layer's values as test benches do: a layout orders them, a notation makes words, a container holds those."""

import io
from collections.abc import Callable
from typing import NamedTuple

import numpy as np


def tiled(tensor, pixels, channels):
    """Tiles of so many pixels and channels, in which None is padding."""
    flat = tensor.reshape(-1, tensor.shape[2]).astype(object)
    padded = np.pad(flat, ((0, -len(flat) % pixels), (0, -flat.shape[1] % channels)), constant_values=None)
    return padded.reshape(-1, pixels, padded.shape[1] // channels, channels).transpose(0, 2, 1, 3).ravel()


LAYOUTS = {
    "chw": lambda tensor: tensor.transpose(2, 0, 1).ravel(),
    "hwc": np.ravel,
    "hwc:4": lambda tensor: tiled(tensor, 1, 4),
    "blocked:4": lambda tensor: tiled(tensor, tensor.shape[0] * tensor.shape[1], 4),
    "mmul:4x8x8": lambda tensor: tiled(tensor, 4, 8),
}


class Notation(NamedTuple):
    radix: str
    spell: Callable  # of a word's value and its bits
    widths: tuple = ()  # to which a byte may be extended
    packs: int = 0  # the most bits that a word of several values may have


def signed(word, bits):
    return (word + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


NOTATIONS = {
    "decimal": Notation("decimal", lambda word, bits: f"{word}"),
    "right-aligned decimal": Notation("decimal", lambda word, bits: f"{word:11}"),
    "unsigned decimal": Notation("decimal", lambda word, bits: f"{word % 2**bits}", (16, 32), 32),
    "signed word": Notation("decimal", lambda word, bits: f"{signed(word, bits)}" if bits > 8 else f"{word}", (), 32),
    "savetxt": Notation("decimal", lambda word, bits: f"{word:.18e}"),
    "hex": Notation("hex", lambda word, bits: f"{word % 2**bits:0{-(-bits // 4)}x}", (9, 12, 16, 18, 32, 64), 128),
    "upper hex": Notation("hex", lambda word, bits: f"{word % 2**bits:0{bits // 4}X}", (16,), 64),
    "binary": Notation("binary", lambda word, bits: f"{word % 2**bits:0{bits}b}", (9, 16, 20), 64),
    "0x": Notation("literal", lambda word, bits: f"0x{word % 2**bits:0{bits // 4}x}", (16, 32), 64),
    "sized hex": Notation("literal", lambda word, bits: f"{bits}'h{word % 2**bits:x}", (10, 32), 128),
    "sized decimal": Notation("literal", lambda word, bits: f"{bits}'d{word % 2**bits}", (16,), 32),
    "sized signed": Notation("literal", lambda word, bits: f"{'-' * (word < 0)}{bits}'sd{abs(word)}"),
    "sized binary": Notation("literal", lambda word, bits: f"{bits}'b{word % 2**bits:0{bits}b}", (12,), 32),
}
REAL_FORMS = ["{:g}", "{:.9g}", "{:.8f}", "{:.18e}", "{!r}"]


def pack(values, bits, lanes, byte_order):
    """Bus words. The last is filled with zeros."""
    values = [*values, *[0] * (-len(values) % lanes)]
    step = 1 if byte_order == "little" else -1
    groups = (values[first : first + lanes][::step] for first in range(0, len(values), lanes))
    return [sum(value % 2**bits << bits * lane for lane, value in enumerate(group)) for group in groups]


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def in_rows(words, width, between):
    return [between.join(words[first : first + width]) for first in range(0, len(words), width)]


def ila_capture(words, radix, bits):
    probes = f"dut/m_axis_tdata[{bits - 1}:0],dut/m_axis_tvalid,dut/m_axis_tready"
    rows = [
        f"Sample in Buffer,Sample in Window,TRIGGER,{probes}",
        f"Radix - UNSIGNED,UNSIGNED,UNSIGNED,{'SIGNED' if radix == 'decimal' else radix.upper()},HEX,HEX",
    ]
    for number, word in enumerate(words):
        for handshake in (["1,1"], ["0,1", "1,1"], ["1,0", "1,1"])[number % 3]:
            rows.append(f"{len(rows) - 2},{len(rows) - 2},{int(len(rows) == 2)},{word.strip()},{handshake}")
    return lines(rows)


def coe(words, radix, bits):
    base = {"binary": 2, "decimal": 10, "hex": 16}[radix]
    return f"memory_initialization_radix={base};\nmemory_initialization_vector=\n" + ",\n".join(words) + ";\n"


def writemem(words, radix, bits):
    return "@400\n" + lines(f"// 0x{16 * row:08x}\n{text}" for row, text in enumerate(in_rows(words, 16, "\n")))


class Container(NamedTuple):
    write: Callable  # of the words, their radix and their bits
    radices: tuple = ("decimal", "hex", "binary", "literal", "real")
    extension: str = ""  # if the radix does not choose it


def plain(write, *rest):
    return Container(lambda words, radix, bits: write(words), *rest)


ANY = Container._field_defaults["radices"]
CONTAINERS = {
    "lines": plain(lines),
    "rows": plain(lambda words: lines(in_rows(words, 7, " "))),
    "spreadsheet": plain(
        lambda words: "\ufeffOutput of the run\r\n\r\n" + "\r\n".join(in_rows(words, 5, ",")), ANY, "csv"
    ),
    "index column": plain(
        lambda words: "index,value\n" + lines(f"{i},{word}" for i, word in enumerate(words)), ANY, "csv"
    ),
    "status column": plain(
        lambda words: "index,got,status\n" + lines(f"{i},{word},not checked" for i, word in enumerate(words)),
        ANY,
        "csv",
    ),
    "assignments": plain(lambda words: lines(f"out[{i}] = {word}" for i, word in enumerate(words)), ANY, "log"),
    "captions": plain(
        lambda words: lines(f"img {i // 9} out {i % 9} = {word}" for i, word in enumerate(words)), ANY, "log"
    ),
    "remarks": plain(
        lambda words: lines(f"y[{i}]: {word}{' last' * (i == len(words) - 1)}" for i, word in enumerate(words)),
        ANY,
        "log",
    ),
    "rows with an end mark": plain(lambda words: "\n".join(in_rows(words, 5, " ")) + " done\n"),
    "timed log": plain(
        lambda words: lines(f"t={10 * i + 5} ns data={word}" for i, word in enumerate(words)), ANY, "log"
    ),
    "ModelSim": plain(
        lambda words: "run -all\n" + lines(f"# {word}" for word in words) + "# ** Note: $finish    : tb.v(40)\n",
        ANY,
        "log",
    ),
    "times and values": plain(
        lambda words: "run -all\n" + lines(f"{10 * i + 15:20} {word}" for i, word in enumerate(words)), ("real",), "log"
    ),
    "Verilator": plain(lambda words: lines(words) + "- tb.sv:31: Verilog $finish\n", ANY, "log"),
    "xsim": plain(lambda words: lines(words) + '$finish called at time : 1205 ns : File "tb.v" Line 52\n', ANY, "log"),
    "repeated headings": plain(lambda words: lines(f"Output values\n{row}" for row in in_rows(words, 9, "\n"))),
    "aiesimulator": plain(
        lambda words: lines(f"T {800 + 4 * i} ns\n{row}" for i, row in enumerate(in_rows(words, 1, " "))) + "TLAST\n",
        ("decimal",),
    ),
    "C header": plain(
        lambda words: "const int out[] = {\n" + ",\n".join(in_rows(words, 12, ", ")) + "};\n", ("decimal",), "h"
    ),
    "writemem": Container(writemem, ("hex", "binary"), "mem"),
    "mif": plain(lines, ("binary",), "mif"),
    "coe": Container(coe, ("decimal", "hex", "binary"), "coe"),
    "ILA": Container(ila_capture, ("decimal", "hex", "binary"), "csv"),
}


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
