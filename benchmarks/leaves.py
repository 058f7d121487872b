"""How long the leaf table takes on new rows, beside predict_proba on the same rows.

python benchmarks/leaves.py [--rows N]
"""

import argparse
import timeit
from functools import partial

import numpy as np
import pandas as pd

import gainwood as gw

TRAINING_ROWS = 20_000
TURNS = 7
TREES = {
    "CART, 8 leaves": gw.CARTClassifier(max_leaf_nodes=8),
    "CART, 200 leaves": gw.CARTClassifier(max_leaf_nodes=200),
    "C5.0, shared rows": gw.C50Classifier(),
}


def customers(n_rows):
    """Ten numbers, one of them with gaps, and four categories; and whether each customer left."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 10))).add_prefix("number ")
    risk = X["number 0"] + X["number 1"] * X["number 2"] + rng.normal(size=n_rows)
    for k in range(4):
        codes = rng.integers(6, size=n_rows)
        X[f"category {k}"] = pd.Categorical.from_codes(codes, list("abcdef"))
        risk += rng.normal(size=6)[codes] / 2
    X.loc[rng.random(n_rows) < 0.05, "number 0"] = np.nan
    return X, pd.Series(np.where(risk > risk.quantile(0.8), "left", "stayed"), dtype="category")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    X, y = customers(parser.parse_args().rows)
    for name, tree in TREES.items():
        model = tree.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS]).model_
        works = partial(gw.leaf_table, model, X, y), partial(model.predict_proba, X)
        table, proba = np.min(
            [[timeit.timeit(work, number=1) for work in works] for _ in range(TURNS)], axis=0
        )
        print(
            f"{name}: leaf_table {table:.3f} s, predict_proba {proba:.3f} s,"
            f" {table / proba:.2f} times as long"
        )


if __name__ == "__main__":
    main()
