"""Pessimistic pruning with subtree raising.

Terms
    estimate   of errors on new rows: for a leaf, an upper confidence limit; for a subtree, its leaves' sum.
    raised     of a heavy child that is tried in its parent's place.
    pooled     of the light branches of a node, where the policy estimates them as one leaf.

Steps for one node
    1. On the way down, describe it by the training rows that now reach it, and send them to its children.
    2. On the way up, compare three estimates: as a leaf, as it is, and with all its rows in that child.
    3. Take the leaf, or else the child, unless a larger tree beats it by a margin.
    4. If that is the child, raise it, regrow its branches if asked to, and prune the node again.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.columns.presort import Presort
from gainwood.engine.params import GrowthParams
from gainwood.engine.tolerances import EMPTY_BRANCH, WEIGHT_SLACK

if not cython.compiled:
    from math import inf as INFINITY
    from math import pow, sqrt

    from gainwood.engine._growing_tree import GrowingTree
    from gainwood.engine.growth._descent import ARRIVING, DESCENDING, REGROWING, Descent
    from gainwood.engine.growth._summary import Summariser
    from gainwood.engine.params import HEAVIEST_CHILD, THRESHOLD

NEARLY_ONE = 0.9999  # shared rows that add up to this many errors are one error
DOUBTED_SHARE = 0.67  # of the right rows in a very small leaf, what a tempered estimate counts as errors
MARGIN = 0.1  # errors by which a larger tree must beat a smaller one
RAISED_CHILD_SHARE = 0.1  # of its parent's weight, what a child with a new test must hold
REGROWN_UNDER = 0.95  # of its parent's weight: a heavier child has seen nearly all the rows already


class Pessimism:
    """The upper confidence limit on a leaf's errors.

    A leaf may be too small for the limit to mean anything. All its weight then counts as errors or, if the
    estimate is `tempered`, its errors and two thirds of the rest.
    """

    def __init__(self, confidence: float, z: float, tempered: bool) -> None:
        self.confidence = confidence
        self.z = z
        self.tempered = tempered

    def charge(self, weight: float, errors: float) -> float:
        if weight < WEIGHT_SLACK:
            return 0.0
        if errors >= (NEARLY_ONE if self.tempered else 1.0) or (
            self.tempered and weight <= 1 and errors >= WEIGHT_SLACK
        ):
            return self._bound(weight, errors)
        flawless = weight * (1 - pow(self.confidence, 1 / weight))
        return flawless + errors * (self._bound(weight, 1.0) - flawless) if errors > 0 else flawless

    def _bound(self, weight: float, errors: float) -> float:
        if errors + 0.5 >= weight:
            return errors + DOUBTED_SHARE * (weight - errors) if self.tempered else max(weight, errors)
        errors += 0.5
        square = self.z * self.z
        spread = self.z * sqrt(errors * (1 - errors / weight) + square / 4)
        return weight * (errors + square / 2 + spread) / (weight + square)


class Pruner(Descent):
    """Prunes a growing tree in place, a few steps a call."""

    def __init__(
        self,
        params: GrowthParams,
        growing: GrowingTree,
        summariser: Summariser,
        pessimism: Pessimism,
        features: Array,
        presort: Presort,
        classes: Array,
        inverse_class_weight: Array,
    ) -> None:
        super().__init__(params, growing, features, presort, classes, inverse_class_weight)
        self.summariser = summariser
        self.pessimism = pessimism
        self.sums: Array = np.empty(growing.width)
        self.telling = False  # whether to work every estimate out in full, and list the decisions in `told`
        self.told: list[Array] = []

    def start(self, rows: Array, weights: Array, raising: bool, regrowing: bool, complete: bool) -> None:
        """The table is `complete` if no value is missing."""
        self.raising = raising
        self.regrowing = regrowing
        self.complete = complete
        self.regrow_at = -1
        self.load(rows, weights)

    def run(self, work: int) -> bool:
        """Go on until about `work` rows have been routed, or a node is to be regrown. Say if more is left."""
        self.work = work
        if self.regrow_at >= 0:
            self.regrow_at = -1
            self.n_visits -= 1
        with cython.nogil:
            while self.n_visits and self.work > 0 and self.regrow_at < 0:
                self._step()
        return self.n_visits > 0

    def rows_to_regrow(self) -> tuple[Array, Array, int]:
        """Return the rows, weights and depth from which the caller is to grow `regrow_at` afresh."""
        start = self.visits[self.n_visits - 1].start
        end = start + self.visits[self.n_visits - 1].length
        return np.array(self.rows[start:end]), np.array(self.weights[start:end]), self.n_visits - 1

    def _clear(self) -> None:
        for k in range(self.growing.width):
            self.sums[k] = 0.0

    def _add(self, start: int, size: int, share: float) -> None:
        if self.growing.width == 2:  # in registers, where no addition waits for memory
            one = self.sums[0]
            two = self.sums[1]
            for entry in range(start, start + size):
                weight = share * self.weights[entry]
                second = weight * self.classes[self.rows[entry]]
                one = one + (weight - second)
                two = two + second
            self.sums[0] = one
            self.sums[1] = two
            return
        for entry in range(start, start + size):
            self.sums[self.classes[self.rows[entry]]] += share * self.weights[entry]

    def _add_held(self, node: int) -> None:
        if self.adding:
            for k in range(self.growing.width):
                self.sums[k] += self.growing.sums[node * self.growing.width + k]

    def _estimate(self, weight: float) -> float:
        """Estimate the errors of a leaf with these `sums` and this weight (their total, if negative)."""
        label = 0
        total = 0.0
        for k in range(self.growing.width):
            total += self.sums[k]
            if self.sums[k] > self.sums[label] * (1 + WEIGHT_SLACK):
                label = k
        weight = total if weight < 0 else weight
        errors = max(0.0, weight - self.sums[label])
        if not self.costed:
            return self.pessimism.charge(weight, errors)
        # With costs on two classes, the doubt is about plain rows, and each doubtful one has its cost.
        errors *= self.inverse_class_weight[1 - label]
        return (
            self.pessimism.charge(self.sums[label] * self.inverse_class_weight[label] + errors, errors)
            / self.inverse_class_weight[1 - label]
        )

    def _leaf_estimate(self, visit: int) -> float:
        self._clear()
        self._add(self.visits[visit].start, self.visits[visit].length, 1.0)
        self._add_held(self.visits[visit].node)
        return self._estimate(-1.0)

    def _refill(self, visit: int) -> None:
        """Describe the node by the rows that now reach it, which `sums` holds. It keeps its first label."""
        node = self.visits[visit].node
        at = node * self.growing.width
        label = self.growing.states[node].label
        for k in range(self.growing.width):
            self.growing.sums[at + k] = self.sums[k]
            self.growing.counts[at + k] = self.sums[k] if self.summariser.has_unit_weights else 0.0
        if not self.summariser.has_unit_weights:
            for entry in range(
                self.visits[visit].start, self.visits[visit].start + self.visits[visit].length
            ):
                row = self.rows[entry]
                self.growing.counts[at + self.classes[row]] += (
                    self.weights[entry] / self.summariser.row_weights[row]
                )
        self.summariser.describe_classes(self.growing, node)
        if self.growing.nodes[node].n_children:
            self.growing.states[node].label = label

    def _is_pooled(self, branch: int) -> bool:
        return (
            self.params.policies.pools_light_branches
            and self.branches[branch].weight < self.params.least_branch
        )

    def _pool(self, visit: int) -> float:
        """Estimate all the pooled branches as one leaf."""
        first = self.visits[visit].first_branch
        n_missing = self.visits[visit].n_missing
        weight = share = 0.0
        for branch in range(first, first + self.growing.nodes[self.visits[visit].node].n_children):
            if self._is_pooled(branch) and self.branches[branch].weight >= EMPTY_BRANCH:
                if weight == 0:
                    self._clear()
                self._add(self.branches[branch].start, self.branches[branch].length, 1.0)
                self._add_held(self.growing.nodes[self.visits[visit].node].first_child + branch - first)
                weight += self.branches[branch].weight
                share += self.branches[branch].share
        if weight == 0:
            return 0.0
        self._add(self.visits[visit].start + self.visits[visit].length - n_missing, n_missing, share)
        return self._estimate(weight)

    def _open_trial(self, visit: int, raised: int) -> int:
        """With no shares to work out again, only the siblings' rows are sent, `adding` to the child's own."""
        start = self.visits[visit].start
        size = self.visits[visit].length
        top = self.visits[visit].top
        first_branch = self.visits[visit].first_branch
        self.adding = self.complete
        if not self.adding:
            return self._open(raised, start, size, top, first_branch)
        own = first_branch + raised - self.growing.nodes[self.visits[visit].node].first_child
        size -= self.branches[own].length
        self._reserve(top + size)
        for k in range(size):
            entry = start + k + (self.branches[own].length if start + k >= self.branches[own].start else 0)
            self.rows[top + k] = self.rows[entry]
            self.weights[top + k] = self.weights[entry]
        return self._open(raised, top, size, top + size, first_branch)

    def _try(self, visit: int, raised: int, limit: float) -> float:
        """Return the child's estimate on all the visit's rows, or any number over `limit` if it is."""
        self._open_trial(visit, raised)
        estimate = 0.0
        while self.n_visits > visit + 1 and estimate <= limit:
            last = self.n_visits - 1
            n_children = self.growing.nodes[self.visits[last].node].n_children
            if self.adding and self.visits[last].length == 0:
                estimate += self.growing.states[self.visits[last].node].estimate
                self.n_visits -= 1
            elif n_children == 0 or self.visits[last].length == 0:
                estimate += self._leaf_estimate(last)
                self.n_visits -= 1
            elif self.visits[last].stage == ARRIVING:
                self._partition(last)
                estimate += self._pool(last)
                self.visits[last].stage = DESCENDING
            elif self.visits[last].next_branch == n_children:
                self.n_visits -= 1
            elif self._is_pooled(self.visits[last].first_branch + self.visits[last].next_branch):
                self.visits[last].next_branch += 1
            else:
                self._descend(last)
        self.n_visits = visit + 1
        self.adding = False
        return estimate

    def _raised_child(self, node: int) -> int:
        """Return the child to try in the node's place, or -1."""
        feature = self.growing.tests[self.growing.nodes[node].first_test].feature
        raised = -1
        most = 0.0
        first = self.growing.nodes[node].first_child
        for child in range(first, first + self.growing.nodes[node].n_children):
            weight = self.growing.nodes[child].weight
            if self.params.policies.raises == HEAVIEST_CHILD:
                if weight > most - WEIGHT_SLACK:
                    raised = child
                    most = weight
            elif (
                self.growing.nodes[child].n_children
                and weight > most * (1 + WEIGHT_SLACK)
                and weight >= RAISED_CHILD_SHARE * self.growing.nodes[node].weight * (1 - WEIGHT_SLACK)
                and not (
                    self.features[feature].role == THRESHOLD
                    and self.growing.tests[self.growing.nodes[child].first_test].feature == feature
                )
            ):
                raised = child
                most = weight
        return raised if raised >= 0 and self.growing.nodes[raised].n_children else -1

    def _decide(self, visit: int) -> int:
        node = self.visits[visit].node
        as_leaf = self.visits[visit].as_leaf
        as_tree = self.visits[visit].as_tree
        if visit == 0 and self.params.first_split >= 0:
            self._close(as_tree)
            return 0
        margin = MARGIN + WEIGHT_SLACK
        raised = self._raised_child(node) if self.raising else -1
        limit = as_leaf - margin if as_leaf <= as_tree + margin else as_tree + margin
        as_raised_child = (
            self._try(visit, raised, INFINITY if self.telling else limit) if raised >= 0 else INFINITY
        )
        regrows = as_raised_child <= limit and self.regrowing and not self.visits[visit].second_pass
        regrows = (
            regrows and self.growing.nodes[raised].weight < REGROWN_UNDER * self.growing.nodes[node].weight
        )
        cuts = as_raised_child > limit and as_leaf <= as_tree + margin
        if self.telling:
            with cython.gil:
                self._tell(
                    "regrown"
                    if regrows
                    else "raised"
                    if as_raised_child <= limit
                    else "leaf"
                    if cuts
                    else "kept",
                    visit,
                    raised,
                    as_raised_child,
                )
        if as_raised_child > limit:
            if cuts:
                self.growing.nodes[node].n_children = 0
            self._close(as_leaf if cuts else as_tree)
            return 0
        self.visits[visit].stage = ARRIVING
        label = self.growing.states[node].label
        self.growing.copy_node(node, self.growing, raised)
        if regrows:
            self.growing.states[node].label = label
            self._partition(visit)
            self.visits[visit].stage = REGROWING
        self.visits[visit].second_pass = True
        return 0

    def _tell(self, action: str, visit: int, raised: int, as_raised_child: float) -> None:
        origin = self.growing.states[self.visits[visit].node].origin
        raised_origin = self.growing.states[raised].origin if raised >= 0 else -1
        self.told.append(
            (
                origin,
                action,
                raised_origin,
                self.visits[visit].as_leaf,
                self.visits[visit].as_tree,
                as_raised_child,
            )
        )

    def _close(self, estimate: float) -> None:
        self.n_visits -= 1
        self.growing.states[self.visits[self.n_visits].node].estimate = estimate
        parent = self.n_visits - 1
        if parent >= 0 and not self._is_pooled(
            self.visits[parent].first_branch + self.visits[parent].next_branch - 1
        ):
            self.visits[parent].as_tree += estimate

    def _step(self) -> int:
        visit = self.n_visits - 1
        node = self.visits[visit].node
        if self.visits[visit].stage == ARRIVING:
            self.visits[visit].as_leaf = self._leaf_estimate(visit)
            self._refill(visit)
            if self.growing.nodes[node].n_children == 0 or self.visits[visit].length == 0:
                self._close(self.visits[visit].as_leaf)
                return 0
            self._partition(visit)
            self.growing.nodes[node].saw_missing = self.visits[visit].n_missing > 0
            self.visits[visit].as_tree = self._pool(visit)
            self.visits[visit].stage = DESCENDING
        elif self.visits[visit].next_branch < self.growing.nodes[node].n_children:
            self._descend(visit)
            if self.visits[visit].stage == REGROWING:
                self.regrow_at = self.visits[visit + 1].node
        elif self.visits[visit].stage == REGROWING:
            self.visits[visit].stage = ARRIVING
        else:
            self._decide(visit)
        return 0
