"""Sends the training rows through a fitted model, for the `end_statistics` that its arrays cannot tell."""

import numpy as np

from gainwood.arrays import Floats
from gainwood.data import Table
from gainwood.data.cells import Array
from gainwood.data.effective_rows import count_rows, effective_rows
from gainwood.data.sparse import SparseTable
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.end_statistics import may_not_answer_means
from gainwood.model.findings import TrainingRecord
from gainwood.model.model import Model
from gainwood.model.predict.routing import Router
from gainwood.model.rule_set import RuleSet
from gainwood.model.survival import LifeTable
from gainwood.model.targets.rate import effective_exposures
from gainwood.model.text.conditions import meets_all, rule_conditions
from gainwood.model.tree import Tree

CELLS_A_BATCH = 1 << 22  # of a sparse table, made dense at a time


def end_statistics(model: Model, table: Table, training_set: TrainingSet) -> TrainingRecord:
    """Return what to add to the model's record of its training rows. Most fits need nothing."""
    structure = model.predictor
    if not isinstance(structure, Tree | RuleSet):
        return survival_record(training_set)
    taking_part = training_set.row_weights > 0
    weights = training_set.row_weights if taking_part.all() else training_set.row_weights[taking_part]
    is_weighted = bool((weights != 1).any())
    are_counts = is_weighted and count_rows(weights, model.settings.get("weights_are"))
    events = training_set.events
    needs_effects = are_counts or (is_weighted and np.ptp(weights) > 0) or events is not None
    needs_means = not model.has_classes and may_not_answer_means(model.settings)
    if not needs_effects and not needs_means:
        return {}

    statistics: TrainingRecord = {}
    if isinstance(structure, RuleSet):
        values = np.asfortranarray(table.values[taking_part])
        rules = (rule_conditions(structure, model.schema, rule) for rule in range(len(structure.rules)))
        covers = (meets_all(conditions, values).astype(np.intp) for conditions in rules)
        return {"design_effects": [_design_effects(cover, 2, weights, are_counts)[1] for cover in covers]}
    ends = _end_nodes(structure, table)[taking_part]
    if needs_effects:
        statistics["design_effects"] = _design_effects(ends, len(structure.nodes), weights, are_counts)
    if events is not None:
        size = len(structure.nodes)
        exposures = events.exposures[taking_part]
        statistics["means"] = _moments(ends, size, training_set.targets[taking_part], weights * exposures)[
            "means"
        ]
        statistics["effective_exposures"] = effective_exposures(
            ends, size, exposures, weights, are_counts
        ).tolist()
        statistics |= survival_record(training_set, ends)
    elif needs_means:
        statistics |= _moments(ends, len(structure.nodes), training_set.targets[taking_part], weights)
    return statistics


def survival_record(training_set: TrainingSet, ends: Array | None = None) -> TrainingRecord:
    """What a survival model keeps. `ends` are the nodes of the rows with weight, in a single tree."""
    events = training_set.events
    if events is None or events.time_scale is None:
        return {}
    rows = np.flatnonzero(training_set.row_weights)
    table = LifeTable.of(
        np.zeros_like(rows) if ends is None else ends,
        events.target.values[rows],
        events.counts[rows],
        training_set.row_weights[rows],
    )
    return {"time_scale": events.time_scale.record(), "life_table": table.record()}


def _end_nodes(tree: Tree, table: Table) -> Array:
    router = Router(tree)
    if not isinstance(table, SparseTable):
        return router.apply(table.values)
    by_row = table.by_column.tocsr().astype(np.float64)
    step = max(CELLS_A_BATCH // table.shape[1], 1)
    batches = (by_row[first : first + step].toarray() for first in range(0, len(table), step))
    return np.concatenate([router.apply(batch) for batch in batches])


def _design_effects(places: Array, size: int, weights: Floats, are_counts: bool) -> list[float]:
    """A place that got only minor shares of rows takes the effect of the whole table."""
    overall = len(places) / effective_rows(np.zeros_like(places), 1, weights, are_counts)[0]
    rows = np.bincount(places, minlength=size)
    worth = effective_rows(places, size, weights, are_counts)
    return list(np.divide(rows, worth, out=np.full(size, overall), where=rows > 0).tolist())


def _moments(ends: Array, size: int, targets: Floats, weights: Floats) -> TrainingRecord:
    """Both are 0 where no row ends."""
    shares = weights / np.bincount(ends, weights, size)[ends]
    means = np.bincount(ends, shares * targets, size)
    variances = np.bincount(ends, shares * (targets - means[ends]) ** 2, size)
    return {"means": means.tolist(), "variances": variances.tolist()}
