"""What a model keeps of the training rows that end at each node, or that each rule covers.

A tree's own arrays usually tell all that is needed, so a fit records these only when they do not. They are
in `findings["training"]`, each as a list with an item for each node or rule.
"""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from gainwood.arrays import Floats
from gainwood.model.findings import TrainingRecord
from gainwood.model.tree import Tree

# The design effect is the number of rows over the number of equally weighted rows that they are worth.
Statistic = Literal["design_effects", "means", "variances", "effective_exposures"]


def recorded(training: TrainingRecord, statistic: Statistic) -> Floats | None:
    """None if the model lacks it."""
    numbers = training.get(statistic)
    return None if numbers is None else np.array(numbers, np.float64)


def end_means(tree: Tree, settings: Mapping[str, Any], training: TrainingRecord) -> Floats:
    """The mean target of the rows that end at each node of a regression tree; NaN where it is not known."""
    means = recorded(training, "means")
    if means is not None:
        return means
    if may_not_answer_means(settings):
        return np.full(len(tree.nodes), np.nan)
    return np.where(tree.nodes["n_children"] == 0, tree.values[:, 0], np.nan)


def may_not_answer_means(settings: Mapping[str, Any]) -> bool:
    """Whether these settings give a leaf a median, or a number that bounds or shrinkage have moved."""
    if settings.get("shrink") is not None:
        return True
    return settings.get("monotonic_cst") is not None or settings.get("criterion") == "absolute_error"


def path_totals(tree: Tree, amounts: Floats) -> Floats:
    """For each node, the sum of its own amount and its ancestors'."""
    totals = amounts.tolist()
    for node, parent in enumerate(tree.parents[1:].tolist(), 1):
        totals[node] += totals[parent]
    return np.array(totals, np.float64)


def subtree_totals(tree: Tree, amounts: Floats) -> Floats:
    """For each node, the sum of its own amount and its descendants'."""
    totals = amounts.tolist()
    parents = tree.parents.tolist()
    for node in range(len(totals) - 1, 0, -1):
        totals[parents[node]] += totals[node]
    return np.array(totals, np.float64)
