"""Works out the leaf table, from a model alone or on new rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gainwood.analysis.leaves.intervals import Luck, intervals, rule_luck, tree_luck
from gainwood.analysis.leaves.recognising import is_training_table, taking_part
from gainwood.analysis.leaves.segments import Segments, rule_segments, tree_segments
from gainwood.analysis.leaves.table import LeafTable
from gainwood.analysis.leaves.tally import GivenRows, Positions, Tally, tally
from gainwood.analysis.new_rows import held_out_for, positive_of, rows_for, training_answer
from gainwood.arrays import Floats
from gainwood.data import Table, Target, as_weights
from gainwood.data.cells import Array
from gainwood.data.effective_rows import count_rows
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.roles import weights_for
from gainwood.model.text.conditions import meets_all, quote
from gainwood.model.text.numbers import counted
from gainwood.model.unwrapping import model_of

OUT_OF_LINE = 3  # standard errors, which chance passes in about one leaf of 400
FEW_ROWS = 30
QUANTILES = {"q05": 0.05, "median": 0.5, "q95": 0.95}


def leaf_table(
    model: Any, X: Any = None, y: Any = None, *, positive: Any = None, sample_weight: Any = None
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
        The class whose rows are the events. None picks the rarest in training.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights for the shares, rates and means. `rows` and `events` stay unweighted counts. None takes
        the column of `X` that the model was weighted by.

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
        return table_of(model, *held_out_for(model, X, y, sample_weight), positive)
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
    answers, position = model.answers, positive_of(model, positive)
    if len(answers.members) > 1:
        raise GainwoodError(
            f"a leaf table needs a single tree or rule set, and this model has {answers.size()}, whose leaves"
            " decide nothing alone; validate it, or fit one tree"
        )
    given, is_new = None, False
    if table is not None:
        given, is_new = _given_rows(model, table, target, weights, position)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        segments, counted_now, firsts, places = _counted(model, position, given, n_threads)
        now = counted_now or segments.trained
        shares = now.weights / firsts.weights.sum() if firsts else _training_shares(segments)
        ends = intervals(now, position is not None, None if is_new else _luck(model, segments, now, position))
        columns = {
            "node": segments.numbers,
            "rule": np.array(segments.rules(None), object),
            "prediction": segments.predictions,
            "train_rows": _counts(segments.trained.rows),
            "rows": _counts(now.rows),
            "share": shares,
        }
        if position is None:
            columns |= _number_columns(now, ends, given, places)
        else:
            columns |= _class_columns(segments, now, ends, firsts, training_answer(model)[position])
        columns["note"] = _marks(segments.trained, counted_now if is_new else None, position is not None)
    for place in np.flatnonzero(np.isin(segments.numbers, list(segments.overruled))):
        columns["note"][place] = ", ".join(filter(None, ["overruled", columns["note"][place]]))
    label = None if position is None else model.target.levels[position]
    subject = f"the {'mean of' if label is None else f'rate of {quote(label)} in'} {quote(model.target.name)}"
    source = counted(len(given.values), "new row", "new rows") if given and is_new else "the training rows"
    return LeafTable(
        heading=f"{answers.size()}: {subject}, on {source}",
        positive=label,
        notes=list(_notes(model, segments, columns, given, is_new, target)),
        _columns=columns,
        _segments=segments,
        _target=model.target,
        _is_of_new_rows=is_new,
    )


def _given_rows(
    model: Model, table: Table, target: Target | None, weights: Floats | None, positive: int | None
) -> tuple[GivenRows, bool]:
    """Return the rows that take part, and whether they are new to the model."""
    values, target, weights = taking_part(model.reader.read(table).values, target, weights)
    targets = None if target is None else target.values
    if targets is not None and positive is not None:
        targets = (targets == positive).astype(np.float64)
    are_counts = weights is not None and count_rows(weights, _weights_are(model))
    given = GivenRows(values, targets, weights, positive is not None, are_counts)
    return given, not is_training_table(model, values, target, weights)


def _weights_are(model: Model) -> object:
    return model.settings.get("weights_are") if model.roles.weights_are == "auto" else model.roles.weights_are


def _luck(model: Model, segments: Segments, trained: Tally, positive: int | None) -> Luck:
    member = model.answers.members[0]
    if alone := member.only_tree:
        is_root_fixed = model.settings.get("first_split") is not None
        return tree_luck(
            alone.tree, model.schema, segments.numbers, trained, positive is not None, is_root_fixed
        )
    overall = training_answer(model)[positive or 0]
    return rule_luck(member.rule_sets[0], model.schema, segments.numbers - 1, trained, overall)


def _counted(
    model: Model, positive: int | None, new: GivenRows | None, n_threads: int
) -> tuple[Segments, Tally | None, Tally | None, Positions | None]:
    """Return the segments, and for any new rows: each segment's; those that are first in each, and then in
    none; and each row's first segment."""
    if alone := model.answers.members[0].only_tree:  # also the tree of a forest of one
        ends, n_nodes = (
            alone.router.apply(new.values, n_threads) if new else np.empty(0, np.intp),
            len(alone.tree.nodes),
        )
        segments = tree_segments(
            model, alone, positive, np.bincount(ends, minlength=n_nodes) > 0
        ).by_training_rate()
        place_of = np.zeros(n_nodes, np.intp)
        place_of[segments.numbers] = np.arange(len(segments.numbers))
        places, covers = place_of.take(ends), None
    else:
        segments = rule_segments(model, positive or 0).by_training_rate()
        places, covers = _covered(segments, new) if new else (np.empty(0, np.intp), None)
    if new is None:
        return segments, None, None, None
    firsts = tally(places, len(segments.numbers) + 1, new)
    return segments, covers or firsts.take(np.arange(len(segments.numbers))), firsts, places


