"""Threads, progress and stopping."""

import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from naive.c45 import NaiveC45
from naive.trees import assert_same
from tables import random_data

from gainwood.engine.growth import from_rows, subtrees
from gainwood.engine.pool import WorkerPool
from gainwood.learners import C45, ID3

LEARNERS = pytest.mark.parametrize("learner", [ID3(), C45()], ids=["id3", "c45"])

# The fit is over only if the interrupt is lost. It signals once growth is under way.
FIT_UNTIL_INTERRUPTED = """
import signal, sys
from tables import random_data
from gainwood.learners import C45

def announce(done):
    if 0.1 < done < 0.8:
        print("growing", flush=True)

signal.signal(signal.SIGINT, signal.default_int_handler)
data = random_data(0, 400_000, "nnnnnnnn", 6, gaps=0.1, weights="fractional")
try:
    data.fit(C45(), n_threads=int(sys.argv[1]), progress=announce)
    print("finished")
except KeyboardInterrupt:
    print("interrupted")
"""


def assert_identical(tree, other):
    for name in ("nodes", "tests", "levels", "weights", "counts", "values"):
        assert getattr(tree, name).tobytes() == getattr(other, name).tobytes(), name


@pytest.fixture
def small_steps(monkeypatch):
    """Make a small table take the paths of a large one: many kernel calls, and work for every thread."""
    monkeypatch.setattr(from_rows, "CELLS_A_CALL", 64)
    monkeypatch.setattr(from_rows, "CELLS_WORTH_SHARING", 64)
    monkeypatch.setattr(from_rows, "CELLS_WORTH_SUBTREES", 64)
    monkeypatch.setattr(from_rows, "MAX_SUBTREE_WORDS", 512)
    monkeypatch.setattr(subtrees, "CELLS_A_TURN", 64)
    monkeypatch.setattr(subtrees, "MIN_CELLS", 16)


@pytest.mark.slow
@LEARNERS
@pytest.mark.parametrize("seed", range(6))
def test_the_tree_is_the_same_on_any_number_of_threads(learner, seed):
    data = random_data(seed, 20_000, "ntcnct")
    assert np.count_nonzero(data.weights) * 6 > from_rows.CELLS_WORTH_SUBTREES
    alone = data.fit(learner).predictor
    assert alone.n_leaves > 100
    for n_threads in (2, 5):
        assert_identical(data.fit(learner, n_threads=n_threads).predictor, alone)


@pytest.mark.usefixtures("small_steps")
@pytest.mark.parametrize("seed", range(6))
def test_threads_grow_the_naive_tree(seed):
    data = random_data(seed, 150)
    assert_same(data.fit(C45(), n_threads=3), NaiveC45(data).fit(), data.shuffled_cells(0))


@pytest.mark.usefixtures("small_steps")
@LEARNERS
@pytest.mark.parametrize("n_threads", [1, 3])
def test_progress_rises_to_one_on_the_calling_thread(learner, n_threads):
    reports = []
    random_data(0, 150, "ntc").fit(
        learner, n_threads=n_threads, progress=lambda done: reports.append((done, threading.get_ident()))
    )
    done, threads = zip(*reports, strict=True)
    assert set(threads) == {threading.get_ident()}
    assert np.diff([0, *done]).min() > -1e-9
    assert done[-1] == pytest.approx(1)


@pytest.mark.usefixtures("small_steps")
@LEARNERS
@pytest.mark.parametrize("n_threads", [1, 3])
def test_an_interrupt_stops_the_fit_and_its_threads(learner, n_threads):
    data, before, reports = random_data(0, 150, "ntc"), set(threading.enumerate()), []

    def interrupt(done):
        if done > 0.1:
            reports.append(done)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        data.fit(learner, n_threads=n_threads, progress=interrupt)
    assert len(reports) == 1
    assert set(threading.enumerate()) <= before


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("n_threads", [1, 3])
def test_ctrl_c_stops_a_fit(n_threads):
    command = [sys.executable, "-c", FIT_UNTIL_INTERRUPTED, str(n_threads)]
    with subprocess.Popen(
        command, cwd=Path(__file__).parent.parent, stdout=subprocess.PIPE, text=True
    ) as fit:
        try:
            assert fit.stdout.readline() == "growing\n"
            fit.send_signal(signal.SIGINT)
            output = fit.communicate(timeout=120)[0]
        finally:
            fit.kill()
    assert output.split()[-1] == "interrupted"
    assert fit.returncode == 0


def test_every_item_is_worked_once_and_members_work_side_by_side():
    barrier, seen = threading.Barrier(3, timeout=60), []

    def work(member, item):
        barrier.wait()
        seen.append((member, item))

    with WorkerPool(3) as pool:
        pool.share(range(12), work)
    assert sorted(item for _, item in seen) == list(range(12))
    assert {member for member, _ in seen} == {0, 1, 2}


@pytest.mark.parametrize("failing", [0, 1, 2])
def test_any_members_error_reaches_the_caller(failing):
    barrier = threading.Barrier(3, timeout=60)

    def work(member, item):
        if item < 3:
            barrier.wait()
            if member == failing:
                raise MemoryError("no room")

    with WorkerPool(3) as pool, pytest.raises(MemoryError, match="no room"):
        pool.share(range(1000), work)
