"""Reports of estimators and of saved, older and edited models, from Python and from the command."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reports import column, example, loans, nodes_in, overruled, report_of

import gainwood as gw

pytestmark = pytest.mark.slow

OLDER = sorted((Path(__file__).parents[2] / "model").glob("version-1*.json"))


def written(name="r.html"):
    return Path(name).read_text("utf-8")


def test_the_path_gets_what_is_returned(tmp_path):
    html = gw.report(gw.ID3Classifier(), *example("weather", "play"), tmp_path / "r.html", cv=3)
    assert written(tmp_path / "r.html") == html == report_of("weather")


def test_the_report_command_takes_folds_and_refuses_an_absent_member(run):
    command = "report weather.csv --target play -o"
    run(f"{command} r.html --no-evaluation")
    assert 'id="evaluation"' not in written()
    run(f"{command} r.html --folds 3")
    run(f"{command} r.html --member 2", 1)
    assert "in 3 folds" in written()
    run(f"{command} r.html --test weather.csv")
    assert "On its 14 training rows, which flatters it" in written()
    assert "would replace an input" in run(f"{command} weather.csv", 1).err


def test_a_saved_model_is_measured_with_no_refit(run, sorts):
    run("fit loans.csv -t status -a cart --max-depth 3 -o m.json")
    model, (X, y), _ = gw.load("m.json"), loans("loans-new"), sorts.clear()
    right = f"it is right for {(model.predict(X) == y).mean():.1%}"
    run("report loans-new.csv --model m.json -o r.html")
    for html in (written(), gw.report(model, X, y)):
        assert f"On a table of 1,454 rows, {right}" in html
        assert len(nodes_in(html)) == len(model.nodes)
    run("report loans.csv --model m.json --test loans-new.csv -o r.html")
    for html in (written(), gw.report(model, *loans(), test=(X, y))):
        assert f"On a test table of 1,454 rows, {right}" in html
        assert "On its 3,000 training rows" in html
        assert "on 1,454 new rows" in html
    assert not sorts


def test_what_does_not_suit_a_saved_model_is_refused(run):
    run("fit weather.csv -t play -o m.json")
    command = "report weather.csv --model m.json -o"
    for option in ("-a cart", "--max-depth 1", "--folds 3"):
        assert "not fitted again" in run(f"{command} r.html {option}", 2).err
    assert "predicts 'play', not 'outlook'" in run(f"{command} r.html -t outlook", 2).err
    assert "would replace an input" in run(f"{command} m.json", 1).err
    assert not Path("r.html").exists()


@pytest.mark.parametrize("path", OLDER, ids=lambda path: path.stem)
def test_a_model_of_format_version_1(run, show, path):
    model, rng = gw.load(path), np.random.default_rng(0)
    if model.target.levels:
        cells = {
            "age": range(70),
            "job": ["fixed", "none"],
            "size": ["S", "XL"],
            "day": ["2024-01-05", "2024-06-05"],
        }
    else:
        cells = dict.fromkeys(["x0", "x1"], np.linspace(-2, 2, 41))
    X = pd.DataFrame({name: rng.choice(values, 80) for name, values in cells.items()})
    y = model.predict(X if model.target.levels else X.to_numpy())
    X.assign(**{model.target.name: y}).to_csv("t.csv", index=False)
    run(f"report t.csv --model '{path}' --test t.csv -o r.html")
    for html in (written(), gw.report(model, X if model.target.levels else X.to_numpy(), y)):
        assert re.search(
            r"80 rows, (it is right for 100\.0%|its errors cost 0\.000|its typical .* is 0,)", html
        )
    page = show(written())
    assert column(page, "if")
    assert not re.search(r"\b(nan|None|undefined)\b", page.inner_text("main"))


def test_an_edited_model_shows_the_decision_that_a_person_made(run, show):
    overruled().save("m.json")
    run("report loans.csv --model m.json --test loans-new.csv -o r.html")
    for html in (written(), report_of("edited")):
        page = show(html)
        assert "A person has edited this tree" in page.inner_text("#decides")
        assert "overruled to good" in page.text_content("#node-2")
        assert "overruled" in page.inner_text("#row-2")
        assert column(page, "predicts") == ["good", "good"]
        page.click("#node-2")
        assert "It answers good" in page.inner_text("#answer")
