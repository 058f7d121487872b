"""A regression tree with a linear formula in each leaf.

The engine grows three trees: on the target, on what a single formula leaves unexplained, and on that with its
sharpest bend made a step. Each is pruned by the estimated error of its formulas, and the best is kept.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gainwood.arrays import Floats
from gainwood.engine.growth.finishing import compacted
from gainwood.engine.growth.reopening import recompute_gains, recounted
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.engine.trace import Action, FitTrace
from gainwood.learners.base import Learned
from gainwood.learners.cart.bends import with_bend_as_step
from gainwood.learners.cart.design import Design, without_rounding
from gainwood.learners.cart.ridge import CAUTION, Moments, Ridge, estimated_error
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.formulas import Formulas, number_features
from gainwood.model.predict.routing import Router
from gainwood.model.tree import STOP, Tree

MIN_LEAF_ROWS = 5  # enough to adjust a parent's formula; the ridge holds back what they cannot support
MAX_LEAVES = 512  # larger tables get larger leaves, which bounds the work of fitting them


def linear_tree(
    training_set: TrainingSet, task: GrowthTask, pool: WorkerPool, grow: Callable[[GrowthTask], Tree]
) -> Learned:
    """The finding "grown_on" names the tree that was kept: "target", "residuals" or "bend"."""
    design = Design(training_set)
    min_rows = max(task.params.min_leaf_rows, MIN_LEAF_ROWS, math.ceil(len(design.rows) / MAX_LEAVES))
    task = replace(task, params=replace(task.params, min_leaf_rows=min_rows))

    def candidate(goal: Floats, turn: int) -> _Candidate:
        targets = np.zeros(len(task.targets))
        targets[design.rows] = goal
        own = replace(task, targets=targets, trace=None if task.trace is None else FitTrace())
        with pool.stage(turn / 3, (turn + 1) / 3):
            return _Candidate(grow(own), own, design, pool)

    candidates = {"target": candidate(task.targets[design.rows], 0)}
    root = candidates["target"].fits[0]
    residuals = design.spread * (design.matrix @ np.append(-root.moments.coefficients(root.slopes), 1.0))
    candidates["residuals"] = candidate(residuals, 1)
    if (stepped := with_bend_as_step(design, residuals, min_rows)) is not None:
        candidates["bend"] = candidate(stepped, 2)
    name, best = min(candidates.items(), key=lambda item: item[1].error)
    if task.trace is not None:
        task.trace.extend(best.trace or ())
    return Learned(best.finished(task), {"grown_on": name})


class _Candidate:
    """A grown tree with a linear model at every node, and the splits that are worth keeping."""

    def __init__(self, tree: Tree, task: GrowthTask, design: Design, pool: WorkerPool) -> None:
        self.tree = tree
        self.design = design
        self.trace = task.trace
        self.fits = _fits(tree, design, pool)
        self.splits = tree.nodes["n_children"] > 0
        self.error = self._prune(keep_root=task.params.first_split >= 0)

    def _prune(self, keep_root: bool) -> float:
        """From the leaves up, drop each subtree that is no better than one formula. Return the error."""
        squares = np.array([fit.squares for fit in self.fits])
        freedom = np.array([fit.freedom for fit in self.fits])
        leaves = np.ones(len(self.fits))
        for node in np.flatnonzero(self.splits)[::-1].tolist():
            n_rows = max(self.fits[node].moments.n_rows, 1)
            children = self.tree.children(node)
            # The best of many tests fits noise, by about the logarithm of their number.
            search = CAUTION * math.log(n_rows * self.design.values.shape[1])
            below = squares[children].sum(), freedom[children].sum() + search
            as_leaf = float(estimated_error(squares[node], freedom[node], n_rows))
            as_split = float(estimated_error(*below, n_rows))
            self.splits[node] = as_split < as_leaf or (keep_root and node == 0)
            extra_leaves = leaves[children].sum() - 1
            if self.splits[node]:
                squares[node], freedom[node], leaves[node] = *below, extra_leaves + 1
            if self.trace is not None:
                action: Action = "kept" if self.splits[node] else "leaf"
                saving = (as_leaf - as_split) * self.design.spread**2 / len(self.design.rows) / extra_leaves
                self.trace.record_decision(node, "complexity", action, complexity=saving, limit=0)
        return float(estimated_error(squares[0], freedom[0], len(self.design.rows)))

    def finished(self, task: GrowthTask) -> Tree:
        nodes = self.tree.nodes.copy()
        nodes["n_children"][~self.splits] = 0
        tree, order = compacted(replace(self.tree, nodes=nodes))
        return _with_terms(_describing_target(tree, task), [self.fits[node] for node in order], self.design)


def with_formulas(tree: Tree, training_set: TrainingSet) -> Tree:
    """Return the tree as it is, with formulas that are fitted to these rows."""
    design = Design(without_rounding(training_set, WorkerPool()))
    return _with_terms(tree, _fits(tree, design, WorkerPool()), design)


def _fits(tree: Tree, design: Design, pool: WorkerPool) -> list[Ridge]:
    """A node with no rows has its parent's."""
    fits: list[Ridge] = []
    for parent, moments in zip(tree.parents, _moments(tree, design), strict=True):
        pool.check()
        fits.append(Ridge.fit(moments, fits[parent] if parent >= 0 else None) if moments else fits[parent])
    return fits


def _with_terms(tree: Tree, fits: list[Ridge], design: Design) -> Tree:
    formulas = []
    for node in np.flatnonzero((tree.nodes["n_children"] == 0) | (tree.nodes["missing"] == STOP)):
        moments = fits[node].moments
        coefficients = moments.coefficients(fits[node].short_slopes())
        formulas.append(design.terms(int(node), coefficients, moments.scatter.diagonal()))
    terms = np.concatenate(formulas)
    return replace(tree, formulas=Formulas(terms, design.stand_ins(number_features(terms))))


def _moments(tree: Tree, design: Design) -> list[Moments | None]:
    """One pass over the rows gives the sums where they end, and a parent's are its children's."""
    ends = Router(tree).end_nodes(design.values)
    n_rows = np.bincount(ends, minlength=len(tree.nodes))
    size = design.matrix.shape[1]
    grams = np.zeros((len(tree.nodes), size, size))
    for node, rows in enumerate(np.split(np.argsort(ends, kind="stable"), np.cumsum(n_rows)[:-1])):
        block = design.matrix[rows] * np.sqrt(design.weights[rows, None])
        grams[node] = block.T @ block
    for node in range(len(tree.nodes) - 1, 0, -1):
        grams[tree.parents[node]] += grams[node]
        n_rows[tree.parents[node]] += n_rows[node]
    return [
        Moments.of(gram, int(count)) if count else None for gram, count in zip(grams, n_rows, strict=True)
    ]


def _describing_target(tree: Tree, task: GrowthTask) -> Tree:
    """Means, impurities and gains are the target's, even if growth saw residuals."""
    counted = recounted(
        tree, replace(task, params=replace(task.params, criterion="squared_error")), np.ones(1)
    )
    nodes = tree.nodes.copy()
    tests = tree.tests.copy()
    nodes["impurity"] = counted.nodes["impurity"]
    described = replace(tree, nodes=nodes, tests=tests, values=counted.values)
    recompute_gains(described)
    return described
