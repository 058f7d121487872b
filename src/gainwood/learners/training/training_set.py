"""The training rows as learners see them: sorted once, with their weights and costs worked out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Records
from gainwood.caching import cached_property
from gainwood.data import Table, Target
from gainwood.data.events import EventCounts, SurvivalTimes
from gainwood.data.limits import check_classes, check_shape
from gainwood.data.schema import Column, Schema
from gainwood.data.sparse import SparseTable
from gainwood.data.table import find_column
from gainwood.engine import params as engine
from gainwood.engine.columns.presort import Presort
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.engine.trace import FitTrace
from gainwood.errors import GainwoodError, option
from gainwood.learners.training.costs import class_factors, cost_matrix
from gainwood.learners.training.events import Events
from gainwood.model.findings import TrainingRecord
from gainwood.model.roles import Roles

MAX_LEVEL_SUMS = 1 << 27  # levels of one column times classes: 1 GiB of sums
MIN_COST_SHARE = 1e-6  # of the highest cost, so that a class that is free to get wrong keeps its rows
ROLE_OF_KIND = {"number": 0, "date": 0, "ordered": 1, "category": 2}


@dataclass(frozen=True)
class TrainingSet:
    """A row of weight 0 takes no part, so a fold is the same sample with other weights."""

    schema: Schema
    target: Column
    presort: Presort
    targets: Floats
    row_weights: Floats  # the user's sample weights
    class_weights: Floats  # [1] in regression
    costs: Floats | None  # [true, predicted]
    trace: FitTrace | None = None
    narrow: Mapping[int, type[np.floating]] = field(default_factory=dict)  # as in a Table
    groups: NDArray[np.intp] | None = None  # a number for each row; rows with the same one share a fold
    times: Floats | None = None  # a fold is tested on rows that are later than those it learns from
    events: Events | None = None  # of counts or survival times, whose `targets` are rates

    @staticmethod
    def of(
        table: Table,
        target: Target,
        weights: Floats | None,
        class_weight: Mapping[Any, float] | str | None,
        costs: Mapping[Any, Any] | None,
        pool: WorkerPool,
        balance_rows: bool = False,
    ) -> TrainingSet:
        """With `balance_rows`, "balanced" evens out the classes' row counts instead of their weights."""
        classes = target.column.levels
        targets, weights, factors = weigh_rows(table, target, weights, class_weight, balance_rows)
        if not classes and costs is not None:
            raise _needs_classes(target)
        coded = np.array([column.has_levels for column in table.schema.columns])
        presort = Presort(table.by_column if isinstance(table, SparseTable) else table.values, coded, pool)
        training_set = TrainingSet(
            table.schema,
            target.column,
            presort,
            targets,
            weights,
            factors,
            cost_matrix(costs, classes),
            narrow=table.narrow,
        )
        return (
            training_set.with_events(target)
            if isinstance(target, EventCounts | SurvivalTimes)
            else training_set
        )

    def with_events(self, target: EventCounts | SurvivalTimes) -> TrainingSet:
        """Return the set with this target's rates, as the rows that now have weight make them."""
        events = Events.of(target, self.row_weights)
        return replace(self, targets=events.rates, events=events)

    @property
    def exposures(self) -> Floats | None:
        return None if self.events is None else self.events.exposures

    @property
    def has_survival_times(self) -> bool:
        return self.events is not None and self.events.time_scale is not None

    @property
    def roles(self) -> Roles:
        """Those that make the target's kind."""
        return Roles() if self.events is None else Roles().with_target(self.events.target)

    @property
    def n_classes(self) -> int:
        return len(self.target.levels)

    @cached_property
    def n_rows(self) -> int:
        """Those that take part."""
        return int(np.count_nonzero(self.row_weights > 0))

    @property
    def has_keys(self) -> bool:
        """Whether groups or times say how rows must be held out."""
        return self.groups is not None or self.times is not None

    def weighted_by(self, factors: Floats) -> Floats:
        """Return the row weights times a factor for each class, or times the exposures."""
        if self.events is not None:
            return self.row_weights * self.events.exposures
        if (factors == 1).all():
            return self.row_weights
        return self.row_weights * factors[self.targets.astype(np.intp)]

    def balanced(self, weights: Floats) -> TrainingSet:
        """Return the set with the class weights that give each class the same total of these weights."""
        return replace(
            self, class_weights=class_factors("balanced", self.target.levels, self.targets, weights)
        )

    def class_totals(self, weights: Floats) -> Floats:
        return np.bincount(self.targets.astype(np.intp), weights, self.n_classes).astype(np.float64)

    def cost_factors(self) -> Floats:
        """Return class factors, averaging 1 over the rows, that make growth mind what an error costs."""
        if self.costs is None or not self.costs.any():
            return np.ones(len(self.class_weights))
        totals = self.class_totals(self.weighted_by(self.class_weights))
        factors = self.costs.sum(axis=1)
        factors = np.maximum(factors, MIN_COST_SHARE * factors.max())
        return np.asarray(factors * totals.sum() / (factors @ totals))

    def record(self, features: Iterable[int]) -> TrainingRecord:
        """What a model keeps of these rows, to set new ones beside."""
        missing = {
            self.schema.columns[feature].name: self.row_weights[np.isnan(self.presort.column(feature))].sum()
            for feature in features
            if self.presort.has_missing[feature]
        }
        total = self.row_weights.sum()
        return {
            "rows": self.n_rows,
            "answer": self.plain_answer().tolist(),
            "gaps": {name: float(weight / total) for name, weight in missing.items() if weight},
        }

    def plain_answer(self) -> Floats:
        """The class rates, the mean or the rate of events, by the rows' own weights."""
        if self.events is not None:
            return np.array([np.average(self.targets, weights=self.row_weights * self.events.exposures)])
        shares = self.row_weights / self.row_weights.sum()
        return self.class_totals(shares) if self.n_classes else np.einsum("i,i->", shares, self.targets)[None]

    def weight_a_row(self, factors: Floats) -> float:
        """Return the weight, with these class factors, that is as much evidence as one plain row."""
        weights = self.weighted_by(factors)
        return float(np.average(weights, weights=weights / weights.max()))

    def features(self, number: int, ordered: int, category: int) -> Records:
        """Return FEATURE records that give each kind of column a role."""
        features = np.zeros(len(self.schema.columns), engine.FEATURE)
        roles = (number, ordered, category)
        features["role"] = [roles[ROLE_OF_KIND[column.kind]] for column in self.schema.columns]
        features["n_levels"] = [len(column.levels) for column in self.schema.columns]
        return features

    def task(self, features: Records, settings: engine.GrowthParams, factors: Floats) -> GrowthTask:
        """Return the task of growing on these rows, with their class weights and these further factors."""
        weights = self.weighted_by(self.class_weights * factors)
        return GrowthTask(
            self.presort,
            self.targets,
            weights,
            np.ones(len(factors)),
            features,
            settings,
            exposures=self.exposures,
            trace=self.trace,
        )

    def position_of(self, column: object, setting: str) -> int:
        names = self.schema.inputs.names
        if isinstance(column, Integral) and not isinstance(column, bool) and 0 <= int(column) < len(names):
            return int(column)
        with suppress(GainwoodError):
            return find_column(str(column), names)  # a label such as 2024, too
        raise GainwoodError(f"{setting}: there is no column {column!r} among the {len(names)} to learn from")


