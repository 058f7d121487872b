"""A target that is a number."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.cells import Array
from gainwood.data.schema import Level
from gainwood.data.target import Target
from gainwood.errors import GainwoodError, option
from gainwood.model.end_statistics import end_means, recorded
from gainwood.model.findings import TrainingRecord
from gainwood.model.targets.base import Settings, TargetKind
from gainwood.model.targets.ranking import AmountRanking
from gainwood.model.targets.sampling import Intervals, Sampling
from gainwood.model.targets.scores import MEASURES, Outcomes, Scores, figure_text
from gainwood.model.targets.tally import (
    Z_95,
    GroupedRows,
    LeafColumns,
    LeafSums,
    Positions,
    Tally,
    cell_texts,
    interval_texts,
)
from gainwood.model.text.conditions import quote
from gainwood.model.text.numbers import counted, estimate_text, formula_text
from gainwood.model.text.summary import Extras, NodeFigures
from gainwood.model.tree import Tree

QUANTILES = {"q05": 0.05, "median": 0.5, "q95": 0.95}
MEANS_OF_SQUARES = (None, "squared_error", "friedman_mse")  # criteria whose impurity gives the variance


class NumberTarget(TargetKind):
    name = "number"
    task = "regression"
    has_classes = False
    score_measure = "r2"
    error_title = "squared error"
    figure_column = "mean"
    private_titles: ClassVar[tuple[str, ...]] = tuple(QUANTILES)

    def extras(self, structure: object, settings: Settings, training: TrainingRecord) -> Extras:
        if isinstance(structure, Tree):
            return Extras(self.roles, end_means=end_means(structure, settings, training))
        return Extras(self.roles)

    def find_positive(self, positive: Any, baseline: Floats) -> int | None:
        if positive is not None:
            raise GainwoodError(f"{option('positive')} names a class, and {self.column.name!r} is a number")
        return None

    # A node's wording

    def answer_text(self, figures: NodeFigures, answer: Level) -> str:
        return figures.number_text(float(answer))

    def outcome(self, figures: NodeFigures, node: int) -> str:
        tree = figures.tree
        if tree.formulas and len(terms := tree.formulas.of(node)):
            return formula_text(figures.number_text(float(terms["coefficient"][0])), terms, figures.schema)
        return self.answer_text(figures, float(tree.values[node, 0]))

    def phrases(self, figures: NodeFigures, node: int, short: bool) -> list[str]:
        """The rows, and their mean if it does not read as the answer does."""
        phrases = [counted(figures.rows(node))]
        mean = figures.mean(node)
        answer = float(figures.tree.values[node, 0])
        # Rounding can leave a recounted mean a hair from an answer of 0.
        if abs(mean - answer) > 1e-9 * figures.largest_answer and not figures.tree.formulas:
            mean_text = figures.number_text(mean)
            if mean_text != figures.number_text(answer):
                phrases.append(f"their mean {mean_text}")
        return phrases

    def inner_phrases(self, figures: NodeFigures, node: int) -> list[str]:
        mean = figures.mean(node)
        return [] if np.isnan(mean) else [f"mean {figures.number_text(mean)}"]

    def decision(self, figures: NodeFigures, node: int) -> int | None:
        return None

    # The baseline

    def baseline(self, targets: Floats, weights: Floats) -> Floats:
        return np.array([np.average(targets, weights=weights)])

    def root_baseline(self, figures: NodeFigures) -> Floats:
        return np.asarray(figures.tree.values[0])

    def subject_text(self) -> str:
        return quote(self.column.name)

    def baseline_text(self, baseline: Floats) -> str:
        return f"whose mean is {estimate_text(baseline[0], self.column)}"

    # The measures

    def main_measure(self, settings: Settings) -> str:
        return "mae" if settings.get("criterion") == "absolute_error" else "rmse"

    def size_measures(self, has_costs: bool) -> list[str]:
        return ["r2"]

    def outcomes(self, truth: Target, weights: Floats, estimates: Floats, predicted: Array) -> Outcomes:
        return Outcomes(truth.values, weights, predicted)

    def scores(self, outcomes: Outcomes) -> Scores:
        truth = outcomes.truth
        weights = outcomes.weights
        errors = truth - outcomes.predicted
        squared_error = float(np.average(errors**2, weights=weights))
        scores = {"rmse": squared_error**0.5, "mae": float(np.average(abs(errors), weights=weights))}
        variance = float(np.average((truth - np.average(truth, weights=weights)) ** 2, weights=weights))
        if np.ptp(truth) > 0 and variance > 0:
            scores["r2"] = 1 - squared_error / variance
        return scores

    def intervals(
        self, scores: Scores, outcomes: Outcomes, influences: dict[str, Floats], sampling: Sampling
    ) -> Intervals:
        """Each is symmetric in the logarithm: of the RMSE, of the MAE, and of 1 - R²."""
        truth = outcomes.truth
        weights = outcomes.weights
        errors = truth - outcomes.predicted
        of_squares = log_mean_influences(errors**2, weights)
        intervals = {
            "rmse": sampling.ratio_interval(scores["rmse"], of_squares / 2),
            "mae": sampling.ratio_interval(scores["mae"], log_mean_influences(abs(errors), weights)),
        }
        if "r2" in scores:
            of_variance = log_mean_influences((truth - np.average(truth, weights=weights)) ** 2, weights)
            low, high = sampling.ratio_interval(1 - scores["r2"], of_squares - of_variance)
            intervals["r2"] = (1 - high, 1 - low)
        return intervals

    def details(self, outcomes: Outcomes) -> dict[str, Any]:
        if outcomes.truth.min() < 0 or not outcomes.truth.any():
            return {}
        return {"_ranking": AmountRanking(outcomes.truth, outcomes.predicted, outcomes.weights)}

    def group_measures(self) -> list[str]:
        return ["rmse", "mae", "r2"]

    def rates(self, outcomes: Outcomes) -> dict[str, float | None]:
        actual = float(np.average(outcomes.truth, weights=outcomes.weights))
        predicted = float(np.average(outcomes.predicted, weights=outcomes.weights))
        return {"actual": actual, "predicted": predicted, "error": predicted - actual}

    def rate_cells(self, rates: dict[str, float | None]) -> dict[str, str]:
        return {f"mean {name}": self.figure_text(mean) for name, mean in rates.items() if mean is not None}

    def group_remarks(self, outcomes: Outcomes, sampling: Sampling) -> Iterator[str]:
        if not np.ptp(outcomes.truth):
            yield "the rows all have the same target, so there is no R²"

    def score_warnings(self, outcomes: Outcomes, counts: Floats) -> Iterator[str]:
        if not np.ptp(outcomes.truth):
            yield "The test rows all have the same target, so there is no R²."

    def performance_text(self, scores: Scores, baseline: Scores, main_measure: str, usual: float) -> str:
        own = figure_text(main_measure, scores[main_measure])
        trivial = figure_text(main_measure, baseline[main_measure])
        title = MEASURES[main_measure].title
        return f"its typical error ({title}) is {own}, against {trivial} for always answering the mean."

    def row_errors(self, truth: Target) -> Callable[[Floats], Floats]:
        return lambda estimates: (estimates[:, 0] - truth.values) ** 2

    # The leaf table

    def figure_title(self) -> str:
        return "mean"

    def figure_text(self, figure: float) -> str:
        return estimate_text(figure, self.column, -1)

    def table_title(self) -> str:
        return f"the mean of {quote(self.column.name)}"

    def prediction_text(self, prediction: Level) -> str:
        """Four significant digits, but every digit before the point."""
        number = float(prediction)
        return estimate_text(number, self.column, -1 if abs(number) < 1e4 else 0)

    def training_tally(
        self, sizes: Tally, ends: NodeFigures, nodes: Positions, settings: Settings, training: TrainingRecord
    ) -> Tally:
        means = end_means(ends.tree, settings, training)[nodes]
        variances = _end_variances(ends.tree, settings, training)[nodes]
        return replace(sizes, sums=means * sizes.weights, squares=variances * sizes.weights)

    def tally(self, sizes: Tally, grouped: GroupedRows, targets: Target) -> Tally:
        summed = replace(sizes, sums=grouped.weighted_total(targets.values))
        deviations = targets.values - summed.means[grouped.segments]
        return replace(summed, squares=grouped.weighted_total(deviations**2))

    def interval(self, tally: Tally, centres: Floats, z: Floats | float) -> tuple[Floats, Floats]:
        """Student's."""
        from scipy.special import stdtrit  # only this table should wait for SciPy

        # Two rows give a degree of freedom however they are weighted, and under one the quantile explodes.
        freedom = np.maximum(tally.effective_rows - 1, 1)
        margins = stdtrit(freedom, 0.975) * z / Z_95 * np.sqrt(tally.variances / tally.effective_rows)
        return centres - margins, centres + margins

    def step_variances(self, means: Floats, parent_means: Floats, parent_variances: Floats) -> Floats:
        return parent_variances

    def change_variances(self, trained: Tally, new: Tally, pooled_means: Floats) -> Floats:
        return np.fmax(trained.variances, new.variances)

    def leaf_columns(self, sums: LeafSums) -> LeafColumns:
        return {
            "mean": sums.shown.means,
            "mean_low": sums.low,
            "mean_high": sums.high,
            "std": np.sqrt(sums.shown.variances),
            **dict(zip(QUANTILES, _quantiles(sums.grouped, sums.shown.rows).T, strict=True)),
        }

    def leaf_cells(self, columns: LeafColumns, is_of_new_rows: bool) -> dict[str, list[str]]:
        text = self.prediction_text
        return {
            "mean": cell_texts(columns["mean"], text),
            "95% interval": interval_texts(columns, "mean", text),
            **{name: cell_texts(columns[name], text) for name in ("std", *QUANTILES)},
        }

    def leaf_notes(self, columns: LeafColumns, targets: Floats) -> Iterator[str]:
        if (columns["rows"] == 1).any():
            yield "A leaf of one row has no spread."


