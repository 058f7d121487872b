"""The boxes of a tree whose tests show their support."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gainwood.analysis.stability.results import Stability
from gainwood.model.text.conditions import Condition, quote
from gainwood.model.text.numbers import percent
from gainwood.model.text.summary import NodeSummary
from gainwood.pictures.canvas import FAINT, INK, MUTED, Canvas, Line, Point, wrapped
from gainwood.pictures.cards import BAR, NAME_ROOM, Card, Cards

RIVAL = "#8f9aa8"
OTHERS = "#e4e8ed"
BAR_ROOM = BAR + 4


class SupportCards(Cards):
    """A bar under each test parts the resamples among its column, the nearest rival and the others."""

    def __init__(self, stability: Stability, *others: Any) -> None:
        super().__init__(*others)
        self.splits = stability.splits

    def card(self, node: int, is_test: bool) -> Card:
        card = super().card(node, is_test)
        if not is_test:
            return card
        width, height = card.size
        return replace(card, size=(width, height + BAR_ROOM))

    def _lines(self, summary: NodeSummary, is_test: bool) -> list[Line]:
        lines = super()._lines(summary, is_test)
        if not is_test:
            return lines
        split = self.splits[summary.node]
        lines += wrapped(f"{split.verdict}: wins {percent(split.support)}", NAME_ROOM, 10.5, bold=True)
        details = []
        if split.range_text:
            details.append(f"threshold {split.range_text}")
        if split.rival is not None and split.rival_support:
            details.append(f"{quote(split.rival)} wins {percent(split.rival_support)}")
        return lines + self._small(details, MUTED)

    def _fill(self, card: Card) -> tuple[str, str]:
        if not card.is_test:
            return super()._fill(card)
        return "white", INK if self.splits[card.node].verdict == "firm" else FAINT

    def draw(self, canvas: Canvas, card: Card, corner: Point, edges: Sequence[Condition]) -> None:
        super().draw(canvas, card, corner, edges)
        if not card.is_test:
            return
        split = self.splits[card.node]
        start = (corner[0] + 8, corner[1] + card.size[1] - BAR - 6)
        width = card.size[0] - 16
        for share, colour in (1, OTHERS), (split.support + split.rival_support, RIVAL), (split.support, INK):
            canvas.block(start, (width * share, BAR), colour)

    def legend(self) -> list[tuple[str, str]]:
        return [
            *super().legend(),
            ("resamples that the test's column wins", INK),
            ("its nearest rival", RIVAL),
        ]
