"""Where the rows of open nodes live, and how a node's rows are divided among its children.

Terms
    entry    a row, its weight at a node, and its target. A node owns a range of entries.
    word     a cell of a sorted column (see _presort.py). In each column a node owns the same range of words,
             and a word names its entry by its place *within the node*.
    shared   of an entry that lacks the tested value and goes to every child, with a share of its weight.
    move     the bits to flip in a word to give it its entry's new number, and the branches that it goes to.

Steps to divide a node
    1. The grower gives each entry a branch, and `count` finds the children's sizes.
    2. `move_rows` writes the children's entries, the shared ones first, and notes each entry's move.
    3. A `ColumnMover` moves each column's words in order, so the children's need no sort.

Take five rows, and a test on x that sends B and E low, sends A and D high, and shares C equally:

              the node              the low child       the high child
    entries   A0 B1 C2 D3 E4        C0  B1 E2           C0  A1 D2
    weights   1  1  1  1  1         0.5 1  1            0.5 1  1
    column x  B1 E4 A0 D3 C2        B1  E2 C0           A1  D2 C0
    column y  D3 A0 C2 E4 B1        C0  E2 B1           D2  A1 C0

E was entry 4 and becomes entry 2, so its move flips the bits 4 ^ 2 in every column. C is entry 0 of both
children, so one move serves for both. Each child's entries are again numbered from 0, which keeps what a
scan looks up packed together, however deep the node.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.errors import GainwoodError

if not cython.compiled:
    from gainwood.engine.params import ENTRY_BITS, ENTRY_MASK, MISSING_RANK, RANK_SHIFT
    from gainwood.model.tree import SHARE


def weighted_rows(weights: Array) -> tuple[Array, Array]:
    """Return the rows whose weight is not 0, and their weights."""
    rows = np.empty(weights.shape[0] + 1, np.int64)
    own_weights = np.empty(weights.shape[0] + 1)
    size = 0
    with cython.nogil:
        for row in range(weights.shape[0]):
            rows[size] = row
            own_weights[size] = weights[row]
            size += weights[row] != 0
    return np.asarray(rows)[:size], np.asarray(own_weights)[:size]


class RowStore:
    """Column c's words start at c * capacity. Rows, weights and targets have as much again as spare room.

    `moments` are weight times the target less the node's mean. With classes, they are the weight, made
    negative outside the node's heaviest class, and are kept only where weights differ from 1.
    """

    def __init__(self, n_columns: int, capacity: int, limit: int) -> None:
        self.n_columns = n_columns
        self.limit = limit
        self.capacity = 0
        self.reserve(capacity, 0)

    def reserve(self, capacity: int, used: int) -> None:
        """Make room for `capacity` entries, keeping the first `used`."""
        if capacity > self.limit:
            raise GainwoodError(
                f"sharing rows with missing values among branches would hold over {self.limit:,} of them at"
                " once: leave out the columns that have both many levels and gaps, or use CART"
            )
        # A filter writes one word past those that it keeps. Pages that are never touched cost nothing.
        capacity = max(capacity, min(2 * self.capacity, self.limit)) + 1
        words = np.empty((self.n_columns, capacity), np.int64)
        rows = np.empty(2 * capacity, np.intc)
        numbers = np.empty(5 * capacity)
        weights = numbers[: 2 * capacity]
        targets = numbers[2 * capacity : 4 * capacity]
        moments = numbers[4 * capacity :]
        if used:
            words[:, :used] = np.asarray(self.words).reshape(self.n_columns, self.capacity)[:, :used]
            rows[:used] = self.rows[:used]
            weights[:used] = self.weights[:used]
            targets[:used] = self.targets[:used]
            moments[:used] = self.moments[:used]
        self.capacity = capacity
        self.words: Array = words.ravel()
        self.rows: Array = rows
        self.weights: Array = weights
        self.targets: Array = targets
        self.moments: Array = moments

    def load_rows(self, rows: Array, weights: Array, targets: Array) -> None:
        """`targets` are by row of the table."""
        with cython.nogil:
            for entry in range(rows.shape[0]):
                self.rows[entry] = rows[entry]
                self.weights[entry] = weights[entry]
                self.targets[entry] = targets[rows[entry]]

    def tags(self, size: int, n_rows: int, has_classes: bool) -> Array:
        """Return for each row of the table the class and number of its entry, as in a word, or else -1."""
        tags = np.empty(n_rows, np.int64)
        with cython.nogil:
            for row in range(n_rows):
                tags[row] = -1
            for entry in range(size):
                label = cython.cast(cython.longlong, self.targets[entry]) if has_classes else 0
                tags[self.rows[entry]] = label << ENTRY_BITS | entry
        return np.asarray(tags)

    def entries(self, start: int, size: int) -> tuple[Array, Array]:
        """Return copies of a node's rows and weights."""
        return np.array(self.rows[start : start + size]), np.array(self.weights[start : start + size])

    def load_last_column(self, words: Array) -> None:
        np.asarray(self.words)[(self.n_columns - 1) * self.capacity :][: len(words)] = words

    def load_columns(self, sorted_words: Array, columns: Array, tags: Array, first: int, end: int) -> None:
        """Copy presorted columns, giving each row its tag (class and entry); a negative tag leaves it out."""
        with cython.nogil:
            for slot in range(first, end):
                position = slot * self.capacity
                column = columns[slot]
                for k in range(sorted_words.shape[1]):
                    word = sorted_words[column, k]
                    tag = tags[word & ENTRY_MASK]
                    self.words[position] = (word >> RANK_SHIFT << RANK_SHIFT) | tag
                    position += 1 + (tag >> 63)

    def copy_from(self, other: RowStore, start: int, size: int) -> None:
        """Put another store's node at the start of this one."""
        for k in range(size):
            self.rows[k] = other.rows[start + k]
            self.weights[k] = other.weights[start + k]
            self.targets[k] = other.targets[start + k]
            self.moments[k] = other.moments[start + k]
        for column in range(self.n_columns):
            source = column * other.capacity + start
            target = column * self.capacity
            for k in range(size):
                self.words[target + k] = other.words[source + k]

    def count_known(self, first: int, size: int) -> int:
        """Return how many of the words from `first` on have a value."""
        while size and self.words[first + size - 1] >> RANK_SHIFT == MISSING_RANK:
            size -= 1
        return size


