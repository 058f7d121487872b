"""Takes a fitted tree back into the engine, to be cut, grafted, grown and recounted on any rows.

    opened = OpenTree(tree, task, factors)
    opened.cut(3)
    opened.grow(4, pool)
    tree, numbers = opened.close(recount=True)

The task's table must have the tree's columns, levels and classes, in the same positions.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gainwood.arrays import Floats, Records
from gainwood.engine._growing_tree import GrowingTree, breadth_first
from gainwood.engine.columns._partitioner import RowStore
from gainwood.engine.growth._recount import Recounter
from gainwood.engine.growth.finishing import Positions, finish
from gainwood.engine.growth.from_rows import CELLS_A_CALL, grow
from gainwood.engine.growth.task import MAX_SHARED_WORDS, GrowthTask, Rows
from gainwood.engine.params import SHARED
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError
from gainwood.model.tree import AS_MISSING, LEVEL, NODE, SHARE, STOP, TEST, Tree


@dataclass(frozen=True)
class Split:
    """A two-way test for `OpenTree.split`. Its gain is worked out when the tree is closed."""

    test: Records  # one TEST record
    levels: Records
    missing: int  # a branch, SHARE or STOP

    @staticmethod
    def between(feature: int, below: float, above: float, missing: int) -> Split:
        """Cut halfway between two values. With both infinite, only `missing` sends a row high."""
        test = _blank_test(feature)
        middle = 0.5 * below + 0.5 * above
        test["below"] = below
        test["above"] = above
        test["threshold"] = test["soft_low"] = test["soft_high"] = (
            middle if below <= middle < above else below
        )
        return Split(test, np.empty(0, LEVEL), missing)

    @staticmethod
    def on_levels(feature: int, levels: Records, branches: Records, missing: int) -> Split:
        """The levels ascend. One that is not among them goes as a missing value does."""
        test = _blank_test(feature)
        listed = np.empty(len(levels), LEVEL)
        test["n_levels"] = len(levels)
        listed["level"] = levels
        listed["branch"] = branches
        return Split(test, listed, missing)

    @staticmethod
    def at_level(feature: int, level: int) -> Split:
        """One level against all others and missing values."""
        test = _blank_test(feature)
        test["n_levels"] = 1
        test["unlisted"] = 1
        return Split(test, np.array([(level, 0)], LEVEL), 1)


def _blank_test(feature: int) -> Records:
    test = np.zeros(1, TEST)
    test["feature"] = feature
    test["unlisted"] = AS_MISSING
    test["agreement"] = 1
    test["gain"] = np.nan
    return test


def skeleton(splits: Sequence[Split | None], width: int) -> Tree:
    """Return a tree with no rows yet, from its nodes' tests in breadth-first order. None is a leaf."""
    nodes = np.zeros(len(splits), NODE)
    inner = [node for node, split in enumerate(splits) if split]
    own = [split for split in splits if split]
    # As bytes, since NumPy would compare the fields of every pair of record arrays.
    tests = np.frombuffer(bytearray().join(split.test.tobytes() for split in own), TEST)
    levels = np.frombuffer(bytearray().join(split.levels.tobytes() for split in own), LEVEL)
    tests["first_level"] = np.cumsum(tests["n_levels"]) - tests["n_levels"]
    nodes["n_children"][inner] = 2
    nodes["n_tests"][inner] = 1
    nodes["first_test"][inner] = range(len(own))
    nodes["first_child"][inner] = range(1, len(splits), 2)
    nodes["missing"][inner] = [split.missing for split in own]
    return Tree(nodes, tests, levels, *np.zeros((3, len(splits), width)))


