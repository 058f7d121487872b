"""scikit-learn's monotonic bounds, for a tree whose tests growth did not choose."""

import numpy as np

from gainwood.arrays import Floats, Records
from gainwood.model.tree import Tree


def bounded_values(tree: Tree, directions: Records) -> Floats:
    """Below a test on a monotonic column, neither side passes the point halfway between the two.

    With two classes, the bounds are on the second's rate.
    """
    answers = tree.values[:, -1].copy()
    lower = np.full(len(answers), -np.inf)
    upper = np.full(len(answers), np.inf)
    for node in np.flatnonzero(tree.nodes["n_children"]).tolist():
        children = list(tree.children(node))
        lower[children] = lower[node]
        upper[children] = upper[node]
        direction = directions[tree.tests["feature"][tree.nodes["first_test"][node]]]
        if direction:
            middle = answers[children].clip(lower[node], upper[node]).mean()
            lesser, greater = children[::direction]
            upper[lesser] = middle
            lower[greater] = middle
        answers[children] = answers[children].clip(lower[children], upper[children])
    if tree.values.shape[1] == 2:
        return np.column_stack([1 - answers, answers])
    return answers[:, None]
