"""A learner that the library lacks, made of the engine's policies, gets all that the others have."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from tables import random_data

import gainwood
from gainwood.analysis.inputs import Training
from gainwood.analysis.working.tree import working_of
from gainwood.engine import params as engine
from gainwood.engine.growth.finishing import finish
from gainwood.engine.growth.from_rows import grow
from gainwood.engine.pool import WorkerPool
from gainwood.learners.base import Learned, Learner

POLICIES = engine.Policies(selector="ratio_above_average", stopping=engine.FEW_CASES)
PARAMS = engine.GrowthParams(POLICIES, missing=engine.SURROGATES, max_surrogates=2, min_cases=5, max_depth=4)


@dataclass(frozen=True, kw_only=True)
class RatioTree(Learner):
    """Gain ratio, with two-way tests and surrogates."""

    name = "ratio"

    def learn(self, training_set, pool):
        factors = training_set.cost_factors()
        task = training_set.task(
            training_set.features(engine.THRESHOLD, engine.THRESHOLD, engine.GROUPED), PARAMS, factors
        )
        return Learned(finish(task, grow(task, pool), 1 / factors)[0])


@pytest.fixture(params=range(3))
def data(request):
    return random_data(request.param, 120, kinds="ntcc", n_classes=3, gaps=0.1, weights="unit")


def test_it_fits_two_way_tests_with_surrogates(data):
    nodes = data.fit(RatioTree()).predictor.nodes
    assert set(nodes["n_children"]) == {0, 2}
    assert nodes["n_tests"].max() > 1
    assert nodes["weight"].min() >= 5


def test_its_working_shows_the_best_ratio_among_the_gains_above_average(data):
    working = working_of(Training(RatioTree(), data.table, data.target))
    assert str(working.model) == str(data.fit(RatioTree()))
    for node in (node for node in working.nodes if node.children):
        offers = [each for each in node.candidates if each.branches]
        bar = np.mean([each.gain for each in offers]) - 0.001
        (chosen,) = (each for each in offers if each.verdict == "chosen")
        assert chosen.gain_ratio == pytest.approx(max(each.gain_ratio for each in offers if each.gain >= bar))
        assert node.chosen_by == "gain_ratio"


def test_it_prints_saves_explains_and_exports(data, tmp_path):
    model, rows = data.fit(RatioTree()), data.shuffled_cells(0)
    answers = model.predict(rows).tolist()
    assert "ratio model" in str(model)

    model.save(tmp_path / "model.json")
    loaded = gainwood.load(tmp_path / "model.json")
    assert (str(loaded), loaded.predict(rows).tolist()) == (str(model), answers)
    assert [reason.prediction for reason in gainwood.explain(model, rows)] == answers

    exported = {}
    exec(gainwood.export(model, "python"), exported)
    cells = [
        {
            column.name: None if np.isnan(value) else column.levels[int(value)] if column.levels else value
            for column, value in zip(rows.schema.columns, row, strict=True)
        }
        for row in rows.values.tolist()
    ]
    assert list(map(exported["predict"], cells)) == answers


def test_policies_that_cannot_work_together_are_refused(data):
    with pytest.raises(ValueError, match="any number of branches"):
        replace(PARAMS, policies=engine.Policies(grouping=engine.MERGED_PAIRS))
    with pytest.raises(ValueError, match="missing values are left out"):
        engine.GrowthParams(engine.Policies(penalty=engine.CUT_BITS), missing=engine.LEARNED_SIDE)
    pool = WorkerPool()
    training_set = RatioTree().training_set(data.table, data.target, None, pool)
    with pytest.raises(ValueError, match="need two-way tests"):
        grow(
            training_set.task(
                training_set.features(engine.THRESHOLD, engine.MULTIWAY, engine.MULTIWAY), PARAMS, np.ones(3)
            ),
            pool,
        )
