"""Cross-validation, or a test table, with a trivial baseline beside the model."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gainwood.analysis.evaluation import verdicts
from gainwood.analysis.evaluation.holding_out import (
    HeldOut,
    Plan,
    cross_validation,
    single_test,
    with_weights_stated,
)
from gainwood.analysis.evaluation.metrics import (
    MEASURES,
    Outcomes,
    Scores,
    auc_of,
    confusion_matrix,
    scores_of,
)
from gainwood.analysis.evaluation.results import Evaluation
from gainwood.analysis.inputs import Training, training_of
from gainwood.data import Column, Table, Target, as_target, conform
from gainwood.data.cells import Cells
from gainwood.data.derived import with_derived
from gainwood.data.matching import Unseen, match_cells
from gainwood.data.target import weights_of
from gainwood.engine.pool import Progress, WorkerPool
from gainwood.errors import GainwoodError, warn
from gainwood.learners.folds import fold_sample
from gainwood.learners.training_set import TrainingSet
from gainwood.model.conditions import quote
from gainwood.model.model import Model
from gainwood.model.predictor import cheapest_class
from gainwood.model.tree import Floats


class _Fold(NamedTuple):
    outcomes: Outcomes
    scores: Scores


class _Round(NamedTuple):
    own: _Fold
    baseline: _Fold
    n_leaves: int
    depth: int
    root: str | None  # None unless the model is one tree
    costs: Floats | None


def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    cv: Any = 10,
    *,
    sample_weight: Any = None,
    test: Any = None,
    weights_are: str = "auto",
) -> Evaluation:
    """Measure how well an estimator's settings predict rows that they did not learn from.

    `cv` is a number of folds, a scikit-learn splitter or a list of (training, test) positions. With
    `test=(X, y)`, one model learns from all the rows and is tested on those. The estimator is left as it is.

    With `weights_are="counts"` a row stands for that many cases, which are dealt among the folds. With
    "relative" it is one case. Whole weights that average over 5 need one or the other.
    """
    training = replace(training_of(estimator, X, y, sample_weight), weights_are=weights_are)
    if test is None:
        return evaluation_of(training, cv)
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise GainwoodError("test must be a pair, (X, y)")
    column = training.target.column
    labels = as_target(test[1], "classification" if column.has_levels else "regression")
    target = widened(column, *match_cells(Cells(labels.column, labels.values), column))
    return evaluation_of(training, test=HeldOut(conform(test[0], training.table.schema), target).checked())


def widened(column: Column, values: Floats, unseen: Unseen) -> Target:
    """A test table's target. Classes that training lacked come last, so that their rows count as errors."""
    column = replace(column, levels=(*column.levels, *dict.fromkeys(unseen.values())))
    values = values.copy()
    values[list(unseen)] = [column.positions[label] for label in unseen.values()]
    return Target(column, values)


def evaluation_of(
    training: Training, cv: Any = 10, test: HeldOut | None = None, progress: Progress | None = None
) -> Evaluation:
    training = with_weights_stated(training)
    learner, table, target, given = training.learner, training.table, training.target, training.weights
    held_out = test or HeldOut(table, target)
    with WorkerPool(training.n_threads, progress) as pool:
        with pool.stage(0.0, 0.02):
            training_set = learner.training_set(table, target, given, pool)
        # Rows that the learner ignores are still tested, and every learner gets the same folds.
        as_given = replace(training_set, row_weights=weights_of(target, given))
        if test is None:
            plan = cross_validation(as_given, cv, training.weights_are)
        else:
            plan = single_test(as_given, test, training.weights_are)
        with pool.stage(0.02, 1.0):
            rounds = list(_rounds(training, training_set, plan, held_out, pool))
    column, costs = held_out.target.column, rounds[0].costs
    outcomes, scores = _pooled([each.own for each in rounds], costs)
    baseline = _pooled([each.baseline for each in rounds], costs)[1]
    spread = _spread([each.own.scores for each in rounds])
    rows = outcomes.weights if training.weights_are == "counts" else np.ones(len(outcomes.truth))
    shares = outcomes.weights / outcomes.weights.sum()
    n_cases = plan.distinct_share / np.sum(shares**2 / rows)  # Kish's effective size
    if test is None:
        n_cases /= 2  # each of two rows helps to predict the other, which doubles the variance
    measure = verdicts.main_measure(training, costs)
    warnings = [
        *plan.warnings,
        *verdicts.count_warnings(training),
        *verdicts.against_baseline(scores, baseline, measure, outcomes, column, n_cases),
        *(verdicts.class_warnings(outcomes, column, target.column, rows) if column.has_levels else ()),
        *verdicts.root_warnings([each.root for each in rounds]),
    ]
    return Evaluation(
        learner=training.learner.name,
        target=column.name,
        n_rows=round(rows.sum()),
        n_folds=0 if test else len(rounds),
        spread=spread,
        fold_scores=[each.own.scores for each in rounds],
        baseline=baseline,
        n_leaves=float(np.mean([each.n_leaves for each in rounds])),
        depth=float(np.mean([each.depth for each in rounds])),
        classes=column.levels,
        confusion=confusion_matrix(outcomes, len(column.levels)) if column.has_levels else None,
        has_costs=costs is not None,
        warnings=warnings,
        **scores,
    )