class OpenTree:
    """A copy of a tree, with a task's rows. A node keeps its number until `close`; new ones get higher ones.

    `factors` turn the task's class weights into the tree's. `entries` are some of the task's rows with their
    weights, for a tree that is part of a larger one.
    """

    def __init__(
        self, tree: Tree, task: GrowthTask, factors: Floats, entries: tuple[Rows, Floats] | None = None
    ) -> None:
        if tree.weights.shape[1] != len(task.inverse_class_weight):
            raise GainwoodError("the tree and the rows have different numbers of classes")
        self._fitted = tree
        self._task = task
        self._factors = factors
        self._entries = entries or task.entries
        self._growing = self._growing_of(tree.nodes, tree.tests, tree.levels)
        # A node's origin is the fitted node that it still is, or -1.
        self._growing.arrays["states"]["origin"][: len(tree.nodes)] = np.arange(len(tree.nodes))

    def children(self, node: int) -> range:
        record = self._growing.arrays["nodes"][self._checked(node)]
        return range(record["first_child"], record["first_child"] + record["n_children"])

    def rows_at(self, nodes: Iterable[int]) -> dict[int, tuple[Rows, Floats]]:
        """Return the rows that reach each of these nodes, and their weights there."""
        wanted = set(nodes)
        parents = self._parents()
        on_the_way: set[int] = set()
        for node in wanted:
            while (node := int(parents[self._checked(node)])) >= 0 and node not in on_the_way:
                on_the_way.add(node)
        recounter = self._recounter()
        states = self._growing.arrays["states"]
        found = {}
        stack = [0]
        while stack:
            if (node := stack.pop()) in wanted:
                found[node] = recounter.store.entries(states["start"][node], states["length"][node])
            if node in on_the_way:
                recounter.partition(node)
                stack += self.children(node)
        if lost := wanted - found.keys():
            raise GainwoodError(f"node {min(lost)} has been cut off")
        return found

    def cut(self, node: int) -> None:
        """Make a node a leaf."""
        self._growing.arrays["nodes"]["n_children"][self._checked(node)] = 0

    def graft(self, node: int, subtree: Tree) -> None:
        """Replace a node by the tests of another tree on the same columns."""
        self._growing.graft(
            self._growing_of(subtree.nodes, subtree.tests, subtree.levels), self._checked(node)
        )

    def split(self, node: int, split: Split) -> range:
        """Replace a node by a test with two leaves, and return those."""
        self.graft(node, skeleton([split, None, None], len(self._factors)))
        return self.children(node)

    def grow(self, node: int, pool: WorkerPool, max_leaves: int | None = None) -> None:
        """Replace a node by what the task grows on its rows. The task's depth still counts from the root."""
        rows, own = self.rows_at([node])[node]
        if not len(rows):
            self.cut(node)
            return
        weights = np.zeros(len(self._task.weights))
        params = self._task.params
        parents = self._parents()
        weights[rows] = own
        above = node
        while (above := parents[above]) >= 0:
            params = replace(params, max_depth=params.max_depth - 1, first_split=-1)
        task = replace(self._task, weights=weights, params=params, trace=None)
        self._growing.graft(grow(task, pool, max_leaves), node)

    def close(self, recount: bool = False) -> tuple[Tree, Positions]:
        """Return the tree as it is now, and the number that each of its nodes has here.

        New nodes get their statistics from the task's rows. The others keep those that they were fitted with,
        unless `recount`, which is what rows other than the training rows need for the counts to add up. A
        formula stays with its node either way. A node without rows answers as its parent does.
        """
        numbers = breadth_first(self._growing)
        origins = self._growing.arrays["states"]["origin"][numbers]
        kept = (origins >= 0) & (not recount)
        if not kept.all():
            recounter = self._recounter()
            while recounter.run(CELLS_A_CALL):
                pass  # between calls, Ctrl-C is felt
        tree = finish(self._task, self._growing, self._factors)[0]
        fitted = self._fitted
        for name in ("weights", "counts", "values"):
            getattr(tree, name)[kept] = getattr(fitted, name)[origins[kept]]
        for name in ("weight", "impurity", "saw_missing"):
            tree.nodes[name][kept] = fitted.nodes[name][origins[kept]]
        tree.nodes["saw_missing"] *= tree.nodes["n_children"] > 0
        _answer_for_empty_nodes(tree, ~kept)
        unknown = np.isnan(tree.tests["gain"])
        tree.tests["gain"][unknown] = impurity_removed(tree)[unknown]
        formulas = fitted.formulas and fitted.formulas.of_nodes(origins)
        return replace(tree, smoothed=fitted.smoothed, formulas=formulas), numbers

    def _checked(self, node: int) -> int:
        if not 0 <= node < self._growing.n_nodes:
            raise GainwoodError(f"there is no node {node}")
        return node

    def _parents(self) -> Positions:
        """Return each node's parent; -1 for the root, and for what has been cut off."""
        order = breadth_first(self._growing)
        parents = np.full(self._growing.n_nodes, -1, np.int64)
        parents[order[1:]] = np.repeat(order, self._growing.arrays["nodes"]["n_children"][order])
        return parents

    def _growing_of(self, nodes: Records, tests: Records, levels: Records) -> GrowingTree:
        if not np.isin(tests["feature"], range(len(self._task.features))).all():
            raise GainwoodError("the tree tests a column that the rows lack")
        growing = GrowingTree(len(self._task.inverse_class_weight))
        growing.load(nodes, tests, levels)
        return growing

    def _recounter(self) -> Recounter:
        # Whatever the task would do with a missing value, the tree may share it, and it then counts in part.
        task = replace(self._task, params=replace(self._task.params, missing=SHARED))
        (rows, weights) = self._entries
        medians = task.criterion.needs_sorted_targets
        store = RowStore(1, len(rows), max(MAX_SHARED_WORDS // 5, 16 * len(rows)))  # five words an entry
        store.load_rows(rows.astype(np.int64, copy=False), weights, task.targets)
        if medians:
            store.load_last_column(np.argsort(task.targets[rows], kind="stable"))
        return Recounter(
            self._growing,
            store,
            len(rows),
            task.summariser,
            task.presort.values,
            task.inverse_class_weight,
            medians,
        )


def recounted(
    tree: Tree, task: GrowthTask, factors: Floats, entries: tuple[Rows, Floats] | None = None
) -> Tree:
    """Return the tree with each node's rows, weights, impurity and value made from the task's rows."""
    return OpenTree(tree, task, factors, entries).close(recount=True)[0]


def impurity_removed(tree: Tree) -> Floats:
    """Return for each test of a compact tree its node's impurity, less that of the node's children."""
    impurities = tree.nodes["impurity"]
    below = np.bincount(tree.parents[1:], impurities[1:], len(impurities))
    return np.repeat(np.maximum(impurities - below, 0.0), tree.nodes["n_tests"])


def recompute_gains(tree: Tree) -> None:
    """Make each test's gain, in place, what it removes on the rows as counted. A surrogate keeps its part of
    that."""
    gains = tree.tests["gain"]
    primary = np.repeat(tree.nodes["first_test"], tree.nodes["n_tests"])
    parts = np.divide(
        gains, gains[primary], out=1.0 * (primary == np.arange(len(gains))), where=gains[primary] > 0
    )
    gains[:] = parts * impurity_removed(tree)


def _answer_for_empty_nodes(tree: Tree, counted: Records) -> None:
    """Give the `counted` ones their parents' values, and stop a missing value where no branch has weight."""
    nodes = tree.nodes
    sources = np.arange(len(tree.nodes))
    empty = counted & (nodes["weight"] == 0)
    sources[empty] = tree.parents[empty]
    while empty[sources].any():
        sources = sources[sources]
    tree.values[:] = tree.values[sources]
    below = np.bincount(tree.parents[1:], nodes["weight"][1:], len(nodes))
    nodes["missing"][(nodes["missing"] == SHARE) & (below == 0)] = STOP
