"""Seeded tables for stability and alternatives, and the rows as those functions take them."""

import numpy as np
import pandas as pd

from gainwood.analysis.stability.subject import prepared, training_and_model
from gainwood.engine.pool import WorkerPool
from gainwood.learners.training.folds import FoldKeys


def noisy(seed, n_rows=120, n_classes=2):
    """With no classes, the target is a number."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=list("abc"))
    y = (X.a + 0.8 * X.b + rng.normal(size=n_rows)).to_numpy()
    return X, np.digitize(y, [0, 1][: n_classes - 1]) if n_classes else y


def one_strong_column(seed, n_rows=600, copies=("a",)):
    """Each of the `copies` measures it, with a little noise of its own."""
    rng = np.random.default_rng(seed)
    strong = rng.normal(size=n_rows)
    columns = {name: strong + 0.03 * rng.normal(size=n_rows) for name in copies}
    X = pd.DataFrame(columns | {name: rng.normal(size=n_rows) for name in "uv"})
    return X, ((strong > 0) ^ (rng.random(n_rows) < 0.1)).astype(int)


def subject_of(estimator, X, y, sample_weight=None, groups=None, weights_are="auto"):
    keys = FoldKeys.of(X, groups, None)
    return prepared(*training_and_model(estimator, X, y, sample_weight, keys, weights_are), WorkerPool())
