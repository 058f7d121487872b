"""Very deep trees, and leaves with a probability of zero."""

import math
import pickle
import warnings

import numpy as np
import pytest
from small_fits import two_blocks

from gainwood import CARTClassifier, ID3Classifier, load


@pytest.mark.slow
@pytest.mark.parametrize("kind", [ID3Classifier, CARTClassifier])
def test_a_very_deep_tree_fits_predicts_prints_saves_and_pickles(kind, tmp_path):
    X, y = np.arange(2400.0)[:, None], np.arange(2400) % 2
    tree = pickle.loads(pickle.dumps(kind().fit(X, y)))
    tree.model_.save(tmp_path / "deep.json")
    assert tree.get_depth() == 2399
    np.testing.assert_array_equal(load(tmp_path / "deep.json").predict(X), y)
    assert str(tree.model_).count("->") == 2400


def test_the_log_of_a_zero_probability_gives_no_warning(estimator):
    X, y = two_blocks("a", "b")
    estimator.fit(X, y)
    with warnings.catch_warnings(action="error"):
        assert estimator.predict_log_proba(X)[0].tolist() == [0, -math.inf]
