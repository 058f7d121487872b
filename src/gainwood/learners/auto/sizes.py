"""The rule for the automatic tree's size.

A size's gain is how much lower its held-out loss is than a single leaf's. The size of highest gain wins,
after each leaf is charged a small part of the best gain. Unless that gain is beyond chance, the tree is one
leaf. A user who gives a limit gets the size of highest gain, with no charge and no test of chance.
"""

import numpy as np
from numpy.typing import NDArray

from gainwood.learners.auto.scoring import CVScorer, FoldScores, Losses
from gainwood.learners.auto.teacher import N_TREES
from gainwood.model.findings import Findings, SizeFigures
from gainwood.model.text.numbers import counted

READABLE_LEAVES = 32
LEAVES_A_CLASS = 3
CHARGE = 1 / 9  # of the best gain, for as many leaves as the default allows
STANDARD_ERRORS = 1.5  # that put a gain beyond chance


def default_max_leaves(n_classes: int) -> int:
    return max(READABLE_LEAVES, LEAVES_A_CLASS * n_classes)


def sizes_up_to(limit: int) -> list[int]:
    """Return 1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, ..., and the limit itself."""
    ladder = {step << power for power in range(limit.bit_length()) for step in (4, 5, 6)}
    return sorted(size for size in ladder | {1, 2, 3, limit} if size <= limit)


def larger_sizes(limit: int) -> list[int]:
    """Return the sizes that show what a tree beyond the limit would gain."""
    return [size for size in (64, 128, 256, 512) if size > limit]


class SizeChoice:
    """`size` is the number of leaves that the rule picks."""

    def __init__(
        self,
        scorer: CVScorer,
        folds: list[FoldScores],
        max_leaves: int,
        is_default: bool,
        must_split: bool,
    ) -> None:
        self._scorer = scorer
        self._forest = Losses.joined([fold.forest for fold in folds])
        self._by_size = {size: Losses.joined([fold.trees[size] for fold in folds]) for size in folds[0].trees}
        self._baseline = self._by_size[1]
        largest = max(fold.trees[max_leaves].n_leaves for fold in folds)
        self._tried = [size for size in self._by_size if size < largest]
        self._tried.append(min(size for size in self._by_size if size >= largest))
        if must_split:
            self._tried = self._tried[1:] or [2]

        self._folds = folds
        self._charge = CHARGE / max_leaves if is_default else 0.0
        self.size = self._best_size(np.ones(len(self._baseline.loss), bool))
        is_beyond_chance = self._clearly_beats(self._by_size[self.size], self._baseline)
        if is_default and not must_split and not is_beyond_chance:
            self.size = 1

    def _best_size(self, row_mask: NDArray[np.bool_]) -> int:
        """By the test rows that the mask marks."""
        gains = {
            size: self._scorer.gain(self._by_size[size], self._baseline, row_mask) for size in self._tried
        }
        charge = self._charge * max(0.0, *gains.values())
        return max(gains, key=lambda size: gains[size] - charge * size)

    def _as_if_unchosen(self) -> Losses:
        """The winner's losses flatter it. Give each fold those of the size that the other folds pick."""
        if self.size == 1 or len(self._folds) == 1:
            return Losses.joined([fold.finished(self.size) for fold in self._folds])
        fold_of = np.repeat(range(len(self._folds)), [len(fold.forest.loss) for fold in self._folds])
        return Losses.joined(
            [fold.finished(self._best_size(fold_of != k)) for k, fold in enumerate(self._folds)]
        )

    def findings(self) -> Findings:
        chosen = self._by_size[self.size]
        reported = self._by_size | {self.size: self._as_if_unchosen()}
        findings = Findings(
            tried=[self._tree_figures(size, reported[size]) for size in self._tried],
            chosen=self._tried.index(self.size),
            baseline=self._tree_figures(1, self._baseline),
        )
        best = max(self._by_size, key=lambda size: self._scorer.gain(self._by_size[size], chosen))
        if best > self.size and self._is_worth_suggesting(self._by_size[best], chosen):
            findings["larger"] = self._tree_figures(best, self._by_size[best])
        if self._is_worth_suggesting(self._forest, chosen):
            figures = self._scorer.figures(self._forest, self._baseline)
            findings["forest"] = {"description": f"a forest of {N_TREES} trees", **figures}
        return findings

    def _tree_figures(self, size: int, losses: Losses) -> SizeFigures:
        return {
            "description": f"the best tree of at most {counted(size, 'leaf', 'leaves')}",
            "max_leaves": size,
            **self._scorer.figures(losses, self._baseline),
        }

    def _clearly_beats(self, one: Losses, other: Losses) -> bool:
        error = self._scorer.standard_error(other.loss - one.loss)
        return self._scorer.gain(one, other) > STANDARD_ERRORS * error

    def _is_worth_suggesting(self, one: Losses, chosen: Losses) -> bool:
        """A gain in the rates is no use if it comes with worse decisions."""
        costs_less = self._scorer.mean(one.cost) <= self._scorer.mean(chosen.cost)
        return costs_less and self._clearly_beats(one, chosen)
