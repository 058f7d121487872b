"""What a model keeps of the training rows that end at each node, or that each rule covers.

A tree's own arrays usually tell all that is needed, so a fit records these only when they do not. They are
in `findings["training"]`, each as a list with an item for each node or rule.
"""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from gainwood.arrays import Floats
from gainwood.model.tree import Tree

# The design effect is the number of rows over the number of equally weighted rows that they are worth.
Statistic = Literal["design_effects", "means", "variances"]


def recorded(findings: Mapping[str, Any], statistic: Statistic, size: int) -> Floats | None:
    """None if the model lacks it. Loading does not look inside the findings, so this does."""
    training = findings.get("training")
    numbers = training.get(statistic) if isinstance(training, dict) else None
    if not isinstance(numbers, list) or len(numbers) != size:
        return None
    if not all(type(number) is float for number in numbers):
        return None
    return np.array(numbers)


def end_means(tree: Tree, settings: Mapping[str, Any], findings: Mapping[str, Any]) -> Floats:
    """The mean target of the rows that end at each node of a regression tree; NaN where it is not known."""
    means = recorded(findings, "means", len(tree.nodes))
    if means is not None:
        return means
    if may_not_answer_means(settings):
        return np.full(len(tree.nodes), np.nan)
    shrinkage = findings.get("shrinkage")
    means = _unshrunk(tree, shrinkage) if type(shrinkage) is float else tree.values[:, 0]
    return np.where(tree.nodes["n_children"] == 0, means, np.nan)


def may_not_answer_means(settings: Mapping[str, Any]) -> bool:
    """Whether these settings give a leaf a median, or a number that bounds have moved."""
    return settings.get("monotonic_cst") is not None or settings.get("criterion") == "absolute_error"


def _unshrunk(tree: Tree, shrinkage: float) -> Floats:
    """Formats 1 and 2 hold only shrunk means: a split of n rows made n / (n + shrinkage) of its step."""
    values, parents = tree.values[:, 0], tree.parents[1:]
    steps = (values[1:] - values[parents]) * (1 + shrinkage / tree.nodes["weight"][parents])
    return path_totals(tree, np.append(values[0], steps))


def path_totals(tree: Tree, amounts: Floats) -> Floats:
    """For each node, the sum of its own amount and its ancestors'."""
    totals = amounts.tolist()
    for node, parent in enumerate(tree.parents[1:].tolist(), 1):
        totals[node] += totals[parent]
    return np.array(totals, np.float64)


def subtree_totals(tree: Tree, amounts: Floats) -> Floats:
    """For each node, the sum of its own amount and its descendants'."""
    totals, parents = amounts.tolist(), tree.parents.tolist()
    for node in range(len(totals) - 1, 0, -1):
        totals[parents[node]] += totals[node]
    return np.array(totals, np.float64)
