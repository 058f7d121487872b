"""Fits and predictions from several threads, and after a fork, give what they give alone."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tables import random_data

from gainwood import read_table
from gainwood.io.files import ROWS_WORTH_THREADS
from gainwood.learners import C45, C50, CART, ID3, Forest, Optimal
from gainwood.model.predict.routing import ROWS_A_CALL
from gainwood.model.storage.file import from_json, to_json

pytestmark = pytest.mark.slow

DATA = random_data(0, 1500, "nntc", n_classes=3, gaps=0.05, weights="unit")
NEW_ROWS = DATA.shuffled_cells(1, ROWS_A_CALL + 1)
LEARNERS = [ID3(), C45(), C50(trials=2), C50(rules=True), CART(), Forest(n_estimators=3, random_state=0)]
LEARNERS += [Optimal(max_depth=1)]


def outcome(learner):
    model = DATA.fit(learner, n_threads=2)
    return to_json(model), model.predict_proba(NEW_ROWS, 2).tobytes()


def test_fits_on_several_threads_share_a_learner_and_a_table():
    alone = {id(learner): outcome(learner) for learner in LEARNERS}
    learners = [learner for learner in LEARNERS for _ in range(3)]
    with ThreadPoolExecutor(4) as pool:
        for learner, result in zip(learners, pool.map(outcome, learners), strict=True):
            assert result == alone[id(learner)], learner


@pytest.mark.parametrize("learner", LEARNERS[1:6], ids=lambda learner: learner.name)
def test_threads_share_a_model_that_has_not_predicted_yet(learner):
    saved, expected = outcome(learner)
    model = from_json(saved)
    with ThreadPoolExecutor(4) as pool:
        assert {each.tobytes() for each in pool.map(model.predict_proba, [NEW_ROWS] * 4)} == {expected}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_reads_fits_and_predicts_as_its_parent_did(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("x,y\n" + "".join(f"{k},c{k % 3}\n" for k in range(ROWS_WORTH_THREADS)))
    values, outcomes = read_table(path).values, list(map(outcome, LEARNERS))

    def repeat():
        assert np.array_equal(read_table(path).values, values)
        assert list(map(outcome, LEARNERS)) == outcomes

    child = multiprocessing.get_context("fork").Process(target=repeat)
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0
