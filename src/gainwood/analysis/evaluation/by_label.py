"""The rows of each label of a column, and their validations side by side."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from gainwood.analysis.evaluation.results import Evaluation, interval_text
from gainwood.arrays import Floats
from gainwood.data import Table
from gainwood.data.cells import Cells, from_objects
from gainwood.data.pairing import warn_if_misaligned
from gainwood.data.schema import Level
from gainwood.data.sources import open_source
from gainwood.data.table import find_column
from gainwood.data.target import target_cells
from gainwood.errors import GainwoodError
from gainwood.model.targets.scores import MEASURES, figure_text
from gainwood.model.targets.tally import Positions
from gainwood.model.text.conditions import quote
from gainwood.model.text.numbers import count_text
from gainwood.model.text.tables import Grid

MAX_LABELS = 100
SMALL_GROUP = 30  # effective rows
MISSING = "(missing)"


class Line(NamedTuple):
    """What the tables show of one label, or of all the rows."""

    title: str
    evaluation: Evaluation
    rates: dict[str, str]  # by title
    remarks: list[str]
    is_small: bool


def labels_of(X: Any, by: Any) -> Cells:
    """`by` is the name of a column of `X`, or a label for each row."""
    if not isinstance(by, str):
        if np.isscalar(by) or (len(getattr(by, "shape", ())) == 2 and by.shape[1] != 1):
            raise GainwoodError("by must be the name of one column, or a label for each row")
        warn_if_misaligned(X, by=by)
        return target_cells(by, "group")
    source = open_source(X)
    if source.names is None:
        raise GainwoodError(f"the rows have no column names, so give by a label for each row, not {by!r}")
    position = find_column(by, source.names)
    if isinstance(X, Table) and position in X.unseen:
        return from_objects(by, np.array(X.as_given(position), object))
    return source.cells(position, source.names[position])


def rows_by_label(labels: Cells, weights: Floats) -> dict[Level | None, Positions]:
    """The rows with no label come last, under None. A label is left out if none of its rows has weight."""
    if len(labels) != len(weights):
        raise GainwoodError(f"by has {len(labels):,} labels for {len(weights):,} rows")
    labels = labels.as_category()
    codes = labels.codes()
    used = np.unique(codes[(weights > 0) & (codes >= 0)]).tolist()
    if len(used) > MAX_LABELS:
        raise GainwoodError(
            f"{labels.column.name!r} has {len(used):,} different values, and at most {MAX_LABELS} groups can"
            " be compared: put its values in bands, or merge the rare ones"
        )
    rows: dict[Level | None, Positions] = {
        labels.column.levels[code]: np.flatnonzero(codes == code) for code in used
    }
    if weights[codes < 0].any():
        rows[None] = np.flatnonzero(codes < 0)
    return rows


def keyed_by_text(by: Mapping[Level | None, Any]) -> dict[str, Any]:
    """For JSON. A label that reads like an earlier one, as "1" does like 1, is put in brackets."""
    keyed: dict[str, Any] = {}
    for label, value in by.items():
        key = MISSING if label is None else str(label)
        while key in keyed:
            key = f"({key})"
        keyed[key] = value
    return keyed


def label_text(label: Level | None) -> str:
    return MISSING if label is None else quote(label)


def label_grids(name: str, lines: list[Line], measures: list[str]) -> list[Grid]:
    """One table of the measures, and one of the rates. The last line is that of all the rows."""
    with_interval = lines[-1].evaluation.intervals
    titles = [quote(name), "rows"]
    for measure in measures:
        titles.append(MEASURES[measure].title)
        if measure in with_interval:
            titles.append("95% interval")
    scores = [titles]
    rates = [[quote(name), *lines[-1].rates]]
    for line in lines:
        evaluation = line.evaluation
        title = f"{line.title} (small)" if line.is_small else line.title
        cells = [title, count_text(evaluation.n_rows)]
        for measure in measures:
            cells.append(figure_text(measure, getattr(evaluation, measure)) or "n/a")
            if measure in with_interval:
                cells.append(interval_text(evaluation, measure))
        scores.append(cells)
        rates.append([title, *line.rates.values()])
    return [scores, rates] if lines[-1].rates else [scores]


def label_notes(name: str, lines: list[Line]) -> Iterator[str]:
    """Each remark once, with the labels that it is about."""
    titles: dict[str, list[str]] = {}
    for line in lines:
        for remark in line.remarks:
            titles.setdefault(remark, []).append(line.title)
    for remark, own in titles.items():
        yield f"Where {quote(name)} is {' or '.join(own)}, {remark}."
