"""Why a tree answers a row as it does."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from gainwood.analysis.reasons.accounts import MAX_PARTS, Account, Wording
from gainwood.arrays import Floats
from gainwood.model.formulas import number_features
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.text.conditions import (
    Condition,
    cell_condition,
    edge_conditions,
    quote,
    surrogate_conditions,
)
from gainwood.model.text.numbers import percent, stand_in_text

KEPT_WORDINGS = 1 << 14  # of rows with missing values, whose ways through a tree can be countless


class _Step(NamedTuple):
    """How a row left an inner node."""

    node: int
    how: Literal["branch", "soft", "surrogate", "side", "shared", "stop"]
    choice: int = -1  # the branch, or the position of the surrogate's side
    level: int = -1  # the row's own, if no branch takes it


class TreeExplainer:
    def __init__(self, predictor: TreePredictor, values: Floats) -> None:
        self.predictor = predictor
        self.tree = predictor.tree
        self.schema = predictor.schema
        self.values = values
        self.ends = predictor.router.end_nodes(values)
        self._parents = self.tree.parents.tolist()
        self._first_children = self.tree.nodes["first_child"].tolist()
        self._edges = cache(lambda node: edge_conditions(self.tree, self.schema, node))
        self._surrogates = cache(lambda node: surrogate_conditions(self.tree, self.schema, node))
        self._band = cache(self._soft_band)
        self._support = cache(self._support_text)
        self._wording = lru_cache(KEPT_WORDINGS)(self._new_wording)
        self._of_leaf: dict[int, Wording] = {}

    def account(self, row: int) -> Account:
        cells = self.values[row].tolist()
        end = int(self.ends[row])
        account = self._path_account(row, cells, end)
        if self.tree.formulas is None:
            return account
        if any(math.isnan(cells[feature]) for feature in number_features(self.tree.formulas.of(end))):
            return replace(account, notes=(*account.notes, stand_in_text(self.tree, self.schema, end)))
        return account

    def _path_account(self, row: int, cells: Sequence[float], end: int) -> Account:
        known = self._of_leaf.get(end)
        if known is not None and all(each.holds(cells[each.feature]) for each in known.conditions):
            return known.account(cells)
        steps, ends = self._follow(row, cells)
        wording = self._wording(steps, ends)
        if all(step.how == "branch" for step in steps):
            self._of_leaf[end] = wording
        return wording.account(cells)

    def _follow(
        self, row: int, cells: Sequence[float]
    ) -> tuple[tuple[_Step, ...], tuple[tuple[int, float], ...]]:
        """The row's steps, and the nodes where it ends with its shares, along the router's own trail."""
        _, nodes, shares = self.predictor.router.visits(self.values[row : row + 1])
        trail = {node: share for node, share in zip(nodes.tolist(), shares.tolist(), strict=True) if share}
        taken: dict[int, list[int]] = {node: [] for node in trail}
        for node in list(trail)[1:]:
            parent = self._parents[node]
            taken[parent].append(node - self._first_children[parent])
        inner = (node for node in trail if self._first_children[node] > node)
        steps = tuple(self._step(node, taken[node], cells) for node in inner)
        return steps, tuple((node, share) for node, share in trail.items() if not taken[node])

    def _step(self, node: int, branches: list[int], cells: Sequence[float]) -> _Step:
        edges = self._edges(node)
        value = cells[edges[0].feature]
        for branch in branches:
            if edges[branch].holds(value):
                low, high = self._band(node)
                return _Step(node, "soft" if low < value < high else "branch", branch)
        level = -1 if math.isnan(value) else int(value)
        if len(branches) != 1:
            return _Step(node, "shared" if branches else "stop", level=level)
        for position, side in enumerate(self._surrogates(node)):
            if side.holds(cells[side.feature]):
                return _Step(node, "surrogate", position, level)
        return _Step(node, "side", branches[0], level)

    def _soft_band(self, node: int) -> tuple[float, float]:
        test = self.tree.tests[self.tree.nodes["first_test"][node]]
        return float(test["soft_low"]), float(test["soft_high"])

    def _new_wording(self, steps: tuple[_Step, ...], ends: tuple[tuple[int, float], ...]) -> Wording:
        """A shared row's conditions are all that it meets, on whichever branch they are tested."""
        conditions: list[Condition] = []
        for node, how, choice, level in steps:
            edges = self._edges(node)
            if how in ("branch", "soft"):
                conditions.append(edges[choice])
            else:
                conditions.append(
                    cell_condition(self.schema, edges[0].feature, math.nan if level < 0 else level)
                )
            if how == "surrogate":
                conditions.append(self._surrogates(node)[choice])
        notes = dict.fromkeys(self._note(step) for step in steps if step.how != "branch")
        if len(ends) == 1:
            return Wording(conditions, self._support(ends[0][0]), notes)
        return Wording(conditions, self._shares_text(ends), notes, blended=True)

    def _note(self, step: _Step) -> str:
        edge = self._edges(step.node)[max(step.choice, 0) if step.how == "side" else 0]
        name = quote(edge.column.name)
        if step.how == "soft":
            return f"{name} is near a soft threshold, so the row is shared between its sides"
        cause = f"{name} is missing"
        if step.level >= 0:
            cause = f"{name} = {quote(edge.column.levels[step.level])} is unseen at its test"
        if step.how == "shared":
            return f"{cause}, so the row is shared among the branches"
        if step.how == "stop":
            return f"{cause}, so no branch applies and the row stops at that test"
        if step.how == "surrogate":
            stand_in = self._surrogates(step.node)[step.choice].column
            return f"{cause}, so the surrogate {quote(stand_in.name)} decides the branch"
        if not edge.known:
            return f"{cause}, which has a branch of its own"
        if self._surrogates(step.node):
            return f"{cause} and no surrogate applies, so the row takes the larger branch, {edge}"
        if edge.saw_missing:
            return f"{cause}, so the row takes the side learned for missing values, {edge}"
        return f"{cause}, as in no training row here, so the row takes the branch {edge}"

    def _support_text(self, node: int) -> str:
        figures = self.predictor.figures
        if not figures.has_rows(node) and not figures.is_overruled(node):
            return "no rows, so those at the test above decide"
        summary = figures.summary(node)
        if self.tree.formulas is not None and len(self.tree.formulas.of(node)):
            return f"{summary.support}, by {summary.outcome}"
        return summary.support

    def _shares_text(self, ends: tuple[tuple[int, float], ...]) -> str:
        largest = sorted(ends, key=lambda end: -end[1])[:MAX_PARTS]
        words = [
            f"{percent(share)} -> {self.predictor.figures.summary(node).outcome} [{self._support(node)}]"
            for node, share in largest
        ]
        if len(ends) > MAX_PARTS:
            words.append(f"the rest in {len(ends) - MAX_PARTS:,} more")
        return f"shared: {', '.join(words)}"
