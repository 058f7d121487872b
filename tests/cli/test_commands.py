import csv
import io
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from gainwood.cli.options.params import parse_costs
from gainwood.cli.output import console
from gainwood.data import Column
from gainwood.io.writing import spreadsheet_safe
from gainwood.model.storage.file import load

EXAMPLES = Path(__file__).parents[2] / "examples"
FIT = "fit weather.csv --target play"


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("algorithm", ["id3", "c45", "c50", "cart --no-prune"])
def test_fit_show_predict(run, algorithm):
    fitted = run(f"{FIT} --algorithm {algorithm} -o model.json")
    assert "outlook = overcast" in fitted.out
    assert run("show model.json").out == fitted.out
    predicted = run("predict model.json weather.csv").out
    assert rows(predicted) == [{"prediction": row["play"]} for row in rows(Path("weather.csv").read_text())]
    assert run("predict model.json weather.csv -o out.csv").out == ""
    assert Path("out.csv").read_text() == predicted


def test_fit_says_how_it_typed_each_column(run):
    notes = run("fit penguins.csv -t species -a c50 --categorical year --ignore island --max-depth 1").err
    lines = [" ".join(line.split()) for line in notes.splitlines()]
    assert {"year category, 3 levels", "body_mass_g number, 2 missing"} <= set(lines)
    assert "island" not in notes


def test_an_identifier_is_mentioned_once(run):
    Path("t.csv").write_text("id,x,y\n" + "".join(f"r{n},{n},{'pq'[n % 2]}\n" for n in range(40)))
    notes = run("fit t.csv -t y").err
    assert notes.count("identifier") == notes.count("--keep id") == 1


def test_options_reach_the_learner(run):
    options = "--confidence 0.1 --min-cases 1 --no-prune --no-subtree-raising --first-split windy"
    run(f"{FIT} -a c45 {options} -o m.json")
    given = {"confidence": 0.1, "min_cases": 1, "prune": False, "subtree_raising": False}
    assert (given | {"first_split": "windy"}).items() <= load("m.json").settings.items()


def test_c50_is_the_default_on_few_rows_and_takes_its_options(run):
    flags = "--rules --winnow --soft-thresholds --no-group-levels --no-global-pruning --no-early-stopping"
    assert run(f"{FIT} -o plain.json").out.startswith("c50 model of play")
    run(f"{FIT} {flags} --trials 3 --confidence 0.1 --min-cases 1 --cost no=2 -o m.json")
    changed = {
        name: value
        for name, value in load("m.json").settings.items()
        if value != load("plain.json").settings[name]
    }
    assert changed == (
        dict.fromkeys(["rules", "winnow", "soft_thresholds"], True)
        | dict.fromkeys(["group_levels", "global_pruning", "early_stopping"], False)
        | {"trials": 3, "confidence": 0.1, "min_cases": 1, "costs": {"no": 2}}
    )


@pytest.mark.parametrize(
    ("options", "heading"),
    [("--rules", "Rule 1: "), ("--trials 3", "== Tree 3 of 3"), ("--rules --trials 3", "== Rule set 3 of 3")],
)
def test_rules_and_boosted_models_are_saved_shown_and_used(run, options, heading):
    fitted = run(f"{FIT} {options} --no-early-stopping -o m.json")
    assert heading in fitted.out
    assert run("show m.json").out == fitted.out
    assert {row["prediction"] for row in rows(run("predict m.json weather.csv --proba").out)} == {"no", "yes"}


