"""Every column's best test at a node, with what it would put in each branch."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from gainwood.analysis.grids import Grid, as_data, as_html, as_text
from gainwood.data.schema import Level
from gainwood.editing.bench import Bench, Entries, Revision
from gainwood.editing.outline import Part, tree_of
from gainwood.editing.splitting import sides_of
from gainwood.engine import params as engine
from gainwood.engine.growth.finishing import snap_thresholds
from gainwood.engine.growth.probe import Probe
from gainwood.engine.pool import WorkerPool
from gainwood.model.conditions import class_text, edge_conditions, path_conditions, quote
from gainwood.model.text import count_text, percent

MOST_BRANCHES = 6  # of one test, that are printed


@dataclass(frozen=True)
class Branch:
    condition: str
    rows: float  # without any that would be shared among the branches
    value: float | dict[Level, float]  # the mean, or each class's rate


@dataclass(frozen=True)
class Candidate:
    feature: str
    gain: float  # by the learner's criterion, for each unit of weight
    branches: tuple[Branch, ...]


class Candidates(list[Candidate]):
    """Best first. A column with no test to offer is left out."""

    heading: str
    shown_class: Level | None

    def to_dict(self) -> dict[str, Any]:
        return {"candidates": as_data([asdict(candidate) for candidate in self])}

    def _grid(self) -> Grid:
        label = self.shown_class
        grid = [["column", "gain", "rows", "mean" if label is None else class_text(label), "branch"]]
        for candidate in self:
            for place, branch in enumerate(candidate.branches[:MOST_BRANCHES]):
                lead = ["", ""] if place else [quote(candidate.feature), f"{candidate.gain:.4g}"]
                value = (
                    percent(branch.value[label])
                    if isinstance(branch.value, dict) and label is not None
                    else f"{branch.value:.5g}"
                )
                grid.append([*lead, count_text(branch.rows), value, branch.condition])
            if n_more := len(candidate.branches[MOST_BRANCHES:]):
                grid.append(["", "", "", "", f"and {n_more:,} more"])
        return grid if self else []

    def __repr__(self) -> str:
        return as_text(self.heading, [self._grid()], [], words_last=True)

    def _repr_html_(self) -> str:
        return as_html(self.heading, [self._grid()], [], words_last=True)


def candidates_at(bench: Bench, revision: Revision, node: int, shown_class: Level | None) -> Candidates:
    found = Candidates(_ranked(bench, revision, node) if revision.outline[node].weight else ())
    found.heading = (
        f"Each column's best test at node {node}" if found else f"No column has a test at node {node}."
    )
    found.shown_class = shown_class
    return found


def _ranked(bench: Bench, revision: Revision, node: int) -> Iterator[Candidate]:
    entries = bench.entries(revision, node)
    with WorkerPool(bench.n_threads) as pool:
        task = bench.local_task(entries, list(range(len(bench.schema.columns))), pool)
    if not (scoring := Probe(task).scoring(task.rows, task.weights)):
        return
    gains, schema = scoring.candidates["gain"].clip(min=0) / entries.weights.sum(), bench.described
    if (
        task.params.policies.choice == engine.BEST_GAIN
    ):  # the engine's own choice wins a tie, whatever the rounding
        gains[scoring.candidates["verdict"] == engine.CHOSEN] = gains[list(scoring.offers)].max(initial=0)
    path = {
        each.feature: each
        for each in path_conditions(revision.outline.tree(), schema, revision.outline.below(0).index(node))
    }
    for feature in sorted(
        scoring.offers, key=lambda each: (-gains[each], scoring.candidates["verdict"][each] != engine.CHOSEN)
    ):
        offer, cells = scoring.offers[feature], task.presort.values[:, feature]
        sides, n_branches = (
            sides_of(offer.test, offer.levels, cells),
            int(scoring.candidates["n_children"][feature]),
        )
        part = Part(
            tuple(range(n_branches)), offer.test, offer.levels, offer.missing, bool(np.isnan(cells).any())
        )
        stump = tree_of([part, *[Part()] * n_branches], 1)
        if task.params.placement == engine.OVER_MIDPOINT:
            snap_thresholds(task, stump)
        sides[sides < 0] = offer.missing
        edges = enumerate(edge_conditions(stump, schema, 0, path))
        branches = tuple(
            replace(_branch(bench, entries, sides == side), condition=str(edge)) for side, edge in edges
        )
        yield Candidate(schema.names[feature], float(gains[feature]), branches)


def _branch(bench: Bench, entries: Entries, mask: np.ndarray) -> Branch:
    rows = entries.rows[mask]
    shares = entries.weights[mask] / bench.task.weights[rows]
    weights, targets, classes = (
        shares * bench.given.row_weights[rows],
        bench.task.targets[rows],
        bench.target.levels,
    )
    weights /= weights.sum() or 1
    if not classes:
        return Branch("", float(shares.sum()), float((weights * targets).sum()))
    rates = np.bincount(targets.astype(np.intp), weights, len(classes)).tolist()
    return Branch("", float(shares.sum()), dict(zip(classes, rates, strict=True)))