def log_mean_influences(amounts: Floats, weights: Floats) -> Floats:
    """Each row's influence on the logarithm of the weighted mean of some amounts, none of them negative."""
    weighted = weights * amounts
    if not weighted.any():
        return np.zeros(len(amounts))
    return np.asarray(weighted / weighted.sum() - weights / weights.sum())


def _end_variances(tree: Tree, settings: Settings, training: TrainingRecord) -> Floats:
    """The variance of the training rows that end at each node; NaN where the model does not tell it."""
    variances = recorded(training, "variances")
    if variances is not None:
        return variances
    variances = np.full(len(tree.nodes), np.nan)
    if settings.get("criterion") in MEANS_OF_SQUARES and not tree.formulas:
        is_filled_leaf = (tree.nodes["n_children"] == 0) & (tree.nodes["weight"] > 0)
        np.divide(tree.nodes["impurity"], tree.nodes["weight"], out=variances, where=is_filled_leaf)
    return variances


def _quantiles(grouped: GroupedRows | None, n_rows: Floats) -> Floats:
    """A row for each segment, and a column for each of QUANTILES. `n_rows` are the segments' sizes."""
    quantiles = np.full((len(n_rows), len(QUANTILES)), np.nan)
    if grouped is None or grouped.given.targets is None:
        return quantiles
    targets = grouped.given.targets.values
    weights = grouped.given.weights
    levels = list(QUANTILES.values())
    order = np.argsort(grouped.segments.astype(np.min_scalar_type(len(n_rows))), kind="stable")
    for segment, rows in enumerate(np.split(order, np.cumsum(n_rows[:-1]).astype(int))):
        if not len(rows):
            continue
        if weights is None:
            quantiles[segment] = np.quantile(targets[rows], levels)
        else:
            quantiles[segment] = np.quantile(
                targets[rows], levels, weights=weights[rows], method="inverted_cdf"
            )
    return quantiles
