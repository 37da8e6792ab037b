"""Checks that each folder includes only from those that docs/architecture.md lists above it, so none is on a cycle."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIBRARIES = ("sim", "vectors", "hw", "golden")


def folder_of(path: str) -> str:
    """Deeper folders are parts of this one. Files that lie directly in a library count as its folder `*`."""
    library, first, *deeper = path.split("/")
    return f"{library}/{first}/" if deeper else f"{library}/*"


def wrong_includes() -> list[str]:
    order = re.findall(r"^\| `([\w/*]+)`", (ROOT / "docs/architecture.md").read_text(), re.M)
    wrong = []
    for file in sorted(path for library in LIBRARIES for path in (ROOT / library).rglob("*.[ch]pp")):
        name = file.relative_to(ROOT).as_posix()
        allowed = order[: order.index(folder_of(name)) + 1]
        for included in re.findall(r'^#include "goldvec/([^"]+)"', file.read_text(), re.M):
            if folder_of(included) not in allowed:
                wrong.append(f"{name} includes {included}, whose folder comes later in docs/architecture.md")
    return wrong


if __name__ == "__main__":
    sys.exit("\n".join(wrong_includes()) or None)
