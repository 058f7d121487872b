"""ID3 (Quinlan, "Induction of decision trees", 1986): split on the highest gain until none is left."""

from dataclasses import dataclass

from gainwood.engine import params as engine
from gainwood.engine.growth.finishing import finish
from gainwood.engine.growth.from_rows import grow
from gainwood.engine.pool import WorkerPool
from gainwood.engine.tolerances import WEIGHT_SLACK
from gainwood.learners.base import GrowthSetup, Learned, Learner
from gainwood.learners.training.training_set import TrainingSet
from gainwood.learners.training.weights import as_counts

POLICIES = engine.Policies(selector="best_gain", tie=WEIGHT_SLACK)


@dataclass(frozen=True, kw_only=True)
class ID3(Learner):
    """Beyond the original, numbers are cut at the best threshold and missing values get their own branch."""

    name = "id3"
    title = "ID3"

    def learn(self, training_set: TrainingSet, pool: WorkerPool) -> Learned:
        _, task, factors = self.growth_setup(training_set)
        return Learned(finish(task, grow(task, pool), factors)[0])

    def growth_setup(self, training_set: TrainingSet) -> GrowthSetup:
        training_set = as_counts(training_set)
        features = training_set.features(engine.THRESHOLD, engine.MULTIWAY, engine.MULTIWAY)
        settings = engine.GrowthParams(
            POLICIES, missing=engine.OWN_BRANCH, **self.common_params(training_set)
        )
        factors = training_set.cost_factors()
        return GrowthSetup(training_set, training_set.task(features, settings, factors), 1 / factors)
