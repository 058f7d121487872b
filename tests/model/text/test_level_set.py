import math

import numpy as np
import pytest

from gainwood.model.text.level_set import LevelSet


@pytest.mark.parametrize("seed", range(30))
def test_it_behaves_as_a_frozenset(seed):
    rng = np.random.default_rng(seed)
    one, other = (
        frozenset((rng.integers(40) + rng.integers(50, size=rng.choice([0, 1, 5, 80]))).tolist())
        for _ in range(2)
    )
    ours = LevelSet(one)
    assert (list(ours), len(ours), hash(ours)) == (sorted(one), len(one), hash(one))
    assert ours & LevelSet(other) == ours & other == other & ours == one & other
    assert ours.difference(LevelSet(other), [7]) == one.difference(other, [7])
    for value in [*np.arange(-2, 100, 0.5).tolist(), math.nan, math.inf, -math.inf]:
        assert (value in ours) == (value in one)
