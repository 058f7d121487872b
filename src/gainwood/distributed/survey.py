"""What the partitions must agree on before any row is binned: one schema, the classes, and cut points.

Each partition is surveyed, and surveys are merged. A survey's size does not grow with the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gainwood.arrays import Floats
from gainwood.data import Column, Schema, Target, as_target
from gainwood.data.cells import sort_levels
from gainwood.data.limits import check_classes
from gainwood.data.schema import Level
from gainwood.distributed.partitions import typed
from gainwood.errors import GainwoodError
from gainwood.learners.params import MAX_CODES

MARKS_A_BIN = 16  # a sketch keeps this many values for each bin that it is to place
SAMPLE_A_BIN = 64


@dataclass(frozen=True)
class Sketch:
    """Some of a column's values, rising, each with the rows that it stands for. If `exact`, all of them."""

    values: Floats
    rows: Floats
    exact: bool

    @staticmethod
    def of(values: Floats, max_bins: int) -> "Sketch":
        size = SAMPLE_A_BIN * max_bins
        if len(values) > size:  # a sample is enough, once it shows that there are more values than bins
            sample = values[np.random.default_rng(0).integers(len(values), size=size)]
            distinct, rows = np.unique(sample[~np.isnan(sample)], return_counts=True)
            if len(distinct) > max_bins:
                scaled = np.multiply(rows, len(values) / size, dtype=np.float64)
                return Sketch(distinct, scaled, False).thinned(MARKS_A_BIN * max_bins)
        distinct, rows = np.unique(values[~np.isnan(values)], return_counts=True)
        return Sketch(distinct, rows.astype(np.float64), True).thinned(MARKS_A_BIN * max_bins)

    @staticmethod
    def merged(sketches: Sequence["Sketch"], max_bins: int) -> "Sketch":
        values, places = np.unique(np.concatenate([each.values for each in sketches]), return_inverse=True)
        rows = np.bincount(places, np.concatenate([each.rows for each in sketches]), len(values))
        exact = all(each.exact for each in sketches)
        return Sketch(values, rows.astype(np.float64), exact).thinned(MARKS_A_BIN * max_bins)

    def thinned(self, size: int) -> "Sketch":
        """Keep at most `size` values, evenly spread over the rows. Each stands for those up to it."""
        if len(self.values) <= size:
            return self
        # A value with more than its share takes only one place, and leaves the others to the rest.
        share = self.rows.sum() / size
        for _ in range(8):
            share = np.minimum(self.rows, share).sum() / size
        cumulative = np.cumsum(np.minimum(self.rows, share))
        kept = np.unique(np.searchsorted(cumulative, np.linspace(0, cumulative[-1], size + 1)[1:]))
        return Sketch(self.values[kept], np.diff(np.cumsum(self.rows)[kept], prepend=0), False)


@dataclass(frozen=True)
class ColumnSurvey:
    column: Column
    n_known: int
    sketch: Sketch  # empty for a column with levels


@dataclass(frozen=True)
class Survey:
    """`groups` has the rows and the weight that take part: for each class or, in regression, for None."""

    columns: list[ColumnSurvey]
    named: bool
    target_name: str
    n_rows: int
    n_unlabelled: int
    groups: dict[Level | None, tuple[int, float]]
    is_weighted: bool
    target_sum: float = 0.0
    target_range: tuple[float, float] = (np.inf, -np.inf)

    @property
    def schema(self) -> Schema:
        return Schema(tuple(each.column for each in self.columns), self.named)

    @property
    def target(self) -> Column:
        classes = tuple(sort_levels(label for label in self.groups if label is not None))
        return Column(self.target_name, "category" if classes else "number", classes)


def survey_of(X: Any, y: Any, weights: Any, categorical: Any, task: Any, max_bins: int) -> Survey | None:
    partition = typed(X, y, weights, categorical)
    if partition is None:
        return None
    table = partition.table
    used = partition.weights > 0
    columns = []
    for column, values in zip(table.schema.columns, table.values.T, strict=True):
        numbers = values
        if column.has_levels:
            numbers = values[:0]
        elif not used.all():
            numbers = values[used]
        n_known = len(values) - np.count_nonzero(np.isnan(values))
        columns.append(ColumnSurvey(_within_limit(column), int(n_known), Sketch.of(numbers, max_bins)))
    n_unlabelled = int((~partition.labels.known()).sum())
    is_weighted = bool((partition.weights[used] != 1).any())
    name = partition.labels.column.name
    survey = Survey(columns, table.schema.named, name, len(table), n_unlabelled, {}, is_weighted)
    if n_unlabelled == len(table):
        return survey
    return _with_target(survey, as_target(y, task), partition.weights)


