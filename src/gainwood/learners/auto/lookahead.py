"""A small tree depends most on its root, and the test that gains most at once need not lead to the best."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from gainwood.engine.crew import Crew
from gainwood.engine.growth import NoFirstSplitError
from gainwood.learners.auto.cutting import Cutter
from gainwood.learners.base import Learned, Learner
from gainwood.learners.cart import CART
from gainwood.learners.sample import Sample
from gainwood.model.tree import Tree

OTHER_ROOTS = 4


@dataclass(frozen=True, kw_only=True)
class Lookahead(Learner):
    """Regrows a tree from each of its most useful columns, and keeps the one that is best at `max_leaves`."""

    name = "lookahead"

    grower: CART
    max_leaves: int

    def learn(self, sample: Sample, crew: Crew) -> Learned:
        silent = replace(sample, journal=None)
        greedy: Tree = self.grower.learn(silent, crew).predictor
        trees = [(self.grower, greedy)]
        for column in _other_roots(greedy, sample):
            grower = replace(self.grower, first_split=column)
            with suppress(NoFirstSplitError):
                trees.append((grower, grower.learn(silent, crew).predictor))
        grower, tree = min(trees, key=lambda pair: Cutter(pair[1], sample, False).risk_at(self.max_leaves))
        return Learned(tree) if sample.journal is None else grower.learn(sample, crew)


def _other_roots(tree: Tree, sample: Sample) -> list[int]:
    """Return the columns that gain most below the root. A projection's components cannot be forced."""
    gains = tree.gains_by_feature(len(sample.schema.columns))
    gains[tree.tests["feature"][:1]] = gains[len(sample.schema.inputs.columns) :] = 0
    return [int(column) for column in np.argsort(-gains, kind="stable")[:OTHER_ROOTS] if gains[column] > 0]
