"""A tiny table, and a fitted tree as its printed lines."""

import pandas as pd


def two_blocks(a, b):
    return pd.DataFrame({"x": [a] * 10 + [b] * 10}), ["p"] * 10 + ["q"] * 10


def branches(estimator):
    """The printed tree, without its heading and counts."""
    return [line.rpartition(" (")[0] for line in str(estimator.model_).splitlines()[2:]]
