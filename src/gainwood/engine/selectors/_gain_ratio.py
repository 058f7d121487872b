"""The highest gain ratio among the columns that gain enough: by C4.5's rule, and by C5.0's.

A test's gain ratio is its gain, less its penalty, over its split information.
"""

from __future__ import annotations

import cython

from gainwood.engine.params import GrowthParams

if not cython.compiled:
    from math import log2

    from gainwood.engine.params import BELOW_AVERAGE, CHOSEN, NO_GAIN, OUTSCORED, TIED
    from gainwood.engine.selectors._selector import Selector

AVERAGE_SLACK = 0.001  # bits a case by which a gain may miss the average
RATIO_TIE = 1e-6  # gain ratios nearer than this are equal, and a ratio or split information under it is none
MIN_GAIN = 1e-4  # bits a case; a column that gains less does not count toward the floor
NAMING_SHARE = 0.9  # of the bits that name a column, what the floor asks its gain to repay
NEARLY = 0.999  # this share of the floor reaches it, and this share of the best ratio ties with it
CLEARLY = 1e-7  # by this share a ratio or gain is higher, and not just rounded otherwise
NO_AVERAGE = 1e300  # the gain asked of every column where none counts in the average


class GainRatio(Selector):
    score = "gain_ratio"

    @classmethod
    def reason(cls, verdict: int, params: GrowthParams, needed: float, penalty: float) -> str:
        if verdict == CHOSEN:
            return "chosen: best gain ratio of those with enough gain"
        if verdict != BELOW_AVERAGE:
            return super(GainRatio, cls).reason(verdict, params, needed, penalty)  # noqa: UP008
        if needed >= NO_AVERAGE:
            return "too many levels, and no other column sets an average gain"
        floor = "the MDL floor on gain" if params.mdl_part else "average gain"
        after = " after its penalty" if penalty else ""
        return f"below {floor}{after}: needs {{needed}}"


class RatioAboveAverage(GainRatio):
    """A column needs at least the average gain. A tie goes to the first column."""

    name = "ratio_above_average"

    def choose(self, weight: float, tolerance: float) -> int:
        total = 0.0
        count = 0
        for k in range(self.candidates.n_entered):
            feature = self.candidates.entered[k]
            if (
                self.candidates.best[feature].verdict == OUTSCORED
                and not self.candidates.features[feature].many_valued
            ):
                total += self.candidates.net_gain(feature) / weight
                count += 1
        self.candidates.needed = total / count - AVERAGE_SLACK if count else NO_AVERAGE
        chosen = -1
        best_ratio = 0.0
        for k in range(self.candidates.n_entered):
            feature = self.candidates.entered[k]
            if self.candidates.best[feature].verdict != OUTSCORED:
                continue
            split_info = self.candidates.best[feature].split_info
            ratio = self.candidates.net_gain(feature) / split_info if split_info >= RATIO_TIE else 0.0
            if self.candidates.net_gain(feature) / weight < self.candidates.needed:
                self.candidates.best[feature].verdict = BELOW_AVERAGE
            elif ratio > best_ratio + RATIO_TIE:
                chosen = feature
                best_ratio = ratio
            elif ratio <= RATIO_TIE:
                self.candidates.best[feature].verdict = NO_GAIN
            elif ratio >= best_ratio - RATIO_TIE:
                self.candidates.best[feature].verdict = TIED
        if self.candidates.exhaustive:
            for earlier in range(chosen):  # these tied with a column that then lost
                if self.candidates.best[earlier].verdict == TIED:
                    self.candidates.best[earlier].verdict = OUTSCORED
        return chosen


class RatioAboveFloor(GainRatio):
    """A column needs a floor of gain. A near tie goes to fewer branches, and then to more gain."""

    name = "ratio_above_floor"

    @classmethod
    def reason(cls, verdict: int, params: GrowthParams, needed: float, penalty: float) -> str:
        if verdict == TIED:
            return "a tie, which goes to fewer branches, then more gain, then the earlier column"
        return GainRatio.reason(verdict, params, needed, penalty)

    def choose(self, weight: float, tolerance: float) -> int:
        total = 0.0
        count = 0
        for k in range(self.candidates.n_entered):
            feature = self.candidates.entered[k]
            if self.candidates.best[feature].verdict != OUTSCORED:
                continue
            if self.candidates.net_gain(feature) < MIN_GAIN * weight:
                self.candidates.best[feature].verdict = NO_GAIN
            else:
                total += self.candidates.net_gain(feature)
                count += 1
        if count == 0:
            return -1
        floor = self.params.average_part * total / count + self.params.mdl_part * NAMING_SHARE * log2(count)
        self.candidates.needed = NEARLY * floor / weight
        chosen = -1
        best_ratio = 0.0
        for k in range(self.candidates.n_entered):
            feature = self.candidates.entered[k]
            if (
                self.candidates.best[feature].verdict != OUTSCORED
                or self.candidates.best[feature].split_info <= 0
            ):
                continue
            ratio = self.candidates.net_gain(feature) / self.candidates.best[feature].split_info
            if self.candidates.net_gain(feature) < NEARLY * floor:
                self.candidates.best[feature].verdict = BELOW_AVERAGE
            elif chosen < 0 or ratio > best_ratio * (1 + CLEARLY):
                chosen = feature
                best_ratio = ratio
            elif ratio > NEARLY * best_ratio:
                narrower = self.candidates.best[feature].width < self.candidates.best[chosen].width
                if narrower or (
                    self.candidates.best[feature].width == self.candidates.best[chosen].width
                    and self.candidates.net_gain(feature) > self.candidates.net_gain(chosen) * (1 + CLEARLY)
                ):
                    self.candidates.best[chosen].verdict = TIED
                    chosen = feature
                    best_ratio = ratio
                else:
                    self.candidates.best[feature].verdict = TIED
        return chosen
