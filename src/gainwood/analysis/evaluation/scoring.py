"""Scores fitted models on held-out rows, beside a baseline, and pools the rounds of an evaluation."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gainwood.analysis.inputs import Training
from gainwood.analysis.new_rows import HeldOut
from gainwood.arrays import Floats
from gainwood.data import Table
from gainwood.data.cells import Array
from gainwood.data.derived import with_derived
from gainwood.model.model import Model
from gainwood.model.predict.predictor import TIE, cheapest_class
from gainwood.model.targets import TargetKind
from gainwood.model.targets.sampling import Intervals, Sampling
from gainwood.model.targets.scores import MEASURES, Outcomes, Scores, figure_text

# Settings that count rows whatever their weights, each with the value at which it does nothing.
BY_ROWS = {
    "cp_rule": None,
    "min_samples_split": 2,
    "min_samples_leaf": 1,
    "bootstrap": False,
    "trials": 1,
    "winnow": False,
}
ROOT_CHANGES = "The root changes between folds"


class Fold(NamedTuple):
    outcomes: Outcomes
    scores: Scores  # those that are averaged over the folds


class Round(NamedTuple):
    """One model and its baseline, on the rows that were held out from it."""

    kind: TargetKind
    own: Fold
    baseline: Fold
    n_leaves: int
    depth: int
    root: str | None  # the column that it tests first; None unless the model is one tree
    main_measure: str
    influences: dict[str, Floats]  # of each row, on those of `own.scores` that have an interval

    def scores(self) -> Scores:
        return _pooled(self.kind, [self.own])


def round_of(
    model: Model, baseline: Floats, held_out: HeldOut, positive: int | None, n_threads: int
) -> Round:
    """`baseline` is that of the model's training rows. Rows of weight 0 are left out."""
    kind = model.target_kind.for_test(held_out.target.column, model.costs).with_positive(positive)
    tested = np.asarray(held_out.weights) > 0
    rows = Table(held_out.table.schema, held_out.table.values[tested], narrow=held_out.table.narrow).inputs()
    values = model.reader.read(with_derived(rows, model.schema), warns=False).values
    truth = held_out.target.take(tested)
    weights = np.asarray(held_out.weights)[tested]

    def fold(estimates: Floats, predicted: Array) -> Fold:
        outcomes = kind.outcomes(truth, weights, estimates, predicted)
        return Fold(outcomes, kind.fold_scores(outcomes, estimates))

    estimates = model.answers.estimate(values, n_threads)
    constants = baseline[None].repeat(len(truth), axis=0)
    if kind.has_classes:
        own = fold(estimates, model.answers.decide(values, n_threads))
        trivial = fold(constants, cheapest_class(baseline[None], model.costs).repeat(len(truth)))
    else:
        own = fold(estimates, estimates[:, 0])
        trivial = fold(constants, constants[:, 0])
    main_measure = kind.main_measure(model.settings)
    influences = kind.fold_influences(own.outcomes, estimates)
    return Round(kind, own, trivial, model.n_leaves, model.depth, _root(model), main_measure, influences)


def _root(model: Model) -> str | None:
    if (alone := model.answers.only_tree) is None:
        return None
    return alone.figures.summary(0).test or "no test"


def figures_of(rounds: list[Round], sampling: Sampling, are_counts: bool, row_worth: float) -> dict[str, Any]:
    """Return most of an Evaluation's fields. A held-out row says as much as `row_worth` independent ones."""
    kind = rounds[0].kind
    outcomes = Outcomes.pooled([each.own.outcomes for each in rounds])
    scores = _pooled(kind, [each.own for each in rounds])
    baseline = _pooled(kind, [each.baseline for each in rounds])
    fold_scores = [each.scores() for each in rounds] if len(rounds) > 1 else [scores]
    counts = outcomes.weights if are_counts else np.ones(len(outcomes.truth))
    shares = outcomes.weights / outcomes.weights.sum()
    n_cases = row_worth / np.sum(shares**2 / counts)  # Kish's effective size
    warnings = [
        *_baseline_warnings(rounds[0], scores, baseline, outcomes, n_cases),
        *kind.score_warnings(outcomes, counts),
        *_small_fold_warnings(rounds),
        *_root_warnings([each.root for each in rounds]),
    ]
    details = kind.details(outcomes)
    if "ks" in scores:  # each fold's own widest gap would be at its luckiest point
        fold_sizes = tuple(len(each.own.outcomes.truth) for each in rounds)
        details["_ranking"] = replace(details["_ranking"], fold_sizes=fold_sizes)
        scores["ks"] = details["_ranking"].widest_gap
    usual_answers = Counter(float(each.baseline.outcomes.predicted[0]) for each in rounds)
    return {
        **scores,
        **details,
        "target": kind.column.name,
        "n_rows": round(counts.sum()),
        "intervals": _intervals(rounds, scores, outcomes, sampling),
        "spread": _spread(fold_scores),
        "fold_scores": fold_scores,
        "baseline": baseline,
        "n_leaves": float(np.mean([each.n_leaves for each in rounds])),
        "depth": float(np.mean([each.depth for each in rounds])),
        "classes": kind.column.levels,
        "warnings": warnings,
        "_kind": kind,
        "_main_measure": rounds[0].main_measure,
        "_usual_answer": usual_answers.most_common(1)[0][0],
    }


