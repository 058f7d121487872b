"""In forests and the small tree, a level counts as far as its rows are evidence."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from tables import data_of

from gainwood import CARTClassifier, ForestClassifier, ForestRegressor
from gainwood.learners import CART

MIN_REAL, PRIOR_ROWS, ORDER_CHARGE = 0.1, 4, 2


def slow_gain(levels, labels, n_classes):
    """The best Gini gain of a group of levels: by their shrunk rates or, with two classes, in their order."""
    table = pd.crosstab(levels, labels).reindex(columns=range(n_classes), fill_value=0)
    sums, sizes, n = table.to_numpy(float), table.sum(axis=1).to_numpy(float)[:, None], len(labels)
    rates, overall = sums / sizes, sums.sum(axis=0) / n
    error, between = n * (1 - overall @ overall), (sizes * (rates - overall) ** 2).sum()
    chance = (error - between + PRIOR_ROWS * error / n) / (n - len(sums) + PRIOR_ROWS)
    real = max(between - (len(sums) - 2) * chance, MIN_REAL * chance) / (n - (sizes**2).sum() / n)
    kept = sizes * real / (sizes * real + chance)
    centre = ((1 - kept) * sums).sum(axis=0) / ((1 - kept) * sizes).sum()

    def gain(rates, is_low):
        excess = (sizes * (rates - overall))[is_low].sum(axis=0)
        return excess @ excess * n / (sizes[is_low].sum() * sizes[~is_low].sum())

    groups = np.array(list(product([False, True], repeat=len(sums))))[1:-1]
    gains = [gain(centre + kept * (rates - centre), is_low) for is_low in groups]
    for cut in range(1, len(sums) * (n_classes == 2)):
        gains.append(gain(rates, np.arange(len(sums)) < cut) - ORDER_CHARGE * error / n)
    return max(gains)


@pytest.mark.parametrize(("n_rows", "n_classes"), [(40, 2), (300, 2), (300, 3), (60, 4)])
def test_a_groups_gain_is_that_of_the_shrunk_rates(n_rows, n_classes):
    rng = np.random.default_rng(n_rows)
    levels = rng.choice(7, n_rows, p=rng.dirichlet(np.ones(7)))
    labels = (rng.normal(size=(7, n_classes))[levels] + rng.normal(size=(n_rows, n_classes))).argmax(axis=1)
    data = data_of([levels], [7], labels)
    tree = data.fit(CART(max_depth=1, level_noise=1.0)).predictor
    assert tree.tests["gain"][0] == pytest.approx(slow_gain(levels, labels, data.n_classes))


def test_a_grade_of_five_good_rows_does_not_join_the_best():
    rng, rates = np.random.default_rng(0), {"A": 0.02, "B": 0.03, "C": 0.12, "D": 0.13, "E": 0.14, "F": 0.15}
    grades = np.repeat([*rates, "G"], [800] * 6 + [5])
    X, y = (
        pd.DataFrame({"grade": grades}),
        rng.random(len(grades)) < [rates.get(grade, 0) for grade in grades],
    )
    assert "grade in {A, B, G}" in str(CARTClassifier(max_depth=1).fit(X, y).model_)
    forest = ForestClassifier(n_estimators=9, max_depth=1, random_state=0).fit(X, y)
    best, rare = forest.predict_proba(pd.DataFrame({"grade": ["A", "G"]}))[:, 1]
    assert rare > 3 * best


@pytest.mark.slow
@pytest.mark.parametrize(
    "forest", [ForestClassifier(), ForestClassifier(criterion="entropy"), ForestRegressor()], ids=repr
)
def test_random_levels_matter_less_to_a_forest_than_a_random_number(forest):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"weak": rng.random(3000), "noise": rng.random(3000), "shop": rng.integers(60, size=3000).astype(str)}
    )
    y = rng.random(3000) < 0.2 + 0.2 * X["weak"]
    forest.set_params(n_estimators=20, min_samples_leaf=20, random_state=0)
    weak, noise, shop = forest.fit(X, 1 * y).feature_importances_
    assert shop < noise < weak
