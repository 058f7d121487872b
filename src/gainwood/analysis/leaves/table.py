"""The leaf table as a result: how it prints, converts and saves."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gainwood.analysis.leaves.segments import Segments
from gainwood.data.cells import Array
from gainwood.data.schema import Column, Level
from gainwood.io.writing import SheetStyle, as_arrow, write_table
from gainwood.model.targets import kind_of
from gainwood.model.text.conditions import quote
from gainwood.model.text.numbers import count_text, estimate_text, table_percent
from gainwood.model.text.tables import Grid, as_html, as_text

MAX_SHOWN = 60  # rows, in a notebook
SHARES = ("share", "train_rate", "rate", "rate_low", "rate_high", "cumulative_share", "cumulative_events")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LeafTable:
    """The result of `leaf_table`: a row for each leaf or rule. It prints, and displays in a notebook.

    Attributes
    ----------
    heading : str
        A line that says what the table shows.
    positive : class label or None
        The class whose rates it shows; None in regression.
    notes : list of str
        Remarks on the table, such as why a figure is null.

    Notes
    -----
    `to_arrow`, `to_dict` and `save` give these columns. A figure that cannot be computed is null.

    - Always: `node`, `rule`, `prediction`, `train_rows`, `rows` and `share`.
    - For classes: `train_rate`, `events`, `rate`, `rate_low` and `rate_high` (a 95% interval), `lift`,
      `cumulative_share` and `cumulative_events`.
    - In regression: `mean`, `mean_low`, `mean_high`, `std`, `q05`, `median` and `q95`.
    - Last, `note` marks a leaf of under 30 rows, or one that is three standard errors from its training
      figure.

    On new rows the intervals are Wilson's and Student's. On the training rows they reach further toward the
    overall figure, by more for a leaf that was chosen among many tests, or whose splits are weak.

    Whole weights with a median of at most 5 count as rows, unless `weights_are` said otherwise in the fit.
    With other weights, an interval rests on Kish's effective number of rows.
    """

    heading: str
    positive: Level | None  # the class whose rates these are
    notes: list[str]
    _columns: dict[str, Array]  # NaN is null
    _segments: Segments
    _target: Column
    _is_of_new_rows: bool

    def __len__(self) -> int:
        return len(self._segments.numbers)

    def to_arrow(self) -> Any:
        """Return a `pyarrow.Table`, which pandas and polars take."""
        import pyarrow as pa

        return pa.table({name: as_arrow(column) for name, column in self._masked().items()})

    def to_dict(self) -> dict[str, Any]:
        """Return the table in a form that JSON can hold, with a dict for each row under "leaves"."""
        columns = {name: column.tolist() for name, column in self._masked().items()}
        leaves = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return {"target": self._target.name, "positive": self.positive, "leaves": leaves, "notes": self.notes}

    def save(self, path: str | PathLike[str]) -> None:
        """Write the table as CSV, Parquet or a formatted workbook.

        Parameters
        ----------
        path : str or path
            The file to write; its suffix gives the format. If writing fails, an existing file is left as it
            was.
        """
        formats = {name: _percent_format(self._columns[name]) for name in SHARES if name in self._columns}
        formats["lift"] = "0.00"
        style = SheetStyle("Leaves", formats, {"rule": 70, "note": 28}, [self.heading, *self.notes])
        write_table(Path(path), [self._masked()], style)

    def _masked(self) -> dict[str, Array]:
        return {
            name: np.ma.masked_where(np.isnan(column), column) if column.dtype.kind == "f" else column
            for name, column in self._columns.items()
        }

    def _grid(self, most: int | None = None) -> Grid:
        """The figures that say most, without those that no row has."""

        def texts(name: str, text: Callable[[float], str]) -> list[str]:
            return [
                "" if np.isnan(figure) else text(figure) for figure in self._columns[name][:most].tolist()
            ]

        def between(name: str, text: Callable[[float], str]) -> list[str]:
            ends = zip(texts(f"{name}_low", text), texts(f"{name}_high", text), strict=True)
            return [low and f"{low} to {high}" for low, high in ends]

        def number(figure: float) -> str:
            return estimate_text(figure, self._target, -1 * (abs(figure) < 1e4))

        share, is_new = table_percent, self._is_of_new_rows
        predictions = self._columns["prediction"][:most].tolist()
        shown = {
            "node": texts("node", str),
            "predicts": list(map(quote if kind_of(self._target).has_classes else number, predictions)),
            "train rows": texts("train_rows", count_text) * is_new,
            "rows": texts("rows", count_text),
            "share": texts("share", share),
        }
        if kind_of(self._target).has_classes:
            shown |= {
                "train rate": texts("train_rate", share) * is_new,
                "rate": texts("rate", share),
                "95% interval": between("rate", share),
                "lift": texts("lift", "{:.2f}".format),
                "rows so far": texts("cumulative_share", share),
                "events so far": texts("cumulative_events", share),
            }
        else:
            shown |= {"mean": texts("mean", number), "95% interval": between("mean", number)}
            shown |= {name: texts(name, number) for name in ("std", "q05", "median", "q95")}
        shown |= {"note": self._columns["note"][:most].tolist(), "rule": self._segments.rules()[:most]}
        return [
            list(row)
            for row in zip(*([title, *cells] for title, cells in shown.items() if any(cells)), strict=True)
        ]

    def __str__(self) -> str:
        return as_text(self.heading, [self._grid()], self.notes, words_last=True)

    def __repr__(self) -> str:
        return as_text(self.heading, [self._grid(MAX_SHOWN)], self._notes_when_cut(), words_last=True)

    def _repr_html_(self) -> str:
        return as_html(self.heading, [self._grid(MAX_SHOWN)], self._notes_when_cut(), words_last=True)

    def _notes_when_cut(self) -> list[str]:
        return [f"These are the first {MAX_SHOWN} of {len(self):,}."] * (len(self) > MAX_SHOWN) + self.notes


def _percent_format(shares: Array) -> str:
    """A spreadsheet's format, with as many decimals as the text gives any of these."""
    places = (len(table_percent(share).removesuffix("%").partition(".")[2]) for share in shares.tolist())
    return f"0.{'0' * max(1, *places)}%"
