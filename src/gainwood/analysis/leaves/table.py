"""The leaf table as a result: how it prints, converts and saves."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gainwood.analysis.leaves.segments import Segments
from gainwood.data.cells import Array
from gainwood.data.schema import Level
from gainwood.io.writing import SheetStyle, as_arrow, write_table
from gainwood.model.targets import TargetKind
from gainwood.model.targets.tally import LeafColumns, cell_texts
from gainwood.model.text.numbers import count_text, table_percent
from gainwood.model.text.tables import Grid, as_html, as_text

MAX_SHOWN = 60  # rows, in a notebook


@dataclass(frozen=True, eq=False, kw_only=True)
class Leaves:
    """The contents of a `LeafTable`, for the rest of the library."""

    heading: str
    positive: Level | None
    notes: list[str]
    columns: LeafColumns
    segments: Segments
    kind: TargetKind
    is_of_new_rows: bool

    def __len__(self) -> int:
        return len(self.segments.numbers)

    def cells(self, max_rows: int | None = None) -> dict[str, list[str]]:
        """The printed columns by title, without those that no row has."""
        columns = {name: column[:max_rows] for name, column in self.columns.items()}
        cells = {
            "node": cell_texts(columns["node"], str),
            "predicts": list(map(self.kind.prediction_text, columns["prediction"].tolist())),
            "train rows": cell_texts(columns["train_rows"], count_text) if self.is_of_new_rows else [],
            "rows": cell_texts(columns["rows"], count_text),
            "share": cell_texts(columns["share"], table_percent),
            **self.kind.leaf_cells(columns, self.is_of_new_rows),
            "note": columns["note"].tolist(),
            "rule": self.segments.rules()[:max_rows],
        }
        return {title: texts for title, texts in cells.items() if any(texts)}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LeafTable:
    """The result of `leaf_table`: a row for each leaf or rule. It prints, and displays in a notebook.

    Attributes
    ----------
    heading : str
        A line that says what the table shows.
    positive : class label or None
        The class whose rates it shows. It is None in regression, and if each leaf shows its own class.
    notes : list of str
        Remarks on the table, such as why a figure is null.

    Notes
    -----
    `to_arrow`, `to_dict` and `save` give these columns. A figure that cannot be computed is null.

    - Always: `node`, `rule`, `prediction`, `train_rows`, `rows` and `share`.
    - For classes: `train_rate`, `events`, `rate`, `rate_low` and `rate_high` (a 95% interval), `lift`,
      `cumulative_share` and `cumulative_events`.
    - In regression: `mean`, `mean_low`, `mean_high`, `std`, `q05`, `median` and `q95`.
    - For a rate: `exposure`, `events`, `rate`, `rate_low`, `rate_high`, `relativity` (the prediction over the
      training rate) and, given rows, `actual_to_expected`. `share` is of the exposure.
    - For survival: `events`, `hazard_ratio`, `hazard_ratio_low`, `hazard_ratio_high`, `median`, and
      `survival_at_` three round times. `prediction` is the hazard ratio after shrinkage.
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
    _leaves: Leaves

    def __len__(self) -> int:
        return len(self._leaves)

    def to_arrow(self) -> Any:
        """Return a `pyarrow.Table`, which pandas and polars take."""
        import pyarrow as pa

        return pa.table({name: as_arrow(column) for name, column in self._masked().items()})

    def to_dict(self) -> dict[str, Any]:
        """Return the table in a form that JSON can hold, with a dict for each row under "leaves"."""
        columns = {name: column.tolist() for name, column in self._masked().items()}
        leaves = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return {
            "target": self._leaves.kind.column.name,
            "positive": self.positive,
            "leaves": leaves,
            "notes": self.notes,
        }

    def save(self, path: str | PathLike[str]) -> None:
        """Write the table as CSV, Parquet or a formatted workbook.

        Parameters
        ----------
        path : str or path
            The file to write; its suffix gives the format. If writing fails, an existing file is left as it
            was.
        """
        kind = self._leaves.kind
        formats = kind.number_formats(self._leaves.columns)
        for name in ("share", *kind.share_columns_of(self._leaves.columns)):
            formats[name] = _percent_format(self._leaves.columns[name])
        style = SheetStyle("Leaves", formats, {"rule": 70, "note": 28}, [self.heading, *self.notes])
        write_table(Path(path), [self._masked()], style)

    def _masked(self) -> dict[str, Array]:
        return {
            name: np.ma.masked_where(np.isnan(column), column) if column.dtype.kind == "f" else column
            for name, column in self._leaves.columns.items()
        }

    def _grid(self, max_rows: int | None = None) -> Grid:
        cells = self._leaves.cells(max_rows)
        return [list(cells), *map(list, zip(*cells.values(), strict=True))]

    def __str__(self) -> str:
        return as_text(self.heading, [self._grid()], self.notes, words_last=True)

    def __repr__(self) -> str:
        return as_text(self.heading, [self._grid(MAX_SHOWN)], self._notes_when_cut(), words_last=True)

    def _repr_html_(self) -> str:
        return as_html(self.heading, [self._grid(MAX_SHOWN)], self._notes_when_cut(), words_last=True)

    def _notes_when_cut(self) -> list[str]:
        if len(self) <= MAX_SHOWN:
            return self.notes
        return [f"These are the first {MAX_SHOWN} of {len(self):,}.", *self.notes]


def as_result(leaves: Leaves) -> LeafTable:
    return LeafTable(heading=leaves.heading, positive=leaves.positive, notes=leaves.notes, _leaves=leaves)


def _percent_format(shares: Array) -> str:
    """A spreadsheet's format, with as many decimals as the text gives any of these."""
    places = (len(table_percent(share).removesuffix("%").partition(".")[2]) for share in shares.tolist())
    return f"0.{'0' * max(1, *places)}%"
