"""Growth from counts against growth from rows. The tasks run in this process, so that many can be tried."""

from dataclasses import dataclass

import dask
import numpy as np
import pytest
from naive.trees import assert_equal_trees
from tables import random_data

from gainwood.data import Column, Target
from gainwood.distributed import cluster
from gainwood.distributed.learner import DistributedCART
from gainwood.distributed.partitions import Rows
from gainwood.distributed.survey import Sketch
from gainwood.learners import CART


@dataclass
class Done:
    value: object
    key: str = ""

    def result(self):
        return self.value


def values_of(argument):
    if isinstance(argument, list):
        return list(map(values_of, argument))
    return argument.value if isinstance(argument, Done) else argument


class InlineClient:
    def submit(self, function, *arguments, **_):
        return Done(function(*map(values_of, arguments)))

    def map(self, function, *arguments, **_):
        return [self.submit(function, *each) for each in zip(*arguments, strict=True)]

    def compute(self, lazy):
        return list(map(Done, dask.compute(*lazy, scheduler="synchronous")))

    def who_has(self, futures):
        return {"": ["worker"]}

    def nthreads(self):
        return {"worker": 2}


def fit_in_parts(learner, table, target, weights, rng):
    parts = np.split(rng.permutation(len(table)), np.sort(rng.integers(len(table), size=rng.integers(6))))
    pieces = [
        [
            dask.delayed(each, traverse=False)
            for each in (table[part], Target(target.column, target.values[part]), weights[part])
        ]
        for part in parts
    ]
    rows = Rows(pieces, "classification" if target.column.levels else "regression")
    return learner.fit_rows(InlineClient(), rows, cluster.survey_rows(InlineClient(), rows, learner.max_bins))


SIZES = [
    {},
    {"max_depth": 3},
    {"min_samples_leaf": 4, "at_threshold": "right"},
    {"min_samples_split": 0.2, "min_samples_leaf": 0.05},
    {"min_weight_fraction_leaf": 0.07},
    {"max_leaf_nodes": 7},
    {"min_impurity_decrease": 0.01},
    {"ccp_alpha": 0.013},
    {"cp": 0.03},
    {"first_split": "x0", "max_depth": 4},
]
SEEDS = [*range(len(SIZES)), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(len(SIZES), 150))]


def check(seed, data, target, settings, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(cluster, "BATCH_BYTES", int(rng.choice([1, 20_000, 1 << 25])))
    settings |= SIZES[seed % len(SIZES)]
    whole = CART(**settings).fit(data.table, target, data.weights)
    counted = fit_in_parts(DistributedCART(max_bins=500, **settings), data.table, target, data.weights, rng)
    assert counted.findings["binned"] == []
    assert_equal_trees(counted, whole)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_tree_of_classes_from_counts_is_the_tree_from_rows(seed, monkeypatch):
    data = random_data(seed, 40 if seed < len(SIZES) else 300)
    present = np.unique(data.labels)
    classes = Column("y", "category", tuple(f"c{k}" for k in present))
    first = classes.levels[0]
    extras = [
        {},
        {"class_weight": "balanced"},
        {"costs": {first: 3}},
        {"class_weight": {first: seed % 2 * 2.5}},
    ]
    settings = {"criterion": ["gini", "entropy", "gini"][seed % 3], **extras[seed // 10 % 4]}
    check(seed, data, Target(classes, np.searchsorted(present, data.labels) * 1.0), settings, monkeypatch)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_tree_of_numbers_from_counts_is_the_tree_from_rows(seed, monkeypatch):
    n_rows = 30 if seed < len(SIZES) else 300
    data, rng = random_data(seed, n_rows, ["ntc", "tcn", "ncc"][seed % 3]), np.random.default_rng(seed)
    values = data.labels + rng.exponential(size=n_rows).round(seed % 4) + 1e6 * (seed % 7 == 1)
    values[rng.random(n_rows) < 0.05] = np.nan
    extras = [{}, {"criterion": "poisson"}, {"monotonic_cst": {"x0": 1}}]
    settings = extras[0 if seed % 7 == 1 else seed // 10 % 3]
    check(seed, data, Target(Column("y"), values), settings, monkeypatch)


def test_merged_sketches_give_even_bins_and_a_common_value_takes_only_one():
    rng = np.random.default_rng(0)
    values = np.sort(np.where(rng.random(200_000) < 0.6, 0, rng.lognormal(size=200_000)))
    sketch = Sketch.merged([Sketch.of(part, 50) for part in np.split(values, [10, 150_000, 170_000])], 50)
    rows = np.bincount(np.searchsorted(sketch.thinned(50).values[:-1], values))
    assert not sketch.exact
    assert len(rows) == 50
    assert rows[1:].max() < 1.5 * rows[1:].mean()
