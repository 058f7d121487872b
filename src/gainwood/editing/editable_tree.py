"""The tree as the editor keeps it between steps: immutable nodes, under numbers that never change.

An edit makes a new `EditableTree` that shares every other node, so the whole history is cheap to keep for
`undo`. It holds no rows and counts nothing. For that, `EditContext` gives the changed subtree to the engine's
`OpenTree`, which is changed in place, and renumbers its nodes when it is closed.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from gainwood.arrays import Floats, Records
from gainwood.caching import cached_property
from gainwood.engine.growth.reopening import Split
from gainwood.model.tree import LEVEL, NODE, STOP, TEST, Tree


@dataclass(frozen=True, eq=False)
class Part:
    """One node, with its own tests. A new one has no counts until it is recounted."""

    children: tuple[int, ...] = ()
    tests: Records = field(default_factory=lambda: np.empty(0, TEST))  # their levels start at 0
    levels: Records = field(default_factory=lambda: np.empty(0, LEVEL))
    missing: int = STOP
    saw_missing: bool = False
    impurity: float = 0.0
    figures: Floats | None = None  # its weights, counts and values
    overruled: int = -1  # the class that a person gave a leaf

    @staticmethod
    def testing(split: Split, children: tuple[int, ...]) -> Part:
        return Part(children, split.test, split.levels, split.missing)

    @property
    def feature(self) -> int:
        return int(self.tests["feature"][0]) if self.children else -1

    @property
    def weight(self) -> float:
        return 0.0 if self.figures is None else float(self.figures[0].sum())

    @property
    def rows(self) -> float:
        return 0.0 if self.figures is None else float(self.figures[1].sum())

    def as_leaf(self) -> Part:
        return Part(impurity=self.impurity, figures=self.figures)


def parts_of(tree: Tree, numbers: list[int]) -> dict[int, Part]:
    """Take a tree apart. Its node k gets the number `numbers[k]`."""
    figures = np.stack([tree.weights, tree.counts, tree.values], axis=1)
    parts = {}
    for node, record in enumerate(tree.nodes.tolist()):
        first_child, n_children, first_test, n_tests, missing, saw_missing, _, impurity = record
        tests = tree.tests[first_test : first_test + n_tests].copy()
        maps = map(tree.level_map, range(first_test, first_test + n_tests))
        levels = np.concatenate([tree.levels[:0], *maps])
        tests["first_level"] = np.cumsum(tests["n_levels"]) - tests["n_levels"]
        children = tuple(numbers[first_child : first_child + n_children])
        overruled = -1 if tree.overruled is None else int(tree.overruled[node])
        parts[numbers[node]] = Part(
            children, tests, levels, missing, bool(saw_missing), impurity, figures[node], overruled
        )
    return parts


@dataclass(frozen=True, eq=False)
class EditableTree:
    parts: Mapping[int, Part]
    width: int  # the number of classes, or 1
    n_used: int  # a number is never given twice

    def __getitem__(self, node: int) -> Part:
        return self.parts[node]

    @cached_property
    def parents(self) -> dict[int, int]:
        return {child: node for node, part in self.parts.items() for child in part.children}

    def path(self, node: int) -> list[int]:
        """The nodes from the root to this one."""
        nodes = [node]
        while nodes[-1]:
            nodes.append(self.parents[nodes[-1]])
        return nodes[::-1]

    def below(self, node: int) -> list[int]:
        """The node and all under it, breadth first."""
        nodes = [node]
        for each in nodes:
            nodes += self.parts[each].children
        return nodes

    def emptied(self, before: EditableTree) -> list[int]:
        """The highest nodes that had rows before, and now have none."""
        had_rows = {node for node, part in before.parts.items() if part.weight}
        empty = {node for node, part in self.parts.items() if node in had_rows and not part.weight}
        return sorted(node for node in empty if self.parents[node] not in empty)

    def new_numbers(self, count: int) -> list[int]:
        return list(range(self.n_used, self.n_used + count))

    def changed(self, parts: Mapping[int, Part]) -> EditableTree:
        """Return the tree with these nodes put in, and without any that can no longer be reached."""
        n_used = max(self.n_used, max(parts, default=0) + 1)
        merged = replace(self, parts={**self.parts, **parts}, n_used=n_used)
        return replace(merged, parts={node: merged[node] for node in merged.below(0)})

    def tree(self, root: int = 0) -> Tree:
        """The subtree of a node, numbered in the order of `below`."""
        return tree_of([self.parts[node] for node in self.below(root)], self.width)


def tree_of(parts: list[Part], width: int) -> Tree:
    """Build a flat tree from parts in breadth-first order."""
    nodes = np.zeros(len(parts), NODE)
    for name, own in (("n_children", "children"), ("n_tests", "tests")):
        nodes[name] = [len(getattr(part, own)) for part in parts]
    for name in ("missing", "saw_missing", "impurity"):
        nodes[name] = [getattr(part, name) for part in parts]
    inner = nodes["n_children"] > 0
    nodes["first_child"] = np.where(inner, 1 + np.cumsum(nodes["n_children"]) - nodes["n_children"], 0)
    nodes["first_test"] = np.where(inner, np.cumsum(nodes["n_tests"]) - nodes["n_tests"], 0)
    tested = [part for part in parts if part.children] or [Part()]
    tests = np.concatenate([part.tests for part in tested])
    levels = np.concatenate([part.levels for part in tested])
    tests["first_level"] = np.where(
        tests["n_levels"] > 0, np.cumsum(tests["n_levels"]) - tests["n_levels"], 0
    )
    figures = [np.zeros((3, width)) if part.figures is None else part.figures for part in parts]
    weights, counts, values = np.stack(figures, axis=1)
    nodes["weight"] = weights.sum(axis=1)
    overruled = np.array([part.overruled for part in parts], np.int32)
    return Tree(
        nodes, tests, levels, weights, counts, values, overruled=overruled if (overruled >= 0).any() else None
    )
