"""What a small tree is to be good at."""

from dataclasses import dataclass

import numpy as np

from gainwood.arrays import Floats
from gainwood.learners.cart.complexity import loss_matrix, node_risks
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.tree import Tree


@dataclass(frozen=True)
class Objective:
    """The loss is the cost of the decisions, if they count, plus the squared error of the rates.

    The errors alone would overfit, and are blind when one class is rare.
    Rates are compared with each class's weight times its factor, so that they matter most near a decision.
    """

    minds_decisions: bool
    sizes_by_rates: bool  # or else the cost of the decisions chooses the size
    factors: Floats
    unit: float = 1.0  # the cost of a typical error

    @staticmethod
    def of(name: str, training_set: TrainingSet) -> "Objective":
        if name == "probabilities" or training_set.n_classes < 2:
            return Objective(False, True, np.ones(len(training_set.class_weights)))
        factors = training_set.cost_factors()
        unit = (loss_matrix(training_set).sum(axis=1) / factors).max() / (training_set.n_classes - 1)
        return Objective(True, name == "auto", factors, float(unit) or 1.0)

    def costs(self, training_set: TrainingSet) -> Floats:
        """The cost of a unit of weight with its factor, as a multiple of the `unit`."""
        if not self.minds_decisions:
            return np.empty((0, 0))
        return loss_matrix(training_set) / self.factors[:, None] / self.unit

    def node_losses(self, tree: Tree, training_set: TrainingSet) -> Floats:
        if not training_set.n_classes:
            return tree.nodes["impurity"].copy()
        weights = tree.weights * self.factors
        totals = weights.sum(axis=1)
        losses = totals - np.einsum("ij,ij->i", weights, weights) / totals
        if self.minds_decisions:
            losses += node_risks(tree, training_set) / self.unit
        return np.asarray(losses)
