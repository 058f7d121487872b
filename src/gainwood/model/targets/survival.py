"""A target of times that end in an event or are censored. A model predicts the relative hazard.

That is a rate of events on the `TimeScale` of the training rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.data.cells import Array
from gainwood.data.events import SurvivalTimes, as_survival_times, has_two_columns, survival_times
from gainwood.data.schema import Level
from gainwood.data.target import Target, as_target
from gainwood.errors import GainwoodError, option
from gainwood.model.findings import TrainingRecord
from gainwood.model.roles import column_named
from gainwood.model.survival import Curve, LifeTable, TimeScale
from gainwood.model.targets.base import Settings
from gainwood.model.targets.event_measures import Ranked, concordance
from gainwood.model.targets.rate import RateTarget
from gainwood.model.targets.sampling import Intervals, Sampling
from gainwood.model.targets.scores import Outcomes, Scores
from gainwood.model.targets.tally import LeafColumns, LeafSums, cell_texts, interval_texts, whole_if_possible
from gainwood.model.text.conditions import quote
from gainwood.model.text.numbers import count_text, counted, estimate_text, percent, table_percent
from gainwood.model.text.summary import Extras, NodeFigures
from gainwood.model.tree import Tree

SURVIVAL_AT = "survival_at_"  # and a time: the name of a column of the leaf table


@dataclass(frozen=True, eq=False)
class SurvivalTarget(RateTarget):
    training: TrainingRecord | None = None  # of a fitted model

    name = "survival"
    score_measure = "concordance"
    figure_column = "hazard_ratio"
    ratio_columns = ("prediction", "hazard_ratio", "hazard_ratio_low", "hazard_ratio_high")
    shares_are_by_weight = False  # a weight here is a number of expected events
    ranking_measure = "concordance"

    def fitted(self, training: TrainingRecord) -> Self:
        return replace(self, training=training)

    @cached_property
    def time_scale(self) -> TimeScale:
        assert self.training is not None
        return TimeScale.from_record(self.training["time_scale"])

    @cached_property
    def life_table(self) -> LifeTable:
        assert self.training is not None
        return LifeTable.from_record(self.training["life_table"])

    @cached_property
    def has_leaf_curves(self) -> bool:
        """A forest, and each of its trees, keeps only the curve of all the training rows."""
        return self.training is not None and "means" in self.training

    def extras(self, structure: object, settings: Settings, training: TrainingRecord) -> Extras:
        extras = super().extras(structure, settings, training)
        if isinstance(structure, Tree) and self.has_leaf_curves:
            return extras._replace(life_table=self.life_table)
        return extras

    def find_positive(self, positive: Any, baseline: Floats) -> int | None:
        event = 1 if self.roles.positive is None else self.roles.positive
        if positive is not None and str(positive).casefold() not in (str(event).casefold(), "true"):
            raise GainwoodError(
                f"the model's event is {event!r} in {self.roles.event!r}, so leave out {option('positive')}"
            )
        return None

    def read_target(self, X: Any, y: Any) -> Target | None:
        """`y` has both columns, or only the times if `X` has the fit's column of events."""
        assert self.roles.event is not None
        events = None if has_two_columns(y) else column_named(X, self.roles.event)
        if events is None:
            target = as_survival_times(y, self.roles.positive)
        else:
            target = survival_times(as_target(y, "regression"), events, self.roles.positive)
        return replace(
            target, column=self.column, event_name=self.roles.event, event_label=self.roles.positive
        )

    def events_in(self, target: Target) -> tuple[Floats, Floats]:
        assert isinstance(target, SurvivalTimes)
        return target.events, self.time_scale.exposures(target.values)

    # A node's wording

    def answer_text(self, figures: NodeFigures, answer: Level) -> str:
        return f"hazard ratio {figures.number_text(float(answer), fewer_digits=2)}"

    def phrases(self, figures: NodeFigures, node: int, short: bool) -> list[str]:
        rows = counted(figures.rows(node))
        curve = figures.curve(node)
        if curve is None:
            return [rows]
        median = "not reached" if np.isnan(curve.median) else self.time_text(curve.median)
        return [
            f"{rows}, {counted(curve.events.sum(), 'event', 'events')}{self._by_weight}",
            f"median {median}",
        ]

    def time_text(self, time: float) -> str:
        return estimate_text(time, self.column, -1 if time < 1e4 else 0)

    # The baseline

    def subject_text(self) -> str:
        return f"the relative hazard of {quote(str(self.roles.event))} over {quote(self.column.name)}"

    def baseline_text(self, baseline: Floats) -> str:
        median = self.life_table.overall.median
        if np.isnan(median):
            return "of which over half outlast the follow-up"
        return f"whose median time is {self.time_text(median)}"

    # The measures

    def main_measure(self, settings: Settings) -> str:
        return "concordance"

    def size_measures(self, has_costs: bool) -> list[str]:
        return ["concordance"]

    def outcomes(self, truth: Target, weights: Floats, estimates: Floats, predicted: Array) -> Outcomes:
        return super().outcomes(truth, weights, estimates, predicted)._replace(times=truth.values)

    def score(self, outcomes: Outcomes) -> float | None:
        ranked = self._ranked(outcomes)
        return None if ranked is None else ranked.figure

    def scores(self, outcomes: Outcomes) -> Scores:
        return {}

    def _ranked(self, outcomes: Outcomes) -> Ranked | None:
        return concordance(np.asarray(outcomes.times), outcomes.truth, outcomes.predicted, outcomes.weights)

    def intervals(
        self, scores: Scores, outcomes: Outcomes, influences: dict[str, Floats], sampling: Sampling
    ) -> Intervals:
        if "concordance" not in scores:
            return {}
        sizes = [sampling.effective_cases(outcomes.truth > 0), sampling.effective_cases()]
        return {
            "concordance": sampling.area_interval(scores["concordance"], influences["concordance"], sizes)
        }

    def details(self, outcomes: Outcomes) -> dict[str, Any]:
        return {}

    def group_measures(self) -> list[str]:
        return ["concordance"]

    def score_warnings(self, outcomes: Outcomes, counts: Floats) -> Iterator[str]:
        if not outcomes.truth.any():
            yield "The test rows have no events."

    def performance_text(self, scores: Scores, baseline: Scores, main_measure: str, usual: float) -> str:
        if "concordance" not in scores:
            return "no row is known to have its event before another, so it cannot be measured."
        right = percent(scores["concordance"])
        return (
            f"it tells which of two rows has its event first {right} of the time (the concordance), against"
            " 50% for a guess."
        )

    # The leaf table

    def figure_title(self) -> str:
        return "hazard ratio"

    def leaf_columns(self, sums: LeafSums) -> LeafColumns:
        curves = self._leaf_curves(sums)
        columns = {
            "events": whole_if_possible(sums.shown.sums),
            "hazard_ratio": sums.shown.means,
            "hazard_ratio_low": sums.low,
            "hazard_ratio_high": sums.high,
            "median": np.array([np.nan if curve is None else curve.median for curve in curves]),
        }
        for time in self.life_table.round_times():
            shares = [np.nan if curve is None else _known_survival(curve, time) for curve in curves]
            columns[f"{SURVIVAL_AT}{np.format_float_positional(time, trim='-')}"] = np.array(shares)
        return columns

    def _leaf_curves(self, sums: LeafSums) -> list[Curve | None]:
        grouped = sums.grouped
        if grouped is None and self.has_leaf_curves:
            return [self.life_table.ending_at(node) for node in sums.numbers]
        if grouped is None or not isinstance(target := grouped.given.targets, SurvivalTimes):
            return [None] * len(sums.numbers)
        weights = np.ones(len(target)) if grouped.given.weights is None else grouped.given.weights
        table = LifeTable.of(grouped.segments, target.values, target.events, weights)
        return [table.ending_at(segment) for segment in range(len(sums.numbers))]

    def share_columns_of(self, columns: LeafColumns) -> list[str]:
        return [name for name in columns if name.startswith(SURVIVAL_AT)]

    def leaf_cells(self, columns: LeafColumns, is_of_new_rows: bool) -> dict[str, list[str]]:
        cells = {
            "events": cell_texts(columns["events"], count_text),
            "hazard ratio": cell_texts(columns["hazard_ratio"], self.figure_text),
            "95% interval": interval_texts(columns, "hazard_ratio", self.figure_text),
            "median": cell_texts(columns["median"], self.time_text),
        }
        for name in self.share_columns_of(columns):
            cells[name.replace("_", " ")] = cell_texts(columns[name], table_percent)
        return cells

    def leaf_notes(self, columns: LeafColumns, targets: Floats) -> Iterator[str]:
        return iter(())

    def blank_notes(self, columns: LeafColumns, blank: list[str]) -> Iterator[str]:
        if self.has_leaf_curves:
            yield "A median is blank if it was not reached, and a survival if no row was followed that long."
        else:
            yield from super().blank_notes(columns, blank)


def _known_survival(curve: Curve, time: float) -> float:
    """NaN after the last row was censored, where the rows say nothing."""
    if not len(curve.times) or (time > curve.times[-1] and curve.survival[-1] > 0):
        return np.nan
    return float(curve.at(np.array([time]))[0])