class Partitioner:
    """The plan for moving one node's entries: each goes to a branch, to all (SHARE) or to none.

    Shared entries come first in every child, so they have one new number in all of them. An entry's
    *move* is the bits to flip in its number, above two flags: goes to branch 1, goes to branch 0. In a
    *clean* partitioner each entry goes to just one of two branches, and the move is the bits alone, all
    inverted for branch 1.
    """

    def __init__(self, store: RowStore, max_branches: int) -> None:
        self.store = store
        self.sizes: Array = np.empty(max_branches, np.int64)
        self.starts: Array = np.empty(max_branches, np.int64)
        self.shares: Array = np.empty(max_branches)
        self._grow(store.capacity)

    def _grow(self, size: int) -> None:
        self.capacity = size
        self.branches: Array = np.empty(size, np.intc)
        self.moves: Array = np.empty(size, np.intc)

    def open(self, start: int, size: int, n_branches: int) -> int:
        if size > self.capacity:
            with cython.gil:
                self._grow(2 * size)
        self.start = start
        self.size = size
        self.n_branches = n_branches
        self.skip_high = False
        return 0

    def count(self) -> int:
        """With `branches` filled in, find each child's size, and return their total."""
        n_shared = 0
        if self.n_branches == 2:
            n_low = n_high = 0
            for entry in range(self.size):
                n_low += self.branches[entry] == 0
                n_high += self.branches[entry] == 1
                n_shared += self.branches[entry] == SHARE
            self.sizes[0] = n_low
            self.sizes[1] = n_high
        else:
            for branch in range(self.n_branches):
                self.sizes[branch] = 0
            for entry in range(self.size):
                if self.branches[entry] >= 0:
                    self.sizes[self.branches[entry]] += 1
                n_shared += self.branches[entry] == SHARE
        self.n_shared = n_shared
        total = 0
        for branch in range(self.n_branches):
            self.sizes[branch] += n_shared
            self.starts[branch] = total
            total += self.sizes[branch]
        self.clean = self.n_branches == 2 and n_shared == 0 and total == self.size
        return total

    def expect_two_ways(self) -> int:
        """The same where each entry is known to have the branch 0 or 1. The sizes are found as rows move."""
        self.n_shared = 0
        self.clean = True
        return self.size

    def _number_entries(self) -> None:
        n_shared = 0
        if self.n_branches == 2:
            n_low = n_high = self.n_shared
            for entry in range(self.size):
                low = self.branches[entry] == 0
                high = self.branches[entry] == 1
                shared = self.branches[entry] == SHARE
                number = n_low * low + n_high * high + n_shared * shared
                self.moves[entry] = (entry ^ number) << 2 | (2 * high + 1 * low + 3 * shared)
                n_low += low
                n_high += high
                n_shared += shared
            return
        for branch in range(self.n_branches):
            self.sizes[branch] = self.n_shared
        for entry in range(self.size):
            branch = self.branches[entry]
            if branch >= 0:
                self.moves[entry] = (entry ^ self.sizes[branch]) << 2
                self.sizes[branch] += 1
            elif branch == SHARE:
                self.moves[entry] = (entry ^ n_shared) << 2
                n_shared += 1

    def _move_rows_cleanly(self, unit: bool, renumbers: bool) -> None:
        """The node's own range holds its children, so weights that are all 1 can stay.

        Rows keep their order. Swapping would move fewer, but then each count would read its ranks at random.
        """
        start = self.start
        spare = self.store.capacity
        n_high = 0
        for entry in range(self.size):
            high = self.branches[entry]
            n_low = entry - n_high
            target = start + n_low + (-high & (spare + n_high - start - n_low))  # with no jump to guess
            self._copy(start + entry, target, unit)
            if renumbers:
                self.moves[entry] = entry ^ (n_low + (-high & (n_high - n_low))) ^ -high
            n_high += high
        self.starts[0] = 0
        self.sizes[0] = self.starts[1] = self.size - n_high
        self.sizes[1] = n_high
        start += self.starts[1]
        for entry in range(n_high):
            self._copy(spare + entry, start + entry, unit)

    def _copy(self, source: int, target: int, unit: bool) -> None:
        self.store.rows[target] = self.store.rows[source]
        self.store.targets[target] = self.store.targets[source]
        if not unit:
            self.store.weights[target] = self.store.weights[source]

    def move_rows(self, target: int, unit: bool, renumbers: bool) -> None:
        """Write the children's entries from `target` on: where the node starts, if they fit there.

        `unit` says that all weights are 1. Unless it `renumbers`, no columns may be moved afterwards.
        """
        self.target = target
        if self.clean:
            self._move_rows_cleanly(unit, renumbers)
            return
        self._number_entries()
        spare = self.store.capacity
        for entry in range(self.size):
            self._copy(self.start + entry, spare + entry, False)
        for entry in range(self.size):
            branch = self.branches[entry]
            number = entry ^ self.moves[entry] >> 2
            if branch >= 0:
                self._copy(spare + entry, target + self.starts[branch] + number, False)
            elif branch == SHARE:
                for each in range(self.n_branches):
                    self._copy(spare + entry, target + self.starts[each] + number, False)
                    self.store.weights[target + self.starts[each] + number] *= self.shares[each]


