"""Steers growth a level at a time, from counts that someone else makes."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.engine._growing_tree import GrowingTree
from gainwood.engine.columns._counted import HistogramColumns
from gainwood.engine.columns._source import ColumnSource
from gainwood.engine.columns.binning import BinValues
from gainwood.engine.growth._counted_grower import CountedGrower
from gainwood.engine.growth.from_rows import NoFirstSplitError, split_best_first
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool
from gainwood.engine.split._candidates import SplitCandidates
from gainwood.engine.split._splitter import Splitter


class Splits(NamedTuple):
    """A level's tests: node k sends a row high if `sides[side_offsets[k] + its code of features[k]]`."""

    features: NDArray[np.int32]  # -1 for a leaf
    side_offsets: NDArray[np.int64]
    sides: NDArray[np.uint8]


class Batch(NamedTuple):
    """Some nodes of a level, from `first` on. All are to be totalled, and those with a slot counted."""

    first: int
    slots: NDArray[np.int32]  # -1 for none
    centres: Floats


class Counts(NamedTuple):
    totals: Floats
    extremes: Floats
    histograms: NDArray[Any]  # [slot, bin, cell]; or if they are integers, the rows by [slot, bin, class]


class Counter(Protocol):
    bin_values: BinValues
    centre: float  # near the mean target
    nodes_a_batch: int

    def count(self, batch: Batch) -> Counts: ...

    def partition(self, splits: Splits) -> None:
        """Move the rows on to the next level: two nodes for each split, in order."""


def root_impurity(task: GrowthTask, counter: Counter) -> float:
    growth = _Growth(task, np.ones(len(task.inverse_class_weight)), counter)
    growth.serve([growth.root], np.zeros(1, bool))
    return float(growth.growing.arrays["nodes"]["impurity"][growth.root])


def grow_counted(
    task: GrowthTask, factors: Floats, counter: Counter, pool: WorkerPool, max_leaves: int | None
) -> GrowingTree:
    """`factors` turn each class's counted weight into that of growth."""
    growth = _Growth(task, factors, counter)
    level = [growth.root]
    is_open = np.ones(1, bool)
    depth = 0
    while True:
        tables = growth.serve(level, is_open)
        if max_leaves is not None:
            growth.keep_best(max_leaves)
        splitting = [node for node in level if node in growth.gains]
        if not splitting:
            break
        counter.partition(growth.splits(level, tables))
        level = [child for node in splitting for child in growth.children(node)]
        depth = depth + 1
        is_open = np.array([growth.grower.may_split(node) for node in level])
        settled = 1 - growth.growing.arrays["nodes"]["weight"][level] @ is_open / task.weights.sum()
        pool.report(max(settled, depth / task.params.max_depth))
    if task.params.first_split >= 0 and not growth.gains:
        raise NoFirstSplitError
    return growth.growing


class _Growth:
    def __init__(self, task: GrowthTask, factors: Floats, counter: Counter) -> None:
        self._counter = counter
        values = counter.bin_values
        criterion = task.criterion(len(factors))
        bins = task.bins(criterion, int(np.diff(values.offsets).max()))
        source = HistogramColumns(bins, factors, values.offsets, values.lows, values.highs)
        candidates = SplitCandidates(task.params, task.features_as(counted=np.ones(len(task.features), bool)))
        self.grower = CountedGrower(
            Splitter(task.params, candidates, source, ColumnSource(bins)), task.summariser
        )
        self.growing: GrowingTree = self.grower.growing
        self.root = self.grower.add_root(counter.centre)
        self.gains: dict[int, float] = {}  # of the nodes that split

    def children(self, node: int) -> list[int]:
        first = int(self.growing.arrays["nodes"]["first_child"][node])
        return [first, first + 1]

    def serve(self, level: Sequence[int], is_open: NDArray[np.bool_]) -> dict[int, NDArray[np.uint8]]:
        """Describe a level's nodes and split those that can be. Return where each split sends its bins."""
        tables = {}
        ends = np.flatnonzero(is_open)[self._counter.nodes_a_batch :: self._counter.nodes_a_batch]
        for first, end in zip([0, *ends], [*ends, len(level)], strict=True):
            nodes = level[first:end]
            opened = is_open[first:end]
            slots = np.where(opened, np.cumsum(opened) - 1, -1).astype(np.int32)
            counts = self._counter.count(Batch(first, slots, self.growing.arrays["states"]["value"][nodes]))
            for node, slot, totals, extremes in zip(nodes, slots, *counts[:2], strict=True):
                self.grower.describe(node, totals, extremes)
                if slot >= 0 and self.grower.may_split(node):
                    if (gain := self.grower.propose(node, _as_cells(counts.histograms[slot]))) >= 0:
                        self.gains[node] = gain
                        tables[node] = self.grower.divide(node)
        return tables

    def keep_best(self, max_leaves: int) -> None:
        """Undo the splits that best-first growth would not reach. Deeper ones could only put them off."""
        order = split_best_first([self.root], lambda node: self.gains.get(node, -1.0), self.children)
        kept = set(islice(order, max_leaves - 1))
        self.growing.arrays["nodes"]["n_children"][list(self.gains.keys() - kept)] = 0
        self.gains = {node: self.gains[node] for node in kept}

    def splits(self, level: Sequence[int], tables: dict[int, NDArray[np.uint8]]) -> Splits:
        arrays = self.growing.arrays
        splitting = np.array([node in self.gains for node in level])
        features = arrays["tests"]["feature"][arrays["nodes"]["first_test"][level]]
        sizes = np.array([len(tables[node]) if node in self.gains else 0 for node in level], np.int64)
        goes_high = np.concatenate([tables[node] for node in level if node in self.gains])
        return Splits(np.where(splitting, features, -1).astype(np.int32), np.cumsum(sizes) - sizes, goes_high)


def _as_cells(histogram: NDArray[Any]) -> Floats:
    if histogram.dtype.kind == "f":
        return histogram
    cells = np.empty((len(histogram), 2 + histogram.shape[1]))
    cells[:, 0] = cells[:, 1] = np.einsum("ij->i", histogram)
    cells[:, 2:] = histogram
    return cells
