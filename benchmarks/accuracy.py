"""Measures the small tree, and its peers, on the same repeated folds of a folder of tables.

    python benchmarks/accuracy.py FOLDER --leaves 4 8 16 32     against CART of as many leaves
    python benchmarks/accuracy.py FOLDER --models auto c50      each against the last
    python benchmarks/accuracy.py --credit credit-applicants.csv

A folder is as run.py takes it, or holds NAME.csv beside NAME.schema.json, which gives its "task", its
"target" and its "columns", each with a "name" and, if it is a category, its "levels". Tables of under 100
rows are left out. A difference is the mean over the tables, with the standard error of that mean.
"""

import argparse
import json
import warnings
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold
from workloads import load, real_tables

import gainwood as gw

MIN_ROWS = 100
MIN_PROBABILITY = 1e-15
BAD_LOAN_COSTS = {"bad": 5}

# For classes, and for a number
MODELS = {
    "auto": (gw.AutoTreeClassifier(), gw.AutoTreeRegressor()),
    "forest": (gw.ForestClassifier(random_state=0), gw.ForestRegressor(random_state=0)),
    "sklearn-forest": (RandomForestClassifier(random_state=0), RandomForestRegressor(random_state=0)),
    "c50": (gw.C50Classifier(), gw.CARTRegressor(cp_rule="1se")),
}
if find_spec("sklearnex"):
    onedal = import_module("sklearnex.ensemble")
    MODELS["onedal"] = (
        onedal.RandomForestClassifier(random_state=0, n_jobs=1),
        onedal.RandomForestRegressor(random_state=0, n_jobs=1),
    )


def of_size(leaves):
    return {
        "auto": (gw.AutoTreeClassifier(max_leaves=leaves), gw.AutoTreeRegressor(max_leaves=leaves)),
        "probabilities": (gw.AutoTreeClassifier(max_leaves=leaves, objective="probabilities"), None),
        "cart": (gw.CARTClassifier(max_leaf_nodes=leaves), gw.CARTRegressor(max_leaf_nodes=leaves)),
    }


def read_tables(folder):
    """Yield each table's name, columns and target. Classes are codes."""
    if (folder / "index.json").exists():
        yield from ((name, *load(table)) for name, table in real_tables(folder).items())
    for path in sorted(folder.glob("*.schema.json")):
        name, schema = path.name.removesuffix(".schema.json"), json.loads(path.read_text("utf-8"))
        types = {
            column["name"]: pd.CategoricalDtype(column["levels"]) if "levels" in column else float
            for column in schema["columns"]
        }
        cells = pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False, na_values=[""])
        X = cells[list(types)].astype(types)
        y = X.pop(schema["target"])
        if len(y) >= MIN_ROWS:
            yield name, X, y.cat.codes.to_numpy(int) if schema["task"] == "classification" else y.to_numpy()


def held_out(estimator, X, y, train, test):
    if not type(estimator).__module__.startswith("gainwood"):
        X = X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    with warnings.catch_warnings(action="ignore"):
        estimator.fit(X.iloc[train], y[train])
    X, truth = X.iloc[test], y[test]
    scores = {"leaves": estimator.get_n_leaves()} if hasattr(estimator, "get_n_leaves") else {}
    if y.dtype.kind == "f":
        return scores | {"R²": estimator.score(X, truth)}
    estimates, is_true = estimator.predict_proba(X), estimator.classes_ == truth[:, None]
    rates, wrong = (estimator.classes_ == y[train, None]).mean(axis=0), estimator.predict(X) != truth
    if costs := getattr(estimator, "costs", None):
        scores["cost"] = np.mean(wrong * [costs.get(label, 1) for label in truth])
    if len(rates) == 2:
        scores["AUC"] = roc_auc_score(is_true[:, 1], estimates[:, 1])
    return scores | {
        "accuracy": 1 - wrong.mean(),
        "Brier skill": 1 - ((estimates - is_true) ** 2).sum() / ((rates - is_true) ** 2).sum(),
        "cross-entropy": -np.log(np.maximum((estimates * is_true).sum(axis=1), MIN_PROBABILITY)).mean(),
    }


def compare(title, models, tables, options):
    jobs = {}
    for table, X, y in tables:
        is_number = y.dtype.kind == "f"
        splitter = (RepeatedKFold if is_number else RepeatedStratifiedKFold)(
            n_repeats=options.repeats, random_state=0
        )
        with warnings.catch_warnings(action="ignore"):
            splits = list(splitter.split(X, y))[: options.folds]
        for model, pair in models.items():
            for fold, split in enumerate(splits * (pair[is_number] is not None)):
                task = "number" if is_number else "classes"
                jobs[task, model, table, fold] = delayed(held_out)(pair[is_number], X, y, *split)
    scores = pd.DataFrame(Parallel(-1)(jobs.values()), pd.MultiIndex.from_tuples(jobs))
    for task, own in scores.groupby(level=[0, 1, 2], sort=False).mean().groupby(level=0):
        report(f"{title}, {task}", own.droplevel(0).dropna(axis=1, how="all"), list(models)[-1], options.each)


def report(title, scores, peer, each):
    """`scores` has a row for each model and table."""
    print(f"\n## {title}: {len(scores.loc[peer])} tables\n")
    rows = {}
    for model in scores.index.unique(0):
        own, gains = scores.loc[model], scores.loc[model] - scores.loc[peer]
        rows[model] = {
            name: f"{own[name].mean():.4f}"
            + f" ({gains[name].mean():+.4f} ± {gains[name].sem():.4f})" * (model != peer)
            for name in own
        } | {"leaves": f"{own['leaves'].median():,.1f} (median)"}
    print(pd.DataFrame(rows).T.to_string(), flush=True)
    if each:
        print("\n" + scores.swaplevel().sort_index().round(4).to_string(), flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("folder", nargs="?", type=Path, help="the folder of tables")
    add("--leaves", nargs="+", type=int, default=[], metavar="N", help="compare trees of these sizes")
    add(
        "--models",
        nargs="+",
        choices=MODELS,
        default=[],
        help="compare these; c50 is pruned CART for a number",
    )
    add("--tables", nargs="+", metavar="NAME", help="use only these tables")
    add("--each", action="store_true", help="also print each table's scores")
    add("--credit", type=Path, metavar="FILE", help="loans whose Status is good or bad")
    add("--repeats", type=int, default=2, help="how often to repeat the five folds; twice by default")
    add("--folds", type=int, metavar="N", help="use only the first N folds, for a trial run")
    options = parser.parse_args()
    if not (options.credit or (options.folder and (options.leaves or options.models))):
        parser.error("give a folder of tables with --leaves or --models, or give --credit FILE")
    if options.folder:
        tables = [table for table in read_tables(options.folder) if table[0] in (options.tables or table[:1])]
        for leaves in options.leaves:
            compare(f"{leaves} leaves", of_size(leaves), tables, options)
        if options.models:
            compare("Any size", {name: MODELS[name] for name in options.models}, tables, options)
    if options.credit:
        X = pd.read_csv(options.credit)
        models = {
            "auto, 12 leaves": (gw.AutoTreeClassifier(max_leaves=12, costs=BAD_LOAN_COSTS), None),
            "rpart": (gw.CARTClassifier.rpart(costs=BAD_LOAN_COSTS), None),
        }
        compare(f"Costs {BAD_LOAN_COSTS}", models, [("credit", X, X.pop("Status").to_numpy(str))], options)


if __name__ == "__main__":
    main()
