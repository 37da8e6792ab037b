#!/usr/bin/env python3
"""Rewrites all that follows from hw/registers.toml. With --check, it only names the files that are out of date."""

import argparse
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOTICE = "Written by tools/registers.py from hw/registers.toml."

Fields = dict[str, tuple[int, int]]


class RegisterMap:
    def __init__(self, path: Path) -> None:
        source = tomllib.loads(path.read_text(encoding="utf-8"))
        self.control_offsets: dict[str, int] = source["control"]["offsets"]
        self.control_bits: dict[str, int] = source["control"]["bits"]
        self.first_offset: int = source["arguments"]["first_offset"]
        self.spacing: int = source["arguments"]["spacing"]
        self.registers: dict[str, Fields] = source["arguments"]["registers"]
        self.offsets = {name: self.first_offset + self.spacing * i for i, name in enumerate(self.registers)}
        self.codes: dict[str, list[str]] = source["codes"]
        for register, fields in self.registers.items():
            used = [bit for first, bits in fields.values() for bit in range(first, first + bits)]
            if used != sorted(set(used)) or used[-1] > 31:
                sys.exit(f"{path}: the fields of {register} overlap, are out of order or pass bit 31")

    def fields(self) -> Iterator[tuple[str, str, int, int]]:
        for register, fields in self.registers.items():
            for name, (first, bits) in fields.items():
                yield register, name, first, bits


def camel(name: str) -> str:
    return name.title().replace("_", "")


def cpp(m: RegisterMap) -> list[str]:
    def enumeration(name: str, members: list[str]) -> list[str]:
        return [f"enum {name} {{", *(f"  k{camel(member)}," for member in members), "};", ""]

    return [
        f"// {NOTICE}",
        *("#pragma once", "", "#include <stdint.h>", "", "namespace goldvec {", "namespace pl {", ""),
        *(f"constexpr uint32_t k{camel(name)}Offset = 0x{at:02X};" for name, at in m.control_offsets.items()),
        *(f"constexpr uint32_t k{camel(name)}Mask = 1U << {bit};" for name, bit in m.control_bits.items()),
        "",
        *enumeration("Register", [*m.registers, "register_count"]),
        f"constexpr uint32_t offset_of(int index) {{ return 0x{m.first_offset:02X} + {m.spacing} * index; }}",
        f"constexpr uint32_t index_of(uint32_t offset) {{ return (offset - 0x{m.first_offset:02X}) / {m.spacing}; }}",
        *("", "struct Field {", "  Register in;", "  int first_bit;", "  int bits;", "};", ""),
        *(f"constexpr Field k{camel(name)}{{k{camel(at)}, {first}, {bits}}};" for at, name, first, bits in m.fields()),
        "",
        *(line for field, codes in m.codes.items() for line in enumeration(f"{camel(field)}Code", codes)),
        *("}  // namespace pl", "}  // namespace goldvec"),
    ]


def system_verilog(m: RegisterMap) -> list[str]:
    lines = [f"// {NOTICE}", "package goldvec_registers;", ""]
    lines += [f"  localparam int {name.upper()}_OFFSET = 'h{at:02X};" for name, at in m.control_offsets.items()]
    lines += [f"  localparam int {name.upper()}_BIT = {bit};" for name, bit in m.control_bits.items()]
    lines += [
        "",
        f"  localparam int ARGUMENTS = {len(m.registers)};",
        f"  localparam int FIRST_OFFSET = 'h{m.first_offset:02X};",
        f"  localparam int SPACING = {m.spacing};",
        f"  localparam int ADDRESS_BITS = {max(m.offsets.values()).bit_length()};",
    ]
    widths = {name: bits for _, name, _, bits in m.fields()}
    for field, codes in m.codes.items():
        members = ",\n".join(f"    {code.upper()} = {widths[field]}'d{i}" for i, code in enumerate(codes))
        lines += ["", f"  typedef enum logic [{widths[field] - 1}:0] {{", members, f"  }} {field}_e;"]
    lines += [
        "",
        "  // The argument registers side by side, the first in the lowest bits.",
        "  typedef struct packed {",
    ]
    for register, fields in reversed(m.registers.items()):
        above = 32
        for name, (first, bits) in reversed(fields.items()):
            if first + bits < above:
                lines.append(f"    logic [{above - first - bits - 1}:0] spare_{register}_{first + bits};")
            lines.append(f"    logic {f'[{bits - 1}:0] ' if bits > 1 else ''}{name};")
            above = first
        if above > 0:
            lines.append(f"    logic [{above - 1}:0] spare_{register}_0;")
    return [*lines, "  } settings_t;", "", "endpackage"]


def python(m: RegisterMap) -> list[str]:
    return [
        f'"""{NOTICE}"""',
        "",
        f"CONTROL = 0x{m.control_offsets['control']:02X}",
        *(f"{name.upper()} = 1 << {bit}" for name, bit in m.control_bits.items()),
        "",
        "FIELDS = {",
        *(f'    "{name}": (0x{m.offsets[at]:02X}, {first}, {bits}),' for at, name, first, bits in m.fields()),
        "}",
        '"""By name: the register\'s offset, the first bit, and the bits."""',
    ]


def pragmas(m: RegisterMap) -> list[str]:
    return [
        f"#pragma HLS INTERFACE s_axilite port = {name} bundle = control offset = 0x{offset:02X}"
        for name, offset in m.offsets.items()
    ]


def table(m: RegisterMap) -> list[str]:
    def cell(fields: Fields) -> str:
        return ", ".join(
            f"`{name}` {first}" + (f"-{first + bits - 1}" if bits > 1 else "") for name, (first, bits) in fields.items()
        )

    return [f"| 0x{m.offsets[name]:02X} | `{name}` | {cell(fields)} |" for name, fields in m.registers.items()]


# Each file, its lines, and the run of lines that they replace.
WHOLE = r"(?s).+"
OUTPUTS = [
    ("hw/hls/register_map.hpp", cpp, WHOLE),
    ("hw/rtl/goldvec_registers.sv", system_verilog, WHOLE),
    ("hw/pynq/goldvec_pynq/registers.py", python, WHOLE),
    ("hw/hls/accelerator.cpp", pragmas, r"(?m)(^#pragma HLS INTERFACE s_axilite .* offset = .*\n)+"),
    ("docs/pynq.md", table, r"(?m)(^\| 0x.*\n)+"),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a file is out of date")
    check = parser.parse_args().check
    registers = RegisterMap(ROOT / "hw/registers.toml")
    stale = False
    for name, write, place in OUTPUTS:
        path = ROOT / name
        old = path.read_text(encoding="utf-8") if path.exists() else "\n"
        found = re.search(place, old)
        if found is None:
            sys.exit(f"{name} no longer has its list of registers")
        new = old[: found.start()] + "\n".join(write(registers)) + "\n" + old[found.end() :]
        if new != old:
            stale = True
            print(f"{name} {'is out of date; run tools/registers.py' if check else 'is rewritten'}")
            if not check:
                path.write_text(new, encoding="utf-8")
    return int(check and stale)


if __name__ == "__main__":
    sys.exit(main())
