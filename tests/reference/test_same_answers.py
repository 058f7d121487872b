"""Each algorithm gives its reference program's sizes and answers, which every stage of a fit shapes."""

from itertools import combinations

import numpy as np
import pytest
from naive.ctree import depth_first
from numpy.lib.recfunctions import structured_to_unstructured

from gainwood import (
    C45Classifier,
    C50Classifier,
    CARTClassifier,
    CARTRegressor,
    CTreeClassifier,
    CTreeRegressor,
    working,
)
from reference.problems import problem
from reference.runs import N_FOLDS, SETTINGS, recorded, runs

MANY_TREES = {"boosting", "long_boosting", "boosted_rules", "least_error", "one_standard_error"}


def marks(setting, table):
    if table == "large" or setting in MANY_TREES:
        yield pytest.mark.slow


def each_run(program):
    cases = [pytest.param(*run, marks=list(marks(*run))) for run in runs(program)]
    return pytest.mark.parametrize(("setting", "table"), cases)


@each_run("j48")
def test_c45_is_wekas_j48(setting, table):
    rows, expected = problem(table), recorded("j48")[f"{setting} {table}"]
    tree = C45Classifier(**SETTINGS["j48"][setting].ours).fit(rows.X, rows.y)
    assert tree.get_n_leaves() == expected["size"]
    # Weka prints three decimals.
    np.testing.assert_allclose(tree.predict_proba(rows.new_rows), expected["answers"], atol=6e-4)


@each_run("c50")
def test_c50_is_rs(setting, table):
    rows, expected = problem(table), recorded("c50")[f"{setting} {table}"]
    fitted = C50Classifier(**SETTINGS["c50"][setting].ours).fit(rows.X, rows.y)
    if fitted.winnow:
        assert list(fitted.winnowed_features_) == expected["winnowed"]
    assert (fitted.model_.n_rules if fitted.rules else fitted.get_n_leaves()) == expected["size"]
    answers = np.array(expected["answers"])
    # Where no rule applies, R's probabilities are uniform, and ours are the uncovered rows' rates.
    covered = np.ptp(answers, axis=1) > 0 if fitted.rules else slice(None)
    np.testing.assert_allclose(fitted.predict_proba(rows.new_rows)[covered], answers[covered], atol=2e-4)


@each_run("rpart")
def test_cart_is_rpart(setting, table):
    rows, expected = problem(table), recorded("rpart")[f"{setting} {table}"]
    folds = np.arange(len(rows.y)) % N_FOLDS
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(N_FOLDS)]
    kind = CARTClassifier if rows.y.dtype == "category" else CARTRegressor
    tree = kind.rpart(cv=splits, **SETTINGS["rpart"][setting].ours).fit(rows.X, rows.y)
    np.testing.assert_allclose(structured_to_unstructured(tree.cp_table_), expected["cp_table"], atol=1e-6)
    assert tree.get_n_leaves() == expected["size"]
    answers = getattr(tree, "predict_proba", tree.predict)(rows.new_rows)
    np.testing.assert_allclose(answers, expected["answers"], atol=1e-4)


def in_order(rows):
    return rows.assign(**{name: rows[name].cat.as_ordered() for name in rows.select_dtypes("category")})


@each_run("ctree")
def test_ctree_is_partykits(setting, table):
    rows, expected = problem(table), recorded("ctree")[f"{setting} {table}"]
    X, new_rows = rows.X, rows.new_rows
    if setting == "ordered":
        X, new_rows = in_order(X), in_order(new_rows)
    weights = 1 + np.arange(len(X)) % 3 if setting == "weighted" else None
    kind = CTreeClassifier if rows.y.dtype == "category" else CTreeRegressor
    tree = kind(**SETTINGS["ctree"][setting].ours).fit(X, rows.y, weights)
    assert tree.get_n_leaves() == expected["size"]
    answers = getattr(tree, "predict_proba", tree.predict)(new_rows)
    np.testing.assert_allclose(answers, expected["answers"], atol=1e-4)

    steps = working(tree, X, rows.y, weights)
    splits = [node for node in depth_first(tree.model_.nodes) if node.children]
    for node, theirs in zip(splits, expected["splits"], strict=True):
        assert node.feature == theirs["column"]
        assert node.p_value == pytest.approx(theirs["p_value"], rel=1e-6, abs=0)
        figures = steps.node_for(node.number).winner.figures
        assert figures["statistic"] == pytest.approx(theirs["statistic"], rel=1e-6)


@pytest.mark.parametrize("program", SETTINGS)
def test_the_tables_tell_any_two_settings_apart(program):
    """A stage that changed no recorded answer could be lost unnoticed."""
    settings, results = SETTINGS[program], recorded(program)
    for one, other in combinations(settings, 2):
        tables = set(settings[one].tables) & set(settings[other].tables)
        assert any(results[f"{one} {table}"] != results[f"{other} {table}"] for table in tables), (one, other)
