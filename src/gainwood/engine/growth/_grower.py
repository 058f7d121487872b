"""The growth loop for rows in the row store.

Terms
    open    of a node that may yet be split.
    route   to give an entry its branch: by the test, or by the policy for missing values.

Steps for one node, which from_rows.py may also spread over threads
    1. Score its columns.
    2. Settle on a test, or on none.
    3. Route and divide its rows, describe the children, and divide its columns if a child is open.
    4. Finish the children: their medians and monotonic bounds, and their places on the stack.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.params import HEAVIER_BRANCH, GrowthParams
from gainwood.engine.split._levels import as_struct
from gainwood.engine.tolerances import ROUNDING

if not cython.compiled:
    from math import inf as INFINITY

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.columns._partitioner import ColumnMover, Partitioner, RowStore
    from gainwood.engine.columns._ranked import RankedColumns
    from gainwood.engine.growth._summary import Summariser
    from gainwood.engine.params import (
        ENTRY_MASK,
        LEARNED_SIDE,
        RANK_SHIFT,
        SHARED,
        SURROGATES,
    )
    from gainwood.engine.split._candidates import SplitCandidates, next_seed
    from gainwood.engine.split._splitter import Splitter
    from gainwood.engine.split._surrogates import Surrogates
    from gainwood.engine.split._twigs import TwigSplitter
    from gainwood.model.tree import AS_MISSING, SHARE, STOP

# Light rows are dropped, not shared, at a test this wide in a node this large that is mostly missing values.
WIDE_TEST = 10
LARGE_NODE = 1000
LIGHT_ROW = 0.1
LOPSIDED = 8  # a node that is handed over loses its counts, so one this much larger than the rest stays


class Grower:
    """Open nodes wait on a stack, the last of them highest in the store; all above `top` is free.

    `inverse_class_weight` takes each class's factor back out of a weight.
    `settled` is the weight that has reached leaves.
    """

    def __init__(
        self,
        params: GrowthParams,
        splitter: Splitter,
        summariser: Summariser,
        growing: GrowingTree,
        features: Array,
        values: Array,
        inverse_class_weight: Array,
        twig_rows: int,
        exposures: Array | None = None,
    ) -> None:
        self.params: GrowthParams = as_struct(params)
        self.splitter = splitter
        self.summariser = summariser
        self.inverse_class_weight = inverse_class_weight
        self.ranked = cython.cast(RankedColumns, self.splitter.counted, typecheck=True)
        self.restates_gain = (
            self.splitter.criterion.regression
            and self.splitter.criterion.quadratic
            and params.missing == LEARNED_SIDE
        )
        self.sorts_targets = self.splitter.criterion.sorts_targets
        self.subtracts = params.max_features >= len(features) and (
            len(inverse_class_weight) > 1 or self.restates_gain
        )
        if self.splitter.screens:  # it counts the chosen column again, over the node's histogram
            self.subtracts = False
        self.values = values
        self.sorted_columns = np.flatnonzero(features["slot"] >= 0)
        self.store: RowStore = self.ranked.store
        self.level_branches: Array = np.full(features["n_levels"].max() + 1, STOP, np.intc)
        self.candidates: SplitCandidates = self.splitter.candidates
        self.twigs = TwigSplitter(params, self.candidates, self.ranked, values)
        self.twig_rows = twig_rows
        self.in_twig = False
        self.ranked.least_kept = twig_rows + 1
        self.growing = growing
        self.partitioner = Partitioner(self.store, features["n_levels"].max() + 3)
        self.mover = ColumnMover(self.partitioner)
        if self.params.missing == SURROGATES:
            self.surrogates = Surrogates(
                params, features, self.values, inverse_class_weight, exposures, self.partitioner, self.growing
            )
        self.stack: Array = np.empty(64, np.int64)
        self.n_open = self.top = 0
        self.settled = 0.0

    def add_root(self, size: int, depth: int, seed: int = 0) -> int:
        """Make a node of the entries that have been loaded into the store."""
        node = self.growing.add_root(size, depth, seed)
        self.top = size
        self.twigs.end = 0
        self.candidates.forget()
        self.summariser.summarise(self.store, self.growing, node)
        if self.sorts_targets:
            self.summariser.criterion.describe_sorted(self.store, self.growing, node)
        self._push(node)
        return node

    def restart(self, summariser: Summariser) -> None:
        """Get ready for another tree, whose rows have other weights."""
        self.summariser = summariser
        self.settled = 0.0
        self.growing.clear()

    def spare_rows(self) -> int:
        """Return the size of the node that would be grown last; 0 if its turn is about to come anyway."""
        before = 0
        for k in range(1, self.n_open):
            before += self.growing.states[self.stack[k]].length
        size = self.growing.states[self.stack[0]].length if before else 0
        return size if size <= LOPSIDED * before else 0

    def hand_over(self, other: Grower) -> tuple[int, int]:
        """Move that node to a grower that has nothing to do. Return its numbers here and there."""
        node = self.stack[0]
        size = self.growing.states[self.stack[0]].length
        self.n_open -= 1
        for k in range(self.n_open):
            self.stack[k] = self.stack[k + 1]
        self.ranked.drop_histogram(node)
        if size >= other.store.capacity:
            other.store.reserve(size, 0)
        with cython.nogil:
            root = other.growing.add_nodes(1)
            other.store.copy_from(self.store, self.growing.states[node].start, size)
            other.growing.copy_node(root, self.growing, node)
            other.growing.states[root].start = other.twigs.end = 0
            other.candidates.forget()
            other._push(root)
        return int(node), int(root)

    def take_back(self, nodes: list[int]) -> None:
        """Go on with open nodes whose growth a caller has steered."""
        for node in sorted(nodes, key=self.growing.arrays["states"]["start"].__getitem__):
            self._push(node)
        self.candidates.forget()

    def _push(self, node: int) -> int:
        if not self.summariser.may_split(self.growing, node):
            self.settled += self.growing.nodes[node].weight
            return 0
        if self.n_open == self.stack.shape[0]:
            with cython.gil:
                self.stack = np.resize(self.stack, 2 * self.n_open)
        self.stack[self.n_open] = node
        self.n_open += 1
        return 0

    def take_open(self) -> list[tuple[int, int]]:
        """Hand over the open nodes, with their sizes, to a caller that will steer their growth."""
        taken = []
        for k in range(self.n_open):
            taken.append((int(self.stack[k]), int(self.growing.states[self.stack[k]].length)))
        self.n_open = 0
        return taken

    def run(self, work: int) -> bool:
        """Grow depth first, which keeps small nodes in cache, for about `work` cells. Say if any remain."""
        with cython.nogil:
            while self.n_open and work > 0:
                self.n_open -= 1
                node = self.stack[self.n_open]
                self.top = self.growing.states[node].start + self.growing.states[node].length
                self.candidates.open(self.growing, node)
                work -= (self.growing.states[node].length + 8) * (
                    self.candidates.n_entered + self.store.n_columns + 1
                )
                self.in_twig = (
                    self.growing.states[node].length <= self.twig_rows and self.growing.states[node].depth > 0
                )
                if not self.in_twig:
                    self.splitter.open(self.growing, node)
                    self.splitter.score(self.growing, node, 0, self.candidates.n_entered)
                if self._settle(node):
                    if self._divide_rows(node):
                        self.mover.fit()
                        self.mover.move(0, self.store.n_columns)
                    self._finish(node)
                    if self.ranked.n_together and not self.in_twig:
                        self._pass_on_counts(node)
        self.in_twig = False
        return self.n_open > 0

    def _pass_on_counts(self, node: int) -> None:
        """Let the children make their counts from the node's, where a difference of counts is good enough."""
        if self.subtracts and self.partitioner.clean and self.growing.states[node].whole and self.n_open:
            low = self.growing.nodes[node].first_child
            top = self.stack[self.n_open - 1]
            low_is_open = top == low or (self.n_open > 1 and self.stack[self.n_open - 2] == low)
            self.ranked.pass_on(self.growing, node, low_is_open, top == low + 1)

    def open_candidates(self, node: int) -> None:
        self.candidates.forget()
        self.candidates.open(self.growing, node)

    def propose(self, node: int) -> float:
        """Settle a scored node's test, and return its gain, or minus infinity if it stays a leaf."""
        self.splitter.open(self.growing, node)
        if self._settle(node):
            return float(self.growing.tests[self.growing.nodes[node].first_test].gain)
        return -INFINITY

    def divide_rows(self, node: int) -> bool:
        with cython.nogil:
            needed = self._divide_rows(node)
        return needed

    def finish(self, node: int) -> None:
        self._finish(node)

    def _settle(self, node: int) -> bool:
        """Write down the chosen test. The node still counts as a leaf until it is divided."""
        if (
            self.twigs.settle(self.growing, node)
            if self.in_twig
            else self.splitter.settle(self.growing, node)
        ):
            return True
        self.settled += self.growing.nodes[node].weight
        return False

    def try_test(self, node: int, feature: int) -> int:
        """Return a stray copy of a scored node, with the test that another column offers."""
        copy = self.growing.add_nodes(1)
        self.growing.copy_node(copy, self.growing, node)
        self.splitter.write_test(self.growing, copy, feature)
        return copy

    def _route_known(self, node: int) -> int:
        """Give each entry its branch, or AS_MISSING, and return how many have a value for the test."""
        test = self.growing.nodes[node].first_test
        slot = self.candidates.features[self.growing.tests[test].feature].slot
        if self.in_twig:
            return self.twigs.route(self.growing, test, self.partitioner)
        if slot < 0:
            return self._route_by_rank(test, self.growing.states[node].cut)
        first = slot * self.store.capacity + self.partitioner.start
        n_known = self.store.count_known(first, self.partitioner.size)
        if self.growing.tests[test].n_levels == 0:
            cut = self.growing.states[node].cut
            for k in range(n_known):
                self.partitioner.branches[self.store.words[first + k] & ENTRY_MASK] = k >= cut
        else:
            level = -1
            branch = 0
            for k in range(n_known):
                if self.store.words[first + k] >> RANK_SHIFT != level:
                    level = self.store.words[first + k] >> RANK_SHIFT
                    branch = self.growing.test_branch(test, level)
                self.partitioner.branches[self.store.words[first + k] & ENTRY_MASK] = branch
        for k in range(n_known, self.partitioner.size):
            self.partitioner.branches[self.store.words[first + k] & ENTRY_MASK] = AS_MISSING
        return n_known

    def _route_by_rank(self, test: int, last_low: int) -> int:
        feature = self.growing.tests[test].feature
        size = self.partitioner.size
        first = feature * self.ranked.n_rows
        start = self.partitioner.start
        missing_rank = self.ranked.offsets[feature + 1] - self.ranked.offsets[feature] - 1
        n_missing = 0
        first_level = self.growing.tests[test].first_level
        end_level = first_level + self.growing.tests[test].n_levels
        if end_level == first_level:
            for entry in range(size):
                self.partitioner.branches[entry] = (
                    self.ranked.ranks[first + self.store.rows[start + entry]] > last_low
                )
        else:
            for k in range(first_level, end_level):
                self.level_branches[self.growing.levels[k].level] = self.growing.levels[k].branch
            for entry in range(size):
                self.partitioner.branches[entry] = self.level_branches[
                    self.ranked.ranks[first + self.store.rows[start + entry]]
                ]
            for k in range(first_level, end_level):
                self.level_branches[self.growing.levels[k].level] = STOP
        if self.candidates.features[feature].has_missing:
            for entry in range(size):
                is_missing = 1 * (self.ranked.ranks[first + self.store.rows[start + entry]] == missing_rank)
                self.partitioner.branches[entry] += is_missing * (
                    AS_MISSING - self.partitioner.branches[entry]
                )
                n_missing += is_missing
        return size - n_missing

    def _route_missing(self, node: int, n_known: int) -> int:
        self.growing.nodes[node].saw_missing = n_known < self.partitioner.size
        if self.params.missing == SHARED:
            self.growing.nodes[node].missing = SHARE
        elif self.params.missing == SURROGATES:
            self.surrogates.attach(node)
        elif self.params.missing == HEAVIER_BRANCH:
            self.growing.nodes[node].missing = self._heavier_branch()
        elif self.growing.nodes[node].missing == AS_MISSING:
            self.growing.nodes[node].missing = STOP
        if n_known == self.partitioner.size:
            return 0
        missing = self.growing.nodes[node].missing
        has_surrogates = self.growing.nodes[node].n_tests > 1
        for entry in range(self.partitioner.size):
            branch = self.partitioner.branches[entry]
            self.partitioner.branches[entry] = missing if branch == AS_MISSING else branch
            if has_surrogates and branch == AS_MISSING:
                row = self.store.rows[self.partitioner.start + entry]
                self.partitioner.branches[entry] = self.growing.node_branch(node, self.values, row)
        if self.params.missing == SHARED:
            self._share(node, n_known)
        return 0

    def _heavier_branch(self) -> int:
        """Of the two that the entries with a value have been given. A tie goes to the second."""
        low = high = 0.0
        for entry in range(self.partitioner.size):
            weight = self.store.weights[self.partitioner.start + entry]
            low += weight * (self.partitioner.branches[entry] == 0)
            high += weight * (self.partitioner.branches[entry] == 1)
        return 0 if low > high * (1 + ROUNDING) else 1

    def _share(self, node: int, n_known: int) -> None:
        """Find each branch's share of the known weight. Light rows may go, where copies would swamp it."""
        feature = self.growing.tests[self.growing.nodes[node].first_test].feature
        drops_light = (
            self.params.policies.drops_light_rows and self.candidates.best[feature].width >= WIDE_TEST
        )
        drops_light = drops_light and self.partitioner.size > max(LARGE_NODE, 2 * n_known)
        for each in range(self.partitioner.n_branches):
            self.partitioner.shares[each] = 0.0
        known = 0.0
        for entry in range(self.partitioner.size):
            weight = self.store.weights[self.partitioner.start + entry]
            if self.partitioner.branches[entry] >= 0:
                weight *= self.inverse_class_weight[
                    cython.cast(cython.Py_ssize_t, self.store.targets[self.partitioner.start + entry])
                ]
                self.partitioner.shares[self.partitioner.branches[entry]] += weight
                known += weight
            elif drops_light and weight < LIGHT_ROW:
                self.partitioner.branches[entry] = STOP
        for each in range(self.partitioner.n_branches):
            self.partitioner.shares[each] /= known

    def _count_branches(self, node: int) -> int:
        """The test itself must tell: in best-first growth, the candidates are by now another node's."""
        test = self.growing.nodes[node].first_test
        last = max(1, self.growing.nodes[node].missing)
        for k in range(self.growing.tests[test].n_levels):
            last = max(last, self.growing.levels[self.growing.tests[test].first_level + k].branch)
        return last + 1

    def _divide_rows(self, node: int) -> bool:
        """Make the node's children. Say whether any of them needs the sorted columns."""
        start = self.growing.states[node].start
        size = self.growing.states[node].length
        n_children = self._count_branches(node)
        self.partitioner.open(start, size, n_children)
        self._route_missing(node, self._route_known(node))
        total = (
            self.partitioner.expect_two_ways()
            if self.params.missing == LEARNED_SIDE
            else self.partitioner.count()
        )
        target = start if total <= size or start + size == self.top else self.top
        if target + total >= self.store.capacity:
            with cython.gil:
                self.store.reserve(target + total, self.top)
        self.top = max(self.top, target + total)
        moves_columns = self.store.n_columns > 0 and not self.in_twig
        self.partitioner.move_rows(target, self.growing.states[node].unit, moves_columns)
        if self.params.missing == LEARNED_SIDE and not self.growing.nodes[node].saw_missing:
            self.growing.nodes[node].missing = (
                0 if self.partitioner.sizes[0] > self.partitioner.sizes[1] else 1
            )

        first = self.growing.add_children(node, n_children)
        largest = 0
        for branch in range(n_children):
            child = first + branch
            self.growing.states[child].start = target + self.partitioner.starts[branch]
            self.growing.states[child].length = self.partitioner.sizes[branch]
            self.growing.states[child].seed = next_seed(self.growing.states[node].seed, branch)
            if self.partitioner.n_shared:
                self.growing.states[child].unit = self.growing.states[child].whole = False
            largest = branch if self.partitioner.sizes[branch] > self.partitioner.sizes[largest] else largest
        if total != size or self.partitioner.n_shared:
            largest = -1
        for branch in range(n_children):
            if branch != largest:
                self.summariser.summarise(self.store, self.growing, first + branch)
        if largest >= 0:
            self.summariser.summarise_rest(self.store, self.growing, node, first + largest)
        needed = False
        if moves_columns:
            for child in range(first, first + n_children):
                self.partitioner.skip_high = not (
                    self.sorts_targets or self.summariser.may_split(self.growing, child)
                )
                needed = needed or not self.partitioner.skip_high
        return needed

    def _finish(self, node: int) -> int:
        first = self.growing.nodes[node].first_child
        for child in range(first, first + self.growing.nodes[node].n_children):
            if self.sorts_targets:
                self.summariser.criterion.describe_sorted(self.store, self.growing, child)
            self._push(child)
        feature = self.growing.tests[self.growing.nodes[node].first_test].feature
        self.growing.bound_children(node, self.candidates.features[feature].direction)
        if self.restates_gain:
            self._restate_gain(node, first, first + 1)
        return 0

    def _restate_gain(self, node: int, low: int, high: int) -> None:
        """The search's last digits depend on how its sums were made, and so on the threads. These do not."""
        low_weight = self.growing.nodes[low].weight
        high_weight = self.growing.nodes[high].weight
        step = self.growing.states[high].value - self.growing.states[low].value
        step += (
            self.growing.states[high].residue / high_weight - self.growing.states[low].residue / low_weight
        )
        gain = step * step * low_weight * (high_weight / (low_weight + high_weight))
        self.growing.tests[self.growing.nodes[node].first_test].gain = gain
