"""Where the refits put each column's thresholds."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gainwood.analysis.stability.results import Stability, Thresholds, thresholds_in
from gainwood.arrays import Floats
from gainwood.data import Column
from gainwood.errors import GainwoodError
from gainwood.model.text.conditions import quote, value_text
from gainwood.model.text.labels import PALETTE
from gainwood.model.text.numbers import DAY, percent
from gainwood.pictures.canvas import FAINT, MUTED, short

MAX_COLUMNS = 8
N_STEPS = 60  # between the first bar and the last
HEIGHT = 0.55  # of the tallest bar, where the columns are 1 apart
OWN = PALETTE[5]


def has_thresholds(stability: Stability) -> bool:
    return len(stability.refit_thresholds.values) > 0


class Strip(NamedTuple):
    """One column's histogram. Its ends are at 0 and 1 across the chart."""

    column: Column
    low: float
    high: float
    heights: Floats
    marks: Floats  # the tree's own thresholds

    @staticmethod
    def of(feature: int, column: Column, found: Thresholds, own: Thresholds) -> "Strip":
        values = found.values[found.features == feature]
        marks = own.values[own.features == feature]
        low = float(min(values.min(), marks.min(initial=np.inf)))
        high = float(max(values.max(), marks.max(initial=-np.inf)))
        if high == low:
            margin = DAY if column.kind == "date" else abs(low) / 10 or 1.0
            low -= margin
            high += margin
        bins = np.rint((values - low) / (high - low) * N_STEPS).astype(np.intp)
        heights = np.bincount(bins, found.shares[found.features == feature], N_STEPS + 1)
        return Strip(column, low, high, heights.astype(np.float64), marks)

    def across(self, values: Floats) -> Floats:
        return (values - self.low) / (self.high - self.low)

    def ticks(self) -> Floats:
        """Round numbers or, for dates, whole days."""
        unit = DAY if self.column.kind == "date" and self.high - self.low > DAY else 1
        locator = MaxNLocator(5, steps=[1, 2, 5, 10], integer=self.column.kind == "date")
        ticks = unit * np.asarray(locator.tick_values(self.low / unit, self.high / unit))
        return np.asarray(ticks[np.abs(self.across(ticks) - 0.5) < 0.52])


def draw_thresholds(axes: Axes, stability: Stability) -> None:
    """A histogram for each column, across its own range. Their heights are on one scale."""
    if not has_thresholds(stability):
        raise GainwoodError("no refit has a threshold on a column of numbers or dates, so there is no chart")
    found = stability.refit_thresholds
    own = thresholds_in(stability.model)
    totals = np.bincount(found.features, found.shares)
    features = np.argsort(-totals, kind="stable")[: min(MAX_COLUMNS, np.count_nonzero(totals))]
    strips = [Strip.of(k, stability.model.schema.columns[k], found, own) for k in features.tolist()]
    scale = HEIGHT / max(strip.heights.max() for strip in strips)
    labels = []
    for place, strip in enumerate(strips):
        _draw_strip(axes, strip, -place, scale)
        name = strip.column.name
        labels.append(f"{short(quote(name))}\nin {percent(stability.columns[name])} of refits")
    axes.set_yticks(HEIGHT / 2 - np.arange(len(labels)), labels, size=9)
    axes.set(xticks=[], xlim=(-0.06, 1.06), ylim=(0.6 - len(labels), HEIGHT + 0.15))
    axes.set_title("Where the thresholds fall")
    axes.set_xlabel("Each threshold counts for the share of the rows that reach it.", size=9, color=MUTED)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    handles, names = axes.get_legend_handles_labels()
    entries = dict(zip(names, handles, strict=True))
    axes.legend(entries.values(), entries, loc="lower right", bbox_to_anchor=(1, 1), ncols=2, fontsize=9)


def _draw_strip(axes: Axes, strip: Strip, base: float, scale: float) -> None:
    centres = np.linspace(0, 1, N_STEPS + 1)
    axes.bar(centres, scale * strip.heights, 0.9 / N_STEPS, base, color=PALETTE[0], label="the refits")
    axes.hlines(base, -0.02, 1.02, FAINT, lw=0.8, zorder=0)
    axes.vlines(strip.across(strip.marks), base - 0.06, base + HEIGHT, OWN, lw=1.4, label="the tree itself")
    ticks = strip.ticks()
    for tick, across in zip(ticks.tolist(), strip.across(ticks).tolist(), strict=True):
        text = value_text(float(f"{tick:.12g}"), strip.column)
        axes.text(across, base - 0.09, text, size=8, color=MUTED, ha="center", va="top")
