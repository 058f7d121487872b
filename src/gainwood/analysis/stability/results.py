"""What `stability` returns, and how it reads."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from gainwood.arrays import Floats, Indices
from gainwood.data import Column
from gainwood.model.model import Model, require_single_tree
from gainwood.model.text.conditions import Cut, quote, value_text
from gainwood.model.text.numbers import counted, percent
from gainwood.model.text.tables import Grid, as_data, as_html, as_text

Verdict = Literal["firm", "toss-up", "outdone"]

FIRM = 0.8  # the support from which a column counts as the clear winner
FEW_FLIPS = 0.05
SMALL_SPREAD = 0.25  # of the standard deviation of the tree's answers over the rows
MAX_PRINTED = 31  # tests, and columns
MAX_NAMED = 4  # tests in one sentence


@dataclass(frozen=True)
class SplitSupport:
    """One test of the tree, on resamples of the rows that reach it.

    Attributes
    ----------
    support : float
        The share of the resamples in which its column gives the best test. Columns that tie share the win.
    rival : str or None
        The other column that wins most often or, if none ever does, that most often comes second.
    rival_support : float
        The share that the rival wins.
    """

    _column: Column = field(repr=False)
    support: float
    rival: str | None
    rival_support: float
    _range: tuple[Cut, Cut] | None = field(repr=False)

    @property
    def column(self) -> str:
        """The name of the column that the node tests."""
        return self._column.name

    @property
    def verdict(self) -> Verdict:
        """It is "firm" if its column wins 80% of the time, "outdone" if the rival does, or a "toss-up"."""
        if round(self.support, 9) >= FIRM:
            return "firm"
        return "outdone" if round(self.rival_support, 9) >= FIRM else "toss-up"

    @property
    def thresholds(self) -> tuple[Any, Any] | None:
        """The range that holds 90% of the column's best thresholds; None for levels."""
        if self._range is None:
            return None
        low, high = (cut.threshold for cut in self._range)
        if self._column.kind == "date":
            return np.datetime64(int(low * 1e6), "us"), np.datetime64(int(high * 1e6), "us")
        return low, high

    @property
    def range_text(self) -> str:
        """The same, written as the tree's conditions are; empty for levels."""
        ends = (cut.text(self._column) for cut in self._range or ())
        return " to ".join(dict.fromkeys(ends))

    def to_dict(self) -> dict[str, Any]:
        """Return it as plain values that JSON can hold."""
        ends = self.thresholds
        if self._range and self._column.kind == "date":
            low, high = (value_text(cut.threshold, self._column) for cut in self._range)
            ends = low, high
        names = ("column", "support", "rival", "rival_support", "verdict")
        return {name: getattr(self, name) for name in names} | {"thresholds": as_data(ends)}


class Thresholds(NamedTuple):
    """An item for each threshold on one of the user's number or date columns."""

    features: Indices
    values: Floats
    shares: Floats  # of the tree's rows, those that reach the test

    @staticmethod
    def joined(parts: list["Thresholds"]) -> "Thresholds":
        return Thresholds(*map(np.concatenate, zip(*parts, strict=True)))


