"""Measures how often a leaf's interval, from its training rows, holds the figure of the table's other rows.

    python benchmarks/leaf_intervals.py FOLDER

The folder is as accuracy.py takes it. Each tree has at most 8 leaves, and learns from a random sample of a
table. A leaf is judged if at least 30 other rows reach it. "plain" is Wilson's or Student's interval on the
same training rows, and "width" is the geometric mean of the ratio of the two widths.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import read_tables
from scipy import stats

import gainwood as gw

MIN_OTHER_ROWS = 30
MAX_OTHER_ROWS = 20_000


def estimators(has_classes):
    greedy = gw.CARTClassifier if has_classes else gw.CARTRegressor
    searched = gw.AutoTreeClassifier if has_classes else gw.AutoTreeRegressor
    return {"greedy": greedy(max_leaf_nodes=8), "searched": searched(max_leaves=8, cv=2)}


def plain_interval(leaf):
    if "rate" in leaf:
        return stats.binomtest(leaf["events"], leaf["rows"]).proportion_ci(method="wilson")
    margin = stats.t.ppf(0.975, leaf["rows"] - 1) * leaf["std"] / np.sqrt(leaf["rows"])
    return leaf["mean"] - margin, leaf["mean"] + margin


def judged_leaves(tree, X, y):
    """X and y are the other rows."""
    others = {leaf["node"]: leaf for leaf in gw.leaf_table(tree, X, y).to_dict()["leaves"]}
    for leaf in gw.leaf_table(tree).to_dict()["leaves"]:
        name = "rate" if "rate" in leaf else "mean"
        low, high, other = leaf[f"{name}_low"], leaf[f"{name}_high"], others[leaf["node"]]
        if low is None or other["rows"] < MIN_OTHER_ROWS:
            continue
        plain_low, plain_high = plain_interval(leaf)
        yield {
            "held": low <= other[name] <= high,
            "plain": plain_low <= other[name] <= plain_high,
            "width": np.log((high - low) / (plain_high - plain_low)) if plain_high > plain_low else np.nan,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", type=int, default=8)
    options = parser.parse_args()
    warnings.simplefilter("ignore", gw.GainwoodWarning)
    leaves = []
    for table, X, y in read_tables(options.folder):
        rng = np.random.default_rng(100)
        target = "classes" if y.dtype.kind == "i" else "number"
        for n_rows in np.repeat([300, 2000], options.samples):
            train, others = np.split(rng.permutation(len(y))[: n_rows + MAX_OTHER_ROWS], [n_rows])
            for kind, tree in estimators(target == "classes").items():
                tree.fit(X.iloc[train], y[train])
                labels = {"table": table, "target": target, "rows": n_rows, "tree": kind}
                leaves += [labels | leaf for leaf in judged_leaves(tree, X.iloc[others], y[others])]
    for keys in (["table", "rows"], ["target", "rows", "tree"]):
        means = pd.DataFrame(leaves).groupby(keys)[["held", "plain", "width"]].mean()
        print(means.assign(width=np.exp(means.width)).round(2), end="\n\n")


if __name__ == "__main__":
    main()
