"""Trees that lack one column, or start with another, each set beside the tree itself on the same folds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gainwood.analysis.stability.changes import Alternative, Alternatives, Change
from gainwood.analysis.stability.contests import first_splits
from gainwood.analysis.stability.resampling import check_count
from gainwood.analysis.stability.subject import Subject, prepared, refit, training_and_model
from gainwood.arrays import Floats
from gainwood.data import Target
from gainwood.data.events import with_exposure
from gainwood.engine.columns.presort import Presort
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError
from gainwood.learners import Learner
from gainwood.learners.training.folds import Fold, FoldKeys, for_each_fold, standard_error
from gainwood.learners.training.recounting import end_statistics
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.model import Model
from gainwood.model.text.conditions import quote

N_FOLDS = 5
N_FIRST_SPLITS = 2  # other columns that are tried at the root


def alternatives(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    n: int = 5,
    sample_weight: Any = None,
    groups: Any = None,
    time: Any = None,
    weights_are: str = "auto",
    exposure: Any = None,
) -> Alternatives:
    """Find other trees, and what each would cost on held-out rows.

    It tries the tree without each column that it uses, and with each of the two best other columns first.

    Parameters
    ----------
    estimator : Model or gainwood estimator
        A single tree. An estimator that is not fitted is fitted on these rows first, and is not changed.
    X : array-like or data frame of shape (n_samples, n_features)
        The training rows. Include the columns that the tree does not use, since they can stand in for others.
    y : array-like of shape (n_samples,)
        The target. Rows without one are left out.
    n : int, default=5
        The most trees to return. The price of every change is still printed, and kept in `tried`.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights, for both the fits and the measures. None takes the column that the model was fitted with.
    groups : array-like of shape (n_samples,), default=None
        A label for each row, such as its customer. A group's rows stay in one fold.
    time : array-like of shape (n_samples,), default=None
        A date or number for each row. The folds then test later rows on trees of earlier ones.
    weights_are : "auto", "counts" or "relative", default="auto"
        As for `evaluate`.
    exposure : array-like of shape (n_samples,), default=None
        For a rate, the exposure in which `y` counts each row's events.

    Returns
    -------
    alternatives : Alternatives
        A sequence, best first. Each has a `model` that is fitted on all the rows.

    Notes
    -----
    Skill is the share of a single leaf's error that a tree removes on the rows held out of 5 folds: the Brier
    skill for classes, R² for a number, and the deviance explained for events.
    The automatic tree keeps its number of leaves, and all its
    variants get the same shorter search. Another column may carry what a dropped one did, so dropping a
    sensitive column does not by itself make a tree fair.
    """
    y = with_exposure(y, exposure)
    check_count("n", n, 1)
    keys = FoldKeys.of(X, groups, time)
    training, model = training_and_model(estimator, X, y, sample_weight, keys, weights_are)
    if model and model.roles.time and training.keys.times is None and training.keys.groups is None:
        raise GainwoodError(
            f"the model was fitted with the times in {model.roles.time!r}, which these rows lack: give time"
        )
    with WorkerPool(training.n_threads) as pool:
        return alternatives_of(prepared(training, model, pool), n, pool)


class Variant(NamedTuple):
    text: str
    learner: Learner
    without: int | None = None

    def rows(self, whole: TrainingSet, pool: WorkerPool) -> TrainingSet:
        """A dropped column stays in its place with no values, so the new tree reads the same tables."""
        if self.without is None:
            return whole
        values = whole.presort.values.copy(order="F")
        values[:, self.without] = np.nan
        return replace(whole, presort=Presort(values, whole.presort.coded, pool))


def alternatives_of(subject: Subject, n: int, pool: WorkerPool) -> Alternatives:
    variants = _variants(subject)
    n_kept = min(n, len(variants))
    scorer = _Scorer(subject, subject.hold_out.folds(N_FOLDS))
    step = 1 / (1 + len(variants) + n_kept / N_FOLDS)
    with pool.stage(0.0, step):
        own = scorer.skills(Variant("", subject.learner), pool)
    changes = []
    for number, variant in enumerate(variants, 1):
        with pool.stage(number * step, (number + 1) * step):
            differences = scorer.skills(variant, pool) - own
        changes.append(Change(variant.text, scorer.mean(differences), scorer.standard_error(differences)))

    order = sorted(range(len(variants)), key=lambda k: -changes[k].difference)
    with pool.stage((1 + len(variants)) * step, 1.0):
        best = [Alternative(**vars(changes[k]), model=_fitted(subject, variants[k], pool)) for k in order[:n]]
    return Alternatives(best, [changes[k] for k in order], scorer.mean(own), scorer.n_folds, subject.model)


def _variants(subject: Subject) -> list[Variant]:
    learner = subject.learner
    names = subject.rows.schema.inputs.names
    forced = learner.common_params(subject.rows)["first_split"]
    variants = []
    for feature in subject.model.used_features:
        if feature < len(names):
            own = replace(learner, first_split=None) if feature == forced else learner
            variants.append(Variant(f"without {quote(names[feature])}", own, feature))
    root = subject.model.nodes[0].feature
    others = [feature for feature in first_splits(subject) if feature < len(names) and names[feature] != root]
    for feature in others[:N_FIRST_SPLITS]:
        name = names[feature]
        variants.append(Variant(f"starting with {quote(name)}", replace(learner, first_split=name)))
    return variants


def _fitted(subject: Subject, variant: Variant, pool: WorkerPool) -> Model:
    rows = variant.rows(subject.rows, pool)
    model = refit(variant.learner, rows, Fold(rows.row_weights, np.zeros(len(rows.row_weights))), pool)
    model = replace(model, roles=subject.model.roles)
    n_inputs = len(rows.schema.inputs.columns)
    table = subject.table_for(model)
    model.findings["training"] = rows.record(k for k in model.used_features if k < n_inputs)
    model.findings["training"] |= end_statistics(model, table, rows)
    return model


class _Scorer:
    """Its arrays have an item for each test row of each fold. Class weights count, as they do in a fit."""

    def __init__(self, subject: Subject, folds: Sequence[Fold]) -> None:
        self._subject = subject
        self._folds = folds
        self.n_folds = len(folds)
        rows = subject.rows
        self._target = Target(rows.target, rows.targets) if rows.events is None else rows.events.target
        tested = np.concatenate([np.flatnonzero(fold.test) for fold in folds])
        self._counts = np.concatenate([fold.test[fold.test > 0] for fold in folds])
        weights = np.concatenate([self._weighted(fold.test)[fold.test > 0] for fold in folds])
        self._shares = weights / weights.sum()
        self._units = None if subject.spreads_counts else subject.hold_out.units[tested]
        baselines = []
        for fold in folds:
            baseline = subject.model.target_kind.baseline_of(self._target, self._weighted(fold.train))
            baselines.append(self._errors(np.tile(baseline, (len(rows.targets), 1)), fold))
        self._baseline_errors = np.concatenate(baselines)

    def skills(self, variant: Variant, pool: WorkerPool) -> Floats:
        """Return a figure for each row, whose mean is the skill."""
        rows = variant.rows(self._subject.rows, pool)

        def errors_in(fold: Fold, pool: WorkerPool) -> Floats:
            model = refit(variant.learner, rows, fold, pool)
            return self._errors(model.answers.estimate(self._subject.table_for(model).values, 1), fold)

        errors = np.concatenate(for_each_fold(self._folds, errors_in, pool, side_by_side=True))
        return (self._baseline_errors - errors) / (self.mean(self._baseline_errors) or 1.0)

    def mean(self, by_row: Floats) -> float:
        return float(np.einsum("i,i->", self._shares, by_row))

    def standard_error(self, by_row: Floats) -> float:
        return standard_error(by_row, self._shares, self._counts, self._units)

    def _weighted(self, weights: Floats) -> Floats:
        rows = self._subject.rows
        if rows.events is not None:
            return weights  # a row's deviance has its exposure in it already
        return replace(rows, row_weights=weights).weighted_by(rows.class_weights)

    def _errors(self, estimates: Floats, fold: Fold) -> Floats:
        tested = fold.test > 0
        errors_of = self._subject.model.target_kind.row_errors(self._target.take(tested))
        return errors_of(estimates[tested])