def thresholds_in(model: Model) -> Thresholds:
    tree = require_single_tree(model, "stability").tree
    inner = np.flatnonzero(tree.nodes["n_children"])
    tests = tree.tests[tree.nodes["first_test"][inner]]
    is_plain = np.array(
        [not (each.has_levels or each.withheld or each.formula) for each in model.schema.columns]
    )
    kept = is_plain[tests["feature"]] & np.isfinite(tests["threshold"])
    shares = tree.nodes["weight"][inner] / tree.nodes["weight"][0]
    return Thresholds(tests["feature"][kept], tests["threshold"][kept], shares[kept])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Stability:
    """How much a tree depends on the rows that it happened to get. `str()` gives tables and a verdict.

    Attributes
    ----------
    model : Model
        The tree itself, whose node numbers these are.
    n_resamples, n_rows : int
        The number of refits, and of the rows that their halves were drawn from.
    flip_rate : float or None
        The chance that two refits decide differently a row that neither saw. None for a number.
    spread : float
        The standard deviation, over refits, of an unseen row's probability or number, as a root mean square
        over the rows. With more than two classes, it is the root of half the sum of their variances.
    columns : dict
        By column name, the share of the refits that test it; most used first.
    splits : dict
        By inner node, its `SplitSupport`, which also names the nearest rival.
    """

    model: Model
    n_resamples: int
    n_rows: int
    flip_rate: float | None
    spread: float
    columns: dict[str, float]
    splits: dict[int, SplitSupport]
    _answer_spread: float
    refit_thresholds: Thresholds  # for the chart

    @property
    def support(self) -> dict[int, float]:
        """By inner node, the share of resamples of its rows in which its column gives the best test."""
        return {node: split.support for node, split in self.splits.items()}

    @property
    def thresholds(self) -> dict[int, tuple[Any, Any]]:
        """By node with a threshold, the range that holds 90% of that column's best thresholds."""
        ranges = ((node, split.thresholds) for node, split in self.splits.items())
        return {node: ends for node, ends in ranges if ends and self.model.nodes[node].threshold is not None}

    def to_dict(self) -> dict[str, Any]:
        """Return the figures as plain values that JSON can hold. Node numbers become text."""
        splits = {node: split.to_dict() for node, split in self.splits.items()}
        names = ("n_resamples", "n_rows", "flip_rate", "spread", "columns", "support")
        figures = {name: getattr(self, name) for name in names}
        figures["thresholds"] = {node: splits[node]["thresholds"] for node in self.thresholds}
        data: dict[str, Any] = as_data(figures | {"splits": splits, "summary": list(self._sentences())})
        return data

    def __repr__(self) -> str:
        return as_text(self._heading(), [self._split_grid(), self._column_grid()], self._sentences())

    def _repr_html_(self) -> str:
        return as_html(self._heading(), [self._split_grid(), self._column_grid()], self._sentences())

    def _heading(self) -> str:
        refits = f"{self.n_resamples:,} refits, each on half of {counted(self.n_rows)}"
        return f"Stability of the {self.model.headline()}; {refits}"

    def _split_grid(self) -> Grid:
        grid = [["test", "support", "verdict", "nearest rival", "threshold"]]
        for node, split in list(self.splits.items())[:MAX_PRINTED]:
            rival = "" if split.rival is None else f"{quote(split.rival)} {percent(split.rival_support)}"
            grid.append([self._name(node), percent(split.support), split.verdict, rival, split.range_text])
        if n_more := len(self.splits) - (len(grid) - 1):
            grid.append([f"and {n_more:,} more", "", "", "", ""])
        return grid if self.splits else []

    def _column_grid(self) -> Grid:
        used = [[quote(name), percent(share)] for name, share in self.columns.items() if share]
        if used[MAX_PRINTED:]:
            used[MAX_PRINTED:] = [[f"and {len(used) - MAX_PRINTED:,} more", ""]]
        return [["column", "refits that test it"], *used] if used else []

    def _name(self, node: int) -> str:
        return f"#{node} {quote(self.splits[node].column)}"

    def _sentences(self) -> Iterator[str]:
        if not self.splits:
            yield "The tree has no test."
        leads = {
            "firm": "Firm, since the column wins at least 80% of the resamples",
            "toss-up": "A toss-up, since no column does",
            "outdone": "Outdone as a single test, though the tests below may make up for it",
        }
        for verdict, lead in leads.items():
            names = [self._name(node) for node, split in self.splits.items() if split.verdict == verdict]
            if verdict == "firm" and self.splits and not names:
                yield "No test is firm, which takes a column that wins at least 80% of the resamples."
            if names[MAX_NAMED + 1 :]:
                names[MAX_NAMED:] = [f"and {len(names) - MAX_NAMED:,} more"]
            if names:
                yield f"{lead}: {', '.join(names)}."
        yield from self._answer_sentences()

    def _answer_sentences(self) -> Iterator[str]:
        is_steady = self.spread <= SMALL_SPREAD * self._answer_spread
        if self.flip_rate is None:
            yield (
                f"From one sample to another, a new row's prediction varies by about {_rounded(self.spread)},"
                f" where those of different rows vary by {_rounded(self._answer_spread)}."
            )
        else:
            yield (
                f"Trees from two samples decide about {percent(self.flip_rate)} of new rows differently,"
                f" and a row's probability varies by about {100 * self.spread:.1f} points."
            )
        has_few_flips = self.flip_rate is not None and self.flip_rate <= FEW_FLIPS
        if is_steady and (has_few_flips or self.flip_rate is None):
            yield "So the choice of tests matters little to the answers."
        elif has_few_flips:
            yield "So the choice of tests matters little to the decisions, but it does to the probabilities."
        else:
            yield "So the choice of tests matters: other rows would give many a row another answer."


def _rounded(number: float) -> str:
    return value_text(float(f"{number:.3g}"), Column(""))
