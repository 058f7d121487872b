"""How good predictions are, by scikit-learn's measures. Each is weighted by the rows' weights, all above
zero."""

from typing import NamedTuple

import numpy as np
from sklearn import metrics

from gainwood.analysis.evaluation.results import Scores
from gainwood.model.predictor import Classes
from gainwood.model.tree import Floats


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
    figures = metrics.precision_recall_fscore_support(
        outcomes.truth.astype(np.intp),
        outcomes.predicted,
        labels=labels,
        sample_weight=outcomes.weights,
        zero_division=0,
    )
    return [each.tolist() for each in figures[:3]]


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
        "accuracy": metrics.accuracy_score(labels, predicted, sample_weight=weights),
        "balanced_accuracy": np.mean(by_class(outcomes, np.unique(labels))[1]),
        "cross_entropy": np.average(surprises, weights=weights),
        "cost": np.average(losses, weights=weights),
    }
    if positive_chances is not None:
        scores["brier"] = metrics.mean_squared_error(
            labels == positive, positive_chances, sample_weight=weights
        )
    return {name: float(score) for name, score in scores.items()}


def _number_scores(truth: Floats, weights: Floats, predicted: Floats) -> Scores:
    measures = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error}
    measures |= {"r2": metrics.r2_score} if np.ptp(truth) > 0 else {}
    return {
        name: float(measure(truth, predicted, sample_weight=weights)) for name, measure in measures.items()
    }


def ranking_scores(labels: Classes, probabilities: Floats, weights: Floats, positive: int | None) -> Scores:
    """The AUC is the mean, over the classes that occur, of each against the rest."""
    present = np.unique(labels)
    if len(present) < 2:
        return {}
    curves = {
        label: metrics.roc_curve(labels == label, probabilities[:, label], sample_weight=weights)[:2]
        for label in present.tolist()
    }
    scores = {"auc": float(np.mean([metrics.auc(*curve) for curve in curves.values()]))}
    if positive in curves:
        scores["ks"] = float(np.abs(np.subtract(*curves[positive])).max())
        scores["average_precision"] = float(
            metrics.average_precision_score(
                labels == positive, probabilities[:, positive], sample_weight=weights
            )
        )
    return scores
