"""What a worker does with its partitions. Each function is pure, so that Dask can run it again."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.data import Column, Schema, conform
from gainwood.data.matching import match_cells
from gainwood.distributed.partitions import Partition, typed
from gainwood.engine.columns import _counts
from gainwood.engine.growth.from_counts import Batch, Counts, Splits
from gainwood.errors import GainwoodError
from gainwood.model.targets import kind_of

CHANGED = "a partition held other rows when it was computed again; give any random step a seed"


class Layout(NamedTuple):
    """The shape of the counts."""

    firsts: NDArray[np.int64]
    n_classes: int  # 0 in regression
    is_weighted: bool
    is_poisson: bool

    @property
    def is_whole(self) -> bool:
        return self.n_classes > 0 and not self.is_weighted

    def empty_bins(self, n_nodes: int) -> NDArray[Any]:
        if self.is_whole:
            return np.zeros((n_nodes, self.firsts[-1], self.n_classes), np.int32)
        return np.zeros((n_nodes, self.firsts[-1], (self.n_classes or 2) + 1))


@dataclass(frozen=True)
class Binning:
    """A value's bin is the number of its column's `edges` under it. A level is its own bin."""

    schema: Schema
    target: Column
    edges: list[Floats]
    categorical: Any
    used_classes: NDArray[np.bool_]
    is_weighted: bool

    @cached_property
    def firsts(self) -> NDArray[np.int64]:
        return np.cumsum([0, *(len(edges) + 2 for edges in self.edges)], dtype=np.int64)


@dataclass(frozen=True)
class Block:
    """The rows of one partition that take part. An array that is not needed is empty."""

    codes: NDArray[Any]
    classes: NDArray[np.int16]
    targets: Floats
    weights: Floats
    extremes: Floats  # for each bin, minus its least value, and its greatest

    def __sizeof__(self) -> int:
        """Dask spills and moves data by this."""
        return sum(array.nbytes for array in vars(self).values())


def block_of(X: Any, y: Any, weights: Any, binning: Binning) -> Block:
    values, targets, row_weights = _agreed(typed(X, y, weights, binning.categorical), binning)
    used, has_classes = row_weights > 0, kind_of(binning.target).has_classes
    if has_classes:
        used &= binning.used_classes[np.where(used, targets, 0).astype(np.intp)]
    codes, extremes = _coded(values, used, binning)
    classes = targets[used & has_classes].astype(np.int16)
    return Block(
        codes, classes, targets[used & (not has_classes)], row_weights[used & binning.is_weighted], extremes
    )


def _agreed(partition: Partition | None, binning: Binning) -> tuple[Floats, Floats, Floats]:
    """Return the values, targets and weights, by the schema of the whole table."""
    if partition is None:
        return np.empty((0, len(binning.edges))), np.empty(0), np.empty(0)
    table = conform(partition.table, binning.schema)
    targets, strangers = match_cells(partition.labels, binning.target)
    if table.unseen or strangers:
        raise GainwoodError(CHANGED)
    return table.values, targets, partition.weights


def _coded(values: Floats, used: NDArray[np.bool_], binning: Binning) -> tuple[NDArray[Any], Floats]:
    firsts = binning.firsts
    codes = np.empty((np.count_nonzero(used), values.shape[1]), np.min_scalar_type(np.diff(firsts).max() - 1))
    lows, highs = np.full(firsts[-1], np.inf), np.full(firsts[-1], -np.inf)
    for index, edges in enumerate(binning.edges):
        own, padded = slice(*firsts[index : index + 2]), np.full((1 << len(edges).bit_length()) - 1, np.inf)
        padded[: len(edges)] = edges
        column = values[:, index] if len(codes) == len(values) else values[used, index]
        _counts.write_codes(column, padded, len(edges) + 1, codes[:, index], lows[own], highs[own])
    return codes, np.array([-lows, highs])


def extremes_of(block: Block) -> Floats:
    return block.extremes


def widest(*extremes: Floats) -> Floats:
    return np.asarray(np.max(extremes, axis=0))


class Placement(NamedTuple):
    order: NDArray[np.int32]  # a block's rows, node by node
    starts: NDArray[np.int64]
    n_rows: int  # of the block


def _placed(block: Block, placement: Placement | None) -> Placement:
    n_rows = len(block.codes)
    if placement is None:
        return Placement(np.arange(n_rows, dtype=np.int32), np.array([0, n_rows], np.int64), n_rows)
    if placement.n_rows != n_rows:
        raise GainwoodError(CHANGED)
    return placement


def dealt(block: Block, placement: Placement | None, splits: Splits) -> Placement:
    order, starts, n_rows = _placed(block, placement)
    order, starts = _counts.partition(block.codes, order, starts, *splits)
    return Placement(order, starts, n_rows)


def counts_of(
    blocks: list[Block], placements: list[Placement | None], batch: Batch, layout: Layout
) -> Counts:
    n_nodes = len(batch.slots)
    totals, extremes = np.zeros((n_nodes, 2 * layout.n_classes or 4)), np.full((n_nodes, 2), -np.inf)
    bins = layout.empty_bins(int(batch.slots.max()) + 1)
    for block, placement in zip(blocks, placements, strict=True):
        order, starts, _ = _placed(block, placement)
        starts = starts[batch.first :]
        rows = _counts.Summer(block.classes, block.targets, block.weights, order, starts)
        if layout.n_classes:
            rows.total_classes(totals)
        else:
            rows.total_numbers(batch.centres, layout.is_poisson, totals, extremes)
        if layout.is_whole:
            _counts.count_classes(block.codes, block.classes, order, starts, batch.slots, layout.firsts, bins)
        else:
            _counts.sum_bins(rows, block.codes, batch.slots, batch.centres, layout.firsts, bins)
    return Counts(totals, extremes, bins)


def added(first: Counts, *others: Counts) -> Counts:
    totals, bins = first.totals.copy(), first.bins.copy()
    for counts in others:
        totals += counts.totals
        bins += counts.bins
    return Counts(totals, widest(first.extremes, *(counts.extremes for counts in others)), bins)
