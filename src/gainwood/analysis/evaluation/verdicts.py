"""What an evaluation's figures should be read with, in sentences."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from gainwood.analysis.evaluation.metrics import Outcomes
from gainwood.analysis.evaluation.results import MEASURES, Scores, figure_text
from gainwood.analysis.inputs import Training
from gainwood.arrays import Floats
from gainwood.data import Column
from gainwood.data.table import quoted
from gainwood.errors import advice
from gainwood.model.model import Model
from gainwood.model.predict.predictor import TIE
from gainwood.model.targets import kind_of
from gainwood.model.text.conditions import quote
from gainwood.model.text.numbers import counted, percent

DOMINANT_SHARE = 0.8  # of the weight; from here on accuracy flatters any model
BEYOND_CHANCE = 2.33  # standard errors of the AUC, which noise passes once in a hundred times
# Settings that count rows whatever their weights, each with the value at which it does nothing.
BY_ROWS = {
    "cp_rule": None,
    "min_samples_split": 2,
    "min_samples_leaf": 1,
    "bootstrap": False,
    "trials": 1,
    "winnow": False,
}


def main_measure(model: Model) -> str:
    """The measure that the learner was asked to do well on."""
    if not model.has_classes:
        return "mae" if model.settings.get("criterion") == "absolute_error" else "rmse"
    if model.costs is not None:
        return "cost"
    return "balanced_accuracy" if isinstance(model.settings.get("class_weight"), str) else "accuracy"


def count_warnings(training: Training) -> Iterator[str]:
    """The figures are those of the model that `fit` gives, which may not be the expanded table's."""
    if training.weights_are != "counts" or training.weights is None or training.weights.max() <= 1:
        return
    if any(getattr(training.learner, name, unset) != unset for name, unset in BY_ROWS.items()):
        yield (
            "This learner's size limits, folds or samples count the table's rows and not their weights, so it"
            " may do worse than with each row repeated. A single C4.5 or C5.0 tree would not."
        )


def against_baseline(
    scores: Scores, baseline: Scores, name: str, outcomes: Outcomes, column: Column, n_cases: float
) -> Iterator[str]:
    """`n_cases` is the number of independent rows that the outcomes are worth."""
    measure, own, trivial = MEASURES[name], scores[name], baseline[name]
    if (own - trivial if measure.higher_is_better else trivial - own) > TIE * trivial:
        return
    figures = f"its {measure.title} is {figure_text(name, own)} against {figure_text(name, trivial)}"
    if "auc" not in scores or scores["auc"] - 0.5 <= BEYOND_CHANCE * _auc_error(outcomes, n_cases):
        yield f"The model does not beat the baseline, which gives every row the same answer: {figures}."
        return
    shares = _class_shares(outcomes)
    unpredicted = np.setdiff1d(np.flatnonzero(shares), outcomes.predicted.astype(np.intp))
    though = "its decisions are no better than one answer for every row"
    if len(unpredicted):
        though = f"it never predicts {quote(column.levels[unpredicted[shares[unpredicted].argmax()]])}"
    costs = "" if name == "cost" else f", or say what the errors cost ({advice('costs', '--cost')})"
    yield (
        f"The model ranks better than chance (AUC {figure_text('auc', scores['auc'])}), though {though}:"
        f" {figures} for the baseline. Use its probabilities{costs}."
    )


def _auc_error(outcomes: Outcomes, n_cases: float) -> float:
    """The standard error of the AUC of a ranking by chance, as in Mann and Whitney's test."""
    shares = _class_shares(outcomes)
    shares = shares[shares > 0]
    return float(np.mean(np.maximum(12 * n_cases * shares * (1 - shares), TIE) ** -0.5))


def _class_shares(outcomes: Outcomes) -> Floats:
    return np.asarray(np.bincount(outcomes.truth.astype(np.intp), outcomes.weights) / outcomes.weights.sum())


def class_warnings(outcomes: Outcomes, column: Column, trained: Column, rows: Floats) -> Iterator[str]:
    """`rows` has the number of rows that each outcome stands for."""
    shares = _class_shares(outcomes)
    if shares.max() >= DOMINANT_SHARE - TIE:
        yield (
            f"One class dominates: {percent(shares.max())} of the rows are"
            f" {quote(column.levels[shares.argmax()])}, so accuracy says little."
            " Look at the balanced accuracy and the confusion matrix."
        )
    if n_new := rows[outcomes.truth >= len(trained.levels)].sum():
        yield f"The test table has {counted(n_new)} whose class is unseen in training; these count as errors."
    if n_impossible := rows[np.asarray(outcomes.chances) == 0].sum():
        yield (
            f"The cross-entropy is infinite: in {counted(n_impossible)} of {rows.sum():,.0f}"
            " the true class was given probability 0, as a pure leaf does."
        )


def undefined_measures(outcomes: Outcomes, column: Column, positive: int | None) -> Iterator[str]:
    if not kind_of(column).has_classes:
        if not np.ptp(outcomes.truth):
            yield "The test rows all have the same target, so there is no R²."
        return
    if len(np.unique(outcomes.truth)) == 1:
        yield "The test rows are all of one class, so there is no AUC, and no other measure of ranking."
    elif positive is not None and positive not in outcomes.truth:
        yield (
            f"No test row is {quote(column.levels[positive])}, so there is no KS, average precision"
            " or cut-off."
        )
    for positions, gap in (
        (outcomes.predicted, "predicted has a precision"),
        (outcomes.truth, "in the test rows has a recall"),
    ):
        if len(absent := np.setdiff1d(range(len(column.levels)), positions)):
            yield f"A class that is never {gap} of 0: {quoted([column.levels[k] for k in absent])}."


def root_warnings(roots: list[str | None]) -> Iterator[str]:
    counts = Counter(filter(None, roots))
    if len(counts) > 1:
        listed = ", ".join(f"{root} in {count}" for root, count in counts.most_common())
        yield f"The root changes between folds ({listed}), so the choice of first column is not stable."
