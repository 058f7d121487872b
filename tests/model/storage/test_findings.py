import json
import math
import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from model.pickles import rows
from model.storage.test_file import places

import gainwood
from gainwood import GainwoodError
from gainwood.cli.output.sizes import sizes_text
from gainwood.model.storage.file import from_json, to_json

REMOVED = object()


@cache
def saved(name):
    if name == "auto":
        return to_json(gainwood.AutoTreeClassifier(cv=2, max_leaves=3).fit(*rows("")).model_)
    X, y = rows("Regressor")
    cart = gainwood.CARTRegressor(max_depth=2, cp_rule="min", cv=2)
    return to_json(cart.fit(X, y, 0.5 + np.arange(len(y)) % 3).model_)


def with_finding(name, place, value):
    document = json.loads(saved(name))
    part = document["findings"]
    for key in place[:-1]:
        part = part[key]
    if value is REMOVED:
        del part[place[-1]]
    else:
        part[place[-1]] = value
    return json.dumps(document)


@pytest.mark.parametrize(
    ("name", "place", "value", "cause"),
    [
        ("cart", ("cp_table",), 3, r"\$.cp_table"),
        ("cart", ("cp_table", "cp"), [], "differ in length"),
        ("cart", ("cp_table", "xstd"), REMOVED, "no column xstd"),
        ("cart", ("cp_row",), 99, "no row for the tree"),
        ("cart", ("training", "rows"), -1, r"\$.training.rows"),
        ("cart", ("training", "answer"), [1, 2], "training answer"),
        ("cart", ("training", "design_effects"), [1.0], "for each node"),
        ("auto", ("chosen",), 99, "chosen size"),
        ("auto", ("baseline", "accuracy"), "high", "no number for accuracy"),
    ],
)
def test_damaged_findings_are_refused_on_loading_with_the_cause(name, place, value, cause):
    text = with_finding(name, place, value)
    with pytest.raises(GainwoodError, match=f"damaged.*{cause}"):
        from_json(text)
    model = replace(from_json(saved(name)), findings=json.loads(text)["findings"])
    with pytest.raises(GainwoodError, match=cause):
        pickle.loads(pickle.dumps(model))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["auto", "cart"])
def test_any_findings_that_load_can_be_shown(name):
    X, y = rows("" if name == "auto" else "Regressor")
    n_loaded = 0
    for place in places(json.loads(saved(name))["findings"]):
        for value in (REMOVED, None, -1, 0, 10**400, "text", [], {}):
            try:
                model = from_json(with_finding(name, place, value))
            except GainwoodError:
                continue
            n_loaded += 1
            if "cp_table" in model.findings or "baseline" in model.findings:
                assert "lea" in sizes_text(model)
            if place[0] == "training":
                assert "rows" in str(gainwood.leaf_table(model))
                assert str(gainwood.validate(model, X, y, sample_weight=np.ones(len(y))))
    assert n_loaded > 20


def test_a_pickle_may_hold_numpy_numbers_in_its_findings():
    model = replace(from_json(saved("cart")), findings={"oob_score": np.float64(0.5), "trials": np.int64(2)})
    assert pickle.loads(pickle.dumps(model)).findings == model.findings


def test_findings_stay_a_dict_that_keeps_nan_and_a_users_own_keys():
    model = replace(from_json(saved("cart")), findings={"mine": [None, "a"], "oob_score": math.nan})
    findings = from_json(to_json(model)).findings
    assert type(findings) is dict
    np.testing.assert_equal(findings, model.findings)
