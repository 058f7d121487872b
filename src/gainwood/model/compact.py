"""A forest's tree at rest, in under half the memory. It is widened to a `Tree` for whoever looks at it.

Such a tree has one hard two-way test at each inner node, and a branch for every row, missing values included.
Its nodes come a level at a time, so the children of the node that has test t are 2t + 1 and 2t + 2.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Indices, Records
from gainwood.model._compact import CompactWalker, is_compact
from gainwood.model.predict._walk import Walker
from gainwood.model.tree import LEVEL, NODE, TEST, Tree

Numbers = NDArray[Any]
Member = TypeVar("Member")

# The fields mean what they do in NODE and TEST. The layout is repeated for the compiler in _compact.pxd.
SPLIT = np.dtype(
    [
        ("feature", np.int32),
        ("first_level", np.int32),
        ("n_levels", np.int32),
        ("missing", np.int16),
        ("saw_missing", np.int16),
        ("threshold", np.float64),
        ("below", np.float64),
        ("above", np.float64),
        ("gain", np.float64),
    ]
)


@dataclass(frozen=True, eq=False)
class CompactTree:
    """`totals`, `weights` and `counts` are held as small integers, if they are whole."""

    links: Indices  # each node's test; -1 in a leaf
    tests: Records
    levels: Records
    impurities: Floats
    totals: Numbers  # each node's weight
    weights: Numbers
    counts: Numbers
    own_values: Floats | None  # None if the values are the classes' shares of the weight

    @property
    def walker(self) -> CompactWalker:
        return CompactWalker(self.links, self.tests, self.levels)

    @property
    def n_leaves(self) -> int:
        return len(self.tests) + 1

    @property
    def values(self) -> Floats:
        return self.weights / self.totals[:, None] if self.own_values is None else self.own_values

    def gains_by_feature(self, n_features: int) -> Floats:
        return np.bincount(self.tests["feature"], self.tests["gain"], n_features).astype(np.float64)

    def wide_records(self) -> tuple[Records, Records, Records]:
        """Return a `Tree`'s nodes, tests and levels."""
        nodes = np.zeros(len(self.links), NODE)
        tests = np.zeros(len(self.tests), TEST)
        totals = np.asarray(self.totals, np.float64)
        self.walker.copy_to(Walker(nodes, tests, self.levels), totals, self.impurities)
        return nodes, tests, self.levels

    def widened(self) -> Tree:
        weights = np.asarray(self.weights, np.float64)
        counts = np.asarray(self.counts, np.float64)
        return Tree(*self.wide_records(), weights, counts, self.values)


def compact_records(
    tree: Walker, order: NDArray[np.int64], max_levels: int
) -> tuple[Indices, Records, Records, Floats, Floats]:
    """Return the links, tests, levels, impurities and totals of a tree's nodes in this order."""
    links = np.empty(len(order), np.int32)
    tests = np.empty(len(order) // 2, SPLIT)
    levels = np.empty(max_levels, LEVEL)
    impurities = np.empty(len(order))
    totals = np.empty(len(order))
    n_levels = CompactWalker(links, tests, levels).copy_from(tree, order, totals, impurities)
    return links, tests, levels[:n_levels], impurities, totals


def at_rest(tree: Tree) -> CompactTree | Tree:
    """Return the tree in compact form, if that loses nothing. Only its arrays' layouts need be checked."""
    if tree.smoothed or tree.formulas is not None or tree.overruled is not None:
        return tree
    arrays = (
        np.require(each, requirements=["C", "W", "A"]) for each in (tree.nodes, tree.tests, tree.levels)
    )
    walker = Walker(*arrays)
    if not is_compact(walker):
        return tree
    order = np.arange(len(tree.nodes), dtype=np.int64)
    links, tests, levels, impurities, totals = compact_records(walker, order, len(tree.levels))
    with np.errstate(all="ignore"):
        are_shares = tree.values.shape[1] > 1 and (tree.weights / totals[:, None] == tree.values).all()
        return CompactTree(
            links,
            tests,
            levels,
            impurities,
            _narrowed(totals),
            _narrowed(tree.weights),
            _narrowed(tree.counts),
            None if are_shares else tree.values,
        )


def in_full(member: CompactTree | Member) -> Tree | Member:
    return member.widened() if isinstance(member, CompactTree) else member


def narrow_type(most: float) -> type[np.unsignedinteger[Any]]:
    return np.uint16 if most < 1 << 16 else np.uint32


def _narrowed(numbers: Floats) -> Numbers:
    narrow = numbers.astype(narrow_type(numbers[0].max()))  # the root has most
    return narrow if (narrow == numbers).all() else numbers
