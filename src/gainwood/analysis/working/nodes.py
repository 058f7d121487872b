"""Turns the trace of one tree into the working at each node. Every figure is the engine's own."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import overload

import numpy as np

from gainwood.analysis.working import verdicts as reasons
from gainwood.analysis.working.steps import Branch, Candidate, PruningStep
from gainwood.analysis.working.text import NodeWorking, figure
from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.data.schema import Column, Schema
from gainwood.engine import params as engine
from gainwood.engine.growth.finishing import snap_thresholds
from gainwood.engine.growth.probe import Probe
from gainwood.engine.growth.task import GrowthTask, Rows
from gainwood.engine.selectors import SELECTORS
from gainwood.engine.tolerances import ROUNDING
from gainwood.engine.trace import CandidateSplit, PruningDecision, Scoring, TreeTrace
from gainwood.learners.params import MAX_LEAF_NODES
from gainwood.measures import entropy
from gainwood.model.text.conditions import Path, edge_conditions, path_conditions, quote
from gainwood.model.tree import AS_MISSING, NODE, Tree


class Nodes(Sequence[NodeWorking]):
    """The nodes of a tree as grown, breadth first. Each is worked out when it is first asked for."""

    def __init__(self, tree_trace: TreeTrace, schema: Schema, target: Column, origins: list[int]) -> None:
        self._finals = {origin: node for node, origin in enumerate(origins) if origin >= 0}
        self._tree_trace = tree_trace
        self._task = GrowthTask.of(tree_trace.problem)
        self._selector = SELECTORS[self._task.params.policies.selector]
        self._schema = schema
        self._classes = target.levels
        self._grown = self._as_shown(tree_trace.grown)
        self._built: dict[int, NodeWorking] = {}
        self._decisions: dict[int, list[PruningDecision]] = defaultdict(list)
        for decision in tree_trace.decisions:
            self._decisions[decision.node].append(decision)

    def __len__(self) -> int:
        return len(self._grown.nodes)

    @overload
    def __getitem__(self, index: int) -> NodeWorking: ...
    @overload
    def __getitem__(self, index: slice) -> list[NodeWorking]: ...
    def __getitem__(self, index: int | slice) -> NodeWorking | list[NodeWorking]:
        if isinstance(index, slice):
            return [self[node] for node in range(len(self))[index]]
        node = range(len(self))[index]
        if node not in self._built:
            self._built[node] = self._node(node)
        return self._built[node]

    def __repr__(self) -> str:
        return f"<the working at nodes 0 to {len(self) - 1}>"

    def gain_curve(self, node: int, feature: int) -> tuple[Floats, Floats]:
        """Thresholds placed as the learner places them, the column's best among them, and their gains."""
        scoring = self._tree_trace.scorings[node]
        task = self._task
        best = self[node].candidates[feature].threshold
        split = scoring.splits.get(feature)
        missing_go_to = split.missing if split else AS_MISSING
        thresholds, gains = self._probe.gain_curve(
            scoring.rows, scoring.weights, feature, best, missing_go_to
        )
        if self._snaps:
            thresholds = task.presort.snap(feature, thresholds, task.weights > 0)[0]
        if best is not None:
            values = task.presort.values[scoring.rows, feature]
            thresholds[thresholds.searchsorted(values[values <= best].max())] = best
        return thresholds, gains / scoring.weights.sum()

    @property
    def _snaps(self) -> bool:
        return self._task.params.snaps

    @cached_property
    def _probe(self) -> Probe:
        return Probe(self._task)

    def _as_shown(self, tree: Tree) -> Tree:
        """The tree with its thresholds where the finished model has them."""
        if self._snaps:
            tree = replace(tree, tests=tree.tests.copy())
            snap_thresholds(self._task, tree)
        return tree

    def _by_class(self, sums: Floats) -> tuple[float, ...]:
        return tuple(sums.tolist()) if self._classes else ()

    def _node(self, node: int) -> NodeWorking:
        tree = self._grown
        settings = self._task.params
        path = {edge.feature: edge for edge in path_conditions(tree, self._schema, node)}
        weight = float(tree.nodes["weight"][node])
        impurity = _per_weight(tree.nodes["impurity"][node], weight)
        bits = impurity if self._classes else None
        if self._classes and weight and not self._task.criterion.in_bits:
            bits = float(entropy(tree.weights[node]))
        candidates: tuple[Candidate, ...] = ()
        if node in self._tree_trace.scorings:
            columns = range(len(self._schema.columns))
            candidates = tuple(self._candidate(node, feature, path) for feature in columns)
        return NodeWorking(
            index=node,
            path=tuple(map(str, path.values())),
            children=tuple(tree.children(node)),
            classes=self._classes,
            counts=self._by_class(tree.counts[node]),
            class_weights=self._by_class(tree.weights[node]),
            rows=float(tree.counts[node].sum()),
            weight=weight,
            value=None if self._classes else float(tree.values[node, 0]),
            entropy=bits,
            criterion=settings.criterion,
            impurity=impurity,
            chosen_by=self._selector.score,
            candidates=candidates,
            outcome=self._outcome(node, candidates, impurity == 0, weight),
            pruning=tuple(map(_step, self._decisions[node])),
            removed_by=self._removed_by(node),
            final_node=self._finals.get(node),
        )

    def _outcome(self, node: int, candidates: tuple[Candidate, ...], pure: bool, weight: float) -> str:
        if not candidates:
            return reasons.unscored_reason(self._task.params, pure, int(self._grown.depths[node]), weight)
        chosen = [candidate for candidate in candidates if candidate.verdict == "chosen"]
        children = self._grown.children(node)
        if self._tree_trace.is_searched and not children and any(each.branches for each in candidates):
            return "A leaf: no test here earns its place in a tree of the size that was chosen."
        if not chosen:
            figures = self._tree_trace.scorings[node].figures
            return f"A leaf: {self._selector.why_no_choice(self._task.params, figures)}."
        if not children:
            return f"A leaf: {MAX_LEAF_NODES} was used up by nodes that gain more."
        joint = "and" if len(children) == 2 else "to"
        return f"Split on {chosen[0].test}, giving nodes {children[0]} {joint} {children[-1]}."

    def _candidate(self, node: int, feature: int, path: Path) -> Candidate:
        scoring = self._tree_trace.scorings[node]
        settings = self._task.params
        record = scoring.candidates[feature]
        weight = float(self._grown.nodes["weight"][node])
        verdict = int(record["verdict"])
        has_test = feature in scoring.splits
        penalty = _per_weight(record["penalty"], weight) if has_test else 0.0
        forced = node == 0 and settings.first_split >= 0
        reason = reasons.verdict_reason(verdict, settings, scoring.needed, forced, penalty)
        if self._tree_trace.is_searched and has_test and not forced:
            reason = self._search_reason(node, feature, path)
            verdict = verdict if self._grown.children(node) else engine.OUTSCORED
        figures = {}
        if verdict != engine.NOT_TRIED:
            named = zip(self._selector.figure_names, scoring.figures[feature].tolist(), strict=True)
            figures = {name: value for name, value in named if not math.isnan(value)}
        blank = Candidate(
            self._schema.columns[feature].name, reasons.VERDICTS[verdict], reason, figures=figures
        )
        if not has_test:
            return blank
        gain = 0.0
        if record["gain"] > ROUNDING * self._grown.nodes["impurity"][node]:
            gain = _per_weight(record["gain"], weight)
        split_info = _per_weight(record["split_info"], weight)
        return replace(
            self._with_branches(blank, scoring, feature, path),
            gain=gain,
            penalty=penalty,
            split_info=split_info,
            gain_ratio=(gain - penalty) / split_info if split_info else 0.0,
        )

    def _search_reason(self, node: int, feature: int, path: Path) -> str:
        scoring = self._tree_trace.scorings[node]
        if not self._grown.children(node):
            return "not worth another leaf"
        own = self._grown.tests[self._grown.nodes["first_test"][node]]
        if feature != own["feature"]:
            gains_more = scoring.candidates["gain"][feature] > own["gain"] * (1 + ROUNDING)
            return "gains more here, but the search found a better whole tree" if gains_more else "lower gain"
        if scoring.bettered_by is None:
            return "chosen by the search"
        best = edge_conditions(_stump(scoring.bettered_by, 2, False), self._schema, 0, path)[0]
        gain = _per_weight(scoring.bettered_by.test["gain"][0], self._grown.nodes["weight"][node])
        return f"chosen by the search, over {best}, which gains {figure(gain)}"

    def _with_branches(self, blank: Candidate, scoring: Scoring, feature: int, path: Path) -> Candidate:
        split = scoring.splits[feature]
        column = self._schema.columns[feature]
        values = self._task.presort.values[scoring.rows, feature]
        n_branches = int(scoring.candidates["n_children"][feature])
        stump = self._as_shown(_stump(split, n_branches, bool(np.isnan(values).any())))
        sides = _sides(split, values)
        branches = tuple(
            self._branch(str(edge), scoring.rows[sides == side], scoring.weights[sides == side])
            for side, edge in enumerate(edge_conditions(stump, self._schema, 0, path))
        )
        known = self._branch("", scoring.rows[sides >= 0], scoring.weights[sides >= 0])
        threshold = float(stump.tests["threshold"][0])
        one_a_level = len(split.levels) > 0 and len(split.levels) == len(set(split.levels["branch"]))
        return replace(
            blank,
            test=quote(column.name)
            if one_a_level or (len(split.levels) and n_branches > 2)
            else branches[0].condition,
            threshold=threshold if math.isfinite(threshold) and not column.has_levels else None,
            branches=branches,
            known_share=1.0 if sides.min() >= 0 else known.weight / float(scoring.weights.sum()),
            impurity_before=known.impurity,
            impurity_after=_per_weight(
                sum(branch.weight * branch.impurity for branch in branches), known.weight
            ),
        )

    def _branch(self, condition: str, rows: Rows, weights: Floats) -> Branch:
        if not len(rows):
            return Branch(condition, 0.0, (0.0,) * len(self._classes), 0.0)
        sums, impurity = self._probe.describe(rows, weights)
        weight = float(sums.sum())
        return Branch(condition, weight, self._by_class(sums), _per_weight(impurity, weight))

    def _lineage(self, node: int) -> list[int]:
        """The node and those above it, root first."""
        nodes = []
        while node >= 0:
            nodes.append(node)
            node = int(self._grown.parents[node])
        return nodes[::-1]

    def _removed_by(self, node: int) -> int | None:
        lineage = self._lineage(node)
        for above in lineage[:-1]:
            for decision in self._decisions[above]:
                is_raised = node in self._lineage(decision.raised_child)
                spared = {"kept": True, "leaf": False, "regrown": is_raised}
                if not spared.get(decision.action, is_raised or decision.raised_child in lineage):
                    return above
        return None


