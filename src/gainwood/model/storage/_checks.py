"""The checks that visit every node, test and level. No index is followed before it has passed its own."""

from __future__ import annotations

import cython

from gainwood.errors import GainwoodError

if not cython.compiled:
    from gainwood.arrays import Array
    from gainwood.model.predict._walk import Walker
    from gainwood.model.tree import AS_MISSING, SHARE, STOP


class FaultAt(GainwoodError):
    """A message that starts with the position of a node or a rule."""


def _refuse(place: int, problem: str) -> int:
    raise FaultAt(f"{place}: {problem}")


def _is_finite(number: float) -> bool:
    return number - number == 0


def _is_within(first: int, length: int, size: int) -> bool:
    return length == 0 or (length > 0 and first >= 0 and length <= size - first)


def _is_level_route(route: int, n_branches: int) -> bool:
    return 0 <= route < n_branches or route in (STOP, AS_MISSING)


def check_branches(tree: Walker, n_parents: Array) -> None:
    """If every node but the root has one parent, which comes before it, the nodes form a tree.

    `n_parents` starts as zeros.
    """
    for node in range(tree.nodes.shape[0]):
        first = tree.nodes[node].first_child
        n_children = tree.nodes[node].n_children
        if not _is_within(first, n_children, tree.nodes.shape[0]):
            _refuse(node, "its children do not exist")
        if node and not n_parents[node]:
            _refuse(node, "every node but the first must have exactly one parent")
        if (n_children > 0) != (tree.nodes[node].n_tests > 0):
            _refuse(node, "it needs both children and a test, or neither")
        if not n_children:
            continue
        if first <= node:
            _refuse(node, "its children must come after it")
        total = 0.0
        for child in range(first, first + n_children):
            if n_parents[child]:
                _refuse(child, "every node but the first must have exactly one parent")
            n_parents[child] = 1
            total += tree.nodes[child].weight
        missing = tree.nodes[node].missing
        if not (0 <= missing < n_children or missing in (SHARE, STOP)):
            _refuse(node, "missing values go to a branch that it lacks")
        if missing == SHARE and not (total > 0 and tree.nodes[node].weight > 0):
            _refuse(node, "it shares rows among branches that have no weight")


def check_numbers(tree: Walker, weights: Array, counts: Array, values: Array, has_classes: bool) -> None:
    """The three matrices have one shape, with a row for each node."""
    largest = 0.0
    for node in range(weights.shape[0]):
        weight = tree.nodes[node].weight
        total = weight
        negative = weight < 0
        largest = max(largest, weight)
        for k in range(weights.shape[1]):
            total += weights[node, k] + counts[node, k]
            negative |= min(weights[node, k], counts[node, k]) < 0
            largest = max(largest, weights[node, k], counts[node, k])
        if negative or not _is_finite(total):
            _refuse(node, "its weights and counts must be finite and not negative")
    for node in range(weights.shape[0]):
        weight = tree.nodes[node].weight
        total = rates = 0.0
        negative = False
        for k in range(weights.shape[1]):
            total += weights[node, k]
            rates += values[node, k]
            negative |= values[node, k] < 0
        if abs(total - weight) > 1e-9 * largest + 1e-6 * weight:
            _refuse(node, "its weight is not the total of its weights")
        if not _is_finite(rates):
            _refuse(node, "its values must be finite")
        if not _is_finite(tree.nodes[node].impurity):
            _refuse(node, "its impurity must be finite")
        if has_classes and (negative or abs(rates - 1) >= 1e-6):
            _refuse(node, "its values must be class rates that add up to 1")


def check_tests(
    holder: Walker, first_tests: Array, n_tests: Array, n_branches: Array, n_declared: Array, owners: Array
) -> None:
    """Check the tests of each node or rule, and put its position in `owners`, which starts as -1.

    The first three arrays have an entry for each node or rule. `n_declared` counts each column's levels.
    """
    n_listed = 0
    for owner in range(first_tests.shape[0]):
        first = first_tests[owner]
        if not _is_within(first, n_tests[owner], holder.tests.shape[0]):
            _refuse(owner, "its tests do not exist")
        for test in range(first, first + n_tests[owner]):
            if owners[test] >= 0:
                _refuse(owner, "every test must belong to exactly one node or rule")
            owners[test] = owner
            feature = holder.tests[test].feature
            if not 0 <= feature < n_declared.shape[0]:
                _refuse(owner, "it tests an unknown column")
            if not (_is_finite(holder.tests[test].gain) and _is_finite(holder.tests[test].agreement)):
                _refuse(owner, "a test's gain and agreement must be finite")
            if holder.tests[test].n_levels == 0:
                _check_threshold(holder, test, owner, n_branches[owner])
                continue
            _check_level_map(holder, test, owner, n_branches[owner], n_declared[feature])
            n_listed += holder.tests[test].n_levels
            if n_listed > holder.levels.shape[0]:  # which also bounds the work
                _refuse(owner, "some levels belong to more than one node or rule")


def _check_threshold(holder: Walker, test: int, owner: int, n_branches: int) -> int:
    threshold = holder.tests[test].threshold
    low = holder.tests[test].soft_low
    high = holder.tests[test].soft_high
    if n_branches < 2 or not 0 <= holder.tests[test].low_branch <= 1:
        _refuse(owner, "a threshold needs branches 0 and 1")
    if threshold != threshold or (
        _is_finite(threshold) and not holder.tests[test].below <= threshold < holder.tests[test].above
    ):
        _refuse(owner, "it needs below <= threshold < above")
    if low != threshold or high != threshold:
        if not (low <= threshold <= high and _is_finite(low) and _is_finite(high)):
            _refuse(owner, "its soft range must be finite and hold the threshold")
        if holder.tests[test].low_branch:
            _refuse(owner, "a soft threshold cannot be reversed")
    return 0


def _check_level_map(holder: Walker, test: int, owner: int, n_branches: int, n_declared: int) -> int:
    first = holder.tests[test].first_level
    if not _is_level_route(holder.tests[test].unlisted, n_branches):
        _refuse(owner, "unlisted levels go to a branch that it lacks")
    if not _is_within(first, holder.tests[test].n_levels, holder.levels.shape[0]):
        _refuse(owner, "its levels do not exist")
    previous = -1
    for entry in range(first, first + holder.tests[test].n_levels):
        level = holder.levels[entry].level
        if not 0 <= level < n_declared:
            _refuse(owner, "it lists a level that its column lacks")
        if not _is_level_route(holder.levels[entry].branch, n_branches):
            _refuse(owner, "a level goes to a branch that it lacks")
        if level <= previous:
            _refuse(owner, "a test must list each level once, in order")
        previous = level
    return 0