def _pooled(kind: TargetKind, folds: list[Fold]) -> Scores:
    scores = kind.scores(Outcomes.pooled([fold.outcomes for fold in folds]))
    for name, figures in _by_measure([fold.scores for fold in folds]).items():
        scores[name] = float(np.mean(figures))
    return scores


def _intervals(rounds: list[Round], scores: Scores, outcomes: Outcomes, sampling: Sampling) -> Intervals:
    """`sampling` is that of the rounds' rows, one round after another."""
    if round(sampling.effective_cases()) < 2:
        return {}
    influences = {}
    for name, n_rounds in Counter(name for each in rounds for name in each.influences).items():
        parts = [each.influences.get(name, np.zeros(len(each.own.outcomes.truth))) for each in rounds]
        influences[name] = np.concatenate(parts) / n_rounds
    return rounds[0].kind.intervals(scores, outcomes, influences, sampling)


def _by_measure(fold_scores: list[Scores]) -> dict[str, list[float]]:
    figures = {name: [scores[name] for scores in fold_scores if name in scores] for name in MEASURES}
    return {name: own for name, own in figures.items() if own}


def _spread(fold_scores: list[Scores]) -> Scores:
    return {
        name: float(np.std(own, ddof=1))
        for name, own in _by_measure(fold_scores).items()
        if len(own) > 1 and all(map(math.isfinite, own))
    }


def _baseline_warnings(
    first: Round, scores: Scores, baseline: Scores, outcomes: Outcomes, n_cases: float
) -> Iterator[str]:
    name = first.main_measure
    measure = MEASURES[name]
    if name not in scores:
        yield f"There is no {measure.title}, since too few rows that were tested together can be compared."
        return
    own = scores[name]
    trivial = baseline[name]
    advantage = own - trivial if measure.higher_is_better else trivial - own
    if advantage > TIE * trivial:
        return
    comparison = f"its {measure.title} is {figure_text(name, own)} against {figure_text(name, trivial)}"
    if use := first.kind.use_despite_baseline(scores, outcomes, n_cases, comparison):
        yield use
    else:
        yield f"The model does not beat the baseline, which gives every row the same answer: {comparison}."


def _small_fold_warnings(rounds: list[Round]) -> Iterator[str]:
    n_ranked = sum(bool(each.own.scores) for each in rounds)
    if 0 < n_ranked < len(rounds):
        yield (
            f"Only {n_ranked} of the {len(rounds)} folds have rows that can be ranked against each other,"
            " so the measures of ranking, and their baselines, rest on those alone."
        )


def _root_warnings(roots: list[str | None]) -> Iterator[str]:
    counts = Counter(filter(None, roots))
    if len(counts) > 1:
        listed = ", ".join(f"{root} in {count}" for root, count in counts.most_common())
        yield f"{ROOT_CHANGES} ({listed}), so the choice of first column is not stable."


def count_warnings(training: Training) -> Iterator[str]:
    """The figures are those of the model that `fit` gives, which may not be the expanded table's."""
    if training.weights_are != "counts" or training.weights is None or training.weights.max() <= 1:
        return
    if any(getattr(training.learner, name, unset) != unset for name, unset in BY_ROWS.items()):
        yield (
            "This learner's size limits, folds or samples count the table's rows and not their weights, so it"
            " may do worse than with each row repeated. A single C4.5 or C5.0 tree would not."
        )
