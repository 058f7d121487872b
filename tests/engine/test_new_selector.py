"""A way of choosing among columns is one class in plain Python, and a line that registers it."""

from dataclasses import dataclass

import numpy as np
import pytest
from tables import data_of, random_data

import gainwood
from gainwood.analysis.inputs import Training
from gainwood.analysis.working.tree import working_of
from gainwood.engine import params as engine
from gainwood.engine.growth.finishing import finish
from gainwood.engine.growth.from_rows import grow
from gainwood.engine.selectors import SELECTORS
from gainwood.engine.selectors._plain import PlainSelector
from gainwood.learners.base import Learned, Learner


class LeastGain(PlainSelector):
    name = "least_gain"

    def rank(self, columns, tests, figures):
        return sorted(columns, key=lambda column: tests["gain"][column])


class BestCorrelation(PlainSelector):
    """Judges the columns before any cut is searched for, and tries the best two."""

    name = "best_correlation"
    score = "correlation"
    figure_names = ("correlation",)
    screens = True
    no_choice_reason = "no column that is correlated enough can be cut"

    def figures_of(self, values, targets, weights, feature):
        return [abs(np.corrcoef(values, targets)[0, 1]) if np.ptp(targets) else 0.0]

    def rank(self, columns, tests, figures):
        strong = [column for column in columns if figures[column, 0] > 0.1]
        return sorted(strong, key=lambda column: -figures[column, 0])[:2]


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    for selector in (LeastGain, BestCorrelation):
        monkeypatch.setitem(SELECTORS, selector.name, selector)


def learner_by(selector, **settings):
    params = engine.GrowthParams(engine.Policies(selector=selector), "gini", engine.LEARNED_SIDE, **settings)

    @dataclass(frozen=True, kw_only=True)
    class Selecting(Learner):
        name = "selecting"

        def learn(self, training_set, pool):
            features = training_set.features(engine.THRESHOLD, engine.THRESHOLD, engine.GROUPED)
            task = training_set.task(features, params, np.ones(2))
            return Learned(finish(task, grow(task, pool), np.ones(2))[0])

    return Selecting()


@pytest.mark.parametrize("seed", range(4))
def test_a_selector_that_screens_grows_prints_shows_its_working_and_saves(seed, tmp_path):
    data = random_data(seed, 200, "ntctn", n_classes=2, gaps=0.1, weights="unit")
    learner = learner_by("best_correlation", min_leaf_rows=3)
    model = data.fit(learner)
    working = working_of(Training(learner, data.table, data.target))
    assert str(working.model) == str(model)  # for the working every column is cut, and otherwise one or two

    root = working.nodes[0]
    for candidate, values in zip(root.candidates, data.table.values.T, strict=True):
        known = ~np.isnan(values)
        expected = abs(np.corrcoef(values[known], data.labels[known])[0, 1])
        assert candidate.figures == {"correlation": pytest.approx(expected)}
    assert root.winner == max(root.candidates, key=lambda candidate: candidate.figures["correlation"])
    assert (root.chosen_by, root.winner.reason) == ("correlation", "chosen: best correlation")
    assert f"| {root.winner.figures['correlation']:.4f} | chosen" in root.markdown()
    assert "ratio" not in str(working)

    model.save(tmp_path / "model.json")
    assert str(gainwood.load(tmp_path / "model.json")) == str(model)


def test_the_next_column_is_cut_when_the_best_screened_one_cannot_be():
    labels = (np.arange(40) < 4).astype(int)
    data = data_of([labels, np.arange(40)], [0, 0], labels)
    assert data.fit(learner_by("best_correlation", max_depth=1)).predictor.tests["feature"].tolist() == [0]
    limited = learner_by("best_correlation", max_depth=1, min_leaf_rows=5)
    assert data.fit(limited).predictor.tests["feature"].tolist() == [1]


def test_a_selector_says_why_it_chose_no_column():
    data = data_of([np.arange(40)], [0], np.arange(40) % 2)
    (root,) = working_of(Training(learner_by("best_correlation"), data.table, data.target)).nodes
    assert root.outcome == "A leaf: no column that is correlated enough can be cut."


def test_a_selector_can_rank_the_columns_by_their_best_tests():
    data = random_data(0, 80, "ntc", n_classes=2)
    learner = learner_by("least_gain", max_depth=2)
    working = working_of(Training(learner, data.table, data.target))
    root = working.nodes[0]
    assert root.winner.gain == min(candidate.gain for candidate in root.candidates)
    assert str(working.model) == str(learner.fit(data.table, data.target))
