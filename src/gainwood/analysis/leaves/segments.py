"""The segments of a leaf table: the ends of a tree, or the rules of a rule set."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.data.cells import Array
from gainwood.errors import GainwoodError
from gainwood.model.end_statistics import recorded
from gainwood.model.model import Model
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.targets import TargetKind
from gainwood.model.targets.tally import Positions, Tally
from gainwood.model.text.conditions import MAX_LEVELS, Condition, all_of, rule_conditions
from gainwood.model.text.ends import ends_of


@dataclass(frozen=True)
class Segments:
    numbers: Positions  # of the nodes, or of the rules as they print
    conditions: list[list[Condition]]
    remarks: list[list[str]]  # what the conditions leave unsaid
    predictions: Array
    decisions: Positions  # the same as positions among the classes; 0 for a number
    trained: Tally
    total_weight: float  # in training
    overlap: bool
    overruled: frozenset[int] = frozenset()

    def rules(self, max_levels: int | None = MAX_LEVELS) -> list[str]:
        # Leaves share the conditions above them, so each is worded once.
        distinct = {id(each): each for conditions in self.conditions for each in conditions}
        words = {key: each.text(max_levels) for key, each in distinct.items()}
        return [
            all_of([*(words[id(each)] for each in conditions), *remarks]) or "every row"
            for conditions, remarks in zip(self.conditions, self.remarks, strict=True)
        ]

    def by_training_rate(self, by_class_first: bool) -> "Segments":
        means = self.trained.means
        if self.predictions.dtype.kind == "f" and np.isnan(means).all():
            means = self.predictions
        order = np.lexsort((self.numbers, -means))
        if by_class_first:
            order = order[np.argsort(self.decisions[order], kind="stable")]
        return replace(
            self,
            numbers=self.numbers[order],
            conditions=[self.conditions[place] for place in order],
            remarks=[self.remarks[place] for place in order],
            predictions=self.predictions[order],
            decisions=self.decisions[order],
            trained=self.trained.take(order),
        )


def tree_segments(
    model: Model, alone: TreePredictor, kind: TargetKind, is_reached: NDArray[np.bool_]
) -> Segments:
    """The leaves, and any inner node at which training rows stopped, or that `is_reached` as an end."""
    tree = alone.tree
    figures = alone.figures.stopped
    is_end = (tree.nodes["n_children"] == 0) | figures.with_rows | is_reached
    ends = [end for end in ends_of(alone, is_end) if is_end[end.node]]
    nodes = np.array([end.node for end in ends])
    rows = figures.counts[nodes].sum(axis=1)
    weights = figures.amounts[nodes].sum(axis=1) * figures.with_rows[nodes]
    effects = _design_effects(model, alone.figures.counts, alone.figures.amounts)
    sizes = Tally.of_sizes(rows, weights, rows / effects[nodes])
    return Segments(
        nodes,
        [end.conditions for end in ends],
        [end.remarks for end in ends],
        model.classes[alone.node_decisions[nodes]] if kind.has_classes else tree.values[nodes, 0],
        alone.node_decisions[nodes],
        kind.training_tally(sizes, figures, nodes, model.settings, model.training_record),
        total_weight=float(weights.sum()),
        overlap=False,
        overruled=frozenset(filter(figures.is_overruled, nodes.tolist())),
    )


def _design_effects(model: Model, counts: Floats, weights: Floats) -> Floats:
    """By node or rule. NaN if the rows had unequal weights, and the model does not record their worth."""
    effects = recorded(model.training_record, "design_effects")
    if effects is not None:
        return effects
    is_even = np.allclose(
        weights * counts.sum(), counts * weights.sum(), 1e-5, 1e-9 * counts.sum() * weights.max()
    )
    return np.full(len(counts), 1.0 if is_even else np.nan)


def rule_segments(model: Model, positive: int | None) -> Segments:
    """Without a `positive` class, a rule's events are the rows of its own."""
    (rule_set,) = model.answers.rule_sets
    is_two = len(model.target.levels) == 2
    rules = rule_set.rules
    unknown = np.full(len(rule_set.rules), np.nan)
    if not len(rules):
        raise GainwoodError("the rule set has no rules, so it has no leaf table")
    others = rules["rows"] - rules["correct_rows"] if is_two else unknown
    event_classes = rules["label"] if positive is None else positive
    events = np.where(rules["label"] == event_classes, rules["correct_rows"], others)
    weights = rules["rows"]
    sums = events
    if rule_set.weights is not None:
        by_class = rule_set.weights / (1 if model.class_weights is None else model.class_weights)
        weights = by_class.sum(axis=1)
        sums = by_class[np.arange(len(rules)), event_classes]
        if np.allclose(weights, rules["rows"]):
            events = sums
    effects = _design_effects(model, rules["rows"], rules["cover"] if rule_set.weights is None else weights)
    return Segments(
        np.arange(1, len(rules) + 1),
        [rule_conditions(rule_set, model.schema, rule) for rule in range(len(rules))],
        [[] for _ in rules],
        model.classes[rules["label"]],
        rules["label"].astype(np.intp),
        Tally(rules["rows"], weights, rules["rows"] / effects, events, sums, unknown),
        total_weight=float(model.training_record.get("rows") or np.nan),
        overlap=True,
    )
