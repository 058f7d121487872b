"""Refits a tree on halves of its rows, and measures how much its tests and its answers vary."""

import math
from collections import Counter
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from gainwood.analysis.stability.contests import Contest, Contests
from gainwood.analysis.stability.halves import for_a_half, halves
from gainwood.analysis.stability.results import SplitSupport, Stability, Thresholds, thresholds_in
from gainwood.analysis.stability.subject import Subject, prepared, refit, training_and_model
from gainwood.arrays import Floats
from gainwood.data import Column
from gainwood.data.derived import credit_inputs
from gainwood.data.events import with_exposure
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError
from gainwood.learners.training.columns import described
from gainwood.learners.training.folds import Fold, FoldKeys, for_each_fold
from gainwood.model.model import Model, require_single_tree
from gainwood.model.text.conditions import Cut

TAIL = 0.05  # of a node's best thresholds, at each end, that its range leaves out


def stability(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    n_resamples: int = 20,
    sample_weight: Any = None,
    groups: Any = None,
    weights_are: str = "auto",
    random_state: int | None = 0,
    exposure: Any = None,
) -> Stability:
    """Measure how much a tree's tests and answers would change with other rows.

    Parameters
    ----------
    estimator : Model or gainwood estimator
        A single tree. An estimator that is not fitted is fitted on these rows first, and is not changed.
    X : array-like or data frame of shape (n_samples, n_features)
        The training rows. Include the columns that the tree does not use, since they are its rivals.
    y : array-like of shape (n_samples,)
        The target. Rows without one are left out.
    n_resamples : int, default=20
        The number of refits. A share near 50% has a standard error of 11 points with 20, and 5 with 100.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights, for both the fits and the measures. None takes the column that the model was fitted with.
    groups : array-like of shape (n_samples,), default=None
        A label for each row, such as its customer. A resample takes all of a group's rows, or none.
    weights_are : "auto", "counts" or "relative", default="auto"
        As for `evaluate`. With "counts", each of a row's cases is drawn on its own.
    random_state : int or None, default=0
        The seed of the resamples.
    exposure : array-like of shape (n_samples,), default=None
        For a rate, the exposure in which `y` counts each row's events.

    Returns
    -------
    stability : Stability
        Print it, or draw it with `plot` and `plot_curve("thresholds")`.

    Notes
    -----
    Each resample is a random half of the rows. Two such halves differ about as much as two fresh tables of
    the full size. A limit in rows, such as `min_samples_leaf`, is halved with them. The automatic tree is
    refitted with its number of leaves, and does not choose a size again. An edited tree's tests are judged as
    they stand, and the refits are its learner's, without the edits.

    A test's support is about that test alone. The automatic and optimal trees look ahead, so they may rightly
    pick a column that another beats on the spot; `alternatives` compares whole trees.
    """
    y = with_exposure(y, exposure)
    check_count("n_resamples", n_resamples, 2)
    if random_state is not None:
        check_count("random_state", random_state, 0)
    keys = FoldKeys.of(X, groups, None)
    training, model = training_and_model(estimator, X, y, sample_weight, keys, weights_are)
    with WorkerPool(training.n_threads) as pool:
        return stability_of(prepared(training, model, pool), n_resamples, random_state, pool)


