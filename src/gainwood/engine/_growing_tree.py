"""A tree under construction: the arrays of a Tree, with room to grow and with what growth needs.

Terms
    place      what the engine knows of a node beyond the finished tree: its rows, depth and bounds.
    sums       a node's weight in each class, with growth's class factors; one total in regression.
    counts     its plain rows in each class.
    width      how many sums, and counts, a node has.
    stray      a node that nothing points to. Cutting, raising and grafting leave them behind.

Steps in the life of a tree
    1. It starts as a root (`add_root`), or as the tests of a fitted tree (`load`).
    2. Nodes, tests and levels are only ever appended, so a node's number holds. Siblings are consecutive.
    3. A node is cut by setting its number of children to 0, and replaced by `copy_node` or `graft`.
    4. `gather` copies the nodes that are not strays into compact arrays, in `breadth_first` order.

Appending may move the arrays, so keep numbers across it, never views.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood._compiled import records
from gainwood.arrays import Array
from gainwood.engine import params as engine
from gainwood.engine.tolerances import EMPTY_BRANCH, MIN_ERRORS, ROUNDING
from gainwood.model import tree as layout

if not cython.compiled:
    from math import inf as INFINITY
    from math import nextafter

    from gainwood.engine.params import OVER_MIDPOINT, UNDER_MIDPOINT
    from gainwood.model.predict._walk import Walker
    from gainwood.model.tree import AS_MISSING, STOP

ON_LOWER_VALUE = cython.declare(cython.int, engine.ON_LOWER_VALUE)


class GrowingTree(Walker):
    """`sums` and `counts` hold `width` numbers a node. If they are sure to be `alike`, they are one array."""

    def __init__(self, width: int, alike: bool = False, n_nodes: int = 256, n_tests: int = 128) -> None:
        self.width = width
        self.alike = alike
        self.n_nodes = self.n_tests = self.n_levels = 0
        self.arrays: dict[str, Array] = {}
        layouts = (layout.NODE, n_nodes), (engine.NODE_STATE, n_nodes), (layout.TEST, n_tests)
        # One block, since the system hands over and takes back small ones a page at a time.
        block = np.empty(sum([dtype.itemsize * count for dtype, count in layouts]), np.uint8)
        for name, (dtype, count) in zip(("nodes", "states", "tests"), layouts, strict=True):
            self.arrays[name] = block[: dtype.itemsize * count].view(dtype)
            block = block[dtype.itemsize * count :]
        for name in ("sums",) if alike else ("sums", "counts"):
            self.arrays[name] = np.empty((n_nodes, width))
        self.arrays["levels"] = np.empty(n_tests, layout.LEVEL)
        self.reserve(0, 0, 0)

    def reserve(self, n_nodes: int, n_tests: int, n_levels: int) -> None:
        for name, old in list(self.arrays.items()):
            needed = n_tests if name == "tests" else n_levels if name == "levels" else n_nodes
            if needed > len(old):
                self.arrays[name] = np.empty((max(needed, 4 * len(old)), *old.shape[1:]), old.dtype)
                # As bytes, because NumPy copies records field by field.
                self.arrays[name][: len(old)].view(np.uint8)[:] = old.view(np.uint8)
        self.nodes = records(self.arrays["nodes"])
        self.tests = records(self.arrays["tests"])
        self.levels = records(self.arrays["levels"])
        self.states: Array = records(self.arrays["states"])
        self.sums: Array = self.arrays["sums"].ravel()
        self.counts: Array = self.node_counts().ravel()

    def node_counts(self) -> Array:
        return self.arrays["sums" if self.alike else "counts"]

    def drop_sums(self) -> None:
        """Free what, with many classes, is most of the memory."""
        for name in ("sums",) if self.alike else ("sums", "counts"):
            self.arrays[name] = np.empty_like(self.arrays[name])
        self.reserve(0, 0, 0)

    def clear(self) -> None:
        self.n_nodes = self.n_tests = self.n_levels = 0

    def load(self, nodes: Array, tests: Array, levels: Array) -> None:
        """Start afresh, with the shape and the tests of a tree. The nodes have no rows yet."""
        self.clear()
        self.add_nodes(len(nodes))
        self.add_tests(len(tests))
        self.add_levels(len(levels))
        for name, array in (("nodes", nodes), ("tests", tests), ("levels", levels)):
            self.arrays[name][: len(array)] = array

    def empty_node(self, node: int) -> None:
        self.nodes[node].weight = self.nodes[node].impurity = self.states[node].value = 0.0
        for at in range(node * self.width, (node + 1) * self.width):
            self.sums[at] = self.counts[at] = 0.0

    def add_nodes(self, count: int) -> int:
        """Append empty leaves, and return the first."""
        first = self.n_nodes
        if first + count > self.nodes.shape[0]:
            with cython.gil:
                self.reserve(first + count, 0, 0)
        self.n_nodes += count
        for node in range(first, first + count):
            self.nodes[node].first_child = self.nodes[node].n_children = 0
            self.nodes[node].first_test = self.nodes[node].n_tests = self.nodes[node].saw_missing = 0
            self.nodes[node].missing = STOP
            self.states[node].label = 0
            self.states[node].origin = -1
            self.states[node].estimate = 0.0
            self.empty_node(node)
        return first

    def add_root(self, size: int, depth: int, seed: int) -> int:
        node = self.add_nodes(1)
        self.states[node].start = 0
        self.states[node].length = size
        self.states[node].depth = depth
        self.states[node].seed = seed
        self.states[node].unit = self.states[node].whole = False
        self.states[node].lower = -INFINITY
        self.states[node].upper = INFINITY
        return node

    def add_children(self, node: int, count: int) -> int:
        first = self.add_nodes(count)
        self.nodes[node].first_child = first
        self.nodes[node].n_children = count
        for child in range(first, first + count):
            self.states[child] = self.states[node]
            self.states[child].depth += 1
        return first

    def bound_children(self, node: int, direction: int) -> None:
        """Under a monotonic constraint, nothing below one child may pass the point halfway to the other."""
        if direction:
            first = self.nodes[node].first_child
            middle = 0.5 * (self.states[first].value + self.states[first + 1].value)
            self.states[first + (direction < 0)].upper = middle
            self.states[first + (direction > 0)].lower = middle

    def add_tests(self, count: int) -> int:
        first = self.n_tests
        if first + count > self.tests.shape[0]:
            with cython.gil:
                self.reserve(0, first + count, 0)
        self.n_tests += count
        for test in range(first, first + count):
            self.tests[test].feature = self.tests[test].first_level = self.tests[test].n_levels = 0
            self.tests[test].low_branch = 0
            self.tests[test].unlisted = AS_MISSING
            self.tests[test].threshold = self.tests[test].below = self.tests[test].above = 0.0
            self.tests[test].soft_low = self.tests[test].soft_high = self.tests[test].gain = 0.0
            self.tests[test].agreement = 1.0
        return first

    def add_levels(self, count: int) -> int:
        if self.n_levels + count > self.levels.shape[0]:
            with cython.gil:
                self.reserve(0, 0, self.n_levels + count)
        self.n_levels += count
        return self.n_levels - count

    def set_threshold(self, test: int, below: float, above: float, placement: int) -> None:
        threshold = 0.5 * below + 0.5 * above
        if placement == UNDER_MIDPOINT:
            threshold = nextafter(threshold, -INFINITY)
        elif placement == OVER_MIDPOINT:
            # In decimal data a value often is the midpoint, and rounding must not decide its side.
            threshold += ROUNDING * max(abs(below), abs(above))
        if placement == ON_LOWER_VALUE or not below <= threshold < above:
            threshold = below
        self.tests[test].below = below
        self.tests[test].above = above
        self.tests[test].threshold = self.tests[test].soft_low = self.tests[test].soft_high = threshold

    def copy_node(self, node: int, source: GrowingTree, original: int) -> None:
        self.nodes[node] = source.nodes[original]
        self.states[node] = source.states[original]
        for k in range(self.width):
            self.sums[node * self.width + k] = source.sums[original * self.width + k]
            self.counts[node * self.width + k] = source.counts[original * self.width + k]

    def errors(self, node: int) -> float:
        """Return the weight outside the node's heaviest class."""
        most = 0.0
        for k in range(self.width):
            most = max(most, self.sums[node * self.width + k])
        return self.nodes[node].weight - most

    def collapse(self, relative: bool, keep_root: bool) -> Array:
        """Make a leaf of each subtree, as grown, that removes no training error to speak of.

        The leaves as grown must make MIN_ERRORS fewer errors or, if `relative`, the leaves that are left
        that part fewer. Return each node's errors as a leaf, and those of its leaves.
        """
        errors = np.empty(self.n_nodes)
        order = breadth_first(self)
        compared = np.zeros((self.n_nodes, 2))
        for place in range(order.shape[0] - 1, -1, -1):
            node = order[place]
            own = errors[node] = self.errors(node)
            if self.nodes[node].n_children == 0 or (keep_root and node == 0):
                continue
            errors[node] = 0.0
            for child in range(
                self.nodes[node].first_child, self.nodes[node].first_child + self.nodes[node].n_children
            ):
                if not relative or self.nodes[child].weight >= EMPTY_BRANCH:
                    errors[node] += errors[child]
            compared[node, 0] = own
            compared[node, 1] = errors[node]
            if errors[node] >= ((1 - MIN_ERRORS) * own if relative else own - MIN_ERRORS):
                self.nodes[node].n_children = 0
                if relative:
                    errors[node] = own
        return np.asarray(compared)

    def graft(self, other: GrowingTree, node: int) -> None:
        """Replace a node by another growing tree."""
        self.replace(node, self.append(other))

    def replace(self, node: int, stray: int) -> None:
        self.copy_node(node, self, stray)

    def append(self, other: GrowingTree) -> int:
        """Add all another tree's nodes, as strays, and return the number that its first has here."""
        spans = {"tests": (self.n_tests, other.n_tests), "levels": (self.n_levels, other.n_levels)}
        node_span = (self.n_nodes, other.n_nodes)
        self.reserve(sum(node_span), sum(spans["tests"]), sum(spans["levels"]))
        for name, array in self.arrays.items():
            at, count = spans.get(name, node_span)
            array[at : at + count].view(np.uint8)[:] = (
                other.node_counts() if name == "counts" else other.arrays[name]
            )[:count].view(np.uint8)
        self.arrays["nodes"]["first_child"][self.n_nodes : sum(node_span)] += self.n_nodes
        self.arrays["nodes"]["first_test"][self.n_nodes : sum(node_span)] += self.n_tests
        self.arrays["tests"]["first_level"][self.n_tests : sum(spans["tests"])] += self.n_levels
        self.n_nodes += other.n_nodes
        self.n_tests += other.n_tests
        self.n_levels += other.n_levels
        return node_span[0]


