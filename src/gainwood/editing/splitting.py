"""Gives a node a new test: a column's best, or one at the thresholds or groups that a person names."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Records
from gainwood.data.cells import as_builtin
from gainwood.data.matching import code_of, expected_of, find_level
from gainwood.data.schema import Column
from gainwood.data.table import quoted
from gainwood.editing.context import EditContext, Entries, Revision
from gainwood.editing.editable_tree import EditableTree, Part, parts_of
from gainwood.engine import params as engine
from gainwood.engine.growth.finishing import finish, snap_thresholds
from gainwood.engine.growth.from_rows import NoFirstSplitError, grow
from gainwood.engine.growth.reopening import Split
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError, warn
from gainwood.model.tree import SHARE, STOP

Sides = NDArray[np.intp]  # each row's branch; -1 if no test sends it


def split(
    context: EditContext,
    revision: Revision,
    node: int,
    feature: int,
    threshold: Any,
    groups: Any,
    missing: int | None,
) -> tuple[Revision, list[int]]:
    """Return the revision, and the nodes of the new branches."""
    entries = context.entries(revision, node)
    column = context.schema.columns[feature]
    if threshold is not None and groups is not None:
        raise GainwoodError("give a threshold or groups, not both")
    if threshold is None and groups is None:
        best = _best_test(context, entries, feature)
        branches = _branches(revision.editable, node, feature, len(best.children))
        _check_missing(missing, len(branches))
        if missing is not None:
            best = replace(without_surrogates(best), missing=missing)
        parts = {node: replace(best, children=tuple(branches))}
    else:
        cells = context.cells(entries, feature)
        if threshold is None:
            tests = [_on_groups(feature, column, groups)]
        else:
            tests = _on_thresholds(context, feature, threshold, cells)
        sides = np.sum([sides_of(each.test, each.levels, cells) for each in tests], axis=0).clip(min=-1)
        n_known = len(tests) + 1 if groups is None else max(len(groups), 2)
        _check_missing(missing, n_known)
        goes = _missing_branch(context, entries, sides, n_known) if missing is None else missing
        sizes = np.bincount(np.where(sides < 0, max(goes, -1), sides) + 1, minlength=n_known + 1)[1:]
        if not sizes.all():
            raise GainwoodError(
                f"branch {sizes.argmin()} of that test on {column.name!r} would hold no row of node {node}"
            )
        directions = context.task.features["direction"]
        if directions.any() and groups is not None and (n_known > 2 or directions[feature]):
            raise GainwoodError(
                "a monotonic tree takes two groups at a time, and a threshold on a monotonic column"
            )
        branches = _branches(revision.editable, node, feature, len(sizes))
        parts = chained(revision.editable, node, tests, branches, goes)
    new = {branch: Part() for branch in branches if branch not in revision.editable.parts}
    after = context.recounted(revision, node, new | parts)
    if empty := after.editable.emptied(revision.editable):
        warn(f"the moved test leaves no rows in node {', '.join(map(str, empty))}; prune above it, or undo")
    return after, branches


def sides_of(test: Records, levels: Records, cells: Floats) -> Sides:
    """Return each row's branch by one test, with no surrogates; -1 if the test does not send it."""
    is_missing = np.isnan(cells)
    if not len(levels):
        return np.where(is_missing, -1, cells > test["threshold"][0])
    places = levels["level"].searchsorted(cells).clip(max=len(levels) - 1)
    sides = np.where(levels["level"][places] == cells, levels["branch"][places], test["unlisted"][0])
    return np.where(is_missing, -1, sides).clip(min=-1)


def without_surrogates(part: Part) -> Part:
    return replace(part, tests=part.tests[:1], levels=part.levels[: part.tests["n_levels"][0]])


def best_side(context: EditContext, entries: Entries, sides: Sides, n_branches: int) -> int:
    """Return the branch where missing values add least impurity, or else the largest. The last wins a tie."""
    losses = -np.bincount(sides + 1, minlength=n_branches + 1)[1:].astype(float)
    if (is_missing := sides < 0).any():
        masks = [sides == branch for branch in range(n_branches)]
        alone, joined = np.reshape(
            context.impurity(entries, *masks, *(mask | is_missing for mask in masks)), (2, -1)
        )
        losses = ((joined - alone) / (joined.max() or 1)).round(9)
    return n_branches - 1 - int(losses[::-1].argmin())


def _missing_branch(context: EditContext, entries: Entries, sides: Sides, n_branches: int) -> int:
    """Where the learner would send missing values. `n_branches` means a branch of their own."""
    way = context.task.params.missing
    if way == engine.OWN_BRANCH:
        return n_branches if (sides < 0).any() else STOP
    if way == engine.HEAVIER_BRANCH:
        known = sides >= 0
        weights = np.bincount(sides[known], entries.weights[known], n_branches)
        return int(np.flatnonzero(weights == weights.max())[-1])
    return SHARE if way == engine.SHARED else best_side(context, entries, sides, n_branches)


def _check_missing(missing: int | None, n_branches: int) -> None:
    if missing is not None and not 0 <= missing < n_branches:
        raise GainwoodError(
            f"missing must be the position of a branch, from 0 to {n_branches - 1}, not {missing}"
        )


