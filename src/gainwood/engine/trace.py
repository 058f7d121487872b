"""A record of how trees were grown and pruned, kept only when someone asks for the working.

Nodes are known by their place in the tree as grown, in breadth-first order.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Records
from gainwood.data import Schema
from gainwood.engine.problem import Problem
from gainwood.model.tree import Tree

Stage = Literal["collapse", "local", "global", "complexity"]
Action = Literal["kept", "leaf", "raised", "regrown"]


@dataclass(frozen=True)
class CandidateSplit:
    """A column's best test, as the records of a tree."""

    test: Records  # one TEST record, whose levels start at 0
    levels: Records
    missing: int  # the branch that missing values were scored in, or AS_MISSING if they were left out

    @staticmethod
    def at(node: int, nodes: Records, tests: Records, levels: Records) -> "CandidateSplit":
        """A copy of a node's primary test."""
        test = tests[nodes["first_test"][node] :][:1].copy()
        own = levels[test["first_level"][0] :][: test["n_levels"][0]].copy()
        test["first_level"] = 0
        return CandidateSplit(test, own, int(nodes["missing"][node]))


@dataclass(frozen=True)
class Scoring:
    """The candidate list at one node."""

    rows: NDArray[np.integer]
    weights: Floats
    candidates: Records  # a CANDIDATE record for each column
    splits: dict[int, CandidateSplit]  # by column, for those that have a test
    needed: float  # the gain, per unit of weight, that a contender had to reach
    figures: Floats  # the selector's own, a row for each column
    bettered_by: CandidateSplit | None = (
        None  # where a search chose a test that is not its column's best, that best
    )


@dataclass(frozen=True)
class PruningDecision:
    """What one stage of pruning made of one node, and the figures that it compared."""

    node: int
    stage: Stage
    action: Action
    figures: dict[str, float]
    raised_child: int = -1  # the child that was tried in its place


@dataclass
class TreeTrace:
    """One tree. A node without a scoring was too small, too pure or too deep to be scored.

    Once a child is raised into a node's place, later decisions on that place name the child.
    """

    problem: Problem
    grown: Tree
    scorings: dict[int, Scoring]
    decisions: list[PruningDecision] = field(default_factory=list)
    is_searched: bool = False  # then `grown` is the final tree, and gain alone chose none of its tests

    def origins(self, final: Tree) -> list[int]:
        """For each node of the final tree, its place in the tree as grown, or -1."""
        raised_at = {
            decision.node: decision for decision in self.decisions if decision.action in ("raised", "regrown")
        }
        origins = [0] + [-1] * (len(final.nodes) - 1)
        for node in final.nodes["n_children"].nonzero()[0].tolist():
            regrown = False
            while decision := raised_at.get(origins[node]):
                origins[node] = decision.raised_child
                regrown = regrown or decision.action == "regrown"
            if origins[node] >= 0 and not regrown:
                children = final.children(node)
                origins[children.start : children.stop] = _same_children(
                    final, node, self.grown, origins[node]
                )
        return origins


def _same_children(final: Tree, node: int, grown: Tree, origin: int) -> list[int]:
    """Pruning may add, drop or merge the leaves of a test on levels, so branches are matched by level."""
    now = dict(final.level_map(final.nodes["first_test"][node]).tolist())
    then = dict(grown.level_map(grown.nodes["first_test"][origin]).tolist())
    children = final.children(node)
    old_children = grown.children(origin)
    if now == then and len(children) == len(old_children):
        return list(old_children)
    sources: list[set[int]] = [set() for _ in children]
    for level, branch in now.items():
        if branch >= 0 and level in then:
            sources[branch].add(old_children[then[level]])
    return [source.pop() if len(source) == 1 else -1 for source in sources]


class FitTrace(list[TreeTrace]):
    """A record for each tree that is, or is the source of, a part of the model."""

    schema: Schema  # with the levels of every column, of which the model keeps only those that it uses

    def record_decision(
        self, node: int, stage: Stage, action: Action, raised: int = -1, **figures: float
    ) -> None:
        if node >= 0:  # nodes that pruning grew afresh are not in the tree as grown
            figures = {name: float(figure) for name, figure in figures.items()}
            self[-1].decisions.append(PruningDecision(int(node), stage, action, figures, int(raised)))
