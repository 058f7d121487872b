"""A target that counts events in an exposure. A model predicts their rate for a unit of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.cells import Array
from gainwood.data.events import EventCounts, with_exposure
from gainwood.data.schema import Level
from gainwood.data.target import Target
from gainwood.errors import GainwoodError, advice
from gainwood.model.end_statistics import recorded
from gainwood.model.findings import TrainingRecord
from gainwood.model.roles import column_named
from gainwood.model.targets.base import Settings
from gainwood.model.targets.event_measures import (
    Ranked,
    deviance_explained,
    deviances,
    lorenz_gini,
    null_deviances,
)
from gainwood.model.targets.number import NumberTarget, log_mean_influences
from gainwood.model.targets.ranking import AmountRanking
from gainwood.model.targets.sampling import Intervals, Sampling
from gainwood.model.targets.scores import Outcomes, Scores, figure_text
from gainwood.model.targets.tally import (
    GroupedRows,
    LeafColumns,
    LeafSums,
    Positions,
    Tally,
    cell_texts,
    interval_texts,
    whole_if_possible,
)
from gainwood.model.text.conditions import quote
from gainwood.model.text.numbers import count_text, counted, estimate_text
from gainwood.model.text.summary import Extras, NodeFigures
from gainwood.model.tree import Tree


@dataclass(frozen=True)
class RateTally(Tally):
    """Its `weights` are exposures and its `sums` are events, both weighted, so its `means` are rates."""

    effective_exposures: Floats  # of equally weighted rows that would say as much
    answers: Floats  # the rates that the model predicts


class RateTarget(NumberTarget):
    name = "rate"
    score_measure = "deviance_explained"
    error_title = "Poisson deviance"
    figure_column = "rate"
    ratio_columns: ClassVar[tuple[str, ...]] = ("relativity", "actual_to_expected")
    private_titles = ()
    ranking_measure = "gini"

    def extras(self, structure: object, settings: Settings, training: TrainingRecord) -> Extras:
        return Extras(
            self.roles, end_means=recorded(training, "means") if isinstance(structure, Tree) else None
        )

    def read_target(self, X: Any, y: Any) -> Target | None:
        """The exposures are those given, or else the column of `X` that the fit had."""
        assert self.roles.exposure is not None
        if isinstance(y, EventCounts):
            return replace(y, column=self.column, exposure_name=self.roles.exposure)
        exposures = column_named(X, self.roles.exposure)
        if exposures is None:
            raise GainwoodError(
                f"the model predicts a rate, so these rows need their exposure: add a column"
                f" {self.roles.exposure!r}{advice(' to X, or give exposure', '')}"
            )
        return self.read_target(X, with_exposure(y, exposures))

    def events_in(self, target: Target) -> tuple[Floats, Floats]:
        """Each row's count and exposure."""
        assert isinstance(target, EventCounts)
        return target.values, target.exposures

    def node_weights(self, target: Target, weights: Floats) -> Floats:
        return np.where(weights > 0, weights * self.events_in(target)[1], 0.0)

    # A node's wording

    def answer_text(self, figures: NodeFigures, answer: Level) -> str:
        return f"{figures.number_text(float(answer), fewer_digits=2)} a unit"

    def phrases(self, figures: NodeFigures, node: int, short: bool) -> list[str]:
        exposure = float(figures.weights[node, 0])
        events = figures.mean(node) * exposure
        if np.isnan(events):
            return [counted(figures.rows(node))]
        exposure_text = f"{exposure:,.0f}" if exposure >= 100 else f"{exposure:.3g}"
        return [f"{counted(events, 'event', 'events')} in {exposure_text}{self._by_weight}"]

    def inner_phrases(self, figures: NodeFigures, node: int) -> list[str]:
        return [self.outcome(figures, node)]

    @property
    def _by_weight(self) -> str:
        return "" if self.roles.weight is None else " by weight"

    # The baseline

    def baseline_of(self, target: Target, weights: Floats) -> Floats:
        counts, exposures = self.events_in(target)
        return self.baseline(np.nan_to_num(counts / exposures), self.node_weights(target, weights))

    def subject_text(self) -> str:
        return f"the rate of {quote(self.column.name)} for a unit of {quote(str(self.roles.exposure))}"

    def baseline_text(self, baseline: Floats) -> str:
        return f"whose rate is {self.figure_text(baseline[0])} a unit"

    # The measures

    def main_measure(self, settings: Settings) -> str:
        return "deviance"

    def size_measures(self, has_costs: bool) -> list[str]:
        return ["deviance_explained"]

    def outcomes(self, truth: Target, weights: Floats, estimates: Floats, predicted: Array) -> Outcomes:
        counts, exposures = self.events_in(truth)
        return Outcomes(counts, weights, predicted, exposures=exposures)

    def score(self, outcomes: Outcomes) -> float | None:
        """The `score_measure`; None if the rows cannot give it."""
        return self.scores(outcomes).get(self.score_measure)

    def scores(self, outcomes: Outcomes) -> Scores:
        exposures = np.asarray(outcomes.exposures)
        losses = deviances(outcomes.truth, outcomes.predicted * exposures)
        scores = {"deviance": float(np.average(losses, weights=outcomes.weights))}
        explained = deviance_explained(outcomes.truth, exposures, outcomes.predicted, outcomes.weights)
        if explained is not None:
            scores["deviance_explained"] = explained
        return scores

    def _ranked(self, outcomes: Outcomes) -> Ranked | None:
        return lorenz_gini(
            outcomes.truth, np.asarray(outcomes.exposures), outcomes.predicted, outcomes.weights
        )

    def fold_scores(self, outcomes: Outcomes, estimates: Floats) -> Scores:
        ranked = self._ranked(outcomes)
        return {} if ranked is None else {self.ranking_measure: ranked.figure}

    def fold_influences(self, outcomes: Outcomes, estimates: Floats) -> dict[str, Floats]:
        ranked = self._ranked(outcomes)
        return {} if ranked is None else {self.ranking_measure: ranked.influences}

    def intervals(
        self, scores: Scores, outcomes: Outcomes, influences: dict[str, Floats], sampling: Sampling
    ) -> Intervals:
        intervals = {}
        if "gini" in scores:
            margin = sampling.margin(influences["gini"])
            intervals["gini"] = (max(scores["gini"] - margin, -1.0), min(scores["gini"] + margin, 1.0))
        if not 0 < scores["deviance"] < np.inf:
            return intervals
        exposures = np.asarray(outcomes.exposures)
        weights = outcomes.weights
        of_model = log_mean_influences(deviances(outcomes.truth, outcomes.predicted * exposures), weights)
        intervals["deviance"] = sampling.ratio_interval(scores["deviance"], of_model)
        if "deviance_explained" in scores:
            of_null = log_mean_influences(null_deviances(outcomes.truth, exposures, weights), weights)
            low, high = sampling.ratio_interval(1 - scores["deviance_explained"], of_model - of_null)
            intervals["deviance_explained"] = (1 - high, 1 - low)
        return intervals

    def details(self, outcomes: Outcomes) -> dict[str, Any]:
        if not outcomes.truth.any():
            return {}
        exposures = np.asarray(outcomes.exposures)
        weights = outcomes.weights * exposures
        return {
            "_ranking": AmountRanking(
                outcomes.truth / exposures, outcomes.predicted, weights, unit="exposure"
            )
        }

    def group_measures(self) -> list[str]:
        return ["deviance_explained", "gini"]

    def rates(self, outcomes: Outcomes) -> dict[str, float | None]:
        exposures = outcomes.weights * np.asarray(outcomes.exposures)
        actual = float(np.sum(outcomes.weights * outcomes.truth) / exposures.sum())
        predicted = float(np.average(outcomes.predicted, weights=exposures))
        return {"actual": actual, "predicted": predicted, "error": predicted - actual}

    def rate_cells(self, rates: dict[str, float | None]) -> dict[str, str]:
        return {
            f"{name} {self.figure_title()}": self.figure_text(rate)
            for name in ("actual", "predicted")
            if (rate := rates[name]) is not None
        }

    def group_remarks(self, outcomes: Outcomes, sampling: Sampling) -> Iterator[str]:
        if not outcomes.truth.any():
            yield "the rows have no events, so they cannot be ranked"

    def score_warnings(self, outcomes: Outcomes, counts: Floats) -> Iterator[str]:
        if not outcomes.truth.any():
            yield "The test rows have no events, so there is no Gini and no deviance to explain."
        elif outcomes.truth[outcomes.predicted == 0].any():
            yield "The deviance is infinite, since some events fell where the model predicts a rate of 0."

    def performance_text(self, scores: Scores, baseline: Scores, main_measure: str, usual: float) -> str:
        if "deviance_explained" not in scores:
            return "the rows all have one rate, so there is nothing to explain."
        text = (
            f"it explains {figure_text('deviance_explained', scores['deviance_explained'])} of the deviance"
        )
        if "gini" in scores:
            text += f", and ranks the exposure with a Gini of {figure_text('gini', scores['gini'])}"
        return f"{text}, where one rate for all would score about 0."

    def row_errors(self, truth: Target) -> Callable[[Floats], Floats]:
        counts, exposures = self.events_in(truth)
        # An unshrunk rate of 0 must not make every column's importance infinite.
        return lambda estimates: deviances(
            counts, np.maximum(estimates[:, 0] * exposures, np.finfo(float).eps)
        )

    # The leaf table

    def figure_title(self) -> str:
        return "rate"

    def figure_text(self, figure: float) -> str:
        return estimate_text(figure, self.column, -2 if figure < 1e4 else 0)

    def table_title(self) -> str:
        return self.subject_text()

    def prediction_text(self, prediction: Level) -> str:
        return self.figure_text(float(prediction))

    def training_tally(
        self, sizes: Tally, ends: NodeFigures, nodes: Positions, settings: Settings, training: TrainingRecord
    ) -> Tally:
        unknown = np.full(len(ends.tree.nodes), np.nan)
        rates = recorded(training, "means")
        effective = recorded(training, "effective_exposures")
        events = (unknown if rates is None else rates)[nodes] * sizes.weights
        effective = (unknown if effective is None else effective)[nodes]
        return _rate_tally(sizes, events, effective, ends.tree.values[nodes, 0])

    def tally(self, sizes: Tally, grouped: GroupedRows, targets: Target) -> Tally:
        counts, exposures = self.events_in(targets)
        given = grouped.given
        weights = np.ones(len(counts)) if given.weights is None else given.weights
        effective = effective_exposures(
            grouped.segments, grouped.n_segments, exposures, weights, given.weights_are_counts
        )
        sizes = replace(sizes, weights=grouped.weighted_total(exposures))
        return _rate_tally(sizes, grouped.weighted_total(counts), effective, np.full(len(effective), np.nan))

    def interval(self, tally: Tally, centres: Floats, z: Floats | float) -> tuple[Floats, Floats]:
        """The score interval of a Poisson count, which is to a rate what Wilson's is to a share."""
        centres = np.maximum(centres, 0)
        pull = z**2 / _effective(tally)
        margins = np.sqrt(pull * centres + pull**2 / 4)
        return np.clip(centres + pull / 2 - margins, 0, centres), centres + pull / 2 + margins

    def change_variances(self, trained: Tally, new: Tally, pooled_means: Floats) -> Floats:
        of_difference = pooled_means * (1 / _effective(trained) + 1 / _effective(new))
        return np.asarray(of_difference / (1 / trained.effective_rows + 1 / new.effective_rows))

    def leaf_columns(self, sums: LeafSums) -> LeafColumns:
        """The relativity is the tariff's: the predicted rate over that of all the training rows."""
        assert isinstance(sums.trained, RateTally)
        shown = sums.shown
        columns = {
            "exposure": shown.weights if isinstance(shown, RateTally) else np.full(len(shown.rows), np.nan),
            "events": whole_if_possible(shown.sums),
            "rate": shown.means,
            "rate_low": sums.low,
            "rate_high": sums.high,
            "relativity": sums.trained.answers / sums.baseline[0],
        }
        if sums.grouped is not None:
            columns["actual_to_expected"] = shown.means / np.where(
                sums.trained.answers > 0, sums.trained.answers, np.nan
            )
        return columns

    def number_formats(self, columns: LeafColumns) -> dict[str, str]:
        """The lowest rate gets three digits."""
        rates = columns["prediction"]
        places = max(2 - int(np.floor(np.log10(rates[rates > 0].min(initial=1)))), 1)
        of_rates = [name for name in ("prediction", "rate", "rate_low", "rate_high") if name in columns]
        formats: dict[str, str] = dict.fromkeys(of_rates, f"#,##0.{'0' * places}")
        if "exposure" in columns:
            formats["exposure"] = "#,##0.0"
        return formats | super().number_formats(columns)

    def leaf_cells(self, columns: LeafColumns, is_of_new_rows: bool) -> dict[str, list[str]]:
        cells = {
            "exposure": cell_texts(columns["exposure"], "{:,.1f}".format),
            "events": cell_texts(columns["events"], count_text),
            "rate": cell_texts(columns["rate"], self.figure_text),
            "95% interval": interval_texts(columns, "rate", self.figure_text),
            "relativity": cell_texts(columns["relativity"], "{:.2f}".format),
        }
        if is_of_new_rows:
            cells["actual/expected"] = cell_texts(columns["actual_to_expected"], "{:.2f}".format)
        return cells

    def leaf_notes(self, columns: LeafColumns, targets: Floats) -> Iterator[str]:
        yield "Shares are of the exposure. The intervals take the events as independent, with Poisson counts."


def effective_exposures(
    places: Positions, size: int, exposures: Floats, weights: Floats, are_counts: bool
) -> Floats:
    """For each place, the exposure of unweighted rows whose rate would vary as little; 0 without rows."""
    totals = np.bincount(places, weights * exposures, size).astype(np.float64)
    if are_counts:
        return totals
    squares = np.bincount(places, weights**2 * exposures, size)
    return np.divide(totals**2, squares, out=np.zeros(size), where=squares > 0)


def _effective(tally: Tally) -> Floats:
    """NaN for rows that came without their targets."""
    return tally.effective_exposures if isinstance(tally, RateTally) else np.full(len(tally.rows), np.nan)


def _rate_tally(sizes: Tally, events: Floats, effective: Floats, answers: Floats) -> RateTally:
    """`squares` are what Poisson counts would give, so that a variance over the rows is that of the rate."""
    effective = np.where(effective > 0, effective, np.nan)
    squares = events * sizes.effective_rows / effective
    return RateTally(
        sizes.rows, sizes.weights, sizes.effective_rows, events, events, squares, effective, answers
    )
