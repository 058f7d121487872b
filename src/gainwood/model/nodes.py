"""A tree's nodes for people to walk: in names and levels, not positions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from gainwood.data.schema import Level
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.text.conditions import Condition, Path, edge_conditions, extended


@dataclass(frozen=True)
class Node:
    """One node of a tree, from `Model.nodes`.

    `feature`, `threshold`, `groups` and `missing` describe its split, and are None in a leaf.

    Attributes
    ----------
    number : int
        Its position in `Model.nodes`. The root is 0.
    parent : int or None
        Its parent's number; None at the root.
    children : tuple of int
        Its children's numbers; empty in a leaf.
    feature : str or None
        The name of the column that it splits on.
    threshold : float, numpy.datetime64 or None
        Values up to this go to the first child. None in a split on levels.
    groups : list of list, or None
        In a split on levels, the levels that go to each child.
    missing : int or None
        The position in `children` that a missing value goes to. None if such a row is shared among the
        children, or stops here.
    condition : str
        The condition on the branch that leads here; empty at the root.
    rows : float
        The number of training rows that reached it.
    value : float or tuple of float
        The predicted number, or each class's probability.
    prediction : class label or float
        What the node predicts.
    p_value : float or None
        In a conditional inference tree, the adjusted p-value of `feature` at this node. None in a leaf, and
        for other learners.
    """

    number: int
    parent: int | None
    children: tuple[int, ...]
    feature: str | None
    threshold: Any
    groups: list[list[Level]] | None
    missing: int | None
    condition: str
    rows: float
    value: float | tuple[float, ...]
    prediction: Level
    p_value: float | None = None


class Nodes(Sequence[Node]):
    """A tree's nodes by number. Each is made when it is asked for."""

    def __init__(self, predictor: TreePredictor) -> None:
        self._predictor = predictor
        self._tree = predictor.tree
        self._known: dict[int, tuple[Path, list[Condition]]] = {}  # an inner node's path, and its branches

    def __len__(self) -> int:
        return len(self._tree.nodes)

    @overload
    def __getitem__(self, index: int) -> Node: ...
    @overload
    def __getitem__(self, index: slice) -> list[Node]: ...
    def __getitem__(self, index: int | slice) -> Node | list[Node]:
        numbers = range(len(self))[index]
        return self._node(numbers) if isinstance(numbers, int) else list(map(self._node, numbers))

    def __repr__(self) -> str:
        return f"<nodes 0 to {len(self) - 1}>"

    def _edges(self, node: int) -> list[Condition]:
        """The conditions on an inner node's branches. Each path is made once, from its parent's."""
        tree = self._tree
        waiting = []
        above = node
        while above >= 0 and above not in self._known:
            waiting.append(above)
            above = int(tree.parents[above])
        for each in reversed(waiting):
            path: Path = {}
            if each:
                parent = int(tree.parents[each])
                path, edges = self._known[parent]
                path = extended(path, edges[each - tree.children(parent).start])
            self._known[each] = path, edge_conditions(tree, self._predictor.schema, each, path)
        return self._known[node][1]

    def _node(self, node: int) -> Node:
        tree = self._tree
        classes = self._predictor.target.levels
        parent = int(self._tree.parents[node])
        estimates = self._predictor.node_estimates[node].tolist()
        test = dict.fromkeys(("feature", "threshold", "groups", "missing"))
        return Node(
            number=node,
            parent=parent if node else None,
            children=tuple(tree.children(node)),
            condition=self._edges(parent)[node - tree.children(parent).start].text(None) if node else "",
            rows=float(tree.counts[node].sum()),
            value=tuple(estimates) if classes else estimates[0],
            prediction=classes[self._predictor.node_decisions[node]] if classes else estimates[0],
            p_value=tree.p_value(node),
            **test | (self._test(node) if tree.children(node) else {}),
        )

    def _test(self, node: int) -> dict[str, Any]:
        edges = self._edges(node)
        record = self._tree.nodes[node]
        column = edges[0].column
        threshold = float(self._tree.tests["threshold"][record["first_test"]])
        test = {"feature": column.name, "missing": int(record["missing"]) if record["missing"] >= 0 else None}
        if column.has_levels:
            return test | {
                "groups": [[column.levels[level] for level in sorted(edge.levels)] for edge in edges]
            }
        is_date = column.kind == "date" and np.isfinite(threshold)
        return test | {"threshold": np.datetime64(int(threshold * 1e6), "us") if is_date else threshold}
