"""Compare the accuracy of gainwood's trees and forest with scikit-learn's, on a folder of tables.

    python benchmarks/accuracy.py FOLDER [--only auto c50] [--tables iris vote] [--each]
    python benchmarks/accuracy.py --credit credit-applicants.csv

A table is NAME.csv beside NAME.schema.json, which gives its "task", its "target" and its "columns", each
with a "name" and, if it is a category, its "levels". Every fourth row is held out, and the first 300 of
those are the test rows. scikit-learn gets a column for each level of a category.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

import gainwood

LEAST_ROWS = 100
MOST_TEST_ROWS = 300
LEAST_PROBABILITY = 1e-15
COST_OF_A_BAD_LOAN = 5

MODELS: dict[str, tuple[str, Callable[[], Any]]] = {
    "auto": ("AutoTreeClassifier()", lambda: gainwood.AutoTreeClassifier()),
    "auto8": ("AutoTreeClassifier(max_leaves=8)", lambda: gainwood.AutoTreeClassifier(max_leaves=8)),
    "c50": ("C50Classifier()", lambda: gainwood.C50Classifier()),
    "sklearn8": (
        "scikit-learn's 8-leaf tree",
        lambda: DecisionTreeClassifier(max_leaf_nodes=8, random_state=0),
    ),
    "forest": ("ForestClassifier(random_state=0)", lambda: gainwood.ForestClassifier(random_state=0)),
    "sklearn-forest": ("scikit-learn's random forest", lambda: RandomForestClassifier(random_state=0)),
}


def read_tables(folder: Path, names: list[str] | None) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    """Yield the name, columns and class positions of each classification table that is large enough."""
    for path in sorted(folder.glob("*.schema.json")):
        name, schema = path.name.removesuffix(".schema.json"), json.loads(path.read_text("utf-8"))
        if schema["task"] != "classification" or (names and name not in names):
            continue
        types = {
            column["name"]: pd.CategoricalDtype(column["levels"]) if "levels" in column else float
            for column in schema["columns"]
        }
        cells = pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False, na_values=[""])
        table = cells[list(types)].astype(types)
        if len(table) >= LEAST_ROWS:
            yield name, table.drop(columns=schema["target"]), table[schema["target"]].cat.codes.to_numpy(int)


def held_out_scores(model: str, X: Any, y: np.ndarray) -> tuple[float, float]:
    """Return the accuracy and the cross-entropy on the test rows."""
    if model.startswith("sklearn"):
        X = pd.get_dummies(X).astype(float)
        X.columns = range(X.shape[1])
    held_out = np.arange(len(y)) % 4 == 3
    test = np.flatnonzero(held_out)[:MOST_TEST_ROWS]
    fitted = MODELS[model][1]().fit(X[~held_out], y[~held_out])
    of_truth = (fitted.predict_proba(X.iloc[test]) * (fitted.classes_ == y[test, None])).sum(axis=1)
    accuracy = np.mean(fitted.predict(X.iloc[test]) == y[test])
    return float(accuracy), float(-np.log(np.maximum(of_truth, LEAST_PROBABILITY)).mean())


def compare_on_tables(folder: Path, models: list[str], names: list[str] | None, each: bool) -> None:
    tables = list(read_tables(folder, names))
    if not tables:
        raise SystemExit(f"{folder} has no such classification table of {LEAST_ROWS} rows or more")
    print(
        f"Means over {len(tables)} tables. Cross-entropy in nats, p clipped below at {LEAST_PROBABILITY:g}."
    )
    print(f"{'':34}{'accuracy':>9}{'cross-entropy':>15}")
    for model in models:
        scores = {f"  {name}": held_out_scores(model, X, y) for name, X, y in tables}
        means = {MODELS[model][0]: np.mean(list(scores.values()), axis=0)}
        for label, (accuracy, cross_entropy) in (means | scores if each else means).items():
            print(f"{label:34}{accuracy:9.2%}{cross_entropy:15.3f}", flush=True)


def compare_on_credit(path: Path, repeats: int) -> None:
    X = pd.read_csv(path)
    y, costs = X.pop("Status").to_numpy(str), {"bad": COST_OF_A_BAD_LOAN}
    splits = list(RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0).split(X, y))
    print(f"{len(y):,} loans, {np.mean(y == 'bad'):.3f} bad; costs={costs}; {repeats} x 5 stratified folds.")
    print(f"{'':34}{'cost':>9}{'mean P(bad)':>15}{'leaves':>8}")
    for label, estimator in {
        "AutoTreeClassifier(max_leaves=12)": gainwood.AutoTreeClassifier(max_leaves=12, costs=costs),
        "CARTClassifier.rpart()": gainwood.CARTClassifier.rpart(costs=costs),
    }.items():
        scores = []
        for train, test in splits:
            estimator.fit(X.iloc[train], y[train])
            wrong = estimator.predict(X.iloc[test]) != y[test]
            cost = np.mean(wrong * np.where(y[test] == "bad", COST_OF_A_BAD_LOAN, 1))
            p_bad = estimator.predict_proba(X.iloc[test])[:, estimator.classes_ == "bad"].mean()
            scores.append((cost, p_bad, estimator.get_n_leaves()))
        cost, p_bad, leaves = np.mean(scores, axis=0)
        print(f"{label:34}{cost:9.4f}{p_bad:15.3f}{leaves:8.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path, help="the folder of tables")
    parser.add_argument(
        "--only", nargs="+", choices=MODELS, default=list(MODELS), help="run only these models"
    )
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="use only these tables")
    parser.add_argument("--each", action="store_true", help="also print each table's scores")
    parser.add_argument("--credit", type=Path, metavar="FILE", help="loans whose Status is good or bad")
    parser.add_argument("--repeats", type=int, default=5, help="how often to repeat the folds of --credit")
    options = parser.parse_args()
    if not (options.folder or options.credit):
        parser.error("give a folder of tables, or --credit FILE")
    if options.folder:
        compare_on_tables(options.folder, options.only, options.tables, options.each)
    if options.credit:
        compare_on_credit(options.credit, options.repeats)


if __name__ == "__main__":
    main()
