"""The tables that the benchmarks run on. Each generator returns a data frame and a target."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1

LETTER_VARIABLE = "GAINWOOD_LETTER_CSV"


def _named(values):
    return pd.DataFrame(values).add_prefix("x")


def _blobs(n_rows, n_columns, n_classes):
    """Ten informative columns, and 5% of the labels drawn at random."""
    values, classes = make_classification(
        n_rows, n_columns, n_informative=10, n_classes=n_classes, flip_y=0.05, random_state=0
    )
    return _named(values), classes


def numeric(n_rows=200_000):
    return _blobs(n_rows, 20, 2)


def multiclass():
    return _blobs(100_000, 30, 7)


def wide():
    return _blobs(2_000, 1_000, 2)


def mixed():
    """Half the columns are categories of 2 to 50 levels, and half of each kind are 10% missing."""
    frame, classes = _blobs(100_000, 20, 2)
    random = np.random.default_rng(0)
    for position, n_levels in enumerate((2, 3, 3, 4, 5, 8, 12, 20, 30, 50), 10):
        quantiles = pd.qcut(frame[f"x{position}"], n_levels, labels=False)
        names = [f"v{level}" for level in range(n_levels)]
        frame[f"x{position}"] = pd.Categorical.from_codes(random.permutation(n_levels)[quantiles], names)
    for position in range(0, 20, 2):
        frame[f"x{position}"] = frame[f"x{position}"].mask(random.random(len(frame)) < 0.1)
    return frame, classes


def regression():
    values, target = make_friedman1(200_000, 20, noise=1.0, random_state=0)
    return _named(values), target


def letter():
    """UCI's letter recognition table (20,000 rows, 16 small integers, 26 classes), with the class last."""
    table = pd.read_csv(Path(os.environ[LETTER_VARIABLE]))
    return table.iloc[:, :-1], pd.factorize(table.iloc[:, -1])[0]


def one_column(n_levels):
    """100,000 rows of ten random classes and one column: a category or, without levels, a number."""
    random = np.random.default_rng(0)
    column = pd.Categorical(random.integers(n_levels, size=100_000)) if n_levels else random.random(100_000)
    return pd.DataFrame({"x0": column}), random.integers(10, size=100_000)


TABLES = {
    "numeric": numeric,
    "numeric-2m": lambda: numeric(2_000_000),
    "multiclass": multiclass,
    "wide": wide,
    "mixed": mixed,
    "regression": regression,
    "letter": letter,
    "small": lambda: tuple(np.asarray(part) for part in _blobs(150, 12, 3)),
    "two-classes": lambda: _blobs(400, 12, 2),
    "four-classes": lambda: _blobs(400, 12, 4),
    "levels": lambda: one_column(5_000),
    "one-number": lambda: one_column(0),
}