def test_fit_reports_winnowing_usage_and_early_stopping(run):
    Path("easy.csv").write_text("x,noise,y\n" + "".join(f"{x},{x % 3},{'pq'[x // 20]}\n" for x in range(40)))
    assert run("fit easy.csv -t y --winnow --trials 5").err.splitlines()[-4:] == [
        "note: winnowing dropped 1 of 2 columns: 'noise'",
        "note: boosting stopped early and kept 1 of 5 trials: the last trial made almost no errors",
        "Column usage (share of training rows whose prediction uses it):",
        "  100%  x",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "start", "said"),
    [
        ("-t species -a optimal --max-depth 2", "optimal model", "proven optimal"),
        ("-t species -a optimal --max-depth 9 --time-limit 0", "optimal model", "may not be optimal"),
        ("-t species -a forest --trees 5 --oob-score --seed 3", "forest model", "Out-of-bag accuracy"),
        ("-t body_mass_g -a forest --trees 5 --oob-score", "forest model", "Out-of-bag R²"),
        ("-t species --max-leaves 4", "auto model", "chosen: 4 leaves"),
        ("-t body_mass_g --leaf linear", "cart model", ""),
        ("-t species --projection lda", "auto model", ""),
    ],
)
def test_models_beyond_one_greedy_tree_fit_and_predict(run, options, start, said):
    printed = run(f"fit penguins.csv {options} -o model.json")
    assert printed.out.startswith(start)
    assert said in printed.err
    assert len(rows(run("predict model.json penguins.csv").out)) == 344


def write_steps(low, high, spread):
    """The target steps from low to high half way along x, and rises by up to `spread` in a short cycle."""
    cells = (f"{x},{(low if x < 30 else high) + x * 7 % 11 * spread}\n" for x in range(60))
    Path("steps.csv").write_text("x,y\n" + "".join(cells))


def test_cart_gives_a_numeric_target_a_pruned_regression_tree(run):
    write_steps(10, 50, 0.5)
    fitted = run("fit steps.csv -t y -a cart -o m.json")
    assert fitted.out.startswith("cart model of y: 2 leaves")
    assert "cross-validation kept 2 of 60 leaves" in fitted.err
    assert float(rows(run("predict m.json steps.csv").out)[0]["prediction"]) == pytest.approx(12.5, abs=0.2)
    assert "predicts a number" in run("predict m.json steps.csv --proba", status=1).err
    (kept,) = [line for line in run("show m.json --cp-table").out.splitlines() if "kept" in line]
    assert kept.split()[0] == "2"
    Path("m.json").write_text(Path("m.json").read_text().replace("cp_row", "row"))
    assert "damaged" in run("show m.json --cp-table", status=1).err


@pytest.mark.parametrize(
    ("steps", "option", "n_classes", "noted"),
    [
        ((1, 2, 0), "", 2, True),
        ((1, 2, 0), "--task regression", 0, False),
        ((1, 2, 0), "--task classification", 2, False),
        ((0, 20, 1), "", 0, False),
        ((0, 20, 1), "--task classification", 22, False),
        ((0.5, 2, 0), "", 0, False),
        ((0.5, 2, 0), "--task classification", 2, False),
    ],
)
def test_a_few_whole_values_are_classes(run, steps, option, n_classes, noted):
    write_steps(*steps)
    assert (
        "taken as classes" in run(f"fit steps.csv -t y -a cart --max-depth 1 -o m.json {option}").err
    ) == noted
    assert len(load("m.json").classes) == n_classes


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--criterion poisson", {"criterion": "poisson", "cp_rule": "1se"}),
        ("--max-leaf-nodes 3", {"max_leaf_nodes": 3, "cp_rule": None}),
        ("--max-depth 2 --cv 3", {"cv": 3, "cp_rule": "1se"}),
        ("--no-prune", {"cp": None, "cp_rule": None}),
        ("--preset rpart", {"cp": 0.01, "missing": "surrogate", "cp_rule": None}),
        ("--preset rpart --cp 0.1 --cp-rule min", {"cp": 0.1, "min_samples_leaf": 7, "cp_rule": "min"}),
        ("--ccp-alpha 1 --decreasing x", {"monotonic_cst": {"x": -1}, "cp_rule": None}),
    ],
)
def test_cart_cross_validates_unless_told_a_size(run, options, expected):
    write_steps(10, 50, 0.5)
    run(f"fit steps.csv -t y -a cart -o m.json {options}")
    assert expected.items() <= load("m.json").settings.items()


def test_costs_and_balance(run):
    Path("loans.csv").write_text("x,y\n" + "1,bad\n" * 3 + "1,good\n" * 7)

    def first_row(options):
        run(f"fit loans.csv -t y -o m.json {options}")
        row = rows(run("predict m.json loans.csv --proba").out)[0]
        return row["prediction"], round(float(row["p_bad"]), 6)

    assert first_row("") == ("good", 0.3)
    assert first_row("--cost bad=5") == first_row("--cost bad:good=5") == ("bad", 0.3)
    assert first_row("--balanced")[1] == 0.5


