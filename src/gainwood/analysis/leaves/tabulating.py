"""Works out the leaf table, from a model alone or on new rows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gainwood.analysis.leaves.intervals import SelectionBias, intervals, rule_bias, tree_bias
from gainwood.analysis.leaves.recognising import is_training_table, taking_part
from gainwood.analysis.leaves.segments import Segments, rule_segments, tree_segments
from gainwood.analysis.leaves.table import LeafTable, Leaves, as_result
from gainwood.analysis.new_rows import (
    held_out_for,
    positive_if_any,
    rows_for,
    training_answer,
    weights_are_of,
)
from gainwood.arrays import Floats
from gainwood.data import Table, Target, as_weights
from gainwood.data.cells import Array
from gainwood.data.effective_rows import count_rows
from gainwood.data.events import with_exposure
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.roles import weights_for
from gainwood.model.targets import TargetKind
from gainwood.model.targets.tally import (
    GivenRows,
    GroupedRows,
    LeafColumns,
    LeafSums,
    Tally,
    whole_if_possible,
)
from gainwood.model.text.conditions import meets_all, quote
from gainwood.model.text.numbers import counted
from gainwood.model.unwrapping import model_of

OUT_OF_LINE = 3  # standard errors, which chance passes in about one leaf of 400
FEW_ROWS = 30
RUNNING_TOTALS_OF_RULES = "A row counts only once in the running totals."


def leaf_table(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    positive: Any = None,
    sample_weight: Any = None,
    exposure: Any = None,
) -> LeafTable:
    """Tabulate a tree's leaves or a rule set's rules, highest training rate first.

    Parameters
    ----------
    model : Model or fitted estimator
        A single tree or a rule set.
    X : array-like or data frame of shape (n_samples, n_features), default=None
        New rows, or the training rows, which the model knows by their counts. In a tree, each counts once, in
        the node that `apply` gives. None uses the figures that the model kept.
    y : array-like of shape (n_samples,), default=None
        Their targets. Rows without one are left out. Without `y`, new rows give only sizes.
    positive : class label, default=None
        The class whose rows are the events. None picks the rarer of two. Of more, each leaf then gives
        the rate of the class that it predicts, and there are no running totals.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights for the shares, rates and means. `rows` and `events` stay unweighted counts. None takes
        the column of `X` that the model was weighted by.
    exposure : array-like of shape (n_samples,), default=None
        For a rate, the exposure in which `y` counts each row's events.

    Returns
    -------
    table : LeafTable
        A row for each leaf or rule.
    """
    model = model_of(model)
    if X is None:
        if y is not None or sample_weight is not None:
            raise GainwoodError("y and sample_weight describe new rows, so they need X")
        return table_of(model, positive=positive)
    if y is not None:
        y = with_exposure(y, exposure)
        rows = held_out_for(model, X, y, sample_weight)
        return table_of(model, rows.table, rows.target, rows.weights, positive)
    table = rows_for(model, X)
    sample_weight = weights_for(model.roles, X, sample_weight)
    return table_of(model, table, None, as_weights(sample_weight, len(table)), positive)


def table_of(
    model: Model,
    table: Table | None = None,
    target: Target | None = None,
    weights: Floats | None = None,
    positive: Any = None,
    n_threads: int = 1,
) -> LeafTable:
    return as_result(tabulate(model, table, target, weights, positive, n_threads))


def tabulate(
    model: Model,
    table: Table | None = None,
    target: Target | None = None,
    weights: Floats | None = None,
    positive: Any = None,
    n_threads: int = 1,
) -> Leaves:
    answers = model.answers
    position = positive_if_any(model, positive)
    kind = model.target_kind.with_positive(position)
    if len(answers.members) > 1:
        raise GainwoodError(
            f"a leaf table needs a single tree or rule set, and this model has {answers.size()}, whose leaves"
            " decide nothing alone; validate it, or fit one tree"
        )
    given = None
    is_new = False
    if table is not None:
        given, is_new = _given_rows(model, table, target, weights)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if alone := answers.members[0].only_tree:  # also the tree of a forest of one
            counts = _count_leaves(model, alone, kind, position, given, n_threads)
        else:
            counts = _count_rules(model, kind, position, given)
        segments, shown, disjoint, grouped = counts
        bias = None if is_new else _selection_bias(model, kind, segments, shown, position)
        low, high = intervals(kind, shown, bias)
        sums = LeafSums(
            segments.numbers,
            segments.decisions,
            segments.trained,
            shown,
            disjoint,
            grouped,
            low,
            high,
            training_answer(model),
        )
        columns = {
            "node": segments.numbers,
            "rule": np.array(segments.rules(None), object),
            "prediction": segments.predictions,
            "train_rows": whole_if_possible(segments.trained.rows),
            "rows": whole_if_possible(shown.rows),
            "share": _shares(kind, counts),
            **kind.leaf_columns(sums),
            "note": _marks(kind, segments, shown if is_new else None),
        }
    source = counted(len(given.values), "new row", "new rows") if given and is_new else "the training rows"
    return Leaves(
        heading=f"{answers.size()}: {kind.table_title()}, on {source}",
        positive=None if position is None else model.target.levels[position],
        notes=list(_notes(kind, segments, columns, given, is_new, target)),
        columns=columns,
        segments=segments,
        kind=kind,
        is_of_new_rows=is_new,
    )


def _given_rows(
    model: Model, table: Table, target: Target | None, weights: Floats | None
) -> tuple[GivenRows, bool]:
    """Return the rows that take part, and whether they are new to the model."""
    values, target, weights = taking_part(model.reader.read(table).values, target, weights)
    are_counts = weights is not None and count_rows(weights, weights_are_of(model))
    given = GivenRows(values, target, weights, are_counts)
    return given, not is_training_table(model, values, target, weights)


def _selection_bias(
    model: Model, kind: TargetKind, segments: Segments, trained: Tally, positive: int | None
) -> SelectionBias:
    member = model.answers.members[0]
    alone = member.only_tree
    if alone is None:
        event_classes = segments.decisions if positive is None else np.full(len(segments.numbers), positive)
        overall = training_answer(model)[event_classes]
        return rule_bias(kind, member.rule_sets[0], model.schema, segments.numbers - 1, trained, overall)
    is_root_fixed = model.settings.get("first_split") is not None
    if positive is not None or not kind.has_classes:
        return tree_bias(kind, alone.tree, model.schema, segments.numbers, trained, is_root_fixed)
    bias = SelectionBias(np.zeros(len(segments.numbers)), np.zeros(len(segments.numbers)))
    for label in np.unique(segments.decisions).tolist():  # a leaf's path is judged by the leaf's own class
        of_class = kind.with_positive(label).training_tally(
            segments.trained, alone.figures.stopped, segments.numbers, model.settings, model.training_record
        )
        own = tree_bias(kind, alone.tree, model.schema, segments.numbers, of_class, is_root_fixed)
        is_own = segments.decisions == label
        bias.shift[is_own] = own.shift[is_own]
        bias.variance[is_own] = own.variance[is_own]
    return bias


class _Counts(NamedTuple):
    """The segments, and their rows as in `LeafSums`."""

    segments: Segments
    shown: Tally
    disjoint: Tally | None
    grouped: GroupedRows | None


def _tally(kind: TargetKind, grouped: GroupedRows) -> Tally:
    sizes = grouped.sizes()
    targets = grouped.given.targets
    return sizes if targets is None else kind.tally(sizes, grouped, targets)


def _count_leaves(
    model: Model,
    alone: TreePredictor,
    kind: TargetKind,
    positive: int | None,
    given: GivenRows | None,
    n_threads: int,
) -> _Counts:
    n_nodes = len(alone.tree.nodes)
    ends = alone.router.apply(given.values, n_threads) if given else np.empty(0, np.intp)
    is_reached = np.bincount(ends, minlength=n_nodes) > 0
    segments = tree_segments(model, alone, kind, is_reached).by_training_rate(by_class_first=positive is None)
    if given is None:
        return _Counts(segments, segments.trained, segments.trained, None)
    positions = np.arange(len(segments.numbers))
    segment_of_node = np.zeros(n_nodes, np.intp)
    segment_of_node[segments.numbers] = positions
    grouped = GroupedRows(given, segment_of_node.take(ends), np.append(segments.decisions, 0))
    disjoint = _tally(kind, grouped)
    return _Counts(segments, disjoint.take(positions), disjoint, grouped)


def _count_rules(model: Model, kind: TargetKind, positive: int | None, given: GivenRows | None) -> _Counts:
    segments = rule_segments(model, positive).by_training_rate(by_class_first=positive is None)
    if given is None:
        return _Counts(segments, segments.trained, None, None)
    n_rules = len(segments.numbers)
    values = np.asfortranarray(given.values)
    first_rules = np.full(len(values), n_rules)
    covers = []
    for rule in reversed(range(n_rules)):
        applies = meets_all(segments.conditions[rule], values)
        first_rules[applies] = rule
        outside_and_inside = _tally(
            kind, GroupedRows(given, applies.astype(np.intp), segments.decisions[[rule, rule]])
        )
        covers.append([figures[1] for figures in vars(outside_and_inside).values()])
    grouped = GroupedRows(given, first_rules, np.append(segments.decisions, 0))
    return _Counts(segments, Tally(*np.array(covers[::-1]).T), _tally(kind, grouped), grouped)


def _shares(kind: TargetKind, counts: _Counts) -> Floats:
    if not kind.shares_are_by_weight:
        return np.asarray(counts.shown.rows / counts.shown.rows.sum())
    if counts.grouped is not None and counts.disjoint is not None:
        return np.asarray(counts.shown.weights / counts.disjoint.weights.sum())
    segments = counts.segments
    return (segments.trained.rows if segments.overlap else segments.trained.weights) / segments.total_weight


def _marks(kind: TargetKind, segments: Segments, new: Tally | None) -> Array:
    """The column of notes."""
    trained = segments.trained
    rows = trained.rows if new is None else np.minimum(trained.rows, new.rows)
    marks = np.where(rows < FEW_ROWS, "few rows", "").astype(object)
    marks[trained.weights == 0] = "no training rows"

    def prepend(mark: str, applies: Array) -> None:
        for segment in np.flatnonzero(applies):
            marks[segment] = f"{mark}, {marks[segment]}" if marks[segment] else mark

    if new is not None:
        marks[new.rows == 0] = "no new rows"
        n_before = trained.effective_rows
        n_now = new.effective_rows
        pooled = (trained.means * n_before + new.means * n_now) / (n_before + n_now)
        errors = np.sqrt(kind.change_variances(trained, new, pooled) * (1 / n_before + 1 / n_now))
        margins = OUT_OF_LINE * errors + 1e-9 * np.abs(pooled)
        prepend("above training", new.means - trained.means > margins)
        prepend("below training", trained.means - new.means > margins)
    prepend("overruled", np.isin(segments.numbers, list(segments.overruled)))
    return marks


def _notes(
    kind: TargetKind,
    segments: Segments,
    columns: LeafColumns,
    given: GivenRows | None,
    is_new: bool,
    target: Target | None,
) -> Iterator[str]:
    name = quote(kind.column.name)
    if segments.overlap:
        yield "Rules overlap, so a row counts under each rule that applies to it."
        if not np.isnan(columns["cumulative_share"]).all():
            yield RUNNING_TOTALS_OF_RULES
    elif columns["train_rows"].dtype.kind == "f":
        yield "A training row that lacks a tested value was shared among branches, and counts in part."
    if not is_new:
        yield "These rows chose the segments, so their figures flatter. The intervals allow for that."
    if target is not None and given is not None:
        if n_unlabelled := np.isnan(target.values).sum():
            yield f"Left out {counted(n_unlabelled)} without a value of {name}."
        yield from kind.leaf_notes(columns, target.values)
    elif given is not None:
        yield f"The rows have no {name}, so only their numbers and shares are given."
    elif blank := [
        key
        for key, own in columns.items()
        if own.dtype.kind == "f" and np.isnan(own[columns["rows"] > 0]).any()
    ]:
        yield from kind.blank_notes(columns, blank)
