"""The search makes the same of a node's counts as of its sorted rows, under every policy."""

import numpy as np
import pytest
from tables import random_data

from gainwood.engine import params as engine
from gainwood.engine.columns._counted import HistogramColumns
from gainwood.engine.columns._source import ColumnSource
from gainwood.engine.growth import ways
from gainwood.engine.growth._counted_grower import CountedGrower
from gainwood.engine.params import GrowthParams, Policies
from gainwood.engine.pool import WorkerPool
from gainwood.engine.split._candidates import SplitCandidates
from gainwood.engine.split._splitter import Splitter
from gainwood.learners.training.training_set import TrainingSet

BY_RATIO = Policies(selector="ratio_above_average", penalty=engine.CUT_BITS)
MERGING = Policies(selector="ratio_above_floor", penalty=engine.CUT_OR_GAP_BITS, grouping=engine.MERGED_PAIRS)
WAYS = {
    "own branch": (GrowthParams(Policies(), missing=engine.OWN_BRANCH), engine.MULTIWAY),
    "ratio": (GrowthParams(BY_RATIO, min_cases=9), engine.MULTIWAY),
    "merging": (GrowthParams(MERGING, min_cases=3), engine.GROUPED),
    "learned side": (
        GrowthParams(Policies(), "gini", engine.LEARNED_SIDE, min_leaf_weight=20),
        engine.GROUPED,
    ),
    "drawn": (
        GrowthParams(Policies(), "gini", engine.SURROGATES, min_leaf_rows=7, max_features=2),
        engine.GROUPED,
    ),
}


def from_sorted_rows(task):
    grower = task.grower(len(task.rows), exhaustive=True)
    task.load(grower, task.rows, task.weights[task.rows], WorkerPool())
    root = grower.add_root(len(task.rows), 0)
    grower.open_candidates(root)
    grower.splitter.score_columns(grower.growing, root, 0, grower.candidates.n_entered)
    grower.propose(root)
    return grower.candidates.entries, grower.growing.arrays["tests"][: grower.growing.n_tests]


def from_counts(task):
    width, weights = len(task.inverse_class_weight), task.weights[task.rows]
    members = np.eye(width)[task.targets[task.rows].astype(int)]
    lines, values, firsts = [], [], [0]
    for column, n_levels in zip(task.presort.values[task.rows].T, task.features["n_levels"], strict=True):
        own = np.arange(n_levels) if n_levels else np.unique(column[~np.isnan(column)])
        for inside in [*(column == value for value in own), np.isnan(column)]:
            lines.append([inside.sum(), weights @ inside, *(weights * inside) @ members])
        values += [*own, np.nan]
        firsts.append(len(lines))
    bins = task.bins(task.new_criterion(), len(lines))
    source = HistogramColumns(bins, np.ones(width), np.array(firsts), np.array(values), np.array(values))
    candidates = SplitCandidates(task.params, task.features_as(np.ones(len(task.features), bool)), True)
    grower = CountedGrower(Splitter(task.params, candidates, source, ColumnSource(bins)), task.summariser)
    root = grower.add_root(0.0)
    grower.describe(root, np.append(weights @ members, members.sum(axis=0)), np.zeros(2))
    grower.propose(root, np.array(lines))
    return candidates.entries, grower.growing.arrays["tests"][: grower.growing.n_tests]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("way", WAYS)
def test_both_sources_give_the_same_candidates_and_test(way, seed, monkeypatch):
    monkeypatch.setattr(ways, "worth_counting", lambda problem: np.zeros(len(problem.features), bool))
    data, (settings, level_role) = random_data(seed, 150, "ntctc"), WAYS[way]
    training_set = TrainingSet.of(data.table, data.target, data.weights, None, None, WorkerPool())
    features = training_set.features(engine.THRESHOLD, level_role, level_role)
    task = training_set.task(features, settings, np.ones(data.n_classes))
    (expected, expected_test), (found, test) = from_sorted_rows(task), from_counts(task)
    assert expected["n_children"].any()
    for field in set(engine.CANDIDATE.names) - {"cut", "below", "above"}:  # each source's own notes
        np.testing.assert_allclose(found[field], expected[field], atol=1e-9, err_msg=field)
    for field in ("feature", "threshold", "n_levels"):
        np.testing.assert_array_equal(test[field], expected_test[field], err_msg=field)
