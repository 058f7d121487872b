"""What a worker does with its partitions. Each function is pure, so that Dask can run it again."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.data import Column, Schema, conform
from gainwood.data.matching import match_cells
from gainwood.distributed.partitions import Partition, typed
from gainwood.engine.columns import _histograms
from gainwood.engine.columns.binning import BinValues, Codes, ColumnBins, bin_columns
from gainwood.engine.growth.from_counts import Batch, Counts, Splits
from gainwood.errors import GainwoodError

CHANGED = "a partition held other rows when it was computed again; give any random step a seed"


class Layout(NamedTuple):
    """The shape of the histograms."""

    bin_offsets: NDArray[np.int64]
    n_classes: int  # 0 in regression
    is_weighted: bool
    is_poisson: bool

    @property
    def n_sums(self) -> int:
        return self.n_classes or 1

    @property
    def is_whole(self) -> bool:
        """Whether the histograms are whole numbers of rows."""
        return self.n_classes > 0 and not self.is_weighted

    def empty_histograms(self, n_nodes: int) -> NDArray[Any]:
        if self.is_whole:
            return np.zeros((n_nodes, self.bin_offsets[-1], self.n_classes), np.int32)
        return np.zeros((n_nodes, self.bin_offsets[-1], 2 + self.n_sums))


@dataclass(frozen=True)
class Binning:
    """What every partition is read and binned by."""

    schema: Schema
    target: Column
    bins: list[ColumnBins]
    categorical: Any
    used_classes: NDArray[np.bool_]
    is_weighted: bool


@dataclass(frozen=True)
class Block:
    """The rows of one partition that take part, as `RowTargets` takes them."""

    codes: Codes
    weights: Floats
    labels: NDArray[np.int16]
    targets: Floats
    bin_values: BinValues

    def __sizeof__(self) -> int:
        """Dask spills and moves data by this."""
        arrays = (self.codes, self.weights, self.labels, self.targets, *vars(self.bin_values).values())
        return sum(array.nbytes for array in arrays)


def block_of(X: Any, y: Any, weights: Any, binning: Binning) -> Block:
    values, all_targets, row_weights = _conformed(typed(X, y, weights, binning.categorical), binning)
    used = row_weights > 0
    labels = np.empty((0, 1), np.int16)
    targets = np.empty((0, 1))
    if binning.target.levels:
        used &= binning.used_classes[np.where(used, all_targets, 0).astype(np.intp)]
        labels = all_targets[used].astype(np.int16).reshape(-1, 1)
    else:
        targets = all_targets[used].reshape(-1, 1)
    columns = values.T if used.all() else (column[used] for column in values.T)
    codes, bin_values = bin_columns(columns, binning.bins, int(used.sum()))
    return Block(
        codes, row_weights[used] if binning.is_weighted else np.empty(0), labels, targets, bin_values
    )


def _conformed(partition: Partition | None, binning: Binning) -> tuple[Floats, Floats, Floats]:
    """Return the values, targets and weights, by the schema of the whole table."""
    if partition is None:
        return np.empty((0, len(binning.bins))), np.empty(0), np.empty(0)
    table = conform(partition.table, binning.schema)
    targets, unknown_labels = match_cells(partition.labels, binning.target)
    if table.unseen or unknown_labels:
        raise GainwoodError(CHANGED)
    return table.values, targets, partition.weights


def bin_values_of(block: Block) -> BinValues:
    return block.bin_values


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


def partitioned(block: Block, placement: Placement | None, splits: Splits) -> Placement:
    order, starts, n_rows = _placed(block, placement)
    order, starts = _histograms.partition_level(block.codes, order, starts, *splits)
    return Placement(order, starts, n_rows)


def counts_of(
    blocks: list[Block], placements: list[Placement | None], batch: Batch, layout: Layout
) -> Counts:
    n_nodes = len(batch.slots)
    totals = np.zeros((n_nodes, 2 * layout.n_classes or 4))
    extremes = np.full((n_nodes, 2), -np.inf)
    histograms = layout.empty_histograms(int(batch.slots.max()) + 1)
    for block, placement in zip(blocks, placements, strict=True):
        order, starts, _ = _placed(block, placement)
        starts = starts[batch.first :]
        rows = _histograms.RowTargets(block.weights, block.labels, block.targets, layout.n_sums)
        if layout.n_classes:
            _histograms.total_classes(rows, order, starts, totals)
        else:
            _histograms.total_numbers(rows, order, starts, batch.centres, layout.is_poisson, totals, extremes)
        level = (rows, block.codes, order, starts, batch.slots)
        if layout.is_whole:
            _histograms.count_level_by_class(*level, layout.bin_offsets, histograms)
        else:
            _histograms.count_level(*level, batch.centres, layout.bin_offsets, histograms.reshape(-1))
    return Counts(totals, extremes, histograms)


def added(first: Counts, *others: Counts) -> Counts:
    totals, extremes, histograms = (array.copy() for array in first)
    for counts in others:
        totals += counts.totals
        np.maximum(extremes, counts.extremes, out=extremes)
        histograms += counts.histograms
    return Counts(totals, extremes, histograms)
