"""The grouping of a column's levels: merge them step by step, and keep the best stage by gain ratio.

Terms
    host    a group's first bin, which holds its sums. A *guest* is merged into it.
    loss    the gain that merging two groups gives up.
    large   of a group that reaches `min_cases`. If just two do, they are not merged.

Steps
    1. Score the levels apart. Each stage is charged the bits that name its grouping.
    2. Merge the levels that have the same class shares, and score that.
    3. If too many groups are left, merge neighbours by class share until few enough are.
    4. Merge the pair of least loss and score the stage, down to two groups.
    5. Give the bins the branches of the best stage.
"""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.engine.params import GrowthParams

if not cython.compiled:
    from math import inf as INFINITY
    from math import log2

    from gainwood.engine.criteria._criterion import Criterion
    from gainwood.engine.params import OUTSCORED, TOO_FEW
    from gainwood.engine.split._levels import Bins

MAX_GROUPS = 256  # the greedy search is cubic, so it starts from no more than this
SLIVER = 1e-4  # a level of no more weight is absent, and a group may miss `min_cases` by as much
SCORE_TIE = 1e-9  # the ratios of two stages are equal within this
SAME_SHARE = 0.001  # two levels are alike if each class's share of them differs by no more
LOSS_TIE = 1e-4  # bits a case by which a later pair must lose less than an earlier one
PINSKER = 0.7213  # 1 / (2·ln 2), rounded down, as a lower bound must be


