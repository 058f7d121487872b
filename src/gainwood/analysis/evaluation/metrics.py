"""How good predictions are. Each measure is as in scikit-learn, by the rows' weights, all above zero."""

from typing import NamedTuple

import numpy as np

from gainwood.analysis.evaluation.ranking import Ranking
from gainwood.analysis.evaluation.results import Scores
from gainwood.arrays import Floats
from gainwood.model.predict.predictor import Classes


class Outcomes(NamedTuple):
    """Held-out rows and what was said of them. Classes are positions; regression has no chances."""

    truth: Floats
    weights: Floats
    predicted: Floats
    chances: Floats | None = None  # the probability that each row's true class was given
    positive_chances: Floats | None = None  # and that of the class of interest, if there is one

    @staticmethod
    def pooled(parts: "list[Outcomes]") -> "Outcomes":
        return Outcomes(*(np.concatenate(part) for part in zip(*parts, strict=True) if part[0] is not None))


def confusion_matrix(outcomes: Outcomes, n_classes: int) -> Floats:
    """The weight of each [true, predicted] pair."""
    pairs = (outcomes.truth * n_classes + outcomes.predicted).astype(np.intp)
    return np.bincount(pairs, outcomes.weights, n_classes**2).astype(np.float64).reshape(n_classes, -1)


def by_class(outcomes: Outcomes, labels: Classes) -> list[list[float]]:
    """The precision, recall and F1 of these classes. One that would divide by zero is 0."""
    truth = outcomes.truth.astype(np.intp)
    predicted = outcomes.predicted.astype(np.intp)
    size = int(labels.max()) + 1
    right = np.bincount(truth, outcomes.weights * (truth == predicted), size)[labels]
    actual = np.bincount(truth, outcomes.weights, size)[labels]
    called = np.bincount(predicted, outcomes.weights, size)[labels]
    totals = (called, actual, (called + actual) / 2)
    return [(right / np.where(total > 0, total, 1)).tolist() for total in totals]


def scores_of(outcomes: Outcomes, costs: Floats | None, positive: int | None) -> Scores:
    """Every measure but those of ranking. Without `costs`, each error costs 1."""
    truth, weights, predicted, chances, positive_chances = outcomes
    if chances is None:
        return _number_scores(truth, weights, predicted)
    labels = truth.astype(np.intp)
    losses = truth != predicted if costs is None else costs[labels, predicted.astype(np.intp)]
    with np.errstate(divide="ignore"):
        surprises = 0.0 - np.log(chances)  # scikit-learn's log loss would hide a probability of 0
    scores = {
        "accuracy": np.average(labels == predicted, weights=weights),
        "balanced_accuracy": np.mean(by_class(outcomes, np.unique(labels))[1]),
        "cross_entropy": np.average(surprises, weights=weights),
        "cost": np.average(losses, weights=weights),
    }
    if positive_chances is not None:
        scores["brier"] = np.average(((labels == positive) - positive_chances) ** 2, weights=weights)
    return {name: float(score) for name, score in scores.items()}


def _number_scores(truth: Floats, weights: Floats, predicted: Floats) -> Scores:
    squared_error = float(np.average((truth - predicted) ** 2, weights=weights))
    scores = {"rmse": squared_error**0.5, "mae": float(np.average(abs(truth - predicted), weights=weights))}
    variance = float(np.average((truth - np.average(truth, weights=weights)) ** 2, weights=weights))
    if np.ptp(truth) > 0 and variance > 0:
        scores["r2"] = 1 - squared_error / variance
    return scores


def ranking_scores(labels: Classes, probabilities: Floats, weights: Floats, positive: int | None) -> Scores:
    """The AUC is the mean, over the classes that occur, of each against the rest."""
    present = np.unique(labels)
    if len(present) < 2:
        return {}
    scores = {}
    areas = []
    for label in present.tolist():
        curve = Ranking(labels == label, probabilities[:, label], weights).curve
        areas.append(np.trapezoid(curve.recalls, curve.false_alarms))
        if label == positive:
            scores["ks"] = float(np.abs(curve.recalls - curve.false_alarms).max())
            scores["average_precision"] = float((np.diff(curve.recalls) * curve.precisions[1:]).sum())
    return {"auc": float(np.mean(areas)), **scores}
