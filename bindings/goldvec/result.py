"""What a command answers."""

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

MOST_IN_A_CELL = 4


class Result(Mapping[str, Any]):
    """The object that the command line prints with --json. Keys are also attributes, and `str()` is its text.

    A report that has `passed` is true only if it passed, so `assert goldvec.cosim(...)` checks something.
    """

    def __init__(self, fields: dict[str, Any], text: str, page: str = "") -> None:
        self._fields = fields
        self._text = text + "".join(f"note: {note}\n" for note in fields.get("notes", []))
        self._page = page

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(name)
        return self._fields[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __bool__(self) -> bool:
        return bool(self._fields.get("passed", True))

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        if self._page:
            # A frame keeps the page's styles out of the notebook.
            return f'<iframe srcdoc="{escape(self._page)}" style="width:100%;height:36em;border:0" sandbox></iframe>'
        tables = [self._fields[key] for key in ("layers", "classes", "shortcuts") if isinstance(self.get(key), list)]
        if not tables or not tables[0]:
            return f"<pre>{escape(self._text)}</pre>"
        summary = " &middot; ".join(f"<b>{escape(key)}</b> {cell}" for key, cell in cells_of(self._fields).items())
        return f"<p>{summary}</p>{html_table([cells_of(row) for row in tables[0]])}"


def cells_of(row: dict[str, Any]) -> dict[str, str]:
    """The values that fit in a cell, as HTML."""
    cells = {}
    for key, value in row.items():
        items = value if isinstance(value, list) else [value]
        if 0 < len(items) <= MOST_IN_A_CELL and not any(isinstance(item, dict | list | None) for item in items):
            cells[key] = escape(", ".join(f"{item:.4g}" if isinstance(item, float) else str(item) for item in items))
    return cells


def html_table(rows: list[dict[str, str]]) -> str:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    head = "".join(f"<th>{escape(column)}</th>" for column in columns)
    body = "".join("<tr>" + "".join(f"<td>{row.get(key, '')}</td>" for key in columns) + "</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
