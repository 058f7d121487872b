"""Rate and survival trees give the answers of R's rpart and survival, from scripts/record_events.py."""

import json
from pathlib import Path

import numpy as np
import pytest
from event_rows import fitted
from sklearn.model_selection import PredefinedSplit

from gainwood import CARTRegressor, CARTSurvival
from reference.event_runs import RUNS, TIMES, rows_of

RECORDED = json.loads(Path(__file__).with_name("events.json").read_text())
EACH_RUN = {run: pytest.param(run, marks=[pytest.mark.slow] if "many" in run else []) for run in RUNS}


def rpart_of(run, **settings):
    method, _, _, shrink = RUNS[run]
    X, outcomes, _ = rows_of(run)
    kind = CARTRegressor if method == "poisson" else CARTSurvival
    tree = kind.rpart(criterion="poisson", cp=0.005, shrink=shrink, **settings)
    return fitted(tree, X, outcomes, outcomes["weight"])


@pytest.mark.parametrize("run", EACH_RUN.values())
def test_the_tree_and_its_prunings_are_rparts(run):
    tree = rpart_of(run)
    expected = RECORDED[run]
    assert tree.cp_table_["nsplit"].tolist() == expected["nsplit"]
    np.testing.assert_allclose(tree.cp_table_["rel_error"], expected["rel_error"], 1e-7)
    np.testing.assert_allclose(tree.predict(rows_of(run)[2]), expected["predict"], 1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("run", ["rate", "rate shrunk hard", "survival with ties"])
def test_the_cross_validated_errors_are_rparts(run):
    table = rpart_of(run, cp_rule="min", cv=PredefinedSplit(rows_of(run)[1]["fold"])).cp_table_
    np.testing.assert_allclose(table["xerror"], RECORDED[run]["xerror"], 1e-7)
    np.testing.assert_allclose(table["xstd"], RECORDED[run]["xstd"], 1e-7)


@pytest.mark.parametrize("run", [EACH_RUN[run] for run in RUNS if "survival" in run])
def test_concordance_and_curves_are_those_of_rs_survival(run):
    tree = rpart_of(run)
    X, outcomes, _ = rows_of(run)
    assert tree.score(X, outcomes[["months", "died"]]) == pytest.approx(RECORDED[run]["concordance"], 1e-9)
    np.testing.assert_allclose(tree.predict_survival(X[:1], TIMES)[0], RECORDED[run]["survival"], 1e-8)
