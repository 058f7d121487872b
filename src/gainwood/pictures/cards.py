"""The box of each node: what it holds, how large that makes it, and how it is drawn."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gainwood.caching import cached_property
from gainwood.data import Table
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.text.conditions import Condition, class_text, quote, value_text
from gainwood.model.text.labels import PALETTE, RateScale, tint
from gainwood.model.text.numbers import counted, percent
from gainwood.model.text.summary import NodeSummary
from gainwood.pictures.canvas import FAINT, INK, MUTED, Canvas, Line, Point, extent, wrapped
from gainwood.pictures.histograms import CHART, Histograms

PAD_X = 8.0
PAD_Y = 5.0
BAR = 6.0
NAME_ROOM = 170.0
MAX_TERMS = 5  # of a formula, after its constant


@dataclass(frozen=True)
class Card:
    node: int
    summary: NodeSummary
    lines: list[Line]
    is_test: bool  # False for a leaf, and for a node whose branches are folded away
    size: Point


class Cards:
    """`row` is the one to highlight, if any. With `charts`, every figure is of their rows."""

    bar_height = BAR

    def __init__(
        self, predictor: TreePredictor, colours: Sequence[str], charts: Histograms | None, row: Table | None
    ) -> None:
        self.predictor = predictor
        self.tree = predictor.tree
        self.colours = colours
        self.charts = charts
        self.row = row
        self.numbers: Sequence[int] = range(len(self.tree.nodes))
        self.path = set() if row is None else set(predictor.router.visits(row.values)[1].tolist())
        self.worded_tree = self.tree  # whose thresholds label the edges
        figures = predictor.figures.recounted(charts.counts, charts.weights) if charts else predictor.figures
        self.figures = replace(figures, is_rounded=True)

    @cached_property
    def leaves_below(self) -> list[int]:
        counts: list[int] = (self.tree.nodes["n_children"] == 0).astype(int).tolist()
        for node, parent in reversed(list(enumerate(self.tree.parents.tolist()))[1:]):
            counts[parent] += counts[node]
        return counts

    def card(self, node: int, is_test: bool) -> Card:
        summary = self.figures.summary(node)
        lines = self._lines(summary, is_test)
        if is_test and node in self.path:
            lines += wrapped(f"this row: {self._cell(node)}", NAME_ROOM, 9.5, bold=True)
        width, height = extent(lines)
        if not is_test:
            height += self.bar_height
        elif self.charts:
            width, height = max(width, CHART[0]), height + CHART[1]
        return Card(node, summary, lines, is_test, (max(width, 40) + 2 * PAD_X, height + 2 * PAD_Y))

    def _lines(self, summary: NodeSummary, is_test: bool) -> list[Line]:
        if is_test:
            lines = wrapped(summary.test, NAME_ROOM, 12, bold=True) + self._small(summary.significance, INK)
            support = summary.inner_lines
        else:
            lines = self._outcome_lines(summary.outcome)
            support = summary.support_lines
        texts = [
            f"#{self.numbers[summary.node]} · {support[0]}",
            *support[1:],
            *self._remarks(summary, is_test),
        ]
        return lines + self._small(texts, MUTED)

    def _outcome_lines(self, outcome: str) -> list[Line]:
        """A formula reads best with a term on each line."""
        terms = re.split(r" (?=[+-] \d)", outcome)
        if len(terms) == 1 or not self.tree.formulas:
            return wrapped(outcome, NAME_ROOM, 12, bold=True)
        n_more = len(terms) - 1 - MAX_TERMS
        if n_more > 1:
            terms[-n_more:] = [f"and {n_more} more terms"]
        return [line for term in terms for line in wrapped(term, 1.5 * NAME_ROOM, 10.5)]

    def _remarks(self, summary: NodeSummary, is_test: bool) -> list[str]:
        stopped = self.figures.stopped
        if is_test and stopped.has_rows(summary.node):
            return [
                f"{summary.outcome_beside_figure} for {counted(stopped.rows(summary.node))} with no branch"
            ]
        if summary.test and not is_test:
            return [f"+ {self.leaves_below[summary.node]:,} leaves folded"]
        return []

    def _small(self, texts: list[str], colour: str) -> list[Line]:
        return [line for text in texts for line in wrapped(text, NAME_ROOM, 9.5, colour=colour)]

    def legend(self) -> list[tuple[str, str]]:
        if self.colours:
            return list(zip(map(quote, self.predictor.target.levels), self.colours, strict=True))
        answers = [float(self.tree.values[node, 0]) for node in self.extremes]
        return [
            (f"{word} value, {self.figures.wording.answer_text(self.figures, answer)}", self.colour(node))
            for word, node, answer in zip(("lowest", "highest"), self.extremes, answers, strict=True)
        ]

    def _fill(self, card: Card) -> tuple[str, str]:
        """Return a box's colour and its border's."""
        colour = self.colour(card.node)
        if card.is_test:
            return "white", MUTED
        return tint(colour, 0.16 if self.figures.has_rows(card.node) else 0), colour

    def draw(self, canvas: Canvas, card: Card, corner: Point, edges: Sequence[Condition]) -> None:
        """Tests are white and rounded, and leaves coloured and square. Folded nodes are a stack of leaves."""
        left, top = corner
        width, height = card.size
        fill, border = self._fill(card)
        if card.summary.test and not card.is_test:
            canvas.box((left + 3, top + 3), card.size, "white", border, 0.8)
        border, line = (INK, 2.4) if card.node in self.path else (border, 1)
        canvas.box(corner, card.size, fill, border, line, radius=9 if card.is_test else 0)
        bottom = canvas.write(card.lines, left + width / 2, top + PAD_Y)
        if self.bar_height and not card.is_test:
            self._bar(canvas, card, (left + 4, top + height - BAR - 4), width - 8)
        elif self.charts and card.is_test:
            self.charts.draw(canvas, (left + (width - CHART[0]) / 2, bottom + 1), card.node, edges)

    def colour(self, node: int) -> str:
        """That of the node's class or, in regression, darker for a higher value."""
        if not self.colours:
            return tint(PALETTE[0], 0.3 + 0.7 * self._rank(node))
        return self.colours[int(self.predictor.node_decisions[node])]

    @cached_property
    def extremes(self) -> tuple[int, int]:
        """The nodes of the lowest and the highest value, in regression."""
        return int(np.argmin(self.tree.values[:, 0])), int(np.argmax(self.tree.values[:, 0]))

    def _rank(self, node: int) -> float:
        low, high = self.tree.values[list(self.extremes), 0]
        return float((self.tree.values[node, 0] - low) / (high - low)) if high > low else 1

    def _bar(self, canvas: Canvas, card: Card, corner: Point, width: float) -> None:
        if self.colours:
            parts = list(zip(self.figures.shares(card.node).tolist(), self.colours, strict=True))
        else:
            parts = [(0.04 + 0.96 * self._rank(card.node), self.colour(card.node))]
        canvas.block(corner, (width, BAR), tint(FAINT, 0.4))
        x = corner[0]
        for share, colour in parts:
            if share > 0:
                canvas.block((x, corner[1]), (width * share, BAR), colour)
                x += width * share

    def _cell(self, node: int) -> str:
        assert self.row is not None
        feature = int(self.tree.tests["feature"][self.tree.nodes["first_test"][node]])
        column = self.row.schema.columns[feature]
        value = float(self.row.values[0, feature])
        if np.isnan(value):
            unseen = self.row.unseen.get(feature)
            return f"{quote(unseen[0])} (unseen)" if unseen else "missing"
        if width := self.row.narrow.get(feature):
            value = float(str(width(value)))  # as it was typed
        return quote(column.levels[int(value)]) if column.has_levels else value_text(value, column)


