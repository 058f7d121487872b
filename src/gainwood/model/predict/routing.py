"""Sends rows down a tree."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import ceil

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Indices
from gainwood.model.predict._batches import BatchRouter
from gainwood.model.predict._steps import Steps
from gainwood.model.predict._walk import Trail, Walker
from gainwood.model.tree import Tree

ROWS_A_CALL = 1 << 14  # enough to hide the cost of a call, few enough for Ctrl-C to be prompt
TREES_THAT_COUNT = 16  # toward the work that is worth a thread; with fewer rows, threads queue for the GIL


class Router:
    """A tree made ready for the kernels. `values` is a table's matrix, in the tree's own columns."""

    def __init__(self, tree: Tree) -> None:
        arrays = (
            np.require(array, requirements=["C", "W", "A"]) for array in (tree.nodes, tree.tests, tree.levels)
        )
        self.tree = tree
        self.walker = Walker(*arrays)
        self._steps: Steps | None = None

    @property
    def is_packed(self) -> bool:
        return self._steps is not None

    def steps(self) -> Steps:
        """The tree packed for whole rows. A `cached_property` would let only one thread pack at a time."""
        if self._steps is None:
            self._steps = Steps(self.walker)
        return self._steps

    def end_nodes(self, values: Floats, n_threads: int = 1) -> Indices:
        """Return the node where each row ends whole, or -1 for a row that is shared among branches."""
        steps = self.steps()
        ends = np.empty(len(values), np.int32)
        in_batches(
            lambda first, end: BatchRouter(values[first:end], ends[first:end]).find_ends(steps),
            len(values),
            n_threads,
        )
        return ends

    def apply(self, values: Floats, n_threads: int = 1) -> NDArray[np.intp]:
        """Return the node where each row ends or, if it is shared, where most of it does."""
        ends = self.end_nodes(values, n_threads)
        if len(shared := np.flatnonzero(ends < 0)):
            in_batches(
                lambda first, end: Trail(self.walker, values).find_heaviest(shared[first:end], ends),
                len(shared),
                n_threads,
            )
        return ends.astype(np.intp)

    def totals(self, values: Floats, weights: Floats) -> Floats:
        """Return the weight that ends at each node. A row that is shared counts in part."""
        ends = self.end_nodes(values)
        totals = np.bincount(ends + 1, weights, len(self.tree.nodes) + 1)[1:].astype(np.float64)
        shared = np.flatnonzero(ends < 0)
        passing = np.zeros(len(totals))
        for first in range(0, len(shared), ROWS_A_CALL):
            rows = shared[first : first + ROWS_A_CALL]
            starts, nodes, shares = self.visits(values[rows])
            passing += np.bincount(nodes, shares * np.repeat(weights[rows], np.diff(starts)), len(totals))
        ending = passing - np.bincount(self.tree.parents[1:], passing[1:], len(totals))
        return totals + np.where(ending > 1e-9 * passing, ending, 0.0)

    def blend(self, values: Floats, payload: Floats, n_threads: int = 1, min_share: float = 0.0) -> Floats:
        """Return for each row the sum of share * payload[node] over the nodes where it ends."""
        payload = np.ascontiguousarray(payload, np.float64)
        out = np.zeros((len(values), payload.shape[1]))
        in_batches(
            lambda first, end: Trail(self.walker, values, min_share).blend(first, end, payload, out),
            len(values),
            n_threads,
        )
        return out

    def visits(self, values: Floats) -> tuple[NDArray[np.int64], Indices, Floats]:
        """Return (starts, nodes, shares): row i passes nodes[starts[i]:starts[i + 1]], parents first."""
        trail = Trail(self.walker, values)
        starts = np.zeros(len(values) + 1, np.int64)
        trail.measure(starts[1:])
        np.cumsum(starts, out=starts)
        nodes = np.empty(starts[-1], np.int32)
        shares = np.empty(starts[-1])
        trail.record(starts, nodes, shares)
        return starts, nodes, shares


def pack(routers: Sequence[Router], n_threads: int) -> None:
    """Pack on several threads the trees that each of them would otherwise pack for itself."""
    if n_threads > 1 and (waiting := [router for router in routers if not router.is_packed]):
        with ThreadPoolExecutor(n_threads) as pool:
            list(pool.map(lambda router: router.steps(), waiting))


def in_batches(work: Callable[[int, int], object], n_rows: int, n_threads: int, n_trees: int = 1) -> None:
    """Call work(first, end) for even spans of the rows, as many for each thread."""
    n_threads = min(n_threads, n_rows, ceil(n_rows * min(n_trees, TREES_THAT_COUNT) / ROWS_A_CALL))
    if n_threads <= 1 and n_rows <= ROWS_A_CALL:
        work(0, n_rows)
        return
    n_spans = n_threads * ceil(n_rows / (n_threads * ROWS_A_CALL))
    bounds = [n_rows * span // n_spans for span in range(n_spans + 1)]
    if n_threads == 1:
        list(map(work, bounds, bounds[1:]))
    else:
        with ThreadPoolExecutor(n_threads) as pool:
            list(pool.map(work, bounds, bounds[1:]))
