"""The tables that the benchmarks run on: made-up ones, and real ones from a folder."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.datasets import make_classification, make_friedman1


@dataclass(frozen=True)
class Table:
    make: Callable  # from a number of rows to the columns and the target; classes are codes
    n_rows: int
    is_regression: bool = False
    has_categories: bool = False
    is_multiclass: bool = False  # stated only for real tables

    def at_most(self, n_rows):
        return replace(self, n_rows=min(n_rows, self.n_rows))


@lru_cache(2)
def load(table):
    return table.make(table.n_rows)


def real_tables(folder):
    """Return by name the tables of the folder's index.json. Each is in NAME.csv.gz."""
    tables = {}
    for name, about in json.loads((folder / "index.json").read_text()).items():
        path, categories = folder / f"{name}.csv.gz", about["categorical"]
        is_regression = about["task"] == "regression"
        make = partial(_read, path, about["target"], categories, is_regression)
        targets = pd.read_csv(path, usecols=[about["target"]])[about["target"]]
        is_multiclass = not is_regression and targets.nunique() > 2
        tables[name] = Table(make, len(targets), is_regression, bool(categories), is_multiclass)
    return tables


def _read(path, target, categories, is_regression, n_rows):
    frame = pd.read_csv(path, dtype=dict.fromkeys(categories, "category"))
    if n_rows < len(frame):
        frame = frame.sample(n_rows, random_state=0, ignore_index=True)
    values = frame.pop(target)
    return frame, values.to_numpy(float) if is_regression else pd.factorize(values, sort=True)[0]


def one_hot(table):
    def make(n_rows):
        frame, target = table.make(n_rows)
        return pd.get_dummies(frame), target

    return replace(table, make=make, has_categories=False)


def _named(values):
    return pd.DataFrame(values).add_prefix("x")


def _blobs(n_rows, n_columns=20, n_classes=2):
    """Ten informative columns, and 5% of the labels drawn at random."""
    values, classes = make_classification(
        n_rows, n_columns, n_informative=10, n_classes=n_classes, flip_y=0.05, random_state=0
    )
    return _named(values), classes


def _mixed(n_rows):
    """Half the columns are categories of 2 to 50 levels, and half of each kind are 10% missing."""
    frame, classes = _blobs(n_rows)
    random = np.random.default_rng(0)
    for position, n_levels in enumerate((2, 3, 3, 4, 5, 8, 12, 20, 30, 50), 10):
        quantiles = pd.qcut(frame[f"x{position}"], n_levels, labels=False)
        names = [f"v{level}" for level in range(n_levels)]
        frame[f"x{position}"] = pd.Categorical.from_codes(random.permutation(n_levels)[quantiles], names)
    for position in range(0, 20, 2):
        frame[f"x{position}"] = frame[f"x{position}"].mask(random.random(len(frame)) < 0.1)
    return frame, classes


def _friedman(n_rows):
    values, target = make_friedman1(n_rows, 20, noise=1.0, random_state=0)
    return _named(values), target


def _array(n_rows):
    frame, classes = _blobs(n_rows, 12, 3)
    return frame.to_numpy(), classes


def _one_column(n_rows, n_levels):
    """Ten random classes and one column: a category or, without levels, a number."""
    random = np.random.default_rng(0)
    column = pd.Categorical(random.integers(n_levels, size=n_rows)) if n_levels else random.random(n_rows)
    return pd.DataFrame({"x0": column}), random.integers(10, size=n_rows)


def _sparse(n_rows):
    """5,000 columns with 1% of their cells filled. The class is the sign of a sum of them all."""
    random = np.random.default_rng(0)
    matrix = scipy.sparse.random(n_rows, 5_000, 0.01, "csr", random_state=random)
    return matrix, (matrix @ random.normal(size=5_000) > 0).astype(int)


def _many_classes(n_rows):
    random = np.random.default_rng(0)
    return _named(random.normal(size=(n_rows, 10))), random.integers(1_000, size=n_rows)


def _different_texts(n_rows):
    order = np.random.default_rng(0).permutation(n_rows)
    return pd.DataFrame({"email": [f"user{k}@example.org" for k in order], "x": order % 977 / 8}), order % 2


def _clouds(n_rows, n_classes):
    random = np.random.default_rng(0)
    classes = random.integers(n_classes, size=n_rows)
    return _named(random.normal(size=(n_classes, 20))[classes] + random.normal(size=(n_rows, 20))), classes


def _loans(n_rows):
    frame, classes = _read(_EXAMPLES / "loans.csv", "status", [], False, n_rows)
    return frame.drop(columns="applicant"), classes


_EXAMPLES = Path(__file__).parents[1] / "examples"
CLASS_COUNTS = (2, 10, 20, 64, 200)

TABLES = {
    "numeric": Table(_blobs, 200_000),
    "numeric-1m": Table(_blobs, 1_000_000),
    "numeric-2m": Table(_blobs, 2_000_000),
    "multiclass": Table(partial(_blobs, n_columns=30, n_classes=7), 100_000),
    "wide": Table(partial(_blobs, n_columns=1_000), 2_000),
    "5000-columns": Table(partial(_blobs, n_columns=5_000), 1_000),
    "10000-columns": Table(partial(_blobs, n_columns=10_000), 100),
    "mixed": Table(_mixed, 100_000, has_categories=True),
    "mixed-1m": Table(_mixed, 1_000_000, has_categories=True),
    "regression": Table(_friedman, 200_000, is_regression=True),
    "small": Table(_array, 150),
    "two-classes": Table(partial(_blobs, n_columns=12), 400),
    "four-classes": Table(partial(_blobs, n_columns=12, n_classes=4), 400),
    "levels": Table(partial(_one_column, n_levels=5_000), 100_000, has_categories=True),
    "one-number": Table(partial(_one_column, n_levels=0), 100_000),
    "sparse": Table(_sparse, 5_000),
    "1000-classes": Table(_many_classes, 20_000),
    "texts": Table(_different_texts, 300_000),
    "penguins": Table(partial(_read, _EXAMPLES / "penguins.csv", "species", [], False), 344),
    "loans": Table(_loans, 3_000),
} | {f"{count}-of-5000": Table(partial(_clouds, n_classes=count), 5_000) for count in CLASS_COUNTS}
