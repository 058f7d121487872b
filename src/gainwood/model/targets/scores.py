"""Held-out predictions, and the name, format and direction of every measure of them."""

import math
from typing import NamedTuple

import numpy as np

from gainwood.arrays import Floats
from gainwood.model.text.numbers import count_text, table_percent

Scores = dict[str, float]  # by the names in MEASURES; one that the rows cannot give is left out


PERCENT = "{:.1%}"


class Measure(NamedTuple):
    title: str
    pattern: str
    higher_is_better: bool


MEASURES = {
    "accuracy": Measure("accuracy", PERCENT, True),
    "balanced_accuracy": Measure("balanced accuracy", PERCENT, True),
    "cross_entropy": Measure("cross-entropy (nats)", "{:.3f}", False),
    "auc": Measure("AUC", "{:.3f}", True),
    "ks": Measure("KS", "{:.3f}", True),
    "average_precision": Measure("average precision", "{:.3f}", True),
    "brier": Measure("Brier score", "{:.4f}", False),
    "brier_skill": Measure("Brier skill", "{:z.3f}", True),
    "cost": Measure("cost per row", "{:.3f}", False),
    "rmse": Measure("RMSE", "{:,.5g}", False),
    "mae": Measure("MAE", "{:,.5g}", False),
    "r2": Measure("R²", "{:z.3f}", True),
    "deviance": Measure("Poisson deviance", "{:,.5g}", False),
    "deviance_explained": Measure("deviance explained", "{:z.2%}", True),
    "gini": Measure("Gini", "{:z.3f}", True),
    "concordance": Measure("concordance", "{:.3f}", True),
}


class Outcomes(NamedTuple):
    """Held-out rows and their predictions. Every weight is above 0, and a class is given by its position."""

    truth: Floats
    weights: Floats
    predicted: Floats
    true_probabilities: Floats | None = None  # of each row's own class
    positive_probabilities: Floats | None = None  # of the class of interest, if there is one
    exposures: Floats | None = None  # in which `truth` counts events
    times: Floats | None = None  # survival times, which those exposures stand for

    @staticmethod
    def pooled(parts: "list[Outcomes]") -> "Outcomes":
        fields = zip(*parts, strict=True)
        return Outcomes._make(None if arrays[0] is None else np.concatenate(arrays) for arrays in fields)


def figure_text(name: str, figure: float | None) -> str:
    """A figure in the format of the measure of this name. Any other name is that of a count."""
    if figure is None:
        return ""
    if math.isinf(figure):
        return "infinite"
    if name not in MEASURES:
        return count_text(figure)
    measure = MEASURES[name]
    if measure.pattern == PERCENT:
        return table_percent(figure)
    if 1e4 <= figure < 1e15:
        return f"{figure:,.0f}"
    if measure.higher_is_better and 1e-9 < 1 - figure <= 0.0005:  # it must not read as a perfect score
        return f"{figure:.{-math.floor(math.log10(round(1 - figure, 12)))}f}"
    return measure.pattern.format(figure)
