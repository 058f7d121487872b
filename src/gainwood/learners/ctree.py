"""Conditional inference trees (Hothorn, Hornik and Zeileis, 2006), as `ctree` in R's partykit grows them."""

from dataclasses import dataclass, replace

import numpy as np

from gainwood.engine import params as engine
from gainwood.engine.growth.finishing import finish, snap_thresholds
from gainwood.engine.growth.from_rows import grow
from gainwood.engine.growth.probe import Probe
from gainwood.engine.growth.reopening import OpenTree, recompute_gains
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError
from gainwood.learners import params
from gainwood.learners.base import GrowthSetup, Learned
from gainwood.learners.training.training_set import TrainingSet
from gainwood.learners.training.weights import CountingLearner, as_counts
from gainwood.model.tree import Tree

POLICIES = engine.Policies(selector="least_p_value", tries_every_subset=True)


@dataclass(frozen=True, kw_only=True)
class CTree(CountingLearner):
    """Costs and class weights change only the answers: weighing rows by them would falsify the p-values."""

    name = "ctree"
    title = "A conditional inference tree"
    target_kinds = ("classes", "number")

    alpha: float = params.ALPHA.field
    min_samples_split: int = params.CTREE_MIN_SAMPLES_SPLIT.field
    min_samples_leaf: int = params.CTREE_MIN_SAMPLES_LEAF.field
    min_weight_fraction_node: float = params.MIN_WEIGHT_FRACTION_NODE.field

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.projection == "lda":
            raise GainwoodError(
                f"{params.PROJECTION.given('lda')} is fitted to the target, so its p-values would be false;"
                f" give {params.PROJECTION.given('pca')}, or use CART"
            )

    def growth_setup(self, training_set: TrainingSet) -> GrowthSetup:
        training_set = as_counts(training_set, self.weights_are)
        settings = engine.GrowthParams(
            POLICIES,
            # For a number, a cut's statistic is its fall in squared error, times a constant of the column.
            criterion="chi_square" if training_set.n_classes else "squared_error",
            missing=engine.HEAVIER_BRANCH,
            placement=engine.ON_LOWER_VALUE,
            alpha=float(self.alpha),
            min_split_weight=float(self.min_samples_split),
            min_leaf_weight=float(self.min_samples_leaf),
            min_branch_share=float(self.min_weight_fraction_node),
            **self.common_params(training_set),
        )
        features = training_set.features(engine.THRESHOLD, engine.THRESHOLD, engine.GROUPED)
        ones = np.ones(len(training_set.class_weights))
        task = replace(training_set, class_weights=ones).task(features, settings, ones)
        return GrowthSetup(training_set, task, training_set.class_weights)

    def learn(self, training_set: TrainingSet, pool: WorkerPool) -> Learned:
        _, task, factors = self.growth_setup(training_set)
        tree, place = finish(task, grow(task, pool), factors)
        snap_thresholds(task, tree)
        recompute_gains(tree)  # so that importances are of impurity removed, as for every other tree
        return Learned(tree.with_p_values(place("estimate")))

    def with_node_values(self, tree: Tree, training_set: TrainingSet, task: GrowthTask) -> Tree:
        """Test each node's column on the rows that reach it now, whoever chose the column."""
        inner = np.flatnonzero(tree.nodes["n_children"]).tolist()
        reaching = OpenTree(tree, task, training_set.class_weights).rows_at(inner)
        unlimited = replace(task.params, min_split_weight=0.0, min_leaf_weight=0.0)
        probe = Probe(replace(task, params=unlimited))
        p_values = np.full(len(tree.nodes), np.nan)
        for node, (rows, weights) in reaching.items():
            if len(rows) and (scoring := probe.scoring(rows, weights)):
                p_values[node] = scoring.figures[tree.tests["feature"][tree.nodes["first_test"][node]], -1]
        return tree.with_p_values(p_values)

    def size_limits(self, training_set: TrainingSet) -> tuple[TrainingSet, dict[str, float], list[str]]:
        limits: dict[str, float] = {
            "min_split_weight": self.min_samples_split,
            "min_leaf_weight": self.min_samples_leaf,
        }
        return as_counts(training_set, self.weights_are), limits, ["min_samples_split", "min_samples_leaf"]