def check_count(name: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise GainwoodError(f"{name} must be a whole number, {least} or more, not {value!r}")


def stability_of(subject: Subject, n_resamples: int, seed: int | None, pool: WorkerPool) -> Stability:
    folds = halves(subject, n_resamples, seed)
    learner = for_a_half(subject.learner)
    contests = Contests(subject)

    def resample(fold: Fold, pool: WorkerPool) -> tuple[Model, list[Contest]]:
        with pool.stage(0.0, 0.6):
            model = refit(learner, subject.rows, fold, pool)
        with pool.stage(0.6, 1.0):
            return model, contests.on(fold.train, pool)

    outcomes = for_each_fold(folds, resample, pool, side_by_side=True)
    refits = [model for model, _ in outcomes]
    by_node = zip(*(own for _, own in outcomes), strict=True)
    schema = described(subject.rows, set(contests.features.values()))
    splits = {
        node: _support(subject, schema.columns[feature], feature, own)
        for (node, feature), own in zip(contests.features.items(), by_node, strict=True)
    }
    flip_rate, spread = _variation(subject, refits, folds, pool.size)
    return Stability(
        model=subject.model,
        n_resamples=n_resamples,
        n_rows=subject.n_cases,
        flip_rate=flip_rate,
        spread=spread,
        columns=_column_shares(subject, refits),
        splits=splits,
        _answer_spread=_answer_spread(subject, pool.size),
        refit_thresholds=Thresholds.joined([thresholds_in(model) for model in refits]),
    )


def _support(subject: Subject, column: Column, feature: int, contests: Sequence[Contest]) -> SplitSupport:
    """Columns that tie share the win. If no other column ever wins, the rival is the usual runner-up."""
    names = subject.rows.schema.names
    wins = np.zeros(len(names))
    for contest in contests:
        if contest.winners:
            wins[contest.winners] += 1 / len(contest.winners)
    wins /= len(contests)
    support = float(wins[feature])
    wins[feature] = 0
    runners_up = Counter(contest.runner_up for contest in contests if contest.runner_up is not None)
    rival = None
    if wins.any():
        rival = names[wins.argmax()]
    elif runners_up:
        rival = names[runners_up.most_common(1)[0][0]]
    cuts = [] if column.has_levels else [contest.cut for contest in contests if contest.cut]
    return SplitSupport(column, support, rival, float(wins.max()), _middle_range(cuts))


def _middle_range(cuts: list[Cut]) -> tuple[Cut, Cut] | None:
    if not cuts:
        return None
    ordered = sorted(cuts, key=lambda cut: cut.threshold)
    n_tail = int(TAIL * len(cuts))
    return ordered[n_tail], ordered[-1 - n_tail]


def _column_shares(subject: Subject, refits: list[Model]) -> dict[str, float]:
    """A surrogate is no test of its column. A test of a component is one of each of its inputs."""
    names = subject.rows.schema.inputs.names
    counts = np.zeros(len(names))
    for model in refits:
        tree = require_single_tree(model, "stability").tree
        features = tree.tests["feature"][tree.nodes["first_test"][tree.nodes["n_children"] > 0]]
        n_tests = np.bincount(features, minlength=len(model.schema.columns)).astype(np.float64)
        counts += credit_inputs(n_tests, model.schema) > 0
    return {names[k]: float(counts[k] / len(refits)) for k in np.argsort(-counts, kind="stable")}


def _variation(
    subject: Subject, refits: list[Model], folds: Sequence[Fold], n_threads: int
) -> tuple[float | None, float]:
    """Return the flip rate and the spread, over the pairs of refits that both left a row out."""
    weights = subject.rows.row_weights
    has_classes = subject.model.has_classes
    centre = subject.model.answers.estimate(subject.rows.presort.values, n_threads)
    estimate_sums = np.zeros(centre.shape)
    square_sums = np.zeros(len(weights))
    votes = np.zeros(centre.shape)
    n_unseen = np.zeros(len(weights))
    n_self_pairs = np.zeros(len(weights))
    for model, fold in zip(refits, folds, strict=True):
        rows = np.flatnonzero(fold.test > 0)
        unseen = np.zeros(len(weights))  # the part of each row's cases
        unseen[rows] = fold.test[rows] / weights[rows]
        values = subject.table_for(model).values
        deviations = model.answers.estimate(values, n_threads) - centre  # which keeps the squares small
        square_sums += unseen * np.einsum("ij,ij->i", deviations, deviations)
        estimate_sums += unseen[:, None] * deviations
        n_unseen += unseen
        n_self_pairs += unseen**2
        if has_classes:
            votes[rows, model.answers.decide(values, n_threads)[rows]] += unseen[rows]

    def total(by_row: Floats) -> float:
        return max(float(np.einsum("i,i->", weights, by_row)), 0.0)

    n_pairs = total(n_unseen**2 - n_self_pairs)  # in either order
    if n_pairs == 0:
        raise GainwoodError("no row was left out by two refits, so none can be compared: use more resamples")
    variance = total(n_unseen * square_sums - np.einsum("ij,ij->i", estimate_sums, estimate_sums)) / n_pairs
    if not has_classes:
        return None, math.sqrt(variance)
    flip_rate = total(n_unseen**2 - np.einsum("ij,ij->i", votes, votes)) / n_pairs
    return flip_rate, math.sqrt(variance / 2)  # what one class gains, others lose


def _answer_spread(subject: Subject, n_threads: int) -> float:
    """How much the tree's own answers differ from row to row, on the scale of the spread."""
    weights = subject.rows.row_weights
    estimates = subject.model.answers.estimate(subject.rows.presort.values, n_threads)
    deviations = estimates - np.average(estimates, 0, weights)
    variance = np.average(np.einsum("ij,ij->i", deviations, deviations), weights=weights)
    return math.sqrt(variance / 2 if subject.model.has_classes else variance)
