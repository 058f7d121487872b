"""Rate and survival trees against R's rpart, and the survival forest against scikit-survival's.

    python benchmarks/events.py FOLDER [--parts trees forest accuracy] [--tables NAME ...]

FOLDER holds NAME.csv.gz for each table, and an index.json that gives each one's "kind" ("rate" or
"survival"), "target", "exposure" or "event", and "categorical" columns. It needs Rscript with rpart, survival
and jsonlite, and for the forest scikit-survival. Times are CPU seconds on one thread, without reading.
"""

import argparse
import json
import subprocess
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import mean_poisson_deviance

import gainwood as gw
from gainwood.model.targets.event_measures import concordance

N_FOLDS = 5
TURNS = 5
LARGE = 5000  # rows; a smaller table is fitted too fast to time
# Each as gainwood's settings, beyond rpart's defaults, and as rpart's own. Neither cross-validates.
TREES = {
    "rpart's defaults": ({}, ""),
    "cp 0.0001": ({"cp": 0.0001}, ", cp = 0.0001"),
    "cp 0.0001, no surrogates": ({"cp": 0.0001, "missing": "learn"}, ", cp = 0.0001, maxsurrogate = 0"),
}
R_OPENING = """
library(rpart); library(survival)
rows <- read.csv("rows.csv", na.strings = "")
for (name in readLines("categorical.txt")) rows[[name]] <- factor(rows[[name]])
fold <- rows$fold
rows$y <- {outcome}
rows <- rows[setdiff(names(rows), c("first", "second", "fold"))]
fit <- function(rows, ...) rpart(y ~ ., rows, method = "{method}", xval = 0, ...)
"""


class Problem:
    """`first` holds the counts or times, and `second` the exposures or events."""

    def __init__(self, folder, name, about):
        self.name = name
        self.is_rate = about["kind"] == "rate"
        self.categorical = about["categorical"]
        types = dict.fromkeys(self.categorical, "category")
        self.X = pd.read_csv(folder / f"{name}.csv.gz", dtype=types, keep_default_na=False, na_values=[""])
        self.first = self.X.pop(about["target"]).to_numpy(float)
        self.second = self.X.pop(about.get("exposure") or about["event"]).to_numpy(float)
        self.times = np.rec.fromarrays([self.second > 0, self.first], names=["event", "time"])
        self.folds = np.random.default_rng(0).permutation(len(self.X)) % N_FOLDS

    def fit(self, estimator, rows=slice(None)):
        if self.is_rate:
            return estimator.fit(self.X[rows], self.first[rows], exposure=self.second[rows])
        return estimator.fit(self.X[rows], self.times[rows])

    def score(self, predicted, rows):
        """The mean deviance of a rate, or the concordance of a hazard."""
        if self.is_rate:
            return mean_poisson_deviance(self.first[rows], predicted * self.second[rows])
        return concordance(self.first[rows], self.second[rows], predicted, np.ones(len(predicted))).figure

    def in_r(self, expression):
        outcome = "cbind(rows$second, rows$first)" if self.is_rate else "Surv(rows$first, rows$second)"
        program = R_OPENING.format(outcome=outcome, method="poisson" if self.is_rate else "exp")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            rows = self.X.assign(first=self.first, second=self.second, fold=self.folds)
            rows.to_csv(folder / "rows.csv", index=False)
            (folder / "categorical.txt").write_text("".join(f"{each}\n" for each in self.categorical))
            (folder / "fit.R").write_text(f"{program}cat(jsonlite::toJSON({expression}, digits = NA))")
            done = subprocess.run(["Rscript", "fit.R"], cwd=folder, check=True, stdout=subprocess.PIPE)
        return json.loads(done.stdout)


def cpu_seconds(work, turns):
    seconds = []
    for _ in range(turns):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)


def trees(problem):
    if len(problem.X) < LARGE:
        return
    kind = gw.CARTRegressor if problem.is_rate else gw.CARTSurvival
    for title, (settings, arguments) in TREES.items():
        tree = kind.rpart(criterion="poisson", **settings)
        ours = cpu_seconds(partial(problem.fit, tree), TURNS)
        (theirs,) = problem.in_r(f"min(replicate({TURNS}, sum(system.time(fit(rows{arguments}))[1:2])))")
        print(
            f"{problem.name}, {title}, {tree.get_n_leaves()} leaves: {ours:.4f} s; rpart {theirs:.3f} s,"
            f" {theirs / ours:.1f} times as long"
        )


def forest(problem):
    """Each has its own defaults, and 100 trees. Both get the same filled numbers."""
    if problem.is_rate or len(problem.X) < LARGE:
        return
    from sksurv.ensemble import RandomSurvivalForest

    X = pd.get_dummies(problem.X, drop_first=True, dtype=float)
    X = X.fillna(X.median())
    test = problem.folds == 0
    ours = gw.ForestSurvival(random_state=0)
    seconds = []
    for title, estimator, turns in (
        ("gainwood", ours, TURNS),
        ("scikit-survival", RandomSurvivalForest(random_state=0), 1),
    ):
        seconds.append(cpu_seconds(partial(estimator.fit, X[~test], problem.times[~test]), turns))
        score = problem.score(estimator.predict(X[test]), test)
        print(f"{problem.name}, {title}'s forest: {seconds[-1]:.2f} s, concordance {score:.4f}")
    print(f"{problem.name}: scikit-survival takes {seconds[1] / seconds[0]:.0f} times as long")


def accuracy(problem):
    by_fold = (
        f"lapply(0:{N_FOLDS - 1}, function(k) unname(predict(fit(rows[fold != k, ]), rows[fold == k, ])))"
    )
    ours = []
    theirs = []
    for fold, predicted in enumerate(problem.in_r(by_fold)):
        test = problem.folds == fold
        tree = problem.fit(gw.AutoTreeRegressor() if problem.is_rate else gw.AutoTreeSurvival(), ~test)
        ours.append(problem.score(tree.predict(problem.X[test]), test))
        theirs.append(problem.score(np.array(predicted), test))
    measure = "deviance" if problem.is_rate else "concordance"
    differences = np.subtract(ours, theirs)
    print(
        f"{problem.name}, {measure}: the default {np.mean(ours):.5f}, rpart {np.mean(theirs):.5f},"
        f" a difference of {differences.mean():+.4f} ± {differences.std(ddof=1) / N_FOLDS**0.5:.4f}"
    )


def main():
    parts = {"trees": trees, "forest": forest, "accuracy": accuracy}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--tables", nargs="+")
    args = parser.parse_args()
    warnings.simplefilter("ignore", gw.GainwoodWarning)
    index = json.loads((args.folder / "index.json").read_text())
    problems = [Problem(args.folder, name, index[name]) for name in args.tables or index]
    for part in args.parts:
        for problem in problems:
            parts[part](problem)


if __name__ == "__main__":
    main()
