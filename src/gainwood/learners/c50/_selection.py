"""Chooses the rules whose description, with that of their errors, takes fewest bits.

Terms
    length   the bits that describe one rule.
    vote     what a chosen rule adds to its class, in each row that it covers.
    own      of a rule that has the class of a row which it covers.
    effect   what adding or removing a rule would do to the errors.

Steps
    1. `start` counts the votes of the rules first chosen, and finds every rule's effect.
    2. Each `step` makes the change that saves most bits, but never undoes the last.
    3. It counts again only the rows that the changed rule covers.

A row lists its chosen own rules, its spare own rules, and then the others. Most are spare, and while the row
is right they can have no effect on it, so they are passed over.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.tolerances import MIN_ERRORS

if not cython.compiled:
    from math import floor, log2

    from gainwood.learners.c50._conditions import THEORY_SHARE

    MAX_VOTES = 1000  # of one rule, which therefore cannot overturn a greater majority
    ROWS_A_BLOCK = 2048


class Selection:
    """Keeps each row's votes by class, and the `effects` on the errors of adding or removing each rule.

    Each of the `covers` is ascending. `chosen` is the caller's array, and is updated.
    """

    def __init__(
        self,
        rules: Array,
        covers: list[Array],
        chosen: Array,
        classes: Array,
        weights: Array,
        losses: Array,
        error_rate: float,
    ) -> None:
        self.labels: Array = rules["label"].astype(np.intc)
        self.votes: Array = rules["vote"].astype(np.intc)
        self.lengths: Array = rules["length"].copy()
        self.rule_rows: Array = np.concatenate(covers)
        self.rule_starts: Array = np.cumsum([0, *map(len, covers)], dtype=np.int64)
        self.chosen = chosen
        self.classes = classes
        self.weights = weights
        self.losses = losses
        self.total = weights.sum()
        self.error_bits = log2(len(losses) - 1) - log2(error_rate)
        self.right_bits = -log2(1 - error_rate)
        self.tallies: Array = np.zeros((len(weights), len(losses)), np.int64)
        self.effects: Array = np.zeros(len(rules))
        self.logs: Array = np.array([log2(max(count, 1)) for count in range(len(rules) + 1)])
        self.errors = 0.0
        self.last = -1
        self._index_rows()
        self.start()

    def _index_rows(self) -> None:
        """List each row's rules, a block of rows at a time so that the lists being written stay cached."""
        n_rows = self.weights.shape[0]
        starts = np.zeros(n_rows + 1, np.int64)
        for at in range(self.rule_rows.shape[0]):
            starts[self.rule_rows[at] + 1] += 1
        self.row_starts: Array = np.cumsum(starts)
        self.spare_starts: Array = np.array(self.row_starts[:n_rows])
        self.other_starts: Array = np.array(self.row_starts[1:])
        self.row_rules: Array = np.empty(self.rule_rows.shape[0], np.intc)
        fronts = np.array(self.row_starts)
        cursors = np.array(self.rule_starts)
        for block in range(n_rows // ROWS_A_BLOCK + 1):
            for rule in range(self.labels.shape[0]):
                at = cursors[rule]
                end = self.rule_starts[rule + 1]
                while at < end and self.rule_rows[at] < (block + 1) * ROWS_A_BLOCK:
                    row = self.rule_rows[at]
                    if self.labels[rule] == self.classes[row]:
                        self.row_rules[fronts[row]] = rule
                        fronts[row] += 1
                    else:
                        self.other_starts[row] -= 1
                        self.row_rules[self.other_starts[row]] = rule
                    at += 1
                cursors[rule] = at

    def start(self) -> None:
        with cython.nogil:
            for row in range(self.weights.shape[0]):
                for at in range(self.row_starts[row], self.row_starts[row + 1]):
                    rule = self.row_rules[at]
                    if self.chosen[rule]:
                        self.tallies[row, self.labels[rule]] += self.votes[rule]
                        if at < self.other_starts[row]:
                            self._move(row, at, True)
                self._account(row, 1.0)

    def _move(self, row: int, at: int, chosen: bool) -> None:
        """Move one of a row's own rules from the spare ones to the chosen, or back."""
        edge = self.spare_starts[row] if chosen else self.spare_starts[row] - 1
        self.row_rules[at], self.row_rules[edge] = self.row_rules[edge], self.row_rules[at]
        self.spare_starts[row] += 1 if chosen else -1

    def _loss(self, row: int, label: int) -> float:
        return self.losses[self.classes[row], label] if label >= 0 else 1.0  # an uncovered row is an error

    def _account(self, row: int, sign: float) -> None:
        """Add a row's part in the errors and the effects, or take it out."""
        top = second = -1
        for k in range(self.tallies.shape[1]):
            if self.tallies[row, k] > (self.tallies[row, top] if top >= 0 else 0):
                top, second = k, top
            elif self.tallies[row, k] > (self.tallies[row, second] if second >= 0 else 0):
                second = k
        weight = sign * self.weights[row]
        self.errors += weight * self._loss(row, top)
        if (
            top >= 0
            and self.tallies[row, top] - (self.tallies[row, second] if second >= 0 else 0) > MAX_VOTES
        ):
            return
        if top == self.classes[row]:
            self._add_effects(row, self.row_starts[row], self.spare_starts[row], top, second, weight)
            self._add_effects(row, self.other_starts[row], self.row_starts[row + 1], top, second, weight)
        else:
            self._add_effects(row, self.row_starts[row], self.row_starts[row + 1], top, second, weight)

    def _add_effects(self, row: int, first: int, end: int, top: int, second: int, weight: float) -> None:
        loss = self._loss(row, top)
        for at in range(first, end):
            rule = self.row_rules[at]
            label = self.labels[rule]
            if (label == top) != (self.chosen[rule] != 0):
                continue  # more votes for the winner, or fewer for a loser
            tally = self.tallies[row, label] + (-self.votes[rule] if self.chosen[rule] else self.votes[rule])
            winner = second if label == top else top
            if winner < 0:
                winner = label if tally > 0 else -1
            elif tally > self.tallies[row, winner] or (tally == self.tallies[row, winner] and label < winner):
                winner = label
            self.effects[rule] += weight * (self._loss(row, winner) - loss)

    def _toggle(self, rule: int) -> None:
        for at in range(self.rule_starts[rule], self.rule_starts[rule + 1]):
            self._account(self.rule_rows[at], -1.0)
        self.chosen[rule] = 1 - self.chosen[rule]
        for at in range(self.rule_starts[rule], self.rule_starts[rule + 1]):
            row = self.rule_rows[at]
            self.tallies[row, self.labels[rule]] += (
                self.votes[rule] if self.chosen[rule] else -self.votes[rule]
            )
            if self.labels[rule] == self.classes[row]:
                listed = self.spare_starts[row] if self.chosen[rule] else self.row_starts[row]
                while self.row_rules[listed] != rule:
                    listed += 1
                self._move(row, listed, self.chosen[rule])
            self._account(row, 1.0)

    def _bits(self, lengths: float, errors: float) -> float:
        """In hundredths, rounded, so that noise cannot drive the descent."""
        bits = (
            THEORY_SHARE * max(0.0, lengths)
            + errors * self.error_bits
            + (self.total - errors) * self.right_bits
        )
        return floor(100 * bits + 0.5)

    def step(self) -> bool:
        """Make the best change, if an addition saves bits or a removal costs none. Say whether one did."""
        with cython.nogil:
            count = 0
            lengths = 0.0
            for rule in range(self.labels.shape[0]):
                if self.chosen[rule]:
                    count += 1
                    lengths += self.lengths[rule] - self.logs[count]  # their order need not be sent
            best = -1
            best_bits = self._bits(lengths, self.errors)
            for rule in range(self.labels.shape[0]):
                errors = self.errors + self.effects[rule]
                if rule == self.last:
                    continue
                if self.chosen[rule]:
                    bits = self._bits(lengths - self.lengths[rule] + self.logs[count], errors)
                    if bits <= best_bits:
                        best = rule
                        best_bits = bits
                elif self.errors >= MIN_ERRORS:
                    bits = self._bits(lengths + self.lengths[rule] - self.logs[count + 1], errors)
                    if bits < best_bits:
                        best = rule
                        best_bits = bits
            if best >= 0:
                self._toggle(best)
            self.last = best
        return best >= 0
