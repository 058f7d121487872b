"""C4.5 release 8, as Weka's J48 has it: gain ratio, shared missing values and pessimistic pruning."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from gainwood.arrays import Records
from gainwood.engine import params as engine
from gainwood.engine.growth.finishing import finish, light_leaves, reroute, snap_thresholds
from gainwood.engine.growth.from_rows import grow
from gainwood.engine.pool import WorkerPool
from gainwood.engine.prune._pessimistic import Pessimism
from gainwood.engine.prune.pessimistic import collapse, prune
from gainwood.engine.tolerances import WEIGHT_SLACK
from gainwood.learners import params
from gainwood.learners.base import GrowthSetup, Learned
from gainwood.learners.training.training_set import TrainingSet
from gainwood.learners.training.weights import CaseLearner, as_counts

NO_WEIGHT = 1e-6  # in rows: J48 takes weights this close for equal
MANY_LEVELS = 0.3  # for each row

POLICIES = engine.Policies(
    selector="ratio_above_average", stopping=engine.FEW_CASES, penalty=engine.CUT_BITS, tie=WEIGHT_SLACK
)


@dataclass(frozen=True, kw_only=True)
class C45(CaseLearner):
    name = "c45"
    title = "C4.5"

    confidence: float = params.C45_CONFIDENCE.field
    prune: bool = params.PRUNE.field
    subtree_raising: bool = params.SUBTREE_RAISING.field

    def growth_setup(self, training_set: TrainingSet) -> GrowthSetup:
        training_set = as_counts(training_set, self.weights_are)
        settings = engine.GrowthParams(
            POLICIES,
            placement=engine.OVER_MIDPOINT,
            min_cases=self.min_cases,
            **self.common_params(training_set),
        )
        factors = training_set.cost_factors()
        return GrowthSetup(
            training_set, training_set.task(_features(training_set), settings, factors), 1 / factors
        )

    def learn(self, training_set: TrainingSet, pool: WorkerPool) -> Learned:
        _, task, factors = self.growth_setup(training_set)
        with pool.stage(0.0, 0.85):
            growing = grow(task, pool)
        collapse(task, growing)
        if self.prune:
            pessimism = Pessimism(self.confidence, NormalDist().inv_cdf(1 - self.confidence), False)
            prune(task, growing, pessimism, pool, bool(self.subtree_raising))
        tree = finish(task, growing, factors)[0]
        tree = reroute(tree, np.where(light_leaves(tree, NO_WEIGHT), -1, np.arange(len(tree.nodes))))
        snap_thresholds(task, tree)
        return Learned(tree)


def _features(training_set: TrainingSet) -> Records:
    """A column with nearly a level a row gains a lot by chance, so it does not count in the average gain."""
    features = training_set.features(engine.THRESHOLD, engine.MULTIWAY, engine.MULTIWAY)
    total = training_set.weighted_by(training_set.class_weights).sum()
    many_valued = training_set.presort.coded & (features["n_levels"] > MANY_LEVELS * total - NO_WEIGHT)
    features["many_valued"] = many_valued & ~many_valued.all()
    return features