def test_costs_name_classes_by_value():
    assert parse_costs(["0=2", "0:1=5"], Column("y", "category", (0, 1, 2))) == {0: {1: 5, 2: 2}}
    target = Column("y", "category", ("<=5", "a:b"))
    assert parse_costs(["<=5=2", "a:b:<=5=3"], target) == {"<=5": 2, "a:b": {"<=5": 3}}


def test_weights_dropped_rows_and_warnings(run):
    Path("w.csv").write_text("x,w,y\na,5,0\nb,5,1\nb,0,0\na,1,\n")
    notes = run("fit w.csv -t y --weight w -o m.json").err
    assert "1 row with no 'y'" in notes
    assert "1 row of weight 0" in notes
    assert run("predict m.json w.csv").out == "prediction\n0\n1\n1\n0\n"
    Path("w.csv").write_text("x,w,y\n" + "a,0.05,p\nb,0.05,q\n" * 10)
    assert "2 leaves" in run("fit w.csv -t y --weight w").out


def test_prediction_reads_codes_as_in_training(run):
    Path("codes.csv").write_text("code,y\n" + "007,=1+1\n7,-\n" * 3)
    run("fit codes.csv -t y -o m.json")
    Path("new.csv").write_text("code\n7\n007\n8\n")
    printed = run("predict m.json new.csv")
    assert printed.out.splitlines()[1:3] == ["-", "'=1+1"]
    assert "unseen in training in 1 row, taken as missing: '8'" in printed.err
    Path("new.csv").write_text("code")
    assert run("predict m.json new.csv --proba").out == "prediction,p_-,p_=1+1\n"


def test_only_formulas_are_escaped():
    harmless, formulas = ["+", "-", "-1.5", "<=50K", "a=b"], ["=A1", "@SUM(1)", "-1+A1", "\t=A1"]
    assert [spreadsheet_safe(text) for text in harmless + formulas] == harmless + [f"'{f}" for f in formulas]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("fit absent.csv -t y", ["absent.csv", "No such file"]),
        ("fit penguins.csv -t speces", ["penguins.csv", "'speces'", "'species'"]),
        ("fit penguins.csv -t bill_depth_mm -a c45", ["c45", "'bill_depth_mm'", "--task classification"]),
        ("fit penguins.csv -t bill_depth_mm --balanced", ["--balanced", "--task classification"]),
        ("fit penguins.csv -t year -a cart --criterion poisson", ["'year'", "--task regression"]),
        (f"{FIT} --task regression", ["weather.csv", "'play'"]),
        (f"{FIT} --task ranking", ["ranking", "regression"]),
        (f"{FIT} -a c50 --cp 0.1", ["--cp", "cart"]),
        (f"{FIT} --preset weka", ["weka", "rpart"]),
        (f"{FIT} -a cart --no-prune --cp 0.1", ["--no-prune", "--cp"]),
        (f"{FIT} -a cart --increasing windy --decreasing windy", ["'windy'", "both"]),
        ("show m.json --cp-table", ["m.json", "no table of sizes"]),
        (f"{FIT} --ignore wind", ["weather.csv", "'windy'"]),
        (f"{FIT} --ignore play", ["'play'", "ignored"]),
        (f"{FIT} --weight windy --categorical nothing", ["'nothing'"]),
        (f"{FIT} --weight outlook", ["'outlook'", "numbers"]),
        (f"{FIT} --first-split nothing", ["nothing"]),
        (f"{FIT} --confidence 7", ["confidence"]),
        (f"{FIT} -a id4", ["id4", "c45"]),
        (f"{FIT} -a id3 --no-prune", ["id3", "--no-prune"]),
        (f"{FIT} --cost maybe=5", ["'maybe'", "'yes'"]),
        (f"{FIT} -a c50 --no-prune", ["c50", "--no-prune", "c45, cart"]),
        (f"{FIT} -a c45 --rules", ["--rules", "c50"]),
        (f"{FIT} --trials 0", ["trials"]),
        ("fit penguins.csv -t bill_depth_mm --trials 5", ["--trials", "--task classification"]),
        (f"{FIT} --cost yes", ["CLASS=COST"]),
        (f"{FIT} -o weather.csv", ["replace an input"]),
        (f"{FIT} -o absent/m.json", ["no folder"]),
        ("predict m.json weather.csv", ["weather.csv", "'size'"]),
        ("predict m.json text.csv", ["text.csv", "'size'", "line 3", "'big'"]),
        ("predict m.json text.csv -o m.json", ["replace an input"]),
        ("show weather.csv", ["weather.csv"]),
        ("show absent.json", ["absent.json"]),
    ],
)
def test_a_mistake_gives_one_line(run, command, words):
    Path("sizes.csv").write_text("size,y\n1,p\n2,q\n")
    Path("text.csv").write_text("size\n1\nbig\n")
    run("fit sizes.csv -t y -a id3 -o m.json")
    printed = run(command, status=1)
    (line,) = printed.err.splitlines()
    assert printed.out == ""
    assert [word for word in words if word not in line] == []


