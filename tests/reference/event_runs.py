"""The rate and survival trees that are compared with rpart's."""

import numpy as np
from event_rows import drawn

N_NEW_ROWS = 30
N_FOLDS = 4
TIMES = [0.25, 1.0, 3.0]

# Each has a method, the arguments of `drawn`, whether rows are weighted, and rpart's `shrink`.
RUNS = {
    "rate": ("poisson", (2, 400), False, 1),
    "rate with missing values": ("poisson", (4, 400, 0.15), False, 1),
    "rate with weights": ("poisson", (6, 400, 0.1), True, 1),
    "rate shrunk hard": ("poisson", (8, 400), False, 0.3),
    "survival with ties": ("exp", (10, 400), False, 1),
    "survival with missing values": ("exp", (12, 400, 0.15), False, 1),
    "survival of many times": ("exp", (13, 2200), False, 1),
}


def rows_of(run):
    """Return X, the outcomes with each row's weight and fold, and the new rows."""
    _, (seed, n_rows, *missing), is_weighted, _ = RUNS[run]
    X, outcomes = drawn(seed, n_rows + N_NEW_ROWS, *missing)
    outcomes["weight"] = 1 + np.arange(len(X)) % 3 * is_weighted
    outcomes["fold"] = np.arange(len(X)) % N_FOLDS
    return X[:n_rows], outcomes[:n_rows], X[n_rows:]
