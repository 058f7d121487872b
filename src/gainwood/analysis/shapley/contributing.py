"""Exact SHAP values for trees and forests, in the user's own columns."""

from dataclasses import dataclass
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np

from gainwood.analysis.shapley._paths import Paths
from gainwood.arrays import Floats
from gainwood.data import Table
from gainwood.data.schema import Level
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.text.conditions import quote
from gainwood.model.text.numbers import counted
from gainwood.model.text.tables import Grid, as_html, as_text
from gainwood.model.unwrapping import model_of, threads_of

NODES_A_CALL = 1 << 19  # times rows: some milliseconds
MAX_DEPTH = 10_000
MAX_SHOWN = 15


@dataclass(frozen=True, eq=False, repr=False)
class Contributions:
    """The result of `contributions`: SHAP values, in the shapes that the shap package uses.

    A row's `base_values` plus its `values` add up to its predicted number, or to each class's probability.

    Attributes
    ----------
    values : ndarray of shape (n_samples, n_features) or (n_samples, n_features, n_classes)
        Each column's contribution to each row's prediction.
    base_values : ndarray of shape (n_samples,) or (n_samples, n_classes)
        The prediction when no column is known.
    feature_names : list of str
        The columns' names.
    classes : tuple
        The class labels; empty in regression.
    """

    values: Floats  # rows by columns; for classes, rows by columns by classes
    base_values: Floats  # the answer when no column is known, for each row
    feature_names: list[str]
    classes: tuple[Level, ...]
    _rows: Table

    def to_shap(self) -> Any:
        """Return a `shap.Explanation`, which shap's plots take. This needs shap to be installed."""
        try:
            from shap import Explanation
        except ImportError:
            raise GainwoodError("to_shap needs shap: pip install shap") from None
        cells = np.asarray(self._rows)
        cells[np.isnan(self._rows.values)] = np.nan  # shap cannot print None
        return Explanation(
            self.values,
            self.base_values,
            np.array(self._rows.values),
            display_data=cells,
            feature_names=self.feature_names,
            output_names=[str(label) for label in self.classes] or None,
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes in a form that JSON can hold."""
        figures = {"values": self.values.tolist(), "base_values": self.base_values.tolist()}
        return figures | {"feature_names": self.feature_names, "classes": list(self.classes)}

    def _shown(self) -> tuple[str, list[Grid], list[str]]:
        totals = np.abs(np.atleast_3d(self.values)).mean(axis=2).sum(axis=0)
        sizes = totals / max(len(self.values), 1)
        largest = np.argsort(-totals, kind="stable")[:MAX_SHOWN]
        rows = [[quote(self.feature_names[k]), f"{sizes[k]:.4g}"] for k in largest]
        return f"Contributions to {counted(len(self.values))}", [[["column", "mean size"], *rows]], []

    def __repr__(self) -> str:
        return as_text(*self._shown())

    def _repr_html_(self) -> str:
        return as_html(*self._shown())


def contributions(model: Any, X: Any, *, n_threads: int | None = None) -> Contributions:
    """Compute exact path-dependent SHAP values: each column's contribution to each prediction.

    When a column is treated as unknown, the row follows every branch in the training rows' proportions. A
    surrogate's effect is credited to the column that it replaces. Rule sets, boosted models, linear leaves
    and splits on projected columns have no exact values, and are refused.

    Parameters
    ----------
    model : Model or fitted estimator
        A tree or a forest.
    X : array-like or data frame of shape (n_samples, n_features)
        The rows, as for `predict`.
    n_threads : int, default=None
        The number of threads. None uses an estimator's `n_jobs`, or else one.

    Returns
    -------
    contributions : Contributions
        The values. `to_shap()` converts them for shap's plots.
    """
    if n_threads is not None and not (isinstance(n_threads, Integral) and n_threads > 0):
        raise GainwoodError(f"n_threads must be None or a whole number above 0, not {n_threads!r}")
    fitted = model_of(model)
    check_exact(fitted)
    table = fitted.reader.read(X)
    trees = fitted.answers.trees
    n_classes = len(fitted.target.levels)
    kept = slice(1 if n_classes == 2 else 0, None)  # the first of two classes loses what the second gains
    walks = [_TreeWalk(tree, kept) for tree in trees]
    out = np.zeros((len(table), len(fitted.schema.columns), walks[0].answers.shape[1]))

    def explain(_: int, rows: tuple[int, int]) -> None:
        for walk in walks:
            pool.check()
            walk.add(table.values[slice(*rows)], out[slice(*rows)])

    with WorkerPool(n_threads or threads_of(model)) as pool:
        max_nodes = max(len(tree.tree.nodes) for tree in trees)
        max_rows = max(1, min(NODES_A_CALL // max_nodes, len(table) // (4 * pool.size)))
        pool.share(pool.spans(len(table), max_rows) if len(table) else [], explain)
    out /= len(trees)
    base = np.mean([walk.base for walk in walks], axis=0)
    if trees[0].tree.smoothed:
        _add_smoothing(trees[0], table.values, out, base, kept)
    out = out[:, : len(fitted.schema.inputs.columns)]
    if n_classes == 2:
        out = np.concatenate([0 - out, out], axis=2)
        base = np.append(1 - base, base)
    bases = np.tile(base, (len(table), 1))
    shape = slice(None) if n_classes else 0
    return Contributions(
        out[..., shape], bases[:, shape], fitted.schema.inputs.names, fitted.target.levels, table.inputs()
    )


def check_exact(model: Model) -> None:
    answers = model.answers
    n_inputs = len(model.schema.inputs.columns)
    for applies, why in (
        (
            answers.decides_by_vote,
            "its rules or boosted trees vote, and a vote is no sum over leaves; fit a tree or a forest",
        ),
        (
            any(each.tree.formulas for each in answers.trees),
            "its leaves hold formulas; fit it with constant leaves",
        ),
        (
            max(model.used_features, default=0) >= n_inputs,
            "it tests combinations of columns; fit it with no projection",
        ),
        (model.depth > MAX_DEPTH, f"it is over {MAX_DEPTH:,} tests deep; limit its depth"),
    ):
        if applies:
            raise GainwoodError(f"this model has no exact contributions, since {why}")


class _TreeWalk:
    """One tree, ready for the kernel."""

    def __init__(self, predictor: TreePredictor, kept: slice) -> None:
        tree = predictor.tree
        self._walker = predictor.router.walker
        weights = tree.nodes["weight"]
        parents = tree.parents[1:]
        self._depth = predictor.depth
        below = np.bincount(parents, weights[1:], len(weights))
        stopped = np.where((below > 0) & (weights - below > 1e-9 * weights), weights - below, 0)
        totals = np.where(below > 0, below + stopped, 1)
        even = 1 / tree.nodes["n_children"][parents]  # where no training row came
        self._covers = np.append(1.0, np.where(below[parents] > 0, weights[1:] / totals[parents], even))
        self._stops = stopped / totals
        self._missing_shares = tree.missing_shares
        self.answers = np.ascontiguousarray(predictor.node_estimates[:, kept])
        max_factors = min(self._depth, len(np.unique(tree.tests["feature"])))
        self._points = _gauss_legendre((max_factors + 1) // 2 or 1)
        reached = self._covers.copy()
        jump = np.maximum(tree.parents, 0)
        while jump.any():  # each round doubles the number of branches in the products
            reached = reached * reached[jump]
            jump = jump[jump]
        ended = reached * np.where(tree.nodes["n_children"], self._stops, 1)
        self.base = np.einsum("i,ij->j", ended, self.answers)

    def add(self, values: Floats, out: Floats) -> None:
        Paths(
            self._walker,
            self._covers,
            self._stops,
            self._missing_shares,
            self.answers,
            self._points,
            self._depth,
            values,
            out,
        ).add()


@cache
def _gauss_legendre(count: int) -> Floats:
    """The points from 0 to 1, over their weights."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return np.array([(points + 1) / 2, weights / 2])


def _add_smoothing(predictor: TreePredictor, values: Floats, out: Floats, base: Floats, kept: slice) -> None:
    """C5.0 smooths a shared row once, after blending its leaves. The columns that shared it own the
    difference."""
    tree = predictor.tree
    rows = np.flatnonzero(predictor.router.end_nodes(values) < 0)
    starts, nodes, _ = predictor.router.visits(values[rows])
    visitors = np.repeat(np.arange(len(rows)), np.diff(starts))
    keys = (visitors * len(tree.nodes) + tree.parents[nodes])[nodes > 0]
    places, forks = np.divmod(keys[1:][keys[1:] == keys[:-1]], len(tree.nodes))
    owners = np.zeros((len(rows), out.shape[1]))
    owners[places, tree.tests["feature"][tree.nodes["first_test"][forks]]] = 1
    rest = predictor.estimate(values[rows], 1)[:, kept] - base - out[rows].sum(axis=1)
    out[rows] += (owners / np.maximum(owners.sum(axis=1, keepdims=True), 1))[:, :, None] * rest[:, None]
