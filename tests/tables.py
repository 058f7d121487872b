"""Seeded random tables of mixed columns, for the tests of every learner."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from gainwood.data import Column, Schema, Table, Target


@dataclass(frozen=True)
class Data:
    """Training rows. A column with 0 in `n_levels` holds numbers; the others hold level positions."""

    values: np.ndarray
    n_levels: tuple[int, ...]
    labels: np.ndarray
    n_classes: int
    weights: np.ndarray

    @property
    def table(self):
        columns = tuple(
            Column(f"x{index}", "category" if count else "number", tuple(f"v{k}" for k in range(count)))
            for index, count in enumerate(self.n_levels)
        )
        return Table(Schema(columns), self.values)

    @property
    def target(self):
        classes = tuple(f"c{k}" for k in range(self.n_classes))
        return Target(Column("y", "category", classes), self.labels.astype(float))

    def fit(self, learner, **options):
        if getattr(learner, "weights_are", None) == "auto":  # as the naive learners take them
            learner = replace(learner, weights_are="counts")
        return learner.fit(self.table, self.target, self.weights, **options)

    def take(self, rows):
        return replace(self, values=self.values[rows], labels=self.labels[rows], weights=self.weights[rows])

    def shuffled_cells(self, seed, n_rows=60):
        """New rows to predict, with gaps, whose cells come from different training rows."""
        rng = np.random.default_rng(seed)
        values = np.column_stack([rng.choice(column, n_rows) for column in self.values.T])
        values[rng.random(values.shape) < 0.15] = np.nan
        return Table(self.table.schema, values)


def data_of(columns, n_levels, labels, weights=None):
    labels = np.asarray(labels)
    weights = np.ones(len(labels)) if weights is None else np.asarray(weights, float)
    values = np.column_stack(columns).astype(float)
    return Data(values, tuple(n_levels), labels, int(labels.max()) + 1, weights)


def random_data(seed, n_rows, kinds=None, n_classes=None, gaps=None, weights=None):
    """Rows whose class follows their columns, with noise. The seed picks whatever is not given.

    `kinds` has a letter a column: n for distinct numbers, t for tied numbers, c for a category.
    `gaps` is the rate of missing cells, and `weights` is "unit", "whole" or "fractional".
    """
    rng = np.random.default_rng(seed)
    kinds = kinds or rng.choice(list("ntc"), rng.integers(2, 7))
    n_classes = n_classes or int(rng.integers(2, 7))
    gaps = rng.choice([0, 0, 0.05, 0.25]) if gaps is None else gaps
    weights = weights or rng.choice(["unit", "whole", "fractional"])

    columns, n_levels, effects = zip(*(_column(rng, kind, n_rows, n_classes) for kind in kinds), strict=True)
    scores = sum(effects) + rng.choice([0.2, 0.6, 1.5]) * rng.normal(size=(n_rows, n_classes))
    values = np.column_stack(columns).astype(float)
    values[rng.random(values.shape) < gaps] = np.nan
    row_weights = {
        "unit": np.ones(n_rows),
        "whole": rng.integers(0, 5, n_rows).astype(float),
        "fractional": rng.uniform(0.1, 3, n_rows),
    }[weights]
    return Data(values, n_levels, scores.argmax(axis=1), n_classes, row_weights)


def _column(rng, kind, n_rows, n_classes):
    """Return a column, its number of declared levels, and what it adds to each class's score."""
    if kind == "c":
        count = int(rng.integers(2, 8))
        column = rng.choice(count, n_rows, p=rng.dirichlet(np.ones(count)))
        return column, count, rng.normal(size=(count, n_classes))[column]
    column = rng.normal(size=n_rows)
    if kind == "t":
        step = rng.choice([1, 3, 10])
        column = np.round(column * step) / step
    waves = np.sin(np.outer(column, rng.uniform(0.5, 3, n_classes)) + rng.uniform(0, 6, n_classes))
    return column, 0, waves


def searches_slowly(names):
    """The names as parameters. The automatic tree's search takes many seconds uncompiled."""
    return [pytest.param(name, marks=[pytest.mark.slow] * name.startswith("auto")) for name in names]
