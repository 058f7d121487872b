"""SQL that a reviewer can read: short lines, and the plain form for a table that has its types."""

import re
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from everyone import every_classifier
from exporters.engines import DIALECTS, ENGINES, answers, assert_same, run_sql

import gainwood as gw
from gainwood.cli import main
from gainwood.exporters.sql import layout
from gainwood.exporters.sql.engines import DIALECTS as DECLARED

pytestmark = pytest.mark.slow
in_sql = pytest.mark.parametrize("dialect", DIALECTS)
LOANS = Path(__file__).parents[2] / "examples" / "loans.csv"
AWKWARD = ["it's -- (a", 'CASE, "b" END', "c\\", "line\nbreak)", "[d] `e`", "café  ß"]


def typed_rows(seed, size=150):
    """Each kind of column, with missing values."""
    random = np.random.default_rng(seed)
    frame = {
        "number": random.normal(size=size).round(3).tolist(),
        "word": random.choice(["own", "rent", "other", *AWKWARD], size).tolist(),
        "code": random.choice([1, 2, 30], size).tolist(),
        "flag": (random.random(size) < 0.5).tolist(),
        "day": [datetime(2024, 1, 1) + timedelta(int(days)) for days in random.integers(20, size=size)],
    }
    score = sum(pd.factorize(pd.Series(cells), sort=True)[0] / len(set(cells)) for cells in frame.values())
    for cells in frame.values():
        for row in random.choice(size, size // 15):
            cells[row] = None
    return frame, score


def fitted(estimator, is_number=False):
    frame, score = typed_rows(0)
    estimator.set_params(categorical_features=["code"])
    return estimator.fit(pa.table(frame), score if is_number else score > np.median(score)).model_


def loans_tree(estimator):
    table = gw.read_table(LOANS)
    return estimator.fit(table.drop(["status", "applicant"]), table["status"])


def assert_plain_agrees(dialect, model):
    frame, _ = typed_rows(1)
    frame["word"][:3] = ["unseen"] * 3
    frame["code"][3:6] = [7] * 3
    assert_same(model, pa.table(frame), *answers(dialect, model, frame, plain=True))


@in_sql
@every_classifier
def test_the_plain_form_gives_the_models_answers(dialect, make):
    assert_plain_agrees(dialect, fitted(make()))


@in_sql
@pytest.mark.parametrize(
    "settings", [{"max_depth": 5}, {"leaf": "linear"}, {"max_depth": 3, "missing": "surrogate"}]
)
def test_the_plain_form_gives_a_regressions_answers(dialect, settings):
    assert_plain_agrees(dialect, fitted(gw.CARTRegressor(**settings), is_number=True))


@in_sql
def test_the_plain_form_of_eight_leaves_is_one_short_case_under_a_header(dialect):
    query = gw.export(loans_tree(gw.AutoTreeClassifier(max_leaves=8)), "sql", dialect=dialect, plain=True)
    assert len(query) < 2000
    assert query.startswith("-- The plain form.")
    assert query.count("SELECT") == 2
    assert not re.search("TRIM|REGEXP|COALESCE", query)


@in_sql
@pytest.mark.parametrize(
    "options", [{}, {"plain": True}, {"reason": True, "node": True}, {"format": "sql-check", "plain": True}]
)
@pytest.mark.parametrize("make", [gw.CARTClassifier, gw.C50Classifier])
def test_no_line_is_over_160_characters(dialect, options, make):
    for model in (fitted(make()), loans_tree(make(max_depth=6))):
        query = gw.export(model, **{"format": "sql", "dialect": dialect, **options})
        assert max(map(len, query.splitlines())) <= 160


@in_sql
def test_the_layout_changes_only_the_spaces_between_words(dialect, monkeypatch):
    model = fitted(gw.CARTClassifier())

    def parts():
        query = gw.export(model, "sql", dialect=dialect, reason=True)
        return re.findall(rf"--.*|{DECLARED[dialect].quoted_pattern}|\w+|\S", query)

    laid_out = parts()
    assert DECLARED[dialect].text(AWKWARD[0]).removeprefix("N") in laid_out
    monkeypatch.setattr(layout, "WIDTH", 10**9)
    assert parts() == laid_out


@pytest.mark.parametrize("dialect", ENGINES)
@pytest.mark.parametrize(
    ("column", "cells", "count"),
    [
        ("number", [0.5, None], 0),
        ("number", ["0.5", None], 1),
        ("word", ["own", "unseen", None], 0),
        ("word", ["own", "Own", " rent"], 2),
        ("code", [1, 7], 0),
        ("code", ["1", "2"], 2),
        ("flag", [True, None], 0),
        ("flag", ["true", None], 1),
        ("day", [datetime(2024, 1, 5), datetime(2024, 1, 5, 12)], 1),
    ],
)
def test_the_check_counts_the_cells_that_the_plain_form_might_misread(dialect, column, cells, count):
    model = fitted(gw.CARTRegressor(), is_number=True)
    frame = {
        name: [cell for cell in own if cell is not None][: len(cells)]
        for name, own in typed_rows(1)[0].items()
    }
    titles, rows = run_sql(
        dialect, gw.export(model, "sql-check", dialect=dialect, plain=True), frame | {column: cells}
    )
    assert titles[-1] == "not_plain"
    assert {row[0]: row[-1] for row in rows} == dict.fromkeys(frame, 0) | {column: count}


def test_verify_runs_the_plain_form(tmp_path, capsys):
    loans_tree(gw.CARTClassifier(max_depth=4)).model_.save(tmp_path / "model.json")
    (tmp_path / "shouted.csv").write_text(LOANS.read_text().replace(",yes,", ",YES,"))

    def run(file, *options):
        with pytest.raises(SystemExit) as stop:
            main(["export", str(tmp_path / "model.json"), "-f", "sql", "--verify", str(file), *options])
        return stop.value.code, capsys.readouterr().err

    assert run(LOANS, "--plain") == (
        0,
        "0 of 3,000 answers differ from the model's in SQLite, on a typed copy of the rows\n",
    )
    assert run(tmp_path / "shouted.csv")[0] == 0
    assert run(tmp_path / "shouted.csv", "--plain")[0] == 1