def _with_target(survey: Survey, target: Target, row_weights: Floats) -> Survey:
    targets = target.values[row_weights > 0]
    weights = row_weights[row_weights > 0]
    if not target.has_classes:
        extremes = float(targets.min(initial=np.inf)), float(targets.max(initial=-np.inf))
        groups: dict[Any, Any] = {None: (len(targets), float(weights.sum()))}
        return replace(
            survey, groups=groups, target_sum=float((targets * weights).sum()), target_range=extremes
        )
    codes = targets.astype(np.intp)
    classes = target.column.levels
    check_classes(survey.target_name, len(classes))
    totals = (np.bincount(codes, each, len(classes)).tolist() for each in (None, weights))
    return replace(survey, groups=dict(zip(classes, zip(*totals, strict=True), strict=True)))


def merged(max_bins: int, *surveys: Survey | None) -> Survey | None:
    present = [survey for survey in surveys if survey is not None]
    if not present:
        return None
    if any(survey.schema.names != present[0].schema.names for survey in present):
        raise GainwoodError("the partitions do not all have the same columns")
    groups: dict[Level | None, tuple[int, float]] = {}
    for label, (rows, weight) in (item for survey in present for item in survey.groups.items()):
        before = groups.get(label, (0, 0.0))
        groups[label] = (before[0] + rows, before[1] + weight)
    check_classes(present[0].target_name, len(groups))
    if len({isinstance(label, str) for label in groups}) > 1:  # or 1 and "1" would be two classes
        raise GainwoodError(f"{present[0].target_name!r} holds both text and numbers: give it one dtype")
    lows, highs = zip(*(survey.target_range for survey in present), strict=True)
    columns = zip(*(survey.columns for survey in present), strict=True)
    return replace(
        present[0],
        columns=[_merged_column(parts, max_bins) for parts in columns],
        n_rows=sum(survey.n_rows for survey in present),
        n_unlabelled=sum(survey.n_unlabelled for survey in present),
        groups=groups,
        is_weighted=any(survey.is_weighted for survey in present),
        target_sum=sum(survey.target_sum for survey in present),
        target_range=(min(lows), max(highs)),
    )


def _merged_column(parts: Sequence[ColumnSurvey], max_bins: int) -> ColumnSurvey:
    """Levels that every partition declares alike keep their order; otherwise they are sorted."""
    informative = [part.column for part in parts if part.n_known or part.column.levels] or [parts[0].column]
    column = informative[0]
    if len(kinds := {each.kind for each in informative}) > 1:
        raise GainwoodError(
            f"column {column.name!r} is {' in some partitions and '.join(sorted(kinds))} in others: give it"
            " one dtype"
        )
    if any(each.levels != column.levels for each in informative):
        if column.kind == "ordered" and not all(map(_are_rising_numbers, informative)):
            raise GainwoodError(f"the partitions declare different levels for ordered column {column.name!r}")
        levels = sort_levels({level for each in informative for level in each.levels})
        column = _within_limit(replace(column, levels=tuple(levels)))
    sketch = Sketch.merged([part.sketch for part in parts], max_bins)
    return ColumnSurvey(column, sum(part.n_known for part in parts), sketch)


def _are_rising_numbers(column: Column) -> bool:
    """Then the levels of several partitions have one order, whichever each of them has."""
    numbers = [level for level in column.levels if not isinstance(level, str)]
    return sorted(numbers) == list(column.levels)


def _within_limit(column: Column) -> Column:
    if len(column.levels) > MAX_CODES:
        raise GainwoodError(
            f"column {column.name!r} has more than {MAX_CODES:,} levels, which is the limit on a cluster; if"
            " it is an identifier, leave it out"
        )
    return column