def breadth_first(tree: Walker) -> Array:
    """Return the nodes that the root leads to, a level at a time."""
    order = np.empty(tree.nodes.shape[0] + 2, np.int64)
    order[0] = 0
    length = 1
    position = 0
    with cython.nogil:
        while position < length:
            first_child = tree.nodes[order[position]].first_child
            n_children = tree.nodes[order[position]].n_children
            # Two are written even for a leaf, so that a tree of two-way tests has no jump to guess.
            order[length] = first_child
            order[length + 1] = first_child + 1
            for child in range(2, n_children):
                order[length + child] = first_child + child
            length += n_children
            position += 1
    return np.asarray(order)[:length]


def gather(tree: Walker, n_nodes: int, n_tests: int, n_levels: int) -> tuple[Array, Array, Array, Array]:
    """Return that order, and copies of its nodes with just their own tests and levels: at most so many."""
    arrays = np.empty(n_nodes, layout.NODE), np.empty(n_tests, layout.TEST), np.empty(n_levels, layout.LEVEL)
    copy = Walker(*arrays)
    order = np.zeros(n_nodes, np.int64)
    place = 0
    n_nodes = 1
    n_tests = 0
    n_levels = 0
    with cython.nogil:
        copy.nodes[0] = tree.nodes[0]
        while place < n_nodes:
            first_child = copy.nodes[place].first_child
            first_test = copy.nodes[place].first_test
            if copy.nodes[place].n_children == 0:
                copy.nodes[place].first_child = copy.nodes[place].first_test = copy.nodes[place].n_tests = 0
                copy.nodes[place].missing = STOP
                copy.nodes[place].saw_missing = 0
            else:
                copy.nodes[place].first_child = n_nodes
                copy.nodes[place].first_test = n_tests
            for child in range(first_child, first_child + copy.nodes[place].n_children):
                copy.nodes[n_nodes] = tree.nodes[child]
                order[n_nodes] = child
                n_nodes += 1
            for test in range(first_test, first_test + copy.nodes[place].n_tests):
                copy.tests[n_tests] = tree.tests[test]
                n_tests += 1
            place += 1
        for test in range(n_tests):
            first_level = copy.tests[test].first_level
            copy.tests[test].first_level = n_levels if copy.tests[test].n_levels else 0
            for level in range(first_level, first_level + copy.tests[test].n_levels):
                copy.levels[n_levels] = tree.levels[level]
                n_levels += 1
    nodes, tests, levels = arrays
    return (
        np.asarray(order)[:n_nodes],
        _first(nodes, n_nodes),
        _first(tests, n_tests),
        _first(levels, n_levels),
    )


def _first(array: Array, count: int) -> Array:
    """A view would keep all the array's memory, which is too much if strays were many."""
    return array[:count] if 8 * count > 7 * len(array) else array[:count].copy()
