"""Cross-validation, or a test table, with a trivial baseline beside the model."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gainwood.analysis.evaluation import Evaluation, figure_text
from gainwood.analysis.inputs import Training, training_of
from gainwood.analysis.metrics import MEASURES, Outcomes, Scores, auc_of, confusion_matrix, scores_of
from gainwood.data import Column, Table, Target, as_target, conform
from gainwood.data.cells import Cells
from gainwood.data.derived import with_derived
from gainwood.data.matching import Unseen, match_cells
from gainwood.engine.crew import Crew, Progress
from gainwood.errors import GainwoodError
from gainwood.learners.folds import Mask, fold_sample, folds
from gainwood.model.conditions import quote
from gainwood.model.model import Model
from gainwood.model.predictor import TIE, cheapest_class
from gainwood.model.text import counted, percent
from gainwood.model.tree import Floats, Tree

DOMINANT_SHARE = 0.8  # of the weight; from here on accuracy flatters any model


class HeldOut(NamedTuple):
    """Rows to test on, in the training schema. The target's first classes are those of training."""

    table: Table
    target: Target
    weights: Floats | None = None

    def checked(self) -> "HeldOut":
        if len(self.table) != len(self.target):
            raise GainwoodError(
                f"the test table has {len(self.table):,} rows but {len(self.target):,} targets"
            )
        if np.isinf(self.target.values).any():
            raise GainwoodError(f"the test table's {self.target.column.name!r} holds infinity")
        if not _weights_of(self.target, self.weights).any():
            raise GainwoodError(f"no test row has a value of {self.target.column.name!r}")
        return self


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
    estimator: Any, X: Any, y: Any, cv: Any = 10, *, sample_weight: Any = None, test: Any = None
) -> Evaluation:
    """Measure how well an estimator's settings predict rows that they did not learn from.

    `cv` is a number of folds, a scikit-learn splitter or a list of (training, test) positions. With
    `test=(X, y)`, one model learns from all the rows and is tested on those. The estimator is left as it is.
    """
    training = training_of(estimator, X, y, sample_weight)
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
    held_out = test or HeldOut(training.table, training.target, training.weights)
    with Crew(training.n_threads, progress) as crew:
        rounds = list(_rounds(training, cv, test, crew))
    column, costs = held_out.target.column, rounds[0].costs
    outcomes, scores = _pooled([each.own for each in rounds], costs)
    baseline = _pooled([each.baseline for each in rounds], costs)[1]
    spread = _spread([each.own.scores for each in rounds])
    warnings = [
        *_against_baseline(scores, baseline, _main_measure(training, costs)),
        *(_class_warnings(outcomes, column, training.target.column) if column.has_levels else ()),
        *_root_warnings([each.root for each in rounds]),
    ]
    return Evaluation(
        learner=training.learner.name,
        target=column.name,
        n_rows=len(outcomes.truth),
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


def _weights_of(target: Target, weights: Floats | None) -> Floats:
    return np.where(np.isnan(target.values), 0.0, 1.0 if weights is None else weights)


def _rounds(training: Training, cv: Any, test: HeldOut | None, crew: Crew) -> Iterator[_Round]:
    learner, table, target, given, n_threads = training
    with crew.stage(0.0, 0.02):
        sample = learner.sample(table, target, given, crew)
    # Rows that the learner ignores are still tested, and every learner gets the same folds.
    weights = _weights_of(target, given)
    if test is None:
        held_out = HeldOut(table, target, weights)
        splits = [split for split in folds(cv, replace(sample, row_weights=weights)) if split[1].any()]
    else:
        held_out = test._replace(weights=_weights_of(test.target, test.weights))
        splits = [(weights > 0, np.asarray(held_out.weights) > 0)]
    for turn, (train, tested) in enumerate(splits):
        with crew.stage(0.02 + 0.98 * turn / len(splits), 0.02 + 0.98 * (turn + 1) / len(splits)):
            part = None if learner.projection else fold_sample(sample, train, learner.class_weight)
            if part is None:  # components, too, are fitted on the training rows alone
                own = weights * train
                part = learner.sample(learner.projected(table, target, own), target, own, crew)
            model = learner._model(part, learner.learn(part, crew))
        yield _round(model, _trivial(target, weights * train), held_out, tested, n_threads)


def _trivial(target: Target, weights: Floats) -> Floats:
    """The class rates, or the mean, as one row."""
    values = np.nan_to_num(target.values)
    if not target.column.has_levels:
        return np.array([[np.average(values, weights=weights)]])
    totals = np.bincount(values.astype(np.intp), weights, len(target.column.levels))
    return np.array([totals / totals.sum()])


def _round(model: Model, trivial: Floats, held_out: HeldOut, tested: Mask, n_threads: int) -> _Round:
    rows = Table(held_out.table.schema, held_out.table.values[tested])
    values, answers = with_derived(rows, model.schema).values, model._answers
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
    tree = model.predictor
    if not isinstance(tree, Tree):
        return None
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


def _main_measure(training: Training, costs: Floats | None) -> str:
    """The measure that the learner was asked to do well on."""
    if not training.target.column.has_levels:
        return "mae" if getattr(training.learner, "criterion", None) == "absolute_error" else "rmse"
    if costs is not None:
        return "cost"
    return "balanced_accuracy" if isinstance(training.learner.class_weight, str) else "accuracy"


def _against_baseline(scores: Scores, baseline: Scores, name: str) -> Iterator[str]:
    measure, own, trivial = MEASURES[name], scores[name], baseline[name]
    if (own - trivial if measure.higher_is_better else trivial - own) <= TIE * trivial:
        yield (
            f"The model does not beat the baseline, which gives every row the same answer:"
            f" its {measure.title} is {figure_text(name, own)} against {figure_text(name, trivial)}."
        )


def _class_warnings(outcomes: Outcomes, column: Column, trained: Column) -> Iterator[str]:
    shares = np.bincount(outcomes.truth.astype(np.intp), outcomes.weights) / outcomes.weights.sum()
    if shares.max() >= DOMINANT_SHARE - TIE:
        yield (
            f"One class dominates: {percent(shares.max())} of the rows are"
            f" {quote(column.levels[shares.argmax()])}, so accuracy says little."
            " Look at the balanced accuracy and the confusion matrix."
        )
    if n_new := int((outcomes.truth >= len(trained.levels)).sum()):
        yield f"The test table has {counted(n_new)} whose class is unseen in training, so always wrong."
    if n_impossible := int(np.count_nonzero(np.asarray(outcomes.chances) == 0)):
        yield (
            f"The cross-entropy is infinite: in {counted(n_impossible)} of {len(outcomes.truth):,}"
            " the true class was given probability 0, as a pure leaf does."
        )


def _root_warnings(roots: list[str | None]) -> Iterator[str]:
    counts = Counter(filter(None, roots))
    if len(counts) > 1:
        listed = ", ".join(f"{root} in {count}" for root, count in counts.most_common())
        yield f"The root changes between folds ({listed}), so read little into which column comes first."