@cython.final
@cython.cclass
class Groups(Bins):
    """A group is known by its first bin, its *host*, which holds its sums. `groups` lists the hosts.

    `stirling[n, k]` is log2 of the number of ways to put n levels in k groups: the bits to name a grouping.
    """

    def __init__(self, criterion: Criterion, params: GrowthParams, max_bins: int, stirling: Array) -> None:
        super().__init__(criterion, params, max_bins)
        self.stirling = stirling
        self.most = min(max_bins, MAX_GROUPS)
        self.groups: Array = np.empty(max_bins, np.intc)
        self.hosts: Array = np.empty(max_bins, np.intc)
        self.merged_at: Array = np.empty(max_bins, np.intc)
        self.entropies: Array = np.empty(max_bins)
        self.weight_terms: Array = np.empty(max_bins)
        self.losses: Array = np.empty(self.most * self.most)
        self.row_least: Array = np.empty(self.most)
        self.is_exact: Array = np.empty(self.most * self.most, np.uint8)

    def group(self, node_weight: float) -> int:
        self.node_weight = node_weight
        self.current_gain = self.criterion.base
        self.best_score = -INFINITY
        self.n_groups = self.n_merges = n_large = 0
        for bin in range(self.count):
            self.hosts[bin] = -1
            if self.weights[bin] > SLIVER:
                self.groups[self.n_groups] = self.hosts[bin] = bin
                self.n_groups += 1
                n_large += self.weights[bin] >= self.params.least_branch
        if n_large == 0 or self.n_groups < 2:
            return TOO_FEW
        self.n_present = self.n_groups
        self.known_term = self.criterion.term(node_weight) - self.criterion.term(
            node_weight - self.criterion.weight
        )
        for k in range(self.n_groups):
            self.weight_terms[self.groups[k]] = self.criterion.term(self.weights[self.groups[k]])
            self.current_gain -= self._measure(self.groups[k])
        self._score(0)
        self._merge_equals()
        if self.n_merges and self._count_large() >= 2:
            self._score(1)
        if self.n_groups > self.most:
            self._coarsen()
        self._merge_greedily()
        self.n_children = 0
        for bin in range(self.count):
            if self.hosts[bin] < 0:
                self.branches[bin] = -1
            elif self.hosts[bin] != bin and self.merged_at[bin] < self.best_merges:
                self.branches[bin] = self.branches[self.hosts[bin]]
            else:
                self.branches[bin] = self.n_children
                self.n_children += 1
        return OUTSCORED

    def _measure(self, bin: int) -> float:
        """Note and return a group's entropy."""
        entropy = self.weight_terms[bin]
        for slot in range(self.criterion.n_present):
            entropy -= self.criterion.term(self.sums[bin * self.width + self.criterion.present[slot]])
        self.entropies[bin] = entropy
        return entropy

    def _merge(self, host: int, guest: int) -> None:
        for slot in range(self.criterion.n_present):
            k = self.criterion.present[slot]
            self.sums[host * self.width + k] += self.sums[guest * self.width + k]
        self.weights[host] += self.weights[guest]
        self.weight_terms[host] = self.criterion.term(self.weights[host])
        self.hosts[guest] = host
        self.merged_at[guest] = self.n_merges
        self.n_merges += 1

    def _drop_merged(self) -> None:
        count = 0
        for k in range(self.n_groups):
            if self.hosts[self.groups[k]] == self.groups[k]:
                self.groups[count] = self.groups[k]
                count += 1
        self.n_groups = count

    def _is_large(self, bin: int) -> bool:
        return self.weights[bin] >= self.params.min_cases - SLIVER

    def _count_large(self) -> int:
        count = 0
        for k in range(self.n_groups):
            count += self._is_large(self.groups[k])
        return count

    def _score(self, spare_level: int) -> None:
        """Keep the present grouping if it is the best so far; a later one wins a tie."""
        bits = split_terms = 0.0
        if self.n_groups < self.n_present:
            bits = (
                self.stirling[self.n_present, self.n_groups]
                if self.n_present < self.stirling.shape[0]
                else INFINITY
            )
        if bits == INFINITY:  # too many ways for a double to count
            bits = (self.n_present - self.n_groups + spare_level) * log2(self.n_groups)
        for k in range(self.n_groups):
            split_terms += self.weight_terms[self.groups[k]]
        score = (self.current_gain - bits) / (self.known_term - split_terms)
        if score >= self.best_score - SCORE_TIE:
            self.best_score = score
            self.best_merges = self.n_merges
            self.gain = self.current_gain
            self.split_terms = split_terms
            self.penalty = bits * self.node_weight / self.criterion.weight

    def _are_equal(self, host: int, guest: int) -> bool:
        slack = SAME_SHARE * self.weights[host] * self.weights[guest]
        for slot in range(self.criterion.n_present):
            k = self.criterion.present[slot]
            if (
                abs(
                    self.sums[host * self.width + k] * self.weights[guest]
                    - self.sums[guest * self.width + k] * self.weights[host]
                )
                > slack
            ):
                return False
        return True

    def _merge_equals(self) -> None:
        """Each group absorbs the later ones with its class proportions, within a bound on the work."""
        allowance = 64 * self.n_groups + 500_000
        for k in range(self.n_groups):
            host = self.groups[k]
            if self.hosts[host] == host and allowance > 0:
                allowance -= self.n_groups - k
                n_merges = self.n_merges
                for later in range(k + 1, self.n_groups):
                    guest = self.groups[later]
                    if self.hosts[guest] == guest and self._are_equal(host, guest):
                        self._merge(host, guest)
                if self.n_merges > n_merges:
                    self._measure(host)
        self._drop_merged()

    def _coarsen(self) -> None:
        """Line the groups up by their heaviest class and its share, and merge neighbours until few enough."""
        for k in range(self.n_groups):
            bin = self.order[k] = self.groups[k]
            most = 0.0
            for slot in range(self.criterion.n_present):
                share = self.sums[bin * self.width + self.criterion.present[slot]] / self.weights[bin]
                if share > most:
                    most = share
                    self.keys[bin] = slot + share
        self.sort(self.n_groups, 0.0)
        self.current_gain = self.criterion.base
        for part in range(self.most):
            first = part * self.n_groups // self.most
            end = (part + 1) * self.n_groups // self.most
            host = self.order[first]
            for k in range(first, end):
                host = min(host, self.order[k])
            for k in range(first, end):
                if self.order[k] != host:
                    self._merge(host, self.order[k])
            self.current_gain -= self._measure(host)
        self._drop_merged()

    def _loss(self, one: int, other: int) -> float:
        """Return the gain that merging two groups would lose."""
        joined = self.criterion.term(self.weights[one] + self.weights[other])
        for slot in range(self.criterion.n_present):
            k = self.criterion.present[slot]
            joined -= self.criterion.term(self.sums[one * self.width + k] + self.sums[other * self.width + k])
        return joined - self.entropies[one] - self.entropies[other]

    def _least_loss(self, one: int, other: int) -> float:
        """Return a bound under that loss, without logarithms: Pinsker's inequality for each group."""
        distance = 0.0
        for slot in range(self.criterion.n_present):
            k = self.criterion.present[slot]
            distance += abs(
                self.sums[one * self.width + k] * self.weights[other]
                - self.sums[other * self.width + k] * self.weights[one]
            )
        product = self.weights[one] * self.weights[other]
        return PINSKER * distance * distance / (product * (self.weights[one] + self.weights[other]))

    def _bound_pair(self, one: int, other: int) -> None:
        at = self.order[one] * self.most + self.order[other]
        self.losses[at] = self._least_loss(self.groups[one], self.groups[other])
        self.is_exact[at] = False
        self.row_least[self.order[one]] = min(self.row_least[self.order[one]], self.losses[at])

    def _cheapest_pair(self) -> int:
        """Return the places of the first pair that clearly loses least, as one * most + other; or -1."""
        guarded = self._count_large() == 2
        pair = -1
        bar = self.current_gain
        for one in range(self.n_groups):
            if self.row_least[self.order[one]] >= bar:
                continue
            row = self.order[one] * self.most
            least = INFINITY
            for other in range(one + 1, self.n_groups):
                at = row + self.order[other]
                if self.losses[at] < bar and not (
                    guarded and self._is_large(self.groups[one]) and self._is_large(self.groups[other])
                ):
                    if not self.is_exact[at]:
                        self.losses[at] = self._loss(self.groups[one], self.groups[other])
                        self.is_exact[at] = True
                    if self.losses[at] < bar:
                        pair = one * self.most + other
                        bar = self.losses[at] - LOSS_TIE * self.node_weight
                least = min(least, self.losses[at])
            self.row_least[self.order[one]] = least
        return pair

    def _merge_greedily(self) -> None:
        """`losses` is a table over the groups' first places in the list, which `order` remembers.

        It holds a pair's least loss until that is too low to rule the pair out. No loss in a row of the
        table is under its `row_least`.
        """
        if self.n_groups > 2:
            for k in range(self.n_groups):
                self.order[k] = k
                self.row_least[k] = INFINITY
                for earlier in range(k):
                    self._bound_pair(earlier, k)
        while self.n_groups > 2:
            pair = self._cheapest_pair()
            if pair < 0:
                return
            host = pair // self.most
            guest = pair % self.most
            loss = self.losses[self.order[host] * self.most + self.order[guest]]
            self.current_gain -= loss
            self.entropies[self.groups[host]] += self.entropies[self.groups[guest]] + loss
            self._merge(self.groups[host], self.groups[guest])
            self.n_groups -= 1
            for k in range(guest, self.n_groups):
                self.groups[k] = self.groups[k + 1]
                self.order[k] = self.order[k + 1]
            if self.n_groups > 2:
                for k in range(self.n_groups):
                    if k != host:
                        self._bound_pair(min(k, host), max(k, host))
            self._score(0)
