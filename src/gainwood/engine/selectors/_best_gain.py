"""The highest gain, as in ID3 and CART. A tie goes to the first column."""

from __future__ import annotations

import cython

if not cython.compiled:
    from gainwood.engine.params import NO_GAIN, OUTSCORED, TIED
    from gainwood.engine.selectors._selector import Selector


class BestGain(Selector):
    name = "best_gain"
    by_gain_alone = True

    def choose(self, weight: float, tolerance: float) -> int:
        least = self.candidates.least_gain(tolerance)
        chosen = -1
        best_gain = 0.0
        for k in range(self.candidates.n_entered):
            feature = self.candidates.entered[k]
            if (
                self.candidates.best[feature].verdict != OUTSCORED
                or self.candidates.best[feature].n_children == 0
            ):
                continue
            gain = self.candidates.net_gain(feature)
            if gain < least:
                self.candidates.best[feature].verdict = NO_GAIN
            elif chosen < 0 or gain > best_gain + tolerance:
                chosen = feature
                best_gain = gain
        if self.candidates.exhaustive and chosen >= 0:
            self._mark_ties(chosen, best_gain - tolerance)
        return chosen

    def _mark_ties(self, chosen: int, tying_gain: float) -> None:
        for k in range(self.candidates.n_entered):
            feature = self.candidates.entered[k]
            if feature <= chosen or self.candidates.best[feature].verdict != OUTSCORED:
                continue
            if self.candidates.best[feature].n_children and self.candidates.net_gain(feature) >= tying_gain:
                self.candidates.best[feature].verdict = TIED
