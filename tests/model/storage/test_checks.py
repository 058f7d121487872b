import copy
import math

import numpy as np
import pytest
from model.trees import random_model
from naive.checks import is_sound

from gainwood import GainwoodError
from gainwood.model.storage.checks import check_model

WHOLE = [-(2**31), -4, -3, -2, -1, 0, 1, 2, 3, 4, 2**31 - 1]
REAL = [math.nan, math.inf, -math.inf, -1, 0, 0.5, 3, 1.7e308]


def damage(tree, rng):
    fields = [part[name] for part in (tree.nodes, tree.tests, tree.levels) for name in part.dtype.names]
    fields = [each for each in (*fields, tree.weights, tree.counts, tree.values) if each.size]
    field = fields[rng.integers(len(fields))]
    choices = [REAL if field.dtype.kind == "f" else WHOLE, field.ravel()][rng.integers(2)]
    field.flat[rng.integers(field.size)] = rng.choice(choices)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_the_kernel_refuses_just_the_trees_that_are_unsound(seed):
    model, rng, outcomes = random_model(seed), np.random.default_rng(seed), set()
    for _ in range(300):
        tree = copy.deepcopy(model.predictor)
        for _ in range(rng.integers(1, 3)):
            damage(tree, rng)
        try:
            check_model(model.schema, model.target, tree, None, None)
            passed = True
        except GainwoodError:
            passed = False
        assert passed == is_sound(tree, model.schema, model.target)
        outcomes.add(passed)
    assert outcomes == {True, False}