def _rounds(
    training: Training, training_set: TrainingSet, plan: Plan, held_out: HeldOut, pool: WorkerPool
) -> Iterator[_Round]:
    learner, table, target, given = training.learner, training.table, training.target, training.weights
    whole = weights_of(target, given)
    doubts: list[str] = []  # those that every fold raises
    for turn, (train, tested) in enumerate(plan.rounds):
        with pool.stage(turn / plan.n_rounds, (turn + 1) / plan.n_rounds):
            part = fold_sample(training_set, train > 0, learner.class_weight)
            # Components, too, are fitted on the training rows alone; and a fold may take part of a count.
            if part is None or learner.projection or (train != whole)[train > 0].any():
                part = learner.training_set(learner.projected(table, target, train), target, train, pool)
            model = learner._model(part, learner.learn(part, pool))
        doubts = [
            doubt for doubt in learner.doubts(training_set, model) if doubt and (turn == 0 or doubt in doubts)
        ]
        yield _round(model, _trivial(target, train), held_out._replace(weights=tested), pool.size)
    for doubt in doubts:
        warn(doubt)


def _trivial(target: Target, weights: Floats) -> Floats:
    """The class rates, or the mean, as one row."""
    values = np.nan_to_num(target.values)
    if not target.column.has_levels:
        return np.array([[np.average(values, weights=weights)]])
    totals = np.bincount(values.astype(np.intp), weights, len(target.column.levels))
    return np.array([totals / totals.sum()])


def _round(model: Model, trivial: Floats, held_out: HeldOut, n_threads: int) -> _Round:
    tested = np.asarray(held_out.weights) > 0
    rows = Table(held_out.table.schema, held_out.table.values[tested], narrow=held_out.table.narrow)
    values, answers = model._reader.read(with_derived(rows, model.schema), warns=False).values, model._answers
    truth, weights = held_out.target.values[tested], np.asarray(held_out.weights)[tested]
    n_new = len(held_out.target.column.levels) - len(model.target.levels)
    costs = None if model.costs is None else np.pad(model.costs, (0, n_new), constant_values=1)

    def fold(estimates: Floats, decided: Any) -> _Fold:
        if decided is None:
            outcomes = Outcomes(truth, weights, estimates[:, 0])
            return _Fold(outcomes, scores_of(outcomes, None))
        labels, estimates = truth.astype(np.intp), np.pad(estimates, ((0, 0), (0, n_new)))
        outcomes = Outcomes(truth, weights, decided, estimates[np.arange(len(truth)), labels])
        auc = auc_of(labels, estimates, weights)
        return _Fold(outcomes, scores_of(outcomes, costs) | ({} if auc is None else {"auc": auc}))

    classes = model.target.has_levels
    own = fold(answers.estimate(values, n_threads), answers.decide(values, n_threads) if classes else None)
    constant = cheapest_class(trivial, model.costs).repeat(len(truth)) if classes else None
    baseline = fold(trivial.repeat(len(truth), axis=0), constant)
    return _Round(own, baseline, model.n_leaves, model.depth, _root(model), costs)


def _root(model: Model) -> str | None:
    if (alone := model._answers.only_tree) is None:
        return None
    tree = alone.tree
    if not tree.children(0):
        return "no test"
    return quote(model.schema.columns[tree.tests["feature"][tree.nodes["first_test"][0]]].name)


def _pooled(parts: list[_Fold], costs: Floats | None) -> tuple[Outcomes, Scores]:
    """Different models' probabilities do not rank alike, so the AUC is not pooled."""
    outcomes = Outcomes.pooled([part.outcomes for part in parts])
    areas = [part.scores["auc"] for part in parts if "auc" in part.scores]
    return outcomes, scores_of(outcomes, costs) | ({"auc": float(np.mean(areas))} if areas else {})


def _spread(fold_scores: list[Scores]) -> Scores:
    figures = {name: [scores[name] for scores in fold_scores if name in scores] for name in MEASURES}
    return {
        name: float(np.std(own, ddof=1))
        for name, own in figures.items()
        if len(own) > 1 and all(map(math.isfinite, own))
    }