def _move_cleanly(
    words: Array, spare: Array, moves: Array, partitioner: Partitioner, first: int, n: int
) -> None:
    """Write every word to both sides and advance only where it belongs: there is no jump to guess.

    A load may have to wait until the addresses of all earlier stores are known, so four go ahead together.
    The words for branch 1 arrive in `spare` inverted, and so negative.
    """
    for column in range(first, first + n):
        position = column * partitioner.store.capacity + partitioner.start
        n_high = 0
        end = position + partitioner.size
        while position + 4 <= end:
            a = words[position]
            b = words[position + 1]
            c = words[position + 2]
            d = words[position + 3]
            a = a ^ moves[a & ENTRY_MASK]
            b = b ^ moves[b & ENTRY_MASK]
            c = c ^ moves[c & ENTRY_MASK]
            d = d ^ moves[d & ENTRY_MASK]
            words[position - n_high] = spare[n_high] = a
            n_high -= a >> 63
            words[position + 1 - n_high] = spare[n_high] = b
            n_high -= b >> 63
            words[position + 2 - n_high] = spare[n_high] = c
            n_high -= c >> 63
            words[position + 3 - n_high] = spare[n_high] = d
            n_high -= d >> 63
            position += 4
        for last in range(position, end):
            a = words[last] ^ moves[words[last] & ENTRY_MASK]
            words[last - n_high] = spare[n_high] = a
            n_high -= a >> 63
        if not partitioner.skip_high:
            for k in range(n_high):
                words[end - n_high + k] = ~spare[k]


