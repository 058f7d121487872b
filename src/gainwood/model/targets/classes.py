"""A target of classes. Each measure is as in scikit-learn."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.cells import Array
from gainwood.data.matching import class_position
from gainwood.data.schema import Column, Level
from gainwood.data.table import quoted
from gainwood.data.target import Target
from gainwood.errors import advice, option
from gainwood.model.findings import TrainingRecord
from gainwood.model.targets.base import Settings, TargetKind
from gainwood.model.targets.ranking import Ranking
from gainwood.model.targets.sampling import Intervals, Sampling, wilson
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
from gainwood.model.text.conditions import class_text, quote
from gainwood.model.text.numbers import counted, percent, table_percent
from gainwood.model.text.summary import Extras, NodeFigures

MAX_NAMED_CLASSES = 6  # in a sentence
DOMINANT_SHARE = 0.8  # of the weight; from here on accuracy flatters any model
BEYOND_CHANCE = 2.33  # standard errors of the AUC, which noise passes once in a hundred times
FEW_OF_A_CLASS = 10  # effective rows
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class ClassTarget(TargetKind):
    positive: int | None = None  # the class of interest, whose rows are the events
    costs: Floats | None = None  # [true class, predicted class]; without them, each error costs 1
    n_unseen: int = 0  # a test table's last classes, which training lacked

    name = "classes"
    task = "classification"
    has_classes = True
    score_measure = "accuracy"
    error_title = "Brier score"
    figure_column = "rate"
    share_columns = ("train_rate", "rate", "rate_low", "rate_high", "cumulative_share", "cumulative_events")
    ratio_columns = ("lift",)

    def extras(self, structure: object, settings: Settings, training: TrainingRecord) -> Extras:
        if self.roles.positive is None:
            return Extras(self.roles)
        return Extras(self.roles, positive=self.column.positions[self.roles.positive])

    def find_positive(self, positive: Any, baseline: Floats) -> int | None:
        if positive is None:
            return rarest_class(baseline)
        return class_position(positive, self.column, option("positive"))

    def with_positive(self, positive: int | None) -> Self:
        return replace(self, positive=positive)

    def for_test(self, column: Column, costs: Floats | None) -> Self:
        n_unseen = len(column.levels) - len(self.column.levels)
        if costs is not None:
            costs = np.pad(costs, (0, n_unseen), constant_values=1)
        return replace(self, column=column, costs=costs, n_unseen=n_unseen)

    @property
    def _positive_label(self) -> Level:
        assert self.positive is not None
        return self.column.levels[self.positive]

    # A node's wording

    def answer_text(self, figures: NodeFigures, answer: Level) -> str:
        return quote(answer)

    def outcome(self, figures: NodeFigures, node: int) -> str:
        return quote(self.column.levels[figures.decisions[node]])

    def phrases(self, figures: NodeFigures, node: int, short: bool) -> list[str]:
        return figures.support(node).phrases(short)

    def inner_phrases(self, figures: NodeFigures, node: int) -> list[str]:
        return []

    def decision(self, figures: NodeFigures, node: int) -> int | None:
        return int(figures.decisions[node])

    # The baseline

    def baseline(self, targets: Floats, weights: Floats) -> Floats:
        n_classes = len(self.column.levels)
        return np.asarray(
            np.bincount(targets.astype(np.intp), weights, n_classes)[:n_classes] / weights.sum()
        )

    def root_baseline(self, figures: NodeFigures) -> Floats:
        return figures.shares(0)

    def subject_text(self) -> str:
        *others, last = map(quote, self.column.levels)
        if len(others) >= MAX_NAMED_CLASSES:
            classes = f"one of {len(others) + 1:,} classes"
        else:
            classes = f"{', '.join(others)} or {last}" if others else last
        return f"{quote(self.column.name)}: {classes}"

    def baseline_text(self, baseline: Floats) -> str:
        shown = int(baseline.argmax()) if self.positive is None else self.positive
        return f"of which {percent(baseline[shown])} are {class_text(self.column.levels[shown])}"

    # The measures

    def main_measure(self, settings: Settings) -> str:
        if self.costs is not None:
            return "cost"
        return "balanced_accuracy" if isinstance(settings.get("class_weight"), str) else "accuracy"

    def size_measures(self, has_costs: bool) -> list[str]:
        return ["cost", "accuracy", "brier_skill"] if has_costs else ["accuracy", "brier_skill"]

    def outcomes(self, truth: Target, weights: Floats, estimates: Floats, predicted: Array) -> Outcomes:
        probabilities = self._with_unseen(estimates)
        of_truth = probabilities[np.arange(len(truth)), truth.values.astype(np.intp)]
        of_positive = None if self.positive is None else probabilities[:, self.positive].copy()
        return Outcomes(truth.values, weights, predicted, of_truth, of_positive)

    def _with_unseen(self, probabilities: Floats) -> Floats:
        return np.pad(probabilities, ((0, 0), (0, self.n_unseen))) if self.n_unseen else probabilities

    def scores(self, outcomes: Outcomes) -> Scores:
        labels = outcomes.truth.astype(np.intp)
        predicted = outcomes.predicted.astype(np.intp)
        weights = outcomes.weights
        losses = labels != predicted if self.costs is None else self.costs[labels, predicted]
        with np.errstate(divide="ignore"):  # scikit-learn's log loss would hide a probability of 0
            log_losses = 0.0 - np.log(np.asarray(outcomes.true_probabilities))
        scores = {
            "accuracy": np.average(labels == predicted, weights=weights),
            "balanced_accuracy": np.mean(self._by_class(outcomes)["recall"][np.unique(labels)]),
            "cross_entropy": np.average(log_losses, weights=weights),
            "cost": np.average(losses, weights=weights),
        }
        if outcomes.positive_probabilities is not None:
            errors = (labels == self.positive) - outcomes.positive_probabilities
            scores["brier"] = np.average(errors**2, weights=weights)
        return {name: float(score) for name, score in scores.items()}

    def _by_class(self, outcomes: Outcomes) -> dict[str, Floats]:
        """Each class's precision, recall and F1. One that would divide by zero is 0."""
        labels = outcomes.truth.astype(np.intp)
        predicted = outcomes.predicted.astype(np.intp)
        n_classes = len(self.column.levels)
        right = np.bincount(labels, outcomes.weights * (labels == predicted), n_classes)
        actual = np.bincount(labels, outcomes.weights, n_classes)
        called = np.bincount(predicted, outcomes.weights, n_classes)
        totals = {"precision": called, "recall": actual, "f1": (called + actual) / 2}
        return {name: right / np.where(total > 0, total, 1.0) for name, total in totals.items()}

    def fold_scores(self, outcomes: Outcomes, estimates: Floats) -> Scores:
        """The AUC is the mean, over the classes that occur, of each against the rest."""
        labels = outcomes.truth.astype(np.intp)
        present = np.unique(labels)
        if len(present) < 2:
            return {}
        probabilities = self._with_unseen(estimates)
        scores = {}
        areas = []
        for label in present.tolist():
            ranking = Ranking(labels == label, probabilities[:, label], outcomes.weights)
            areas.append(ranking.area)
            if label == self.positive:
                curve = ranking.curve
                scores["ks"] = ranking.widest_gap
                scores["average_precision"] = float((np.diff(curve.recalls) * curve.precisions[1:]).sum())
        return {"auc": float(np.mean(areas)), **scores}

    def fold_influences(self, outcomes: Outcomes, estimates: Floats) -> dict[str, Floats]:
        present = np.unique(outcomes.truth.astype(np.intp)).tolist()
        if len(present) < 2:
            return {}
        probabilities = self._with_unseen(estimates)
        total = np.zeros(len(outcomes.truth))
        for label in present:
            ranking = Ranking(outcomes.truth == label, probabilities[:, label], outcomes.weights)
            total += ranking.area_influences()
        return {"auc": total / len(present)}

    def intervals(
        self, scores: Scores, outcomes: Outcomes, influences: dict[str, Floats], sampling: Sampling
    ) -> Intervals:
        intervals = {"accuracy": sampling.share_interval(outcomes.truth == outcomes.predicted)}
        if "auc" in scores:
            sizes = [sampling.effective_cases(outcomes.truth == label) for label in np.unique(outcomes.truth)]
            # A lone case of one of two classes shows nothing of how that class varies.
            if len(sizes) > 2 or min(sizes) > 1 + ROUNDING:
                intervals["auc"] = sampling.area_interval(scores["auc"], influences["auc"], sizes)
        return intervals

    def group_measures(self) -> list[str]:
        measures = ["accuracy", "auc", "balanced_accuracy" if self.positive is None else "brier"]
        return measures if self.costs is None else [*measures, "cost"]

    def rates(self, outcomes: Outcomes) -> dict[str, float | None]:
        if self.positive is None:
            return {}
        is_event = outcomes.truth == self.positive
        is_flagged = outcomes.predicted == self.positive

        def share(holds: Array, among: Array | bool = True) -> float | None:
            weights = outcomes.weights * among
            return float(np.average(holds, weights=weights)) if weights.any() else None

        return {
            "actual": share(is_event),
            "flagged": share(is_flagged),
            "false_positive_rate": share(is_flagged, ~is_event),
            "false_negative_rate": share(~is_flagged, is_event),
            "precision": share(is_event, is_flagged),
        }

    def rate_cells(self, rates: dict[str, float | None]) -> dict[str, str]:
        titles = {name: name.replace("_", " ") for name in rates}
        if rates:
            titles["actual"] = self.figure_title()
        return {titles[name]: "n/a" if rate is None else table_percent(rate) for name, rate in rates.items()}

    def group_remarks(self, outcomes: Outcomes, sampling: Sampling) -> Iterator[str]:
        if not np.ptp(outcomes.truth):
            yield "the rows are all of one class, so there is no AUC"
        if self.positive is None:
            return
        label = class_text(self._positive_label)
        is_event = outcomes.truth == self.positive
        for among, words, rate in (
            (is_event, label, "negative"),
            (~is_event, f"other than {label}", "positive"),
        ):
            if not among.any():
                yield f"no row is {words}, so there is no false {rate} rate"
            elif sampling.effective_cases(among) < FEW_OF_A_CLASS - ROUNDING:
                yield f"the false {rate} rate rests on under {FEW_OF_A_CLASS} cases"
        if self.positive not in outcomes.predicted:
            yield "no row is flagged, so there is no precision"

    def details(self, outcomes: Outcomes) -> dict[str, Any]:
        classes = self.column.levels
        n_classes = len(classes)
        pairs = (outcomes.truth * n_classes + outcomes.predicted).astype(np.intp)
        confusion = (
            np.bincount(pairs, outcomes.weights, n_classes**2).astype(np.float64).reshape(n_classes, -1)
        )
        details: dict[str, Any] = {"confusion": confusion, "has_costs": self.costs is not None}
        for name, figures in self._by_class(outcomes).items():
            details[name] = dict(zip(classes, figures.tolist(), strict=True))
        if self.positive is None or outcomes.positive_probabilities is None:
            return details
        details["positive"] = self._positive_label
        is_event = outcomes.truth == self.positive
        if is_event.any() and not is_event.all():
            ranking = Ranking(is_event, outcomes.positive_probabilities, outcomes.weights)
            costs = np.ones((n_classes, n_classes)) if self.costs is None else self.costs
            is_other = np.arange(n_classes) != self.positive
            false_alarm = np.average(costs[is_other, self.positive], weights=confusion.sum(axis=1)[is_other])
            details["_ranking"] = ranking
            details["cut_offs"] = ranking.cut_offs(costs[self.positive, is_other].min(), false_alarm)
        return details

    def use_despite_baseline(
        self, scores: Scores, outcomes: Outcomes, n_cases: float, comparison: str
    ) -> str | None:
        shares = self.baseline(outcomes.truth, outcomes.weights)
        if "auc" not in scores or scores["auc"] - 0.5 <= BEYOND_CHANCE * _auc_error(shares, n_cases):
            return None
        unpredicted = np.setdiff1d(np.flatnonzero(shares), outcomes.predicted.astype(np.intp))
        though = "its decisions are no better than one answer for every row"
        if len(unpredicted):
            commonest = unpredicted[shares[unpredicted].argmax()]
            though = f"it never predicts {quote(self.column.levels[commonest])}"
        way_out = "Use its probabilities"
        if self.costs is None:
            way_out += f", or say what the errors cost ({advice('costs', '--cost')})"
        return (
            f"The model ranks better than chance (AUC {figure_text('auc', scores['auc'])}), though {though}:"
            f" {comparison} for the baseline. {way_out}."
        )

    def score_warnings(self, outcomes: Outcomes, counts: Floats) -> Iterator[str]:
        classes = self.column.levels
        shares = self.baseline(outcomes.truth, outcomes.weights)
        if shares.max() >= DOMINANT_SHARE - ROUNDING:
            yield (
                f"One class dominates: {percent(shares.max())} of the rows are"
                f" {quote(classes[shares.argmax()])}, so accuracy says little."
                " Look at the balanced accuracy and the confusion matrix."
            )
        if n_new := counts[outcomes.truth >= len(classes) - self.n_unseen].sum():
            yield (
                f"The test table has {counted(n_new)} whose class is unseen in training;"
                " these count as errors."
            )
        if n_impossible := counts[np.asarray(outcomes.true_probabilities) == 0].sum():
            yield (
                f"The cross-entropy is infinite: in {counted(n_impossible)} of {counts.sum():,.0f}"
                " the true class was given probability 0."
            )
        if len(np.unique(outcomes.truth)) == 1:
            yield "The test rows are all of one class, so there is no AUC, and no other measure of ranking."
        elif self.positive is not None and self.positive not in outcomes.truth:
            label = quote(self._positive_label)
            yield f"No test row is {label}, so there is no KS, average precision or cut-off."
        for positions, consequence in (
            (outcomes.predicted, "predicted has a precision"),
            (outcomes.truth, "in the test rows has a recall"),
        ):
            if len(absent := np.setdiff1d(range(len(classes)), positions)):
                yield f"A class that is never {consequence} of 0: {quoted([classes[k] for k in absent])}."

    def performance_text(self, scores: Scores, baseline: Scores, main_measure: str, usual: float) -> str:
        own = figure_text(main_measure, scores[main_measure])
        claim = {
            "accuracy": f"it is right for {own} of rows",
            "balanced_accuracy": f"it is right for {own} of a class's rows, on average over the classes",
            "cost": f"its errors cost {own} a row",
        }[main_measure]
        text = (
            f"{claim}, against {figure_text(main_measure, baseline[main_measure])} for always answering"
            f" {quote(self.column.levels[int(usual)])}."
        )
        if "auc" in scores and len(self.column.levels) == 2 and self.positive is not None:
            text += (
                f" Given one row that is {class_text(self._positive_label)} and one that is not, it picks the"
                f" right one {percent(scores['auc'])} of the time (the AUC); chance gives 50%."
            )
        return text

    def row_errors(self, truth: Target) -> Callable[[Floats], Floats]:
        """With two classes it is the Brier score of either; with more, half the sum of theirs."""
        one_hot = (truth.values[:, None] == np.arange(len(self.column.levels))).astype(np.float64)
        return lambda estimates: ((estimates - one_hot) ** 2).sum(axis=1) / 2

    # The leaf table

    def figure_title(self) -> str:
        if self.positive is None:
            return "rate of the predicted class"
        return f"rate of {class_text(self._positive_label)}"

    def figure_text(self, figure: float) -> str:
        return percent(figure)

    def table_title(self) -> str:
        if self.positive is None:
            return f"the rate of the {quote(self.column.name)} that each predicts"
        return f"the rate of {quote(self._positive_label)} in {quote(self.column.name)}"

    def prediction_text(self, prediction: Level) -> str:
        return quote(prediction)

    def training_tally(
        self, sizes: Tally, ends: NodeFigures, nodes: Positions, settings: Settings, training: TrainingRecord
    ) -> Tally:
        classes = self.event_classes(ends.decisions[nodes])
        return replace(sizes, events=ends.counts[nodes, classes], sums=ends.amounts[nodes, classes])

    def event_classes(self, decisions: Positions) -> Positions:
        """Without a class of interest, a segment's events are the rows of the class that it predicts."""
        return decisions if self.positive is None else np.full(len(decisions), self.positive)

    def tally(self, sizes: Tally, grouped: GroupedRows, targets: Target) -> Tally:
        wanted = grouped.decisions[grouped.segments] if self.positive is None else self.positive
        is_event = (targets.values == wanted).astype(np.float64)
        sums = grouped.weighted_total(is_event)
        events = sums if grouped.given.weights is None else grouped.total(is_event)
        return replace(sizes, events=events, sums=sums)

    def interval(self, tally: Tally, centres: Floats, z: Floats | float) -> tuple[Floats, Floats]:
        """Wilson's."""
        return wilson(centres, z**2 / tally.effective_rows)

    def step_variances(self, means: Floats, parent_means: Floats, parent_variances: Floats) -> Floats:
        """The variance under which the step has the z of its likelihood ratio.

        p(1 - p) would take two rare events that share a leaf for far better evidence than they are.
        """
        rates = np.clip(means, 1e-12, 1 - 1e-12)
        usual = parent_means
        divergence = rates * np.log(rates / usual) + (1 - rates) * np.log((1 - rates) / (1 - usual))
        return np.where(divergence > 1e-9, (rates - usual) ** 2 / (2 * divergence), usual * (1 - usual))

    def change_variances(self, trained: Tally, new: Tally, pooled_means: Floats) -> Floats:
        return pooled_means * (1 - pooled_means)

    def leaf_columns(self, sums: LeafSums) -> LeafColumns:
        rates = sums.shown.means
        overall = self._overall_rates(sums)[self.event_classes(sums.decisions)]
        if sums.disjoint is None or self.positive is None:
            rows_so_far = events_so_far = np.full(len(rates), np.nan)
        else:
            rows_so_far = _running_share(sums.disjoint.weights)[: len(rates)]
            events_so_far = _running_share(sums.disjoint.sums)[: len(rates)]
        return {
            "train_rate": sums.trained.means,
            "events": whole_if_possible(sums.shown.events),
            "rate": rates,
            "rate_low": sums.low,
            "rate_high": sums.high,
            "lift": rates / np.where(overall > 0, overall, np.nan),
            "cumulative_share": rows_so_far,
            "cumulative_events": events_so_far,
        }

    def _overall_rates(self, sums: LeafSums) -> Floats:
        """Of each class, among the rows that the table shows."""
        if sums.grouped is None or sums.grouped.given.targets is None:
            return sums.baseline
        targets = sums.grouped.given.targets
        weights = sums.grouped.given.weights
        return self.baseline(targets.values, np.ones(len(targets)) if weights is None else weights)

    def leaf_cells(self, columns: LeafColumns, is_of_new_rows: bool) -> dict[str, list[str]]:
        return {
            "train rate": cell_texts(columns["train_rate"], table_percent) if is_of_new_rows else [],
            "rate": cell_texts(columns["rate"], table_percent),
            "95% interval": interval_texts(columns, "rate", table_percent),
            "lift": cell_texts(columns["lift"], "{:.2f}".format),
            "rows so far": cell_texts(columns["cumulative_share"], table_percent),
            "events so far": cell_texts(columns["cumulative_events"], table_percent),
        }

    def leaf_notes(self, columns: LeafColumns, targets: Floats) -> Iterator[str]:
        if n_unseen := (targets >= len(self.column.levels)).sum():
            yield f"In {counted(n_unseen)} the class is unseen in training, and counts as no event."
        if not columns["events"].any() and np.isnan(columns["lift"]).all():
            yield "No row is an event, so there is no lift or capture."

    def blank_notes(self, columns: LeafColumns, blank: list[str]) -> Iterator[str]:
        if self.positive is None:  # the rates are of different classes, so nothing adds them up
            blank = [name for name in blank if not name.startswith("cumulative")]
        if blank:
            yield from super().blank_notes(columns, blank)


def rarest_class(rates: Floats) -> int:
    """The last, on a tie."""
    return len(rates) - 1 - int(np.argmin(rates[::-1].round(12)))


def _auc_error(shares: Floats, n_cases: float) -> float:
    """The standard error of the AUC of a ranking by chance, as in Mann and Whitney's test."""
    shares = shares[shares > 0]
    return float(np.mean(np.maximum(12 * n_cases * shares * (1 - shares), ROUNDING) ** -0.5))


def _running_share(amounts: Floats) -> Floats:
    totals = np.cumsum(amounts)
    return np.asarray(totals / totals[-1])
