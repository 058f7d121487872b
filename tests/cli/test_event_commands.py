"""The commands with --exposure and --event."""

import json
from pathlib import Path

import pytest
from event_rows import drawn, fitted

import gainwood as gw

X, ROWS = drawn(2, 200)
RATE = "rates.csv -t claims --exposure years -a cart --max-depth 2"
SURVIVAL = "times.csv -t months --event died --positive 2 -a cart --max-depth 2"


@pytest.fixture(autouse=True)
def _files(run):
    X.join(ROWS[["claims", "years"]]).to_csv("rates.csv", index=False)
    X.assign(months=ROWS["months"], died=1 + ROWS["died"]).to_csv("times.csv", index=False)


@pytest.mark.parametrize(
    ("options", "kind", "measure"),
    [(RATE, gw.CARTRegressor, "deviance_explained"), (SURVIVAL, gw.CARTSurvival, "concordance")],
)
def test_the_commands_give_the_estimators_figures(run, options, kind, measure):
    data = options.split()[0]
    tree = fitted(kind(max_depth=2), X, ROWS)
    y = ROWS["claims"] if kind is gw.CARTRegressor else ROWS[["months", "died"]]
    score = pytest.approx(tree.score(X.assign(exposure=ROWS["years"]), y))
    run(f"fit {options} -o model.json")
    assert gw.load("model.json").predict(X) == pytest.approx(tree.predict(X))
    for command in (f"validate model.json {data}", f"evaluate {options} --test {data}"):
        figures = json.loads(run(f"{command} --format json").out)
        assert figures[measure] == score
        assert figures["r2"] is None
        assert figures["intervals"][measure][0] < figures[measure] < figures["intervals"][measure][1]
    run(f"edit model.json {data} -o edited.json")
    assert str(gw.load("edited.json")) == str(gw.load("model.json"))


@pytest.mark.slow
@pytest.mark.parametrize(("options", "measure"), [(RATE, "deviance explained"), (SURVIVAL, "concordance")])
def test_the_report_has_the_kinds_own_measure(run, options, measure):
    run(f"report {options} --folds 2 -o report.html")
    page = Path("report.html").read_text("utf-8")
    assert measure in page
    assert "RMSE" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("times.csv -t months --event died", "give --positive"),
        ("times.csv -t months --event died --positive 3", "holds only"),
        ("times.csv -t months --event zone --positive a", "has a third"),
        ("rates.csv -t claims --exposure claims", "cannot be both"),
        ("rates.csv -t claims --exposure years --criterion absolute_error", "Poisson deviance"),
        ("rates.csv -t claims --exposure years -a c50", "takes no --exposure"),
        ("rates.csv -t claims --exposure years --leaf linear", "takes no exposure"),
    ],
)
def test_what_cannot_be_fitted_is_refused(run, options, message):
    assert message in run(f"fit {options}", status=1).err


@pytest.mark.parametrize("texts", [("True", "False"), ("TRUE", "FALSE"), ("1", "0"), ("1.0", "0.0")])
def test_true_and_1_mark_the_event_unasked(run, texts):
    died = ROWS["died"].map(dict(zip((True, False), texts, strict=True)))
    X.assign(months=ROWS["months"], died=died).to_csv("flags.csv", index=False)
    printed = run("fit flags.csv -t months --event died -a cart --max-depth 2 -o model.json")
    assert printed.out == run(f"fit {SURVIVAL}").out
    assert ["died", "event"] in [line.split() for line in printed.err.splitlines()]
    assert "concordance" in run("validate model.json flags.csv").out
