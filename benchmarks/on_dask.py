"""Fits CART to depth 10 from Parquet on a local Dask cluster, beside one tree of XGBoost.

It runs on Linux, and takes about 5 minutes and 3.2 GB of disk. A file is the `numeric` table, with noise of
its own. A time is the median of three fits, or one fit with a single worker. The client's memory includes the
scheduler's.
"""

import argparse
import logging
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
from distributed import Client
from measure import peak_megabytes, reset_peak
from workloads import TABLES, load

from gainwood import CARTClassifier
from gainwood.distributed import DaskCARTClassifier
from gainwood.distributed.cluster import local_cluster

DEPTH = 10
ROWS_A_FILE = 250_000


def write_files(folder, n_rows):
    """Each file is the numeric table with noise of its own, so that no two rows are alike."""
    frame, target = TABLES["numeric"].make(ROWS_A_FILE)
    paths = [str(Path(folder, f"part-{number:04}.parquet")) for number in range(n_rows // ROWS_A_FILE)]
    for number, path in enumerate(paths):
        noise = np.random.default_rng(number).normal(scale=0.3, size=frame.shape)
        (frame + noise).assign(target=target).to_parquet(path, use_dictionary=False)
    return paths


@contextmanager
def local_client(n_workers, memory_limit):
    options = {"memory_limit": memory_limit, "silence_logs": logging.ERROR}
    with local_cluster(n_workers, **options) as cluster, Client(cluster) as client:
        yield client


def gainwood(client, frame):
    X, y = frame.drop(columns="target"), frame["target"]
    return DaskCARTClassifier(client=client, criterion="entropy", max_depth=DEPTH).fit(X, y).get_n_leaves()


def xgboost(client, frame):
    from xgboost.dask import DaskQuantileDMatrix, train

    frame = frame.persist()  # as it would itself; first, so that X and y are partitioned alike
    X, y = frame.drop(columns="target"), frame["target"]
    settings = {"tree_method": "hist", "max_depth": DEPTH, "objective": "binary:logistic"}
    settings |= {"reg_lambda": 0, "min_child_weight": 0}
    booster = train(client, settings, DaskQuantileDMatrix(client, X, y), 1)["booster"]
    return booster.get_dump()[0].count("leaf=")


def _timed_fits(programs, paths, n_workers, memory_limit, n_turns):
    def fit(program, paths):
        frame, start = dd.read_parquet(paths), time.perf_counter()
        leaves = program(client, frame)
        return time.perf_counter() - start, leaves

    with local_client(n_workers, memory_limit) as client:
        workers = set(client.nthreads())
        for program in programs:
            fit(program, paths[:n_workers])  # so that no import is timed
        reset_peak()
        turns = [[fit(program, paths) for program in programs] for _ in range(n_turns)]
        if set(client.nthreads()) != workers:
            raise RuntimeError("a worker ran out of memory")
        peak = max(client.run(peak_megabytes).values())
    return [
        (statistics.median(seconds for seconds, _ in fits), fits[0][1], peak_megabytes(), peak)
        for fits in zip(*turns, strict=True)
    ]


def report(programs, paths, n_workers, memory_limit, n_turns=3):
    """The client, which also holds the scheduler, is a new process each time."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        results = pool.submit(_timed_fits, programs, paths, n_workers, memory_limit, n_turns).result()
    for program, (seconds, leaves, client_peak, worker_peak) in zip(programs, results, strict=True):
        peaks = f"{client_peak:.0f} | {worker_peak:.0f}" if len(programs) == 1 else " | "
        setting = f"{len(paths) * ROWS_A_FILE:,} | {n_workers} of {memory_limit}"
        print(f"| {program.__name__} | {setting} | {seconds:.1f} | {leaves:,} | {peaks} |", flush=True)


def compare_accuracy():
    """Four folds, since one tree's luck is as large as the difference."""
    with (
        local_client(2, "4 GB"),
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}),
    ):
        for name in ("numeric", "mixed"):
            frame, target = load(TABLES[name])
            scores = []
            for fold in range(4):
                test = np.arange(len(frame)) % 4 == fold
                lazy = dd.from_pandas(frame[~test].assign(target=target[~test]), npartitions=4)
                exact = CARTClassifier(max_depth=DEPTH).fit(frame[~test], target[~test])
                binned = DaskCARTClassifier(max_depth=DEPTH).fit(lazy.drop(columns="target"), lazy["target"])
                scores.append([100 * tree.score(frame[test], target[test]) for tree in (exact, binned)])
            exact, binned = np.transpose(scores)
            gaps = ", ".join(f"{gap:+.2f}" for gap in binned - exact)
            print(
                f"- {name}: {exact.mean():.2f}% on one machine, {binned.mean():.2f}% binned (by fold {gaps})"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000, help="the files take 160 bytes a row")
    n_rows = parser.parse_args().rows
    print("| Program | Rows | Workers | Seconds | Leaves | Client's peak MB | A worker's peak MB |")
    print("|---|---:|---|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        paths = write_files(folder, n_rows)
        quarter = paths[: max(2, len(paths) // 4)]
        report([gainwood], paths, 2, "1 GB")
        report([gainwood], paths, 1, "1 GB", n_turns=1)
        report([gainwood], quarter, 2, "1 GB")
        if find_spec("xgboost"):
            report([gainwood, xgboost], quarter, 2, "4 GB")
    print()
    compare_accuracy()


if __name__ == "__main__":
    main()
