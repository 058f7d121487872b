"""CART's settings: which go together, and what they mean to the engine."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from gainwood.arrays import Records
from gainwood.engine import params as engine
from gainwood.engine.criteria import CRITERIA
from gainwood.errors import GainwoodError
from gainwood.learners import params
from gainwood.learners.base import Learner
from gainwood.learners.training.training_set import TrainingSet

RPART: Mapping[str, Any] = {
    "cp": 0.01,
    "missing": "surrogate",
    "at_threshold": "right",
    "min_samples_split": 20,
    "min_samples_leaf": 7,
    "max_depth": 30,
}
RPART_SHRINK = 1.0
CRITERION_ALIASES = {
    "log_loss": "entropy",
    "friedman_mse": "squared_error",  # it ranks splits as squared error does
}
SIZE_LIMITS = {  # with the engine's name for each
    "min_samples_split": "min_split_rows",
    "min_samples_leaf": "min_leaf_rows",
    "min_weight_fraction_leaf": "min_leaf_weight",
    "min_impurity_decrease": "min_gain",
}
MAX_TARGET = 1e75  # cross-validation sums its fourth power


@dataclass(frozen=True, kw_only=True)
class CARTBase(Learner):
    criterion: str | None = params.CRITERION.field
    splitter: str = params.SPLITTER.field
    min_samples_split: float = params.MIN_SAMPLES_SPLIT.field
    min_samples_leaf: float = params.MIN_SAMPLES_LEAF.field
    min_weight_fraction_leaf: float = params.MIN_WEIGHT_FRACTION_LEAF.field
    max_features: float | str | None = params.MAX_FEATURES.field
    random_state: Any = params.RANDOM_STATE.field
    max_leaf_nodes: int | None = params.MAX_LEAF_NODES.field
    min_impurity_decrease: float = params.MIN_IMPURITY_DECREASE.field
    ccp_alpha: float = params.CCP_ALPHA.field
    monotonic_cst: Any = params.MONOTONIC_CST.field
    cp: float | None = params.CP.field
    cp_rule: str | None = params.CP_RULE.field
    cv: Any = params.CV.field
    missing: str = params.MISSING.field
    max_surrogates: int = params.MAX_SURROGATES.field
    at_threshold: str = params.AT_THRESHOLD.field
    max_exhaustive_levels: int = params.MAX_EXHAUSTIVE_LEVELS.field
    leaf: str = params.LEAF.field
    shrink: float | None = params.SHRINK.field
    level_noise: float = 0.0  # as the engine takes it, for the learners that are built on CART

    def __post_init__(self) -> None:
        if isinstance(self.splitter, str) and self.splitter == "random":
            raise GainwoodError(
                f"{params.SPLITTER.given('random')} is not supported: gainwood always finds the best split"
            )
        super().__post_init__()
        if self.prunes_by_risk and self.ccp_alpha > 0:
            raise GainwoodError(
                f"{params.CCP_ALPHA} prunes as scikit-learn does, {params.CP} and {params.CP_RULE} as rpart"
                " does: use one way"
            )
        if self.leaf == "linear":
            self._check_linear_leaves()

    def _check_linear_leaves(self) -> None:
        linear = params.LEAF.given("linear")
        if self.criterion not in (None, "squared_error", "friedman_mse"):
            raise GainwoodError(f"{linear} needs {params.CRITERION} 'squared_error', not {self.criterion!r}")
        if self.monotonic_cst is not None:
            raise GainwoodError(f"{linear} cannot be used with {params.MONOTONIC_CST}")
        for param in (params.CCP_ALPHA, params.CP, params.CP_RULE):
            if getattr(self, param.name) != param.default:
                raise GainwoodError(f"{linear} prunes by the error of its formulas, so it takes no {param}")

    @property
    def prunes_by_risk(self) -> bool:
        return self.cp is not None or self.cp_rule is not None

    @property
    def has_relative_limits(self) -> bool:
        """Whether the engine's limits depend on how many rows there are, or on their weight."""
        are_counts = isinstance(self.min_samples_split, Integral) and isinstance(
            self.min_samples_leaf, Integral
        )
        return not are_counts or self.min_weight_fraction_leaf > 0 or self.min_impurity_decrease > 0

    def growth_params(self, training_set: TrainingSet) -> engine.GrowthParams:
        n_rows = training_set.n_rows
        n_features = len(training_set.schema.columns)
        total = float(training_set.weighted_by(training_set.class_weights).sum())
        by_surrogates = self.missing == "surrogate"
        max_features = self.features_a_node(n_features)
        criterion = self._criterion(training_set)
        return engine.GrowthParams(
            engine.Policies(selector="best_gain", grouping=engine.TWO_SUBSETS),
            criterion=criterion,
            missing=engine.SURROGATES if by_surrogates else engine.LEARNED_SIDE,
            placement=engine.MIDPOINT if self.at_threshold == "left" else engine.UNDER_MIDPOINT,
            min_split_rows=rows_of(self.min_samples_split, n_rows),
            min_leaf_rows=rows_of(self.min_samples_leaf, n_rows),
            min_leaf_weight=self.min_weight_fraction_leaf * total,
            min_gain=self.min_impurity_decrease * total,
            needs_gain=self.prunes_by_risk or criterion == "rate",  # a shrunk node is never pure
            max_features=max_features,
            max_surrogates=int(min(self.max_surrogates, n_features - 1)) if by_surrogates else 0,
            max_exhaustive_levels=int(self.max_exhaustive_levels),
            level_noise=self.level_noise,
            shrink=RPART_SHRINK if self.shrink is None else float(self.shrink),
            **self.common_params(training_set),
        )

    def size_limits(self, training_set: TrainingSet) -> tuple[TrainingSet, dict[str, float], list[str]]:
        own = self.growth_params(training_set)
        names = [name for name in SIZE_LIMITS if getattr(self, name) != getattr(CARTBase, name)]
        return (
            training_set,
            {field: getattr(own, field) for field in ("criterion", *SIZE_LIMITS.values())},
            names,
        )

    def engine_features(self, training_set: TrainingSet) -> Records:
        features = training_set.features(engine.THRESHOLD, engine.THRESHOLD, engine.GROUPED)
        if self.monotonic_cst is None:
            return features
        if isinstance(self.monotonic_cst, Mapping):
            directions = np.zeros(len(features), object)
            for column, direction in self.monotonic_cst.items():
                directions[training_set.position_of(column, str(params.MONOTONIC_CST))] = direction
        else:
            directions = np.asarray(self.monotonic_cst, object)
        if directions.shape != features.shape or not all(item in (-1, 0, 1) for item in directions):
            raise GainwoodError(
                f"{params.MONOTONIC_CST} must give -1, 0 or 1 for each of the {len(features)} columns"
            )
        if training_set.n_classes > 2:
            raise GainwoodError(
                f"{params.MONOTONIC_CST} needs a numeric target or two classes, not multiclass"
            )
        features["direction"] = directions
        if (
            self.missing == "surrogate"
            and self.max_surrogates
            and features["direction"].any()
            and len(features) > 1
        ):
            raise GainwoodError(
                f"surrogate splits for missing values can violate {params.MONOTONIC_CST}:"
                f" use {params.MISSING.given('learn')}"
            )
        for position in np.flatnonzero((features["direction"] != 0) & (features["role"] == engine.GROUPED)):
            raise GainwoodError(
                f"{params.MONOTONIC_CST}: the levels of {training_set.schema.names[position]!r} have no order"
            )
        return features

    def _criterion(self, training_set: TrainingSet) -> str:
        param = params.CRITERION.for_task(training_set.n_classes > 0)
        name = self.criterion or param.default
        param.check(name)
        criterion = CRITERION_ALIASES.get(name, name)
        if training_set.events is not None:
            if criterion == "absolute_error":
                raise GainwoodError(
                    f"events are fitted by Poisson deviance, not by {params.CRITERION.given(name)}"
                )
            criterion = "rate"
        elif self.shrink is not None:
            if criterion != "poisson":
                raise GainwoodError(
                    f"{params.SHRINK} needs {params.CRITERION.given('poisson')}, or an exposure"
                )
            criterion = "rate"
        if training_set.n_classes:
            return criterion
        targets = training_set.targets * (training_set.row_weights > 0)
        least = targets.min()
        most = targets.max()
        if problem := CRITERIA[criterion].target_problem(least, most):
            raise GainwoodError(f"{params.CRITERION} {name!r} needs {training_set.target.name!r} {problem}")
        if max(most, -least) > MAX_TARGET:
            raise GainwoodError(f"{training_set.target.name!r} has values beyond ±{MAX_TARGET:g}; rescale it")
        return criterion

    def features_a_node(self, n_features: int) -> int:
        if self.max_features is None:
            return n_features
        if isinstance(self.max_features, str):
            return max(
                1, int(math.sqrt(n_features) if self.max_features == "sqrt" else math.log2(n_features))
            )
        if isinstance(self.max_features, Integral):
            return int(min(self.max_features, n_features))
        return max(1, int(self.max_features * n_features))


def rpart_settings(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """rpart's defaults under these settings. Its Poisson trees shrink, even without an exposure."""
    settings = {**RPART, **overrides}
    if settings.get("criterion") == "poisson":
        settings.setdefault("shrink", RPART_SHRINK)
    return settings


def rows_of(limit: float, n_rows: int) -> int:
    """A count of rows as it is, or a share of them as a count."""
    return int(min(limit if isinstance(limit, Integral) else math.ceil(limit * n_rows), engine.UNLIMITED - 1))


def seed_of(random_state: Any) -> int:
    """As in scikit-learn, None draws from NumPy's global generator."""
    if isinstance(random_state, Integral):
        return int(np.random.SeedSequence(int(random_state)).generate_state(1)[0] >> 1)
    return int((random_state or np.random).random() * (1 << 31))