@pytest.mark.parametrize(
    ("command", "word"), [("fit --bogus", "--bogus"), ("fit x.csv", "--target"), ("fitt", "fitt")]
)
def test_bad_usage_gives_one_line(run, command, word):
    (line,) = run(command, status=2).err.splitlines()
    assert word in line


def test_help(run):
    assert "predict" in run("", status=2).out
    assert "Example" in run("fit --help").out


@pytest.mark.parametrize(("command", "title"), [("", "Exit status"), ("fit", "The default algorithm")])
def test_the_sections_of_a_docstring_follow_the_options(run, command, title):
    top, rest = run(f"{command} --help").out.split("\nOptions:\n")
    assert title not in top
    assert f"\n{title}:\n" in rest
    assert "---" not in rest


@pytest.mark.parametrize(
    ("algorithm", "given", "meant"),
    [("cart", "--max-leaves", "--max-leaf-nodes"), ("auto", "--max-leaf-nodes", "--max-leaves")],
)
def test_the_wrong_limit_on_leaves_points_to_the_right_one(run, algorithm, given, meant):
    assert f"use {meant}\n" in run(f"fit x.csv -t y -a {algorithm} {given} 5", status=1).err
    assert meant not in run(f"fit x.csv -t y -a c50 {given} 5", status=1).err


def test_long_work_shows_a_bar_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(console, "SECONDS_BEFORE_BAR", 0)
    monkeypatch.setenv("TERM", "xterm")
    with console.progress_bar("Fitting") as progress:
        progress(0.5)
    assert "50%" in capsys.readouterr().err


@pytest.mark.parametrize(
    "command", [FIT, f"{FIT} -a cart", f"{FIT} --rules --trials 3", "predict m.json weather.parquet --proba"]
)
def test_commands_load_no_heavy_library(run, command):
    run(f"{FIT} -o m.json")
    pd.read_csv("weather.csv").to_parquet("weather.parquet")
    arguments = [sys.executable, "-X", "importtime", "-m", "gainwood", *command.split()]
    log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "pyarrow" in loaded
    assert not loaded & {"sklearn", "scipy", "pandas", "matplotlib"}


def test_a_forest_prints_as_a_summary_and_show_gives_any_tree(run):
    printed = run("fit penguins.csv -t species -a forest --trees 3 -o model.json")
    assert len(printed.out.splitlines()) == 1
    assert "--member" in printed.err
    title, _, tree = run("show model.json --member 2").out.partition("\n\n")
    assert "tree 2 of 3" in title
    assert tree in run("show model.json").out.partition("== Tree 2 of 3")[2].partition("== Tree 3")[0]
    assert "from 1 to 3" in run("show model.json --member 4", 1).err


@pytest.mark.slow
def test_the_working_of_a_large_tree_prints_its_top_and_writes_all(run):
    command = "working penguins.csv -t body_mass_g --no-prune"
    top, _, ending = run(command).out.partition("These are the first 15 nodes.")
    assert "-o FILE" in ending
    run(f"{command} -o all.txt")
    whole = Path("all.txt").read_text(encoding="utf-8")
    assert whole.startswith(top)
    assert len(whole) > 10 * len(top)
