"""gainwood fit, with each kind of model."""

from pathlib import Path

import pytest
from command_inputs import FIT, rows

from gainwood.model.storage.file import load


@pytest.mark.parametrize("algorithm", ["id3", "c45", "c50", "cart --no-prune"])
def test_a_saved_model_shows_and_predicts_as_it_was_fitted(run, algorithm):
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
