"""A cell that is spelt otherwise than in training gets the model's answer from an export, or none at all."""

import unicodedata
from datetime import datetime

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from everyone import CLASSIFIERS, LABELS
from exporters.engines import DIALECTS, answers, run_sql

import gainwood as gw

pytestmark = pytest.mark.slow
everywhere = pytest.mark.parametrize("target", [*DIALECTS, "python", "onnx"])


def level_namer(levels):
    """It gives each level a class of its own, and another to a missing value."""
    X = pd.DataFrame({"x": pd.Series([*levels, None] * 3, dtype=object)})
    y = [f"c{number}" for number in range(len(levels) + 1)] * 3
    return gw.ID3Classifier(categorical_features=["x"]).fit(X, y).model_


def said(target, model, cells):
    if target != "onnx":
        return answers(target, model, {"x": cells})[0]
    session = onnxruntime.InferenceSession(gw.export(model, "onnx"))
    kind = object if isinstance(cells[0], str) else float
    return session.run(["prediction"], {"x": np.array(cells, kind)})[0].tolist()


def assert_answers(target, model, cells):
    assert said(target, model, cells) == model.predict(pd.DataFrame({"x": cells})).tolist()


@everywhere
@pytest.mark.parametrize(
    ("levels", "cells"),
    [
        (["part time", "temp"], ["part  time", " part time", "PART \t   time\n", "Temp", "parttime", "tèmp"]),
        (["Café", "ÉTÉ"], ["CAFÉ", "été ", "cafe\u0301", "cafe", "東京", "it’s"]),
        (["Gießen", "Kassel"], ["GIESSEN", "gießen", "Kaßel", "Meißen"]),
        (["izmir", "bolu"], ["IZMIR", "İzmir", "ızmır"]),
        (["İzmir", "bolu"], ["İZMIR", "izmir", "İZMİR"]),
        (["Москва", "Омск"], ["москва", "ОМСК", "Тверь"]),
        (["ΟΔΟΣ", "m²"], ["οδος", "οδοσ", "ΟΔΟΣ ", "M²", "m2"]),
        (["a", "A", "a b", "a  b"], [" a", "A ", "a b", "a  b", "b"]),
        (["na", "a.b", "(c)*"], ["NA", " NA", "Na", "A.B", "axb", "(C)*"]),
        (["no", "yes"], ["TRUE", "false", "Yes", "maybe"]),
        (["007", "7", "x"], [" 7", "007 ", "07", "X"]),
        (["2024-01-01", "2024-06-01"], [" 2024-01-01", "2024-06-01 00:00:00", "2024-07-01"]),
    ],
)
def test_another_case_or_spacing_gets_the_models_answer(target, levels, cells):
    assert_answers(target, level_namer(levels), cells)


@pytest.mark.parametrize("target", [*DIALECTS, "onnx"])
@pytest.mark.parametrize(
    ("levels", "cell"),
    [
        (["temp", "fixed"], "ｔｅｍｐ"),
        (["temp", "fixed"], "ﬁxed"),
        (["temp", "fixed"], "𝐭emp"),
        (["strasse", "weg"], "Straße"),
        (["ガス", "水"], "ｶﾞｽ"),
        (["a b", "c"], "a\u2003b"),
        (["temp", "fixed"], "temp\u200b"),
        (["te\u200bmp", "fixed"], "Te\ufeffmp"),
        (["éé", "c"], "ée\u0301"),
        (["a", "A"], "A\t"),
        (["2024-01-01", "2024-06-01"], "2024-06-01T02:00+02:00"),
        ([7, "x"], "7.0"),
    ],
)
def test_a_rare_spelling_gets_the_models_answer_or_stops_the_export(target, levels, cell):
    if target == "sqlserver" and max(cell) > "\uffff":
        pytest.skip("DuckDB, which stands in for it, does not count in UTF-16")
    model = level_namer(levels)
    expected = model.predict(pd.DataFrame({"x": [cell]})).tolist()
    assert expected != [f"c{len(levels)}"]
    try:
        found = said(target, model, [cell])
    except Exception as error:  # each engine has errors of its own
        assert "cannot read x" in str(error) or "JSON path error" in str(error)
    else:
        assert found == expected


@pytest.mark.parametrize("target", ["sqlite", "duckdb", "postgresql", "mysql", "onnx"])
@pytest.mark.parametrize("seed", range(3))
def test_random_spellings_never_get_another_answer(target, seed):
    rng = np.random.default_rng(seed)
    levels = list({"".join(rng.choice(list("asSßéİıσςЖ ｂ²한"), 3)).strip() or "z": 0 for _ in range(8)})
    changes = [
        str.upper,
        str.lower,
        str.title,
        str.casefold,
        " {}\t".format,
        lambda x: x.replace(" ", "\xa0 "),
    ]
    changes += [lambda text, form=form: unicodedata.normalize(form, text) for form in ("NFD", "NFKC", "NFKD")]
    cells = [rng.choice(changes)(rng.choice(changes)(level)) for level in levels * 4]
    model = level_namer(levels)
    n_read = 0
    for cell in dict.fromkeys(cells):
        try:
            found = said(target, model, [cell])
        except Exception as error:
            assert "cannot read x" in str(error) or "JSON path error" in str(error)
        else:
            assert found == model.predict(pd.DataFrame({"x": [cell]})).tolist(), ascii((levels, cell))
            n_read += 1
    assert n_read > len(set(cells)) / 2


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_check_counts_a_spelling_that_the_query_cannot_match(dialect):
    check = gw.export(level_namer(["temp", "fixed"]), "sql-check", dialect=dialect)
    assert check.isascii()
    assert run_sql(dialect, check, {"x": ["ｔｅｍｐ", "Temp", "été", "NA"]})[1] == [("x", 1, 1, 1)]


@pytest.mark.parametrize("name", [name for name in CLASSIFIERS if name not in ("rules", "boosted")])
def test_onnx_takes_each_spelling_of_the_training_file(name, tmp_path):
    cells = ["part time"] * 6 + ["part  time", " part time"] * 2 + ["fixed"] * 10
    pd.DataFrame({"x": cells, "y": LABELS}).to_csv(tmp_path / "t.csv", index=False)
    table = gw.read_table(tmp_path / "t.csv")
    assert said("onnx", CLASSIFIERS[name]().fit(table.drop("y"), table["y"]), cells) == LABELS


@everywhere
def test_a_date_that_stands_for_missing(target, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "2024-01-01,p\n2024-06-01,q\n1900-01-01,q\n" * 5)
    table = gw.read_table(tmp_path / "t.csv", na=["1900-01-01"])
    model = gw.CARTClassifier().fit(table.drop("y"), table["y"]).model_
    cells = [datetime(1900, 1, 1), datetime(1900, 1, 2)]
    assert model.predict(pd.DataFrame({"x": cells})).tolist() == ["q", "p"]
    if target == "onnx":
        cells = [(cell - datetime(1970, 1, 1)).total_seconds() for cell in cells]
    assert said(target, model, cells) == ["q", "p"]
