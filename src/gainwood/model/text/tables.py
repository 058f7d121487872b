"""How a result is shown: as aligned text, as HTML for a notebook, and as data for JSON."""

import math
from collections.abc import Iterable
from html import escape
from typing import Any

import numpy as np

Grid = list[list[str]]  # plain text; the first row and the first column are headings


def aligned_lines(grid: Grid, left: Iterable[int] = (0,)) -> list[str]:
    """The columns at the positions in `left` stand to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    pads = [str.rjust] * len(widths)
    for position in left:
        pads[position] = str.ljust
    return [
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip()
        for row in grid
    ]


def aligned(grid: Grid, words_last: bool = False) -> str:
    """Figures stand to the right of their headings. With `words_last`, the last column is text."""
    return "\n".join(aligned_lines(grid, (0, -1) if words_last else (0,)))


def as_text(heading: str, grids: Iterable[Grid], notes: Iterable[str], words_last: bool = False) -> str:
    parts = [heading, *(aligned(grid, words_last) for grid in grids if grid), "\n".join(notes)]
    return "\n\n".join(filter(None, parts))


def as_html(heading: str, grids: Iterable[Grid], notes: Iterable[str], words_last: bool = False) -> str:
    tables = [_html_table(grid, words_last) for grid in grids if grid]
    return "\n".join(
        [f"<div><p>{escape(heading)}</p>", *tables, *(f"<p>{escape(note)}</p>" for note in notes), "</div>"]
    )


def _html_table(grid: Grid, words_last: bool) -> str:
    def row(cells: list[str], tag: str) -> str:
        title, *figures, last = map(escape, cells)
        style = ' style="text-align: left"' if words_last else ""
        middle = "".join(f"<{tag}>{each}</{tag}>" for each in figures)
        return f"<tr><th>{title}</th>{middle}<{tag}{style}>{last}</{tag}></tr>"

    body = "".join(row(cells, "td") for cells in grid[1:])
    return f"<table><thead>{row(grid[0], 'th')}</thead><tbody>{body}</tbody></table>"


def as_data(value: Any) -> Any:
    """Return it as strict JSON can hold it, so a key is text, and so is infinity."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {str(key): as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_data(item) for item in value]
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return value
