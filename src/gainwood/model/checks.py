"""Checks on a model that comes from outside. The kernels check no bounds, so these come first."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.data.schema import Column, Schema
from gainwood.errors import GainwoodError
from gainwood.model.conditions import quote
from gainwood.model.tree import AS_MISSING, LEVEL, NODE, SHARE, STOP, TEST, Floats, Tree

Positions = NDArray[np.int64]


def check_model(schema: Schema, target: Column, tree: Tree, costs: Floats | None) -> None:
    """Raise a GainwoodError unless the parts fit together and are safe to predict with."""
    check_columns(schema, target)
    n_classes = len(target.levels)
    if costs is not None:
        _require(
            n_classes > 0 and _is_array(costs, np.float64, (n_classes, n_classes)),
            "costs must have a row and a column for each class",
        )
        _require(np.isfinite(costs).all() and (costs >= 0).all(), "costs must be finite and not negative")
    check_tree(tree, schema, target)


def check_columns(schema: Schema, target: Column) -> None:
    _require(len(schema.columns) > 0, "there are no columns")
    _require(len(set(schema.names)) == len(schema.columns), "two columns have the same name")
    _require(bool(target.levels) == target.has_levels, "the target's classes do not fit its kind")
    for column in (*schema.columns, target):
        name = quote(column.name)
        _require(column.has_levels or not column.levels, f"column {name} is a {column.kind} but has levels")
        _require(len(set(column.levels)) == len(column.levels), f"column {name} has a level twice")


def check_tree(tree: Tree, schema: Schema, target: Column) -> None:
    """Each step relies on those before it, to index safely."""
    _check_arrays(tree, max(len(target.levels), 1))
    _check_branches(tree)
    _check_numbers(tree, target)
    tests, owners = _ranges(tree.nodes["first_test"], tree.nodes["n_tests"], len(tree.tests), "tests")
    _require(_is_each_once(tests, 0, len(tree.tests)), "every test must belong to exactly one node")
    owners = owners[np.argsort(tests)]
    _check_tests(tree, schema, owners)
    _check_level_maps(tree, schema, owners)


def _check_arrays(tree: Tree, n_outputs: int) -> None:
    for name, dtype in (("nodes", NODE), ("tests", TEST), ("levels", LEVEL)):
        array = getattr(tree, name)
        _require(_is_array(array, dtype, (np.size(array),)), f"the tree's {name} have an unknown layout")
    _require(len(tree.nodes) > 0, "the tree has no nodes")
    for name in ("weights", "counts", "values"):
        _require(
            _is_array(getattr(tree, name), np.float64, (len(tree.nodes), n_outputs)),
            f"every node needs {n_outputs} {name}",
        )


def _check_branches(tree: Tree) -> None:
    """If every node but the root has one parent, which comes before it, the nodes form a tree."""
    nodes = tree.nodes
    children, parents = _ranges(nodes["first_child"], nodes["n_children"], len(nodes), "children")
    _require_each(children > parents, "its children must come after it", parents)
    _require(_is_each_once(children, 1, len(nodes)), "every node but the first must have exactly one parent")
    inner = nodes["n_children"] > 0
    _require_each(inner == (nodes["n_tests"] > 0), "it needs both children and a test, or neither")
    _require_each(
        ~inner | _is_route(nodes["missing"], nodes["n_children"], (SHARE, STOP)),
        "missing values go to a branch that it lacks",
    )
    child_weight = np.bincount(parents, nodes["weight"][children], len(nodes))
    _require_each(
        ~inner | (nodes["missing"] != SHARE) | ((child_weight > 0) & (nodes["weight"] > 0)),
        "it shares rows among branches that have no weight",
    )


def _check_numbers(tree: Tree, target: Column) -> None:
    amounts = np.column_stack([tree.weights, tree.counts, tree.nodes["weight"]])
    _require_each(
        np.isfinite(amounts.sum(axis=1)) & (amounts.min(axis=1) >= 0),
        "its weights and counts must be finite and not negative",
    )
    _require_each(
        np.isclose(tree.weights.sum(axis=1), tree.nodes["weight"], rtol=1e-6, atol=1e-9 * amounts.max()),
        "its weight is not the total of its weights",
    )
    _require_each(np.isfinite(tree.values.sum(axis=1)), "its values must be finite")
    _require_each(np.isfinite(tree.nodes["impurity"]), "its impurity must be finite")
    if target.has_levels:
        are_rates = (tree.values >= 0).all(axis=1) & (np.abs(tree.values.sum(axis=1) - 1) < 1e-6)
        _require_each(are_rates, "its values must be class rates that add up to 1")
    _require(target.has_levels or not tree.smoothed, "only class rates can be smoothed")


def _check_tests(tree: Tree, schema: Schema, owners: Positions) -> None:
    tests, n_branches = tree.tests, tree.nodes["n_children"][owners]
    _require_each(_is_route(tests["feature"], len(schema.columns)), "it tests an unknown column", owners)
    finite = np.isfinite(tests["gain"]) & np.isfinite(tests["agreement"])
    _require_each(finite, "a test's gain and agreement must be finite", owners)

    by_threshold = tests["n_levels"] == 0
    cuts, cut_owners = tests[by_threshold], owners[by_threshold]
    threshold, soft_low, soft_high = cuts["threshold"], cuts["soft_low"], cuts["soft_high"]
    two_way = (n_branches[by_threshold] >= 2) & _is_route(cuts["low_branch"], 2)
    _require_each(two_way, "a threshold needs branches 0 and 1", cut_owners)
    between = (cuts["below"] <= threshold) & (threshold < cuts["above"])
    _require_each(np.isinf(threshold) | between, "it needs below <= threshold < above", cut_owners)
    hard = (soft_low == threshold) & (soft_high == threshold)
    soft = (soft_low <= threshold) & (threshold <= soft_high) & np.isfinite(soft_low) & np.isfinite(soft_high)
    _require_each(hard | soft, "its soft range must be finite and hold the threshold", cut_owners)
    _require_each(hard | (cuts["low_branch"] == 0), "a soft threshold cannot be reversed", cut_owners)


def _check_level_maps(tree: Tree, schema: Schema, owners: Positions) -> None:
    tests, n_branches = tree.tests, tree.nodes["n_children"][owners]
    _require_each(
        (tests["n_levels"] == 0) | _is_route(tests["unlisted"], n_branches, (STOP, AS_MISSING)),
        "unlisted levels go to a branch that it lacks",
        owners,
    )
    entries, test = _ranges(tests["first_level"], tests["n_levels"], len(tree.levels), "levels", owners)
    level, branch = tree.levels["level"][entries], tree.levels["branch"][entries]
    n_declared = np.array([len(column.levels) for column in schema.columns])[tests["feature"][test]]
    _require_each(_is_route(level, n_declared), "it lists a level that its column lacks", owners[test])
    _require_each(
        _is_route(branch, n_branches[test], (STOP, AS_MISSING)),
        "a level goes to a branch that it lacks",
        owners[test],
    )
    rising = (np.diff(level) > 0) | (np.diff(test) > 0)
    _require_each(rising, "a test must list each level once, in order", owners[test[1:]])


def _ranges(
    starts: NDArray[Any], lengths: NDArray[Any], size: int, what: str, nodes: Positions | None = None
) -> tuple[Positions, Positions]:
    """Every position in some ranges of an array of `size` items, and the range that each is in."""
    starts, lengths = starts.astype(np.int64), lengths.astype(np.int64)
    inside = (lengths == 0) | ((lengths > 0) & (starts >= 0) & (starts + lengths <= size))
    _require_each(inside, f"its {what} do not exist", nodes)
    _require(lengths.sum() <= size, f"some {what} belong to more than one node")
    owners = np.repeat(np.arange(len(starts)), lengths)
    return np.arange(len(owners)) + (starts + lengths - lengths.cumsum())[owners], owners


def _is_each_once(positions: Positions, start: int, stop: int) -> bool:
    return np.array_equal(np.sort(positions), np.arange(start, stop))


def _is_route(index: NDArray[Any], limit: Any, special: tuple[int, ...] = ()) -> NDArray[np.bool_]:
    valid: NDArray[np.bool_] = ((index >= 0) & (index < limit)) | np.isin(index, special)
    return valid


def _is_array(array: object, dtype: Any, shape: tuple[int, ...]) -> bool:
    return isinstance(array, np.ndarray) and array.dtype == dtype and array.shape == shape


def _require(holds: bool | np.bool_, problem: str) -> None:
    if not holds:
        raise GainwoodError(problem)


def _require_each(holds: NDArray[np.bool_], problem: str, nodes: Positions | None = None) -> None:
    """Name the first node at fault. `nodes` gives the node of each entry, if the entries are not nodes."""
    if not holds.all():
        first = int(np.argmin(holds))
        raise GainwoodError(f"node {first if nodes is None else nodes[first]}: {problem}")
