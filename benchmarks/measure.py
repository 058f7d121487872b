"""Measures one program on one task, in a process of its own so that its peak memory is its own."""

import re
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from programs import PROGRAMS
from workloads import TABLES

MOST_RUNS = 7
QUICK = 0.05  # seconds; quicker work is repeated until a run takes this long


def measure(program, task, thread_counts, budget):
    """Return by thread count the median seconds, the leaves and the peak megabytes beyond the input."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, program, task, thread_counts, budget).result()


def _measure(program, task, thread_counts, budget):
    frame, target = TABLES[task.table]()
    weights = np.random.default_rng(0).uniform(0.1, 2.0, len(target)) if task.weighted else None
    results = {}
    for n_threads in thread_counts:
        with PROGRAMS[program][0](task, frame, target, weights, n_threads) as fit:
            before = _reset_peak()
            seconds, outcome = _timed(fit)
            peak, leaves = _peak() - before, outcome.leaves
            if outcome.seconds is not None:  # another process did the work, and its input counts too
                peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
            work = _predicting(outcome.model, frame, task.predicted_rows) if task.predicted_rows else fit
            times = [] if task.predicted_rows or seconds < QUICK else [seconds]
            del outcome
            while len(times) < MOST_RUNS and sum(times) < budget:
                times.append(_mean_time(work))
        results[n_threads] = {"seconds": statistics.median(times), "leaves": leaves, "megabytes": peak}
    return results


def _predicting(model, frame, n_rows):
    rows = frame.iloc[:n_rows]
    model.predict(rows)
    return lambda: model.predict(rows)


def _timed(work):
    start = time.perf_counter()
    outcome = work()
    return getattr(outcome, "seconds", None) or time.perf_counter() - start, outcome


def _mean_time(work):
    times = []
    while sum(times) < QUICK:
        times.append(_timed(work)[0])
    return statistics.mean(times)


def _reset_peak():
    Path("/proc/self/clear_refs").write_text("5")
    return _peak()


def _peak():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