class RateCards(Cards):
    """Every node shows its share of the rows and its rate of one class, on one scale of colour."""

    bar_height = 0.0

    def __init__(self, positive: int, colour: str | None, *others: Any) -> None:
        super().__init__(*others)
        self.name = class_text(self.predictor.target.levels[positive])
        self.rates = self.figures.rates(positive)
        totals = self.figures.amounts.sum(axis=1)
        self.shares = totals / totals[0]
        self.scale = RateScale.over(self.rates[self.shares >= min(0.002, self.shares.max())])
        self.scale = replace(self.scale, colour=colour or self.scale.colour)

    def _lines(self, summary: NodeSummary, is_test: bool) -> list[Line]:
        node = summary.node
        headline = "no rows"
        if self.figures.has_rows(node):
            rate = self.rates[node]
            headline = f"{percent(rate, 1 if rate < 0.1 else 0)} {self.name}"
        lines = wrapped(headline, NAME_ROOM, 13, bold=True)
        size = f"#{self.numbers[node]} · {percent(self.shares[node])} of rows"
        lines += self._small([size, *self._remarks(summary, is_test)], INK)
        if is_test:
            lines += wrapped(summary.test, NAME_ROOM, 11, bold=True)
            return lines + self._small(summary.significance, INK)
        return lines + self._small([summary.verdict], INK)

    def _fill(self, card: Card) -> tuple[str, str]:
        return self.scale(self.rates[card.node]), MUTED

    def legend(self) -> list[tuple[str, str]]:
        (lowest, colour), *others = self.scale.steps()
        return [(f"{lowest} {self.name}", colour), *others]
