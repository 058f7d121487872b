"""C5.0's grouping, which bounds most pairs' losses, against working each one out."""

import numpy as np
import pytest
from naive.grouping import best_grouping
from tables import data_of

from gainwood.engine.trace import FitTrace
from gainwood.learners import C50


@pytest.mark.parametrize("seed", range(30))
def test_levels_are_grouped_as_by_trying_every_pair(seed):
    rng = np.random.default_rng(seed)
    n_levels, n_classes, n_rows = rng.integers(3, 15), rng.integers(2, 5), rng.choice([40, 200])
    levels = np.append(np.arange(n_levels), rng.integers(n_levels, size=n_rows))
    scores = rng.normal(size=(n_levels, n_classes))[levels] + rng.normal(size=(len(levels), n_classes))
    weights = rng.uniform(0.1, 2, len(levels)) if seed % 3 else np.ones(len(levels))
    data = data_of([levels], [n_levels], scores.argmax(axis=1), weights)
    sums = np.zeros((n_levels, n_classes))
    np.add.at(sums, (levels, data.labels), weights)

    trace = FitTrace()
    data.fit(C50(max_depth=1), trace=trace)
    branches = trace[0].scorings[0].splits[0].levels["branch"]
    assert [np.flatnonzero(branches == branch).tolist() for branch in np.unique(branches)] == best_grouping(
        sums
    )