def _best_test(context: EditContext, entries: Entries, feature: int) -> Part:
    features = list(range(len(context.schema.columns))) if context.task.params.max_surrogates else [feature]
    with WorkerPool(context.n_threads) as pool:
        task = context.local_task(entries, features, pool)
        task = replace(task, params=replace(task.params, max_depth=1, first_split=features.index(feature)))
        try:
            stump = finish(task, grow(task, pool), context.factors)[0]
        except NoFirstSplitError:
            raise GainwoodError(
                f"column {context.schema.names[feature]!r} has no test here: its values or the targets are"
                " all alike, or the learner's limits on a branch's size allow none; give a threshold or"
                " groups"
            ) from None
    if task.params.snaps:
        snap_thresholds(task, stump)
    stump.tests["feature"] = np.take(features, stump.tests["feature"])
    return parts_of(stump, list(range(len(stump.nodes))))[0]


def _on_groups(feature: int, column: Column, groups: Sequence[Sequence[Any]]) -> Split:
    """One group stands against all other levels. Beside several, any other goes as if missing."""
    if not column.has_levels:
        raise GainwoodError(f"column {column.name!r} has no levels to group: give a threshold")
    branches: dict[int, int] = {}
    for branch, group in enumerate(groups):
        for level in group:
            if branches.setdefault(_level(level, column), branch) != branch:
                raise GainwoodError(f"the groups overlap: {level!r} is in more than one")
    if not groups or not all(groups):
        raise GainwoodError("every group needs a level")
    levels = sorted(branches)
    test = Split.on_levels(feature, np.array(levels), np.array([branches[level] for level in levels]), STOP)
    if len(groups) == 1:
        test.test["unlisted"] = 1
    return test


def _level(level: Any, column: Column) -> int:
    if (position := find_level(level, column)) is None:
        raise GainwoodError(f"column {column.name!r} has no level {level!r}; it has {quoted(column.levels)}")
    return position


def _on_thresholds(context: EditContext, feature: int, threshold: Any, cells: Floats) -> list[Split]:
    column = context.schema.columns[feature]
    values = threshold if isinstance(threshold, list) else [threshold]
    if column.kind == "category":
        raise GainwoodError(
            f"the levels of {column.name!r} have no order, so it takes groups, not a threshold"
        )
    numbers = [
        _level(value, column) if column.has_levels else code_of(as_builtin(value, column.name), column, dict)
        for value in values
    ]
    known = [number for number in numbers if number is not None and np.isfinite(number)]
    if not values or len(known) < len(values):
        expected = expected_of(column)
        raise GainwoodError(f"the thresholds on {column.name!r} must be {expected}, not {threshold!r}")
    if sorted(set(known)) != known:
        raise GainwoodError(f"the thresholds must rise, and {threshold!r} do not")
    if column.has_levels:
        return [Split.between(feature, number, number + 1, STOP) for number in known]
    return [_at_number(context, feature, number, cells) for number in known]


def _at_number(context: EditContext, feature: int, number: float, cells: Floats) -> Split:
    """A test that prints as this very number."""
    number = as_held(context, feature, number)
    split = Split.between(feature, number, number, STOP)
    split.test["above"] = cells[cells > number].min(initial=np.inf)
    return split


def as_held(context: EditContext, feature: int, number: float) -> float:
    """The threshold that takes this number in, even where its column holds it as a narrow float."""
    with np.errstate(over="ignore"):
        narrow = float(context.given.narrow.get(feature, float)(number))
    return narrow if number < narrow < np.inf else number


def chained(
    editable: EditableTree, node: int, tests: list[Split], branches: list[int], missing: int
) -> dict[int, Part]:
    """A threshold has two sides, so several make a chain: each high side holds the next test."""
    if len(tests) == 1:
        return {node: Part.testing(replace(tests[0], missing=missing), tuple(branches))}
    first = max(editable.n_used, max(branches) + 1)
    links = [node, *range(first, first + len(tests) - 1), branches[len(tests)]]
    parts = {
        links[place]: Part.testing(
            replace(test, missing=missing if missing < 0 else int(missing > place)),
            (branches[place], links[place + 1]),
        )
        for place, test in enumerate(tests)
    }
    if missing > len(tests):
        parts[node] = replace(parts[node], children=(*parts[node].children, branches[-1]), missing=2)
    return parts


def ranges_of(editable: EditableTree, node: int) -> tuple[list[int], list[int]]:
    """Return the tests that cut one number from this node down, and their branches, low to high."""
    feature = editable[node].feature
    tests = []
    branches = []
    waiting = [(node, False)]
    while waiting:
        each, low_side_done = waiting.pop()
        part = editable[each]
        if low_side_done:
            tests.append(each)
        elif (
            part.feature == feature
            and not part.tests["n_levels"][0]
            and (each == node or len(part.children) == 2)
        ):
            waiting += [(part.children[1], False), (each, True), (part.children[0], False)]
        else:
            branches.append(each)
    return tests, branches + list(editable[node].children[2:] if tests else ())


def _branches(editable: EditableTree, node: int, feature: int, count: int) -> list[int]:
    """A test that only moves keeps its branches, and what is under them."""
    if editable[node].feature == feature:
        for own in (list(editable[node].children), ranges_of(editable, node)[1]):
            if len(own) == count:
                return own
    return editable.new_numbers(count)
