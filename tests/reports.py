"""A report of each kind of model, made once."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import gainwood as gw

EXAMPLES = Path(__file__).parents[1] / "examples"
WIDE, NARROW = 1300, 390
SHOPS = [f"shop{number:02}" for number in range(60)]


@cache
def example(name, target):
    frame = pd.read_csv(EXAMPLES / f"{name}.csv").drop(columns="applicant", errors="ignore")
    return frame.drop(columns=target), frame[target]


def loans(name="loans"):
    return example(name, "status")


def policies():
    X, claims = example("policies", "claims")
    return X.drop(columns="years"), claims, X["years"]


def patients():
    X, months = example("patients", "months")
    return X.drop(columns="status"), pd.DataFrame({"months": months, "died": X["status"] == "died"})


def noise(n_rows):
    values = np.random.default_rng(0).random((n_rows, 4))
    return values[:, :3], values[:, 3]


def shops():
    """Thirty shops lose their customers, and thirty keep them."""
    return pd.DataFrame({"shop": SHOPS * 10}), pd.Series(["lost", "kept"] * 300, name="customer")


def changes():
    """The middle leaf's mean is just under zero."""
    x = np.arange(90.0)
    return pd.DataFrame({"x": x}), pd.Series(np.repeat([-50.123, -0.00001, 50.123], 30), name="change")


def overruled():
    editor = gw.edit(gw.CARTClassifier(max_depth=1).fit(*loans()), *loans())
    editor.decide(2, "bad" if editor.model.nodes[2].prediction == "good" else "good")
    return editor.model


def boosted():
    return gw.C50Classifier(trials=3, soft_thresholds=True, costs={"bad": 3}, min_cases=25)


KINDS = {
    "weather": lambda: gw.report(gw.ID3Classifier(), *example("weather", "play"), cv=3),
    "two classes": lambda: gw.report(gw.C50Classifier(), *loans(), cv=3, test=loans("loans-new")),
    "three classes": lambda: gw.report(gw.C45Classifier(), *example("penguins", "species"), cv=3),
    "automatic": lambda: gw.report(gw.AutoTreeClassifier(max_leaves=6), *loans(), cv=2),
    "regression": lambda: gw.report(gw.CARTRegressor(max_leaf_nodes=8), *example("loans", "price"), cv=3),
    "linear leaves": lambda: gw.report(
        gw.CARTRegressor(max_depth=2, leaf="linear"), *example("loans", "price"), cv=3
    ),
    "rules": lambda: gw.report(gw.C50Classifier(rules=True, min_cases=10), *loans(), cv=2),
    "boosted": lambda: gw.report(boosted(), *loans(), cv=2),
    "forest": lambda: gw.report(
        gw.ForestClassifier(n_estimators=5, max_depth=3, random_state=0), *loans(), cv=2
    ),
    "edited": lambda: gw.report(overruled(), *loans()),
    "hundreds of leaves": lambda: gw.report(gw.CARTClassifier(max_leaf_nodes=300), *loans(), cv=None),
    "deep": lambda: gw.report(gw.CARTRegressor(), np.arange(8.0)[:, None], 4.0 ** np.arange(8), cv=None),
    "rate": lambda: gw.report(gw.CARTRegressor(max_depth=2), *policies()[:2], exposure=policies()[2], cv=3),
    "survival": lambda: gw.report(gw.CARTSurvival(max_depth=2, min_samples_leaf=30), *patients(), cv=3),
    "long group": lambda: gw.report(gw.CARTClassifier(), *shops(), cv=2),
}


@cache
def report_of(kind):
    return KINDS[kind]()


def nodes_in(html):
    return json.loads(re.search(r'id="tree-data">(.*?)</script>', html)[1])


def boxes(page, selector):
    """Of the elements that are displayed."""
    found = page.eval_on_selector_all(
        selector, "all => all.map(each => each.getBoundingClientRect().toJSON())"
    )
    return [box for box in found if box["width"]]


def lie_across(page, selector, outer):
    """Whether there are such elements, and none sticks out at a side."""
    (frame,), inner = boxes(page, outer), boxes(page, selector)
    return inner and all(
        frame["left"] - 1 <= box["left"] and box["right"] <= frame["right"] + 1 for box in inner
    )


def column(page, title):
    """The cells under a title of the leaf table that are displayed."""
    place = page.locator("#leaves thead th").all_text_contents().index(title)
    return page.locator(f"#leaves tbody tr:visible > :nth-child({place + 1})").all_text_contents()
