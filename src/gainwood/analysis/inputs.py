"""An estimator's learner and training rows, read without importing scikit-learn."""

from dataclasses import dataclass, field, replace
from typing import Any

from gainwood.arrays import Floats
from gainwood.data import Table, Target
from gainwood.data.events import EventCounts
from gainwood.engine.pool import Progress
from gainwood.engine.trace import FitTrace
from gainwood.errors import GainwoodError
from gainwood.learners import Learner
from gainwood.learners.training.folds import NO_KEYS, FoldKeys
from gainwood.model.model import Model
from gainwood.model.roles import Roles
from gainwood.model.unwrapping import unwrapped


@dataclass(frozen=True, eq=False)
class Training:
    """A learner with the arguments of its `fit`."""

    learner: Learner
    table: Table
    target: Target
    weights: Floats | None = None
    n_threads: int = 1
    weights_are: str | None = None  # as stated for an evaluation, which any learner can have
    keys: FoldKeys = NO_KEYS
    roles: Roles = field(default_factory=Roles)  # for the model to remember, beside the keys' names

    def fit(self, trace: FitTrace | None = None, progress: Progress | None = None) -> Model:
        model = self.learner.fit(
            self.table, self.target, self.weights, self.n_threads, progress, trace, self.keys
        )
        roles = replace(self.roles, group=model.roles.group, time=model.roles.time)
        return replace(model, roles=roles.with_target(self.target))


def training_of(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> Training:
    """Return what the estimator, fitted or not, would learn from. The estimator is left as it is."""
    estimator = unwrapped(estimator)
    if not hasattr(estimator, "_new_learner"):
        raise GainwoodError(f"expected a gainwood estimator, not {type(estimator).__name__}")
    table, target, weights = estimator._training(X, y, sample_weight)
    if (
        hasattr(estimator, "model_")
        and estimator.model_.roles.exposure
        and not isinstance(target, EventCounts)
    ):
        raise GainwoodError("the estimator was fitted with an exposure, so give these rows' exposure too")
    return Training(estimator._new_learner(), table, target, weights, estimator._n_threads())
