"""Scores fitted models on held-out rows, beside a baseline, and pools the rounds of an evaluation."""

import math
from typing import Any, NamedTuple

import numpy as np

from gainwood.analysis.evaluation import verdicts
from gainwood.analysis.evaluation.metrics import (
    Outcomes,
    by_class,
    confusion_matrix,
    ranking_scores,
    scores_of,
)
from gainwood.analysis.evaluation.ranking import Ranking
from gainwood.analysis.evaluation.results import MEASURES, Scores
from gainwood.analysis.new_rows import HeldOut
from gainwood.arrays import Floats
from gainwood.data import Column, Table
from gainwood.data.derived import with_derived
from gainwood.model.model import Model
from gainwood.model.predict.predictor import cheapest_class
from gainwood.model.targets import kind_of
from gainwood.model.text.conditions import quote


class Fold(NamedTuple):
    outcomes: Outcomes
    ranking: Scores


class Round(NamedTuple):
    own: Fold
    baseline: Fold
    n_leaves: int
    depth: int
    root: str | None  # None unless the model is one tree
    costs: Floats | None
    main_measure: str


def round_of(model: Model, trivial: Floats, held_out: HeldOut, positive: int | None, n_threads: int) -> Round:
    """`trivial` is the baseline's answer: the class rates, or the mean. Rows of weight 0 are left out."""
    tested = np.asarray(held_out.weights) > 0
    rows = Table(held_out.table.schema, held_out.table.values[tested], narrow=held_out.table.narrow).inputs()
    values, answers = model.reader.read(with_derived(rows, model.schema), warns=False).values, model.answers
    truth, weights = held_out.target.values[tested], np.asarray(held_out.weights)[tested]
    n_new = len(held_out.target.column.levels) - len(model.target.levels)
    costs = None if model.costs is None else np.pad(model.costs, (0, n_new), constant_values=1)

    def fold(estimates: Floats, decided: Any) -> Fold:
        if decided is None:
            return Fold(Outcomes(truth, weights, estimates[:, 0]), {})
        labels, estimates = truth.astype(np.intp), np.pad(estimates, ((0, 0), (0, n_new)))
        of_positive = None if positive is None else estimates[:, positive].copy()
        outcomes = Outcomes(truth, weights, decided, estimates[np.arange(len(truth)), labels], of_positive)
        return Fold(outcomes, ranking_scores(labels, estimates, weights, positive))

    classes = model.has_classes
    own = fold(answers.estimate(values, n_threads), answers.decide(values, n_threads) if classes else None)
    constant = cheapest_class(trivial[None], model.costs).repeat(len(truth)) if classes else None
    baseline = fold(trivial[None].repeat(len(truth), axis=0), constant)
    return Round(
        own, baseline, model.n_leaves, model.depth, _root(model), costs, verdicts.main_measure(model)
    )


def _root(model: Model) -> str | None:
    if (alone := model.answers.only_tree) is None:
        return None
    tree = alone.tree
    if not tree.children(0):
        return "no test"
    return quote(model.schema.columns[tree.tests["feature"][tree.nodes["first_test"][0]]].name)


def figures_of(
    rounds: list[Round], column: Column, trained: Column, positive: int | None, are_counts: bool, worth: float
) -> dict[str, Any]:
    """Return most of an Evaluation's fields. A held-out row is `worth` so many independent ones."""
    costs, outcomes = rounds[0].costs, Outcomes.pooled([each.own.outcomes for each in rounds])
    scores = pooled([each.own for each in rounds], costs, positive)
    baseline = pooled([each.baseline for each in rounds], costs, positive)
    fold_scores = [pooled([each.own], costs, positive) for each in rounds] if rounds[1:] else [scores]
    rows = outcomes.weights if are_counts else np.ones(len(outcomes.truth))
    n_cases = worth / np.sum((outcomes.weights / outcomes.weights.sum()) ** 2 / rows)  # Kish's effective size
    warnings = [
        *verdicts.against_baseline(scores, baseline, rounds[0].main_measure, outcomes, column, n_cases),
        *(verdicts.class_warnings(outcomes, column, trained, rows) if kind_of(column).has_classes else ()),
        *verdicts.undefined_measures(outcomes, column, positive),
        *verdicts.root_warnings([each.root for each in rounds]),
    ]
    return {
        **scores,
        **(_class_figures(outcomes, column, costs, positive) if kind_of(column).has_classes else {}),
        "target": column.name,
        "n_rows": round(rows.sum()),
        "spread": _spread(fold_scores),
        "fold_scores": fold_scores,
        "baseline": baseline,
        "n_leaves": float(np.mean([each.n_leaves for each in rounds])),
        "depth": float(np.mean([each.depth for each in rounds])),
        "classes": column.levels,
        "has_costs": costs is not None,
        "warnings": warnings,
    }


def _class_figures(
    outcomes: Outcomes, column: Column, costs: Floats | None, positive: int | None
) -> dict[str, Any]:
    n_classes, confusion = len(column.levels), confusion_matrix(outcomes, len(column.levels))
    figures: dict[str, Any] = {"confusion": confusion}
    for name, own in zip(
        ("precision", "recall", "f1"), by_class(outcomes, np.arange(n_classes)), strict=True
    ):
        figures[name] = dict(zip(column.levels, own, strict=True))
    if positive is None or outcomes.positive_chances is None:
        return figures
    figures["positive"], is_event = column.levels[positive], outcomes.truth == positive
    if is_event.any() and not is_event.all():
        ranking, others = (
            Ranking(is_event, outcomes.positive_chances, outcomes.weights),
            np.arange(n_classes) != positive,
        )
        costs = np.ones((n_classes, n_classes)) if costs is None else costs
        false_alarm = np.average(costs[others, positive], weights=confusion.sum(axis=1)[others])
        figures |= {
            "_ranking": ranking,
            "cut_offs": ranking.cut_offs(costs[positive, others].min(), false_alarm),
        }
    return figures


def pooled(parts: list[Fold], costs: Floats | None, positive: int | None) -> Scores:
    """Different models' probabilities do not rank alike, so the measures of ranking are means."""
    scores = scores_of(Outcomes.pooled([part.outcomes for part in parts]), costs, positive)
    for name, own in _by_measure([part.ranking for part in parts]).items():
        scores[name] = float(np.mean(own))
    return scores


def _by_measure(fold_scores: list[Scores]) -> dict[str, list[float]]:
    figures = {name: [scores[name] for scores in fold_scores if name in scores] for name in MEASURES}
    return {name: own for name, own in figures.items() if own}


def _spread(fold_scores: list[Scores]) -> Scores:
    return {
        name: float(np.std(own, ddof=1))
        for name, own in _by_measure(fold_scores).items()
        if len(own) > 1 and all(map(math.isfinite, own))
    }
