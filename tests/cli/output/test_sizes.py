"""What fit says of the sizes that it tried."""

from pathlib import Path

import pytest
from command_inputs import rows, write_steps

from gainwood.model.storage.file import load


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