def _move_two_ways(words: Array, spare: Array, moves: Array, source: int, size: int, target: int) -> int:
    """The same where a word may go to both sides or to neither."""
    n_high = 0
    end = source + size
    while source + 4 <= end:
        a = words[source]
        b = words[source + 1]
        c = words[source + 2]
        d = words[source + 3]
        move_a = moves[a & ENTRY_MASK]
        move_b = moves[b & ENTRY_MASK]
        move_c = moves[c & ENTRY_MASK]
        move_d = moves[d & ENTRY_MASK]
        words[target] = spare[n_high] = a ^ move_a >> 2
        target = target + (move_a & 1)
        n_high = n_high + (move_a >> 1 & 1)
        words[target] = spare[n_high] = b ^ move_b >> 2
        target = target + (move_b & 1)
        n_high = n_high + (move_b >> 1 & 1)
        words[target] = spare[n_high] = c ^ move_c >> 2
        target = target + (move_c & 1)
        n_high = n_high + (move_c >> 1 & 1)
        words[target] = spare[n_high] = d ^ move_d >> 2
        target = target + (move_d & 1)
        n_high = n_high + (move_d >> 1 & 1)
        source += 4
    for position in range(source, end):
        move_a = moves[words[position] & ENTRY_MASK]
        words[target] = spare[n_high] = words[position] ^ move_a >> 2
        target = target + (move_a & 1)
        n_high = n_high + (move_a >> 1 & 1)
    return n_high


class ColumnMover:
    """Carries out a partitioner's plan on columns, keeping their order. Each thread has its own."""

    def __init__(self, partitioner: Partitioner) -> None:
        self.partitioner = partitioner
        self.cursors: Array = np.empty(self.partitioner.sizes.shape[0], np.int64)
        self.spare: Array = np.empty(self.partitioner.capacity + 1, np.int64)

    def fit(self) -> int:
        if self.spare.shape[0] <= self.partitioner.size:
            with cython.gil:
                self.spare = np.empty(self.partitioner.capacity + 1, np.int64)
        return 0

    def move_columns(self, first: int, end: int) -> None:
        with cython.nogil:
            self.fit()
            self.move(first, end)

    def move(self, first: int, end: int) -> None:
        if self.partitioner.clean:
            _move_cleanly(
                self.partitioner.store.words,
                self.spare,
                self.partitioner.moves,
                self.partitioner,
                first,
                end - first,
            )
            return
        for column in range(first, end):
            source = column * self.partitioner.store.capacity + self.partitioner.start
            target = column * self.partitioner.store.capacity + self.partitioner.target
            if self.partitioner.n_branches != 2:
                self._move_many_ways(source, target)
                continue
            n_high = _move_two_ways(
                self.partitioner.store.words,
                self.spare,
                self.partitioner.moves,
                source,
                self.partitioner.size,
                target,
            )
            if not self.partitioner.skip_high:
                target += self.partitioner.starts[1]
                for k in range(n_high):
                    self.partitioner.store.words[target + k] = self.spare[k]

    def _move_many_ways(self, source: int, target: int) -> None:
        for k in range(self.partitioner.size):
            self.spare[k] = self.partitioner.store.words[source + k]
        for each in range(self.partitioner.n_branches):
            self.cursors[each] = target + self.partitioner.starts[each]
        for k in range(self.partitioner.size):
            entry = self.spare[k] & ENTRY_MASK
            word = self.spare[k] ^ self.partitioner.moves[entry] >> 2
            branch = self.partitioner.branches[entry]
            if branch >= 0:
                self.partitioner.store.words[self.cursors[branch]] = word
                self.cursors[branch] += 1
            elif branch == SHARE:
                for each in range(self.partitioner.n_branches):
                    self.partitioner.store.words[self.cursors[each]] = word
                    self.cursors[each] += 1
