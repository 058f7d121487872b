"""A forest lends the search its smoothness: labels are mixed with its estimates, and it labels new rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gainwood.engine.pool import WorkerPool
from gainwood.learners.forest import Draws, Forest
from gainwood.learners.training_set import TrainingSet
from gainwood.model.routing import Router
from gainwood.model.tree import Floats, Tree

N_TREES = 40
MOST_DRAWN = 30_000  # rows, for one tree
ROWS_A_LEAF = 3000  # a leaf needs one more row for every so many
TAUGHT_RATES, TAUGHT_NUMBER = 0.5, 0.2  # the forest's part of a real row's target
MADE_UP_ROWS = 8000
MADE_UP_A_ROW = 20
MADE_UP_WEIGHT = 1.5  # over the real rows', at most
SWAP_CHANCE = 0.45
NOISY = 0.2  # the share of the squared error that the forest leaves, from which made-up rows get full weight


@dataclass(frozen=True)
class Lessons:
    """The real rows and then any made-up ones. A target is a row of class probabilities, or of one number."""

    values: Floats
    targets: Floats
    weights: Floats
    n_real: int


class Teacher:
    """It knows no class weights or costs, so its probabilities are the true rates."""

    def __init__(self, training_set: TrainingSet, pool: WorkerPool) -> None:
        plain = replace(training_set, class_weights=np.ones_like(training_set.class_weights), costs=None)
        n_drawn = min(plain.n_rows, MOST_DRAWN)
        self._set, self._pool = plain, pool
        forest = Forest(
            by_row=True,
            n_estimators=N_TREES,
            max_samples=n_drawn,
            min_samples_leaf=1 + n_drawn // ROWS_A_LEAF,
            max_features="sqrt" if plain.n_classes else 0.5,
        )
        learned = forest.learn(plain, pool)
        self.trees: tuple[Tree, ...] = learned.predictor.members
        self._draws = Draws(*learned.findings["draws"])
        self._routers = [Router(tree) for tree in self.trees]

    def estimate(self, values: Floats) -> Floats:
        total = np.zeros((len(values), self.trees[0].values.shape[1]))
        for tree, router in zip(self.trees, self._routers, strict=True):
            self._pool.check()
            total += tree.values.take(router.end_nodes(values), axis=0)
        return total / N_TREES

    def gains(self) -> Floats:
        return np.asarray(sum(tree.gains_by_feature(len(self._set.schema.columns)) for tree in self.trees))

    def lessons(self) -> Lessons:
        rows = np.flatnonzero(self._set.row_weights)
        values, weights, truth = (
            self._set.presort.values[rows],
            self._set.row_weights[rows],
            self._truth(rows),
        )
        n_made_up = min(MADE_UP_ROWS - len(rows), MADE_UP_A_ROW * len(rows))
        totals, counts, leaves = np.zeros_like(truth), np.zeros((len(rows), 1)), []
        for number, (tree, router) in enumerate(zip(self.trees, self._routers, strict=True)):
            self._pool.check()
            ends, unseen = (
                router.end_nodes(values),
                np.bincount(self._draws.of_tree(number), minlength=self._draws.n_rows)[rows, None] == 0,
            )
            totals += tree.values.take(ends, axis=0) * unseen
            counts += unseen
            leaves += [ends] * (n_made_up > 0)
        taught = np.where(counts > 0, totals / np.maximum(counts, 1), truth)
        part = TAUGHT_RATES if self._set.n_classes else TAUGHT_NUMBER
        real = Lessons(values, truth + part * (taught - truth), weights, len(rows))
        spread = _squared_error(truth, np.average(truth, 0, weights), weights)
        if n_made_up <= 0 or not spread:
            return real
        # Where labels are almost free of noise there is nothing to smooth, and made-up rows only mislead.
        need = min(1.0, _squared_error(truth, taught, weights) / spread / NOISY) ** 2
        n_made_up = math.ceil(n_made_up * math.sqrt(need))  # where they weigh little, fewer will do
        if not n_made_up:
            return real
        made_up = _mixed_rows(values, weights, np.array(leaves), n_made_up)
        weight = MADE_UP_WEIGHT * need * (1 - len(rows) / MADE_UP_ROWS) * weights.sum() / n_made_up
        return Lessons(
            np.vstack([values, made_up]),
            np.vstack([real.targets, self.estimate(made_up)]),
            np.append(weights, np.full(n_made_up, weight)),
            len(rows),
        )

    def _truth(self, rows: np.ndarray) -> Floats:
        targets = self._set.targets[rows, None]
        return 1.0 * (targets == np.arange(self._set.n_classes)) if self._set.n_classes else targets


def _squared_error(truth: Floats, estimates: Floats, weights: Floats) -> float:
    return float(np.einsum("ij,i->", (truth - estimates) ** 2, weights))


def _mixed_rows(values: Floats, weights: Floats, leaves: np.ndarray, count: int) -> Floats:
    """Each is a real row with some cells of another that shares its leaf in one of the trees."""
    rng, (n_trees, n_rows) = np.random.default_rng(0), leaves.shape
    keys = (leaves + np.arange(n_trees)[:, None] * (leaves.max() + 1)).ravel()
    sizes, by_leaf = np.bincount(keys), np.argsort(keys, kind="stable") % n_rows
    bases = np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.5) * weights.sum() / count)
    own = keys[rng.integers(n_trees, size=count) * n_rows + bases]
    partners = by_leaf[np.cumsum(sizes)[own] - 1 - rng.integers(sizes[own])]
    swapped = rng.random((count, values.shape[1])) < SWAP_CHANCE
    return np.asarray(np.where(swapped, values[partners], values[bases]))
