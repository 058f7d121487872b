"""Which column gives the best test at each of the tree's nodes, on a part of the rows that reach it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gainwood.analysis.stability.subject import Subject
from gainwood.arrays import Floats
from gainwood.engine import params as engine
from gainwood.engine.growth.probe import Probe
from gainwood.engine.growth.reopening import OpenTree
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.engine.trace import Scoring
from gainwood.learners.params import MIN_CASES
from gainwood.model.text.conditions import Cut


class Contest(NamedTuple):
    """One node, on one resample."""

    winners: list[int]  # several in a tie, and none if no column has a test
    runner_up: int | None  # the column of highest gain, other than the node's own
    cut: Cut | None  # the best threshold of the node's own column


NO_CONTEST = Contest([], None, None)


class Contests:
    """The learner scores tests as it does in growth. Only its limits on the size of a branch hold."""

    def __init__(self, subject: Subject) -> None:
        self._weights = subject.rows.row_weights
        _, task, factors = subject.learner.growth_setup(subject.rows)
        tree = subject.tree
        inner = np.flatnonzero(tree.nodes["n_children"]).tolist()
        features = tree.tests["feature"][tree.nodes["first_test"][inner]].tolist()
        self.features: dict[int, int] = dict(zip(inner, features, strict=True))  # by node
        self._entries = OpenTree(tree, task, factors).rows_at(inner)
        self._task = _unlimited(task, share=0.5)

    def on(self, half: Floats, pool: WorkerPool) -> list[Contest]:
        """Return one for each of the `features`, on the rows with these weights."""
        probe = Probe(self._task)
        kept = np.divide(half, self._weights, out=np.zeros(len(half)), where=half > 0)
        contests = []
        for node, feature in self.features.items():
            pool.check()
            rows, weights = self._entries[node]
            weights = weights * kept[rows]
            drawn = np.flatnonzero(weights > 0)
            scoring = probe.scoring(rows[drawn], weights[drawn], only=feature) if len(drawn) > 1 else None
            contests.append(NO_CONTEST if scoring is None else _contest(scoring, feature))
        return contests


def first_splits(subject: Subject) -> list[int]:
    """Return the columns that have a test on all the rows: the learner's choice, and then by gain."""
    task = _unlimited(subject.learner.growth_setup(subject.rows).task, share=1.0)
    scoring = Probe(task).scoring(*task.entries)
    if scoring is None:
        return []
    gains = _net_gains(scoring)
    gains[scoring.candidates["verdict"] == engine.CHOSEN] = np.inf
    return [feature for feature in np.argsort(-gains, kind="stable").tolist() if gains[feature] > 0]


def _unlimited(task: GrowthTask, share: float) -> GrowthTask:
    """Every column competes, and the least size of a branch is that for this share of the rows."""
    own = task.params
    params = replace(
        own,
        first_split=-1,
        max_features=engine.UNLIMITED,
        max_surrogates=0,
        min_gain=0.0,
        min_risk=-1.0,
        alpha=1.0,
        min_split_rows=2,
        min_split_weight=0.0,
        min_leaf_rows=math.ceil(share * own.min_leaf_rows),
        min_leaf_weight=share * own.min_leaf_weight,
        min_cases=max(share * own.min_cases, min(own.min_cases, MIN_CASES.default)),  # as in the refits
    )
    return replace(task, params=params)


def _net_gains(scoring: Scoring) -> Floats:
    candidates = scoring.candidates
    return np.where(candidates["n_children"] > 0, candidates["gain"] - candidates["penalty"], 0.0)


def _winners(scoring: Scoring) -> list[int]:
    """A tie that the selector's own figures break, as between two p-values of 0, is no tie."""
    verdicts = scoring.candidates["verdict"]
    chosen: list[int] = np.flatnonzero(verdicts == engine.CHOSEN).tolist()
    if not chosen:
        return []
    figures = scoring.figures
    tied = np.flatnonzero(verdicts == engine.TIED).tolist()
    return chosen + [feature for feature in tied if np.allclose(figures[feature], figures[chosen[0]])]


def _contest(scoring: Scoring, feature: int) -> Contest:
    gains = _net_gains(scoring)
    gains[feature] = 0
    runner_up = int(gains.argmax())
    cut = None
    if feature in scoring.splits:
        test = scoring.splits[feature].test[0]
        if not test["n_levels"] and math.isfinite(test["threshold"]):
            cut = Cut(float(test["threshold"]), float(test["below"]), float(test["above"]))
    return Contest(_winners(scoring), runner_up if gains[runner_up] > 0 else None, cut)
