"""Asks a cluster for surveys, blocks and counts. Dask does all the scheduling, transport and retrying.

Nothing is scattered from the client, so Dask can make again whatever a lost worker held.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask
from distributed import LocalCluster

from gainwood.distributed import blocks, survey
from gainwood.distributed.blocks import Binning, Layout
from gainwood.distributed.partitions import Rows
from gainwood.distributed.survey import Survey
from gainwood.engine.columns.binning import BinValues
from gainwood.engine.growth.from_counts import Batch, Counts, Splits
from gainwood.errors import GainwoodError, option
from gainwood.io.files import naming

BATCH_BYTES = 1 << 25  # of one array of counts
MAX_NODE_BYTES = 1 << 28
FAN_IN = 4
BLOCKS_A_TASK = 16


def local_cluster(n_workers: int, **options: Any) -> Any:
    """Start worker processes on this machine's loopback, with no dashboard and on no fixed port."""
    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        **options,
    )


def _gathered(client: Any, combine: Callable[..., Any], futures: list[Any]) -> Any:
    """Combine in a tree, whose shape is fixed so that sums repeat. It goes first, to free what it reads."""
    while len(futures) > 1:
        groups = [futures[first : first + FAN_IN] for first in range(0, len(futures), FAN_IN)]
        futures[:] = [
            client.submit(combine, *group, pure=False, priority=1) if group[1:] else group[0]
            for group in groups
        ]
        del groups
    return futures.pop().result()


def survey_rows(client: Any, rows: Rows, max_bins: int) -> Survey:
    look = dask.delayed(partial(_survey, rows.categorical, rows.task, max_bins))
    futures = client.compute([look(number, *piece) for number, piece in enumerate(rows.pieces)])
    found: Survey | None = _gathered(client, partial(survey.merged, max_bins), futures)
    if found is None:
        raise GainwoodError("no rows to learn from: every partition is empty")
    return found


def _survey(
    categorical: Any, task: str, max_bins: int, number: int, X: Any, y: Any, weights: Any
) -> Survey | None:
    with naming(f"partition {number}"):  # a complaint counts rows from the partition's start
        return survey.survey_of(X, y, weights, categorical, task, max_bins)


class ClusterCounter:
    """Bins the rows once, where they are, and then keeps track of the node that each is in."""

    def __init__(self, client: Any, rows: Rows, binning: Binning, layout: Layout, centre: float) -> None:
        self._client = client
        self._layout = layout
        self.centre = centre
        empty = layout.empty_histograms(0)
        node_bytes = empty.itemsize * empty.shape[1] * empty.shape[2]
        if node_bytes > MAX_NODE_BYTES:
            raise GainwoodError(
                f"one node's counts would take {node_bytes:,} bytes, and the limit is {MAX_NODE_BYTES:,}: use"
                f" fewer columns, levels or {option('max_bins')}"
            )
        self.nodes_a_batch = max(1, BATCH_BYTES // node_bytes)
        shared = dask.delayed(binning, traverse=False)
        self._blocks = client.compute(
            [dask.delayed(blocks.block_of)(*piece, shared) for piece in rows.pieces]
        )
        self._placements: Sequence[Any] = [None] * len(self._blocks)
        by_block = client.map(blocks.bin_values_of, self._blocks, pure=False)
        self.bin_values: BinValues = _gathered(client, BinValues.joined, by_block)

    def partition(self, splits: Splits) -> None:
        shared = self._client.submit(Splits, *splits, pure=False)
        self._placements = self._client.map(
            blocks.partitioned, self._blocks, self._placements, [shared] * len(self._blocks), pure=False
        )

    def count(self, batch: Batch) -> Counts:
        shared = self._client.submit(partial(tuple, (batch, self._layout)), pure=False)
        futures = [
            self._client.submit(
                _count,
                [self._blocks[k] for k in group],
                [self._placements[k] for k in group],
                shared,
                pure=False,
            )
            for group in self._groups()
        ]
        counts: Counts = _gathered(self._client, blocks.added, futures)
        return counts

    def _groups(self) -> list[list[int]]:
        """Whole numbers add up alike in any order, so blocks that one worker holds can share their counts."""
        if not self._layout.is_whole:
            return [[k] for k in range(len(self._blocks))]
        holders = self._client.who_has(self._blocks)
        threads = self._client.nthreads()
        held = defaultdict(list)
        for k, block in enumerate(self._blocks):
            held[min(holders.get(block.key, ()), default="")].append(k)
        groups = []
        for worker, own in held.items():
            n_tasks = min(len(own), max(threads.get(worker, len(own)), -(-len(own) // BLOCKS_A_TASK)))
            groups += [own[first::n_tasks] for first in range(n_tasks)]
        return groups


def _count(own_blocks: list[Any], placements: list[Any], request: tuple[Batch, Layout]) -> Counts:
    return blocks.counts_of(own_blocks, placements, *request)
