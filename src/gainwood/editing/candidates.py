"""Every column's best test at a node, with what it would put in each branch."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from gainwood.data.schema import Level
from gainwood.editing.context import EditContext, Entries, Revision
from gainwood.editing.editable_tree import Part, tree_of
from gainwood.editing.splitting import Sides, sides_of
from gainwood.engine import params as engine
from gainwood.engine.growth.finishing import snap_thresholds
from gainwood.engine.growth.probe import Probe
from gainwood.engine.pool import WorkerPool
from gainwood.engine.selectors import SELECTORS
from gainwood.model.text.conditions import class_text, edge_conditions, path_conditions, quote
from gainwood.model.text.numbers import count_text, percent
from gainwood.model.text.tables import Grid, as_data, as_html, as_text

MAX_BRANCHES = 6  # of one test, that are printed
MAX_CLASSES = 7  # whose rates are all printed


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
    p_value: float | None = None  # the column's, adjusted, if the learner ranks by that


class Candidates(list[Candidate]):
    """Best first. A column with no possible test is left out."""

    heading: str
    shown_classes: tuple[Level, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"candidates": as_data([asdict(candidate) for candidate in self])}

    def _grid(self) -> Grid:
        labels = self.shown_classes
        has_p_values = any(candidate.p_value is not None for candidate in self)
        grid = [
            [
                "column",
                "p-value" if has_p_values else "gain",
                "rows",
                *(list(map(class_text, labels)) or ["mean"]),
                "branch",
            ]
        ]
        for candidate in self:
            score = f"{candidate.gain:.4g}"
            if has_p_values:
                score = "-" if candidate.p_value is None else f"{candidate.p_value:.3g}"
            for place, branch in enumerate(candidate.branches[:MAX_BRANCHES]):
                column_and_score = ["", ""] if place else [quote(candidate.feature), score]
                if isinstance(branch.value, dict):
                    values = [percent(branch.value[label]) for label in labels]
                else:
                    values = [f"{branch.value:.5g}"]
                grid.append([*column_and_score, count_text(branch.rows), *values, branch.condition])
            if n_more := len(candidate.branches[MAX_BRANCHES:]):
                grid.append([*[""] * (len(grid[0]) - 1), f"and {n_more:,} more"])
        return grid if self else []

    def __repr__(self) -> str:
        return as_text(self.heading, [self._grid()], [], words_last=True)

    def _repr_html_(self) -> str:
        return as_html(self.heading, [self._grid()], [], words_last=True)


def candidates_at(
    context: EditContext, revision: Revision, node: int, classes: tuple[Level, ...]
) -> Candidates:
    found = Candidates(_ranked(context, revision, node) if revision.editable[node].weight else ())
    found.heading = (
        f"Each column's best test at node {node}" if found else f"No column has a test at node {node}."
    )
    found.shown_classes = classes
    return found


def _ranked(context: EditContext, revision: Revision, node: int) -> Iterator[Candidate]:
    entries = context.entries(revision, node)
    with WorkerPool(context.n_threads) as pool:
        task = context.local_task(entries, list(range(len(context.schema.columns))), pool)
    if not (scoring := Probe(task).scoring(task.rows, task.weights)):
        return
    gains = scoring.candidates["gain"].clip(min=0) / entries.weights.sum()
    schema = context.described
    is_chosen = scoring.candidates["verdict"] == engine.CHOSEN
    selector = SELECTORS[task.params.policies.selector]
    if selector.by_gain_alone:
        # The engine's own choice wins a tie, whatever the rounding.
        gains[is_chosen] = gains[list(scoring.splits)].max(initial=0)
    place = revision.editable.below(0).index(node)
    rows = _NodeRows(context, entries)
    path = {each.feature: each for each in path_conditions(revision.editable.tree(), schema, place)}
    keys = {each: selector.sort_key(gains[each], scoring.figures[each]) for each in scoring.splits}
    for feature in sorted(keys, key=lambda each: (keys[each], not is_chosen[each])):
        best = scoring.splits[feature]
        cells = task.presort.values[:, feature]
        sides = sides_of(best.test, best.levels, cells)
        n_branches = int(scoring.candidates["n_children"][feature])
        has_missing = bool(np.isnan(cells).any())
        part = Part(tuple(range(n_branches)), best.test, best.levels, best.missing, has_missing)
        stump = tree_of([part, *[Part()] * n_branches], 1)
        if task.params.snaps:
            snap_thresholds(task, stump)
        sides[sides < 0] = best.missing
        edges = list(map(str, edge_conditions(stump, schema, 0, path)))
        figures = dict(zip(selector.figure_names, scoring.figures[feature].tolist(), strict=True))
        p_value = figures.get("p_value", np.nan)
        yield Candidate(
            schema.names[feature],
            float(gains[feature]),
            rows.branches(edges, sides),
            None if np.isnan(p_value) else p_value,
        )


class _NodeRows:
    """A node's rows with the user's weights, which class weights and costs have not changed."""

    def __init__(self, context: EditContext, entries: Entries) -> None:
        self._shares = entries.weights / context.task.weights[entries.rows]
        self._weights = self._shares * context.given.row_weights[entries.rows]
        self._targets = context.task.targets[entries.rows]
        self._classes = context.target.levels

    def branches(self, conditions: list[str], sides: Sides) -> tuple[Branch, ...]:
        """Summarise the rows of each branch. A row with a negative side is in none."""
        slots = sides.clip(min=-1) + 1
        n_slots = len(conditions) + 1
        width = len(self._classes)
        sizes, totals = (np.bincount(slots, each, n_slots)[1:] for each in (self._shares, self._weights))
        totals[totals == 0] = 1
        if width:
            sums = np.bincount(slots * width + self._targets.astype(np.intp), self._weights, n_slots * width)
            rates = sums.reshape(n_slots, width)[1:] / totals[:, None]
            values = [dict(zip(self._classes, own, strict=True)) for own in rates.tolist()]
        else:
            values = (np.bincount(slots, self._weights * self._targets, n_slots)[1:] / totals).tolist()
        return tuple(map(Branch, conditions, sizes.tolist(), values))