def weigh_rows(
    table: Table,
    target: Target,
    weights: Floats | None,
    class_weight: Mapping[Any, float] | str | None,
    balance_rows: bool = False,
) -> tuple[Floats, Floats, Floats]:
    """Return the targets, the row weights, which are 0 where a row takes no part, and the class weights."""
    _check_sizes(table, target)
    known = ~np.isnan(target.values)
    weights = known.astype(np.float64) if weights is None else known * weights
    if weights.max(initial=0) == 0:
        raise GainwoodError(f"no row has both a value of {target.column.name!r} and a weight above zero")
    targets = np.where(known, target.values, 0.0)
    classes = target.column.levels
    if not classes and class_weight is not None:
        raise _needs_classes(target)
    if class_weight is None:
        return targets, weights, np.ones(max(len(classes), 1))
    factors = class_factors(class_weight, classes, targets, np.sign(weights) if balance_rows else weights)
    weights = weights * (factors > 0)[targets.astype(np.intp)]
    if not weights.any():
        raise GainwoodError(f"{option('class_weight')} leaves no row with a weight above zero")
    return targets, weights, np.where(factors > 0, factors, 1.0)


def _needs_classes(target: Target) -> GainwoodError:
    return GainwoodError(f"class weights and costs need classes, and {target.column.name!r} is a number")


def _check_sizes(table: Table, target: Target) -> None:
    n_classes = len(target.column.levels)
    if len(target.values) != len(table):
        raise GainwoodError(
            f"inconsistent numbers of samples: {len(table)} in the table, {len(target.values)} in the target"
        )
    check_shape(*table.shape)
    check_classes(target.column.name, n_classes)
    for column in table.schema.columns:
        if len(column.levels) * max(n_classes, 4) > MAX_LEVEL_SUMS:
            raise GainwoodError(
                f"column {column.name!r} has {len(column.levels):,} levels, and the limit for this target is"
                f" {MAX_LEVEL_SUMS // max(n_classes, 4):,}"
            )