def _covered(segments: Segments, new: GivenRows) -> tuple[Positions, Tally]:
    """Return the first rule that applies to each row, and the rows that each applies to."""
    firsts, values, tallies = (
        np.full(len(new.values), len(segments.numbers)),
        np.asfortranarray(new.values),
        [],
    )
    for place, conditions in reversed(list(enumerate(segments.conditions))):
        applies = meets_all(conditions, values)
        firsts[applies] = place
        own = tally(applies.astype(np.intp), 2, new)
        tallies.append([figures[1] for figures in vars(own).values()])
    return firsts, Tally(*np.array(tallies[::-1]).T)


def _training_shares(segments: Segments) -> Floats:
    return (segments.trained.rows if segments.overlap else segments.trained.weights) / segments.total_weight


def _counts(amounts: Floats) -> Array:
    """Whole numbers, unless rows were shared among branches."""
    return amounts.round().astype(np.int64) if np.allclose(amounts, amounts.round(), 0, 1e-6) else amounts


def _class_columns(
    segments: Segments, now: Tally, ends: tuple[Floats, Floats], firsts: Tally | None, training_rate: float
) -> dict[str, Array]:
    rates, size = now.means, len(segments.numbers)
    parts = firsts or now
    is_known = 1.0 if firsts or not segments.overlap else np.nan
    overall = parts.sums.sum() / parts.weights.sum() if is_known == 1 else training_rate
    return {
        "train_rate": segments.trained.means,
        "events": _counts(now.events),
        "rate": rates,
        "rate_low": ends[0],
        "rate_high": ends[1],
        "lift": rates / (overall or np.nan),
        "cumulative_share": is_known * _running_share(parts.weights)[:size],
        "cumulative_events": is_known * _running_share(parts.sums)[:size],
    }


def _running_share(amounts: Floats) -> Floats:
    totals = np.cumsum(amounts)
    return np.asarray(totals / totals[-1])


def _number_columns(
    now: Tally, ends: tuple[Floats, Floats], new: GivenRows | None, places: Positions | None
) -> dict[str, Array]:
    quantiles = np.full((len(now.rows), 3), np.nan)
    if new and new.targets is not None and places is not None:
        by_place = np.argsort(places.astype(np.min_scalar_type(len(now.rows))), kind="stable")
        for place, rows in enumerate(np.split(by_place, np.cumsum(now.rows[:-1]).astype(int))):
            if len(rows):
                how: Any = (
                    {} if new.weights is None else {"weights": new.weights[rows], "method": "inverted_cdf"}
                )
                quantiles[place] = np.quantile(new.targets[rows], list(QUANTILES.values()), **how)
    return {
        "mean": now.means,
        "mean_low": ends[0],
        "mean_high": ends[1],
        "std": np.sqrt(now.variances),
        **dict(zip(QUANTILES, quantiles.T, strict=True)),
    }


def _marks(trained: Tally, now: Tally | None, are_events: bool) -> Array:
    rows = trained.rows if now is None else np.minimum(trained.rows, now.rows)
    marks = np.where(rows < FEW_ROWS, "few rows", "").astype(object)
    marks[trained.weights == 0] = "no training rows"
    if now is not None:
        marks[now.rows == 0] = "no new rows"
        pooled = (trained.means * trained.worth + now.means * now.worth) / (trained.worth + now.worth)
        variances = pooled * (1 - pooled) if are_events else np.fmax(trained.variances, now.variances)
        change, errors = now.means - trained.means, np.sqrt(variances * (1 / trained.worth + 1 / now.worth))
        for place in np.flatnonzero(np.abs(change) > OUT_OF_LINE * errors + 1e-9 * np.abs(pooled)):
            way = "above" if change[place] > 0 else "below"
            marks[place] = ", ".join(filter(None, [f"{way} training", marks[place]]))
    return marks


def _notes(
    model: Model,
    segments: Segments,
    columns: dict[str, Array],
    new: GivenRows | None,
    is_new: bool,
    target: Target | None,
) -> Iterator[str]:
    name = quote(model.target.name)
    if segments.overlap:
        yield (
            "Rules overlap, so a row counts under each rule that applies to it, but only once in"
            " the running totals."
        )
    elif columns["train_rows"].dtype.kind == "f":
        yield "A training row that lacks a tested value was shared among branches, and counts in part."
    if not is_new:
        yield "These rows chose the segments, so their figures flatter. The intervals allow for that."
    if target is not None and new is not None:
        if n_unlabelled := np.isnan(target.values).sum():
            yield f"Left out {counted(n_unlabelled)} without a value of {name}."
        if n_others := (target.values >= len(model.target.levels)).sum() * model.has_classes:
            yield f"In {counted(n_others)} the class is unseen in training, and counts as no event."
        if "events" in columns and not columns["events"].any() and np.isnan(columns["lift"]).all():
            yield "No row is an event, so there is no lift or capture."
        if "std" in columns and (columns["rows"] == 1).any():
            yield "A leaf of one row has no spread."
    elif new is not None:
        yield f"The rows have no {name}, so only their numbers and shares are given."
    elif blank := [
        key
        for key, own in columns.items()
        if own.dtype.kind == "f" and np.isnan(own[columns["rows"] > 0]).any()
    ]:
        yield f"The model alone cannot always tell {', '.join(blank)}; give rows with their targets."