def _per_weight(total: float, weight: float) -> float:
    """A total per unit of weight, without the specks below 0 that rounding leaves."""
    return max(0.0, float(total) / weight) if weight else 0.0


def _step(decision: PruningDecision) -> PruningStep:
    finite = {name: value for name, value in decision.figures.items() if math.isfinite(value)}
    reason = reasons.decision_reason(replace(decision, figures=finite))
    return PruningStep(decision.stage, decision.action, finite, reason)


def _stump(split: CandidateSplit, n_branches: int, saw_missing: bool) -> Tree:
    """As much of a tree as it takes to word the split's branches."""
    root = np.zeros(1, NODE)
    empty = np.zeros((1, 1))
    root["first_child"] = 1
    root["n_children"] = n_branches
    root["n_tests"] = 1
    root["missing"] = split.missing
    root["saw_missing"] = saw_missing
    return Tree(root, split.test, split.levels, empty, empty, empty)


def _sides(split: CandidateSplit, values: Floats) -> Rows:
    """The branch in which each value was scored; negative if it was left out."""
    if len(split.levels):
        levels = split.levels["level"]
        places = np.searchsorted(levels, values).clip(max=len(levels) - 1)
        sides = np.where(levels[places] == values, split.levels["branch"][places], -1)
    else:
        sides = (values > split.test["threshold"][0]).astype(np.int32)
    return np.where(np.isnan(values), split.missing, sides)
