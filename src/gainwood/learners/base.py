"""What all learners share: the checks on their input, the class weights and costs, and the Model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gainwood._compiled import COMPILED
from gainwood.arrays import Floats
from gainwood.data import Column, Table, Target
from gainwood.engine import params as engine
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import Progress, WorkerPool
from gainwood.engine.trace import FitTrace
from gainwood.errors import GainwoodError, warn
from gainwood.learners import params
from gainwood.learners.fit_warnings import column_warnings, one_leaf_warnings
from gainwood.learners.params.param import Param, params_of
from gainwood.learners.training.columns import described, finish_thresholds
from gainwood.learners.training.folds import NO_KEYS, Fold, FoldKeys
from gainwood.learners.training.projection import findings_by_input, project
from gainwood.learners.training.recounting import end_statistics, survival_record
from gainwood.learners.training.training_set import TrainingSet, weigh_rows
from gainwood.model.ensemble import Ensemble
from gainwood.model.findings import Findings
from gainwood.model.model import Model
from gainwood.model.roles import Roles
from gainwood.model.rounding import round_thresholds
from gainwood.model.targets import kind_of
from gainwood.model.tree import Tree
from gainwood.model.usage import members_of, used_features


@dataclass(frozen=True)
class Learned:
    predictor: Any
    findings: Findings = field(default_factory=Findings)
    holds_class_weights: bool = True  # whether they are factors of the predictor's weights
    has_final_thresholds: bool = False  # whether its tests have been through `finish_thresholds`


class GrowthSetup(NamedTuple):
    rows: TrainingSet  # as the learner weighs them
    task: GrowthTask
    factors: Floats  # what turns the task's class weights into the tree's


@dataclass(frozen=True, kw_only=True)
class Learner(ABC):
    """Settings that turn a table into a Model. They are checked when the learner is made."""

    name: ClassVar[str]
    title: ClassVar[str] = "This learner"  # as a message starts with it
    target_kinds: ClassVar[tuple[str, ...]] = ("classes",)  # the names of those in model/targets
    balances_rows: ClassVar[bool] = False  # whether "balanced" evens out the classes' rows, not their weights

    max_depth: int | None = params.MAX_DEPTH.field
    class_weight: Mapping[Any, float] | str | None = params.CLASS_WEIGHT.field
    costs: Mapping[Any, Any] | None = params.COSTS.field
    first_split: str | int | None = params.FIRST_SPLIT.field
    projection: str | None = params.PROJECTION.field

    def __post_init__(self) -> None:
        for name, param in self.parameters().items():
            if (value := getattr(self, name)) is not param.default:
                param.check(value)
        if self.projection is not None and getattr(self, "monotonic_cst", None) is not None:
            raise GainwoodError(
                f"{params.MONOTONIC_CST} cannot be used with {params.PROJECTION}:"
                " a component mixes the columns"
            )

    @classmethod
    def parameters(cls) -> dict[str, Param]:
        return params_of(cls)

    @classmethod
    def predicts(cls, target: Column, roles: Roles | None = None) -> bool:
        return kind_of(target, roles).name in cls.target_kinds

    @property
    def makes_one_tree(self) -> bool:
        """With these settings: not rules, and not an ensemble."""
        return True

    def fit(
        self,
        table: Table,
        target: Target,
        weights: Floats | None = None,
        n_threads: int = 1,
        progress: Progress | None = None,
        trace: FitTrace | None = None,
        keys: FoldKeys = NO_KEYS,
    ) -> Model:
        """Learn a model. Rows without a target, or of weight 0, take no part. A trace gets the working."""
        if not COMPILED:
            _say_uncompiled()
        with WorkerPool(n_threads, progress) as pool:
            with pool.stage(0.0, 0.1):
                table = self.projected(table, target, weights)
                training_set = replace(self.training_set(table, target, weights, pool), trace=trace)
                training_set = keys.added_to(training_set)
            with pool.stage(0.1, 1.0):
                model = self.as_model(training_set, _with_rounding(self.learn(training_set, pool)))
            record = training_set.record(model.used_features) | end_statistics(model, table, training_set)
            model = replace(
                model, roles=keys.roles().with_target(target), findings=model.findings | {"training": record}
            )
            for message in filter(None, self.fit_warnings(training_set, model)):
                warn(message)
            if not model.used_features:
                for message in one_leaf_warnings(*self.size_limits(training_set), model, pool):
                    warn(message)
        return model

    def refit(self, whole: TrainingSet, fold: Fold, pool: WorkerPool) -> Model:
        """Learn from a fold's training rows as `fit` would if there were no others."""
        is_balanced = isinstance(self.class_weight, str)
        weights = fold.train * (whole.row_weights > 0)
        if is_balanced and weights.any():
            whole = whole.balanced(weights)
        part = fold.training_set(whole, self.projection, pool)
        if is_balanced and self.balances_rows:
            part = part.balanced(np.sign(weights))
        if part.events is not None:
            part = part.with_events(part.events.target)
        model = self.as_model(part, self.learn(part, pool))
        if record := survival_record(part):
            model.findings["training"] = record
        return model

    def sized_as(self, model: Model) -> "Learner":
        """Return a learner for many refits. One whose search for a size is slow keeps this model's."""
        return self

    def inner_fold_set(self, whole: TrainingSet, fold: Fold, pool: WorkerPool) -> TrainingSet:
        """Return what a fold within a fit learns from. It keeps the fit's class weights and any PCA."""
        return fold.training_set(whole, "lda" if self.projection == "lda" else None, pool)

    def fit_warnings(self, training_set: TrainingSet, model: Model | None = None) -> Iterator[str]:
        """What was probably not meant about the rows and settings, to be said once for all folds."""
        return column_warnings(training_set, model)

    def size_limits(self, training_set: TrainingSet) -> tuple[TrainingSet, dict[str, float], list[str]]:
        """The rows as they are weighed, the engine's limits on a split, and the settings behind those."""
        return training_set, {}, []

    def projected(self, table: Table, target: Target, weights: Floats | None) -> Table:
        """Return the table with any components, fitted on the rows that have weight: once for each fold."""
        if self.projection is None:
            return table
        targets, weights, factors = weigh_rows(table, target, weights, self.class_weight)
        if target.has_classes:
            weights = weights * factors[targets.astype(np.intp)]
        return project(table, target, weights, self.projection)

    def training_set(
        self, table: Table, target: Target, weights: Floats | None, pool: WorkerPool
    ) -> TrainingSet:
        if not self.predicts(target.column):
            raise GainwoodError(
                f"{self.title} predicts classes, and {target.column.name!r} is a number: use CART"
            )
        if not self.predicts(target.column, Roles().with_target(target)):
            raise GainwoodError(f"{self.title} takes no exposure or event: use CART, a forest or the default")
        return TrainingSet.of(table, target, weights, self.class_weight, self.costs, pool, self.balances_rows)

    @abstractmethod
    def learn(self, training_set: TrainingSet, pool: WorkerPool) -> Learned:
        """Learn from the rows that have weight."""

    def growth_setup(self, training_set: TrainingSet) -> GrowthSetup:
        """How a learner of one tree scores tests on these rows, for fitting and editing."""
        raise NotImplementedError(self.name)

    def with_node_values(self, tree: Tree, training_set: TrainingSet, task: GrowthTask) -> Tree:
        """Turn the rates or means of a recounted tree's own rows into what this learner's nodes say."""
        return tree

    def as_model(self, training_set: TrainingSet, learned: Learned) -> Model:
        settings = {name: as_setting(getattr(self, name)) for name in self.parameters()}
        if training_set.trace is not None:
            training_set.trace.schema = described(training_set, range(len(training_set.schema.columns)))
        schema = described(training_set, set(used_features(learned.predictor, training_set.schema)))
        if not learned.has_final_thresholds:
            members = members_of(learned.predictor)
            finish_thresholds([member.tests for member in members], training_set, schema)
        is_weighted = learned.holds_class_weights and (training_set.class_weights != 1).any()
        return Model(
            schema=schema,
            target=training_set.target,
            predictor=learned.predictor,
            learner=self.name,
            settings=settings,
            findings=findings_by_input(learned.findings, training_set.schema),
            roles=training_set.roles,
            costs=training_set.costs,
            class_weights=training_set.class_weights if is_weighted else None,
        )

    def common_params(self, training_set: TrainingSet) -> dict[str, Any]:
        return {
            "max_depth": int(min(self.max_depth or engine.UNLIMITED, engine.UNLIMITED)),
            "first_split": -1
            if self.first_split is None
            else training_set.position_of(self.first_split, str(params.FIRST_SPLIT)),
        }


def _with_rounding(learned: Learned) -> Learned:
    if isinstance(learned.predictor, Ensemble) or not (rounded := round_thresholds(learned.predictor.tests)):
        return learned
    return replace(learned, findings=learned.findings | {"round_thresholds": rounded})


@cache
def _say_uncompiled() -> None:
    warn("gainwood was installed without a C compiler, so it is very slow; reinstall it with one")


def as_setting(value: Any) -> Any:
    """Return a setting as JSON can hold it."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_setting(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        if any(isinstance(item, list | tuple) for item in value):
            return f"{len(value)} given"  # folds, which are as long as the table
        return [as_setting(item) for item in value]
    return value if value is None or isinstance(value, str | int | float) else type(value).__name__
