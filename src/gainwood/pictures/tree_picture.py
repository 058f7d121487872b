"""Draws a tree, from the top down or, if that lets the text be much larger, from left to right."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

from matplotlib.figure import Figure

from gainwood.errors import GainwoodError
from gainwood.model.rounding import ROUNDED
from gainwood.model.text.conditions import Condition, Path, edge_conditions, extended
from gainwood.model.text.labels import edge_label, tint
from gainwood.model.text.listing import SHARED_ROWS
from gainwood.model.text.numbers import stand_in_text, with_commas
from gainwood.model.text.summary import MIN_COUNT
from gainwood.pictures.canvas import FAINT, INK, SLIDE, Canvas, Frame, Point, extent, fitting_scale, wrapped
from gainwood.pictures.cards import Cards
from gainwood.pictures.layout import Slot, arrange, unfolded
from gainwood.pictures.page import Page

MAX_ENDS = 400  # leaves and folded nodes in one picture
BUDGETS = (64, 32, 24, 18, 15, 12, 10, 8, 6, 4)  # of ends, tried in turn until the text is legible
DEPTHS = (8, 6, 5, 4, 3, 2)
LEGIBLE = 0.75  # the least scale of a picture that is free to fold
FEW_LEAVES = 10
MIN_LEGIBLE = 0.45  # so few are worth smaller text
SIDEWAYS_GAIN = 1.25
LABEL_GAP = 3.0
WIDEST_EDGE = 13.0


class Way(NamedTuple):
    room: float  # for the width of an edge's label
    sideways: bool = False
    stacked: bool = False  # sideways with each label over its box, which suits a long chain of tests


WAYS = (Way(130), Way(250), Way(90), Way(130, sideways=True), Way(100, sideways=True, stacked=True))


def draw_tree(cards: Cards, title: str, max_depth: int | None, frame: Frame) -> Figure:
    def scale(drawing: Drawing) -> float:
        return fitting_scale(drawing.page.size, frame.inches or SLIDE)

    min_scale = LEGIBLE if cards.leaves_below[0] > FEW_LEAVES else MIN_LEGIBLE
    for opened in _foldings(cards, max_depth, frame.inches is not None):
        drawings = [Drawing(cards, opened, title, way) for way in WAYS]
        best = max(drawings, key=lambda each: min(scale(each), 1) / (SIDEWAYS_GAIN if each.sideways else 1))
        if frame.inches is None or scale(best) >= min_scale:
            break
    return best.draw(frame)


def _foldings(cards: Cards, max_depth: int | None, must_fit: bool) -> list[frozenset[int]]:
    """The sets of nodes that could be opened, from the one that shows most to the one that shows least."""
    tree = cards.tree
    limits = [(BUDGETS[0] if max_depth is None else len(tree.nodes), max_depth)]
    if must_fit and max_depth is None:
        limits += product(BUDGETS, DEPTHS)
    foldings = dict.fromkeys(frozenset(unfolded(tree, *limit, cards.path)) for limit in limits)
    n_ends = {opened: 1 + sum(len(tree.children(node)) - 1 for node in opened) for opened in foldings}
    if max(n_ends.values()) > MAX_ENDS:
        raise GainwoodError(f"a picture holds at most {MAX_ENDS} leaves; set a smaller max depth")
    return sorted(foldings, key=lambda opened: -n_ends[opened])


def _label(edge: Condition) -> str:
    if edge.column.kind == "number" and not edge.column.form:
        return with_commas(edge_label(edge))
    return edge_label(edge)


class Drawing:
    """An edge's label lies just before the node that it leads to, where no other edge or label can come."""

    def __init__(self, cards: Cards, opened: frozenset[int], title: str, way: Way) -> None:
        self.cards = cards
        self.tree = cards.tree
        self.sideways = way.sideways
        self.stacked = way.stacked
        self.edges: dict[int, Condition] = {}  # by the node that each leads to
        paths: dict[int, Path] = {0: {}}
        for node in sorted(opened):
            conditions = edge_conditions(cards.worded_tree, cards.predictor.schema, node, paths[node])
            for child, edge in zip(self.tree.children(node), conditions, strict=True):
                self.edges[child] = edge
                paths[child] = extended(paths[node], edge)
        self.boxes = {node: cards.card(node, node in opened) for node in paths}
        self.labels = {
            node: wrapped(_label(edge), way.room, 10.5, bold=node in cards.path)
            for node, edge in self.edges.items()
        }
        self.layout = arrange(self.tree, {node: self._slot(node) for node in self.boxes})
        body = self._turned(self.layout.across, self.layout.along)
        self.page = Page(body, title, cards.legend(), self._notes(opened))

    def draw(self, frame: Frame) -> Figure:
        canvas = self.page.canvas(frame)
        for node, card in self.boxes.items():
            if node:
                self._draw_edge(canvas, node)
            place = self.layout.places[node]
            corner = self._point(place.centre - self._turned(*card.size)[0] / 2, place.start)
            edges = [self.edges[child] for child in self.tree.children(node) if card.is_test]
            self.cards.draw(canvas, card, corner, edges)
        return canvas.figure

    def _turned(self, first: float, second: float) -> Point:
        """(x, y) for (across, along), and the other way round."""
        return (second, first) if self.sideways else (first, second)

    def _point(self, across: float, along: float) -> Point:
        x, y = self._turned(across, along)
        return self.page.origin[0] + x, self.page.origin[1] + y

    def _slot(self, node: int) -> Slot:
        box = self._turned(*self.boxes[node].size)
        label = self._turned(*extent(self.labels.get(node, [])))
        if self.stacked:
            return Slot(box[0] + 2 * (label[0] + LABEL_GAP), 0, max(box[1], label[1]))
        return Slot(max(box[0], label[0]), label[1] + 2 * LABEL_GAP if node else 0, box[1])

    def _draw_edge(self, canvas: Canvas, node: int) -> None:
        parent = int(self.tree.parents[node])
        source = self.layout.places[parent]
        place = self.layout.places[node]
        rows = self.boxes[node].summary.rows / max(self.boxes[0].summary.rows, MIN_COUNT)
        followed = node in self.cards.path
        colour = INK if followed else tint(FAINT, 0.6) if self.cards.path else FAINT
        middle = (source.departure + place.arrival) / 2
        slot = self._slot(node)
        leaving = (source.start + self._turned(*self.boxes[parent].size)[1] - 3, source.departure, middle)
        arriving = (middle, place.arrival, place.start - slot.label)
        points = [self._point(source.centre, along) for along in leaving]
        points += [self._point(place.centre, along) for along in arriving]
        width = 1.2 + WIDEST_EDGE * rows
        canvas.stroke(points, colour, width, joinstyle="round", snap=False, zorder=1.5 if followed else 1)
        height = extent(self.labels[node])[1]
        if self.stacked:
            x, y = self._point(place.centre - slot.across / 2, place.start + slot.box / 2)
        else:
            x, y = self._point(place.centre, place.start - slot.label / 2)
            y -= height / 2
        canvas.write(self.labels[node], x, y)

    def _notes(self, opened: frozenset[int]) -> list[str]:
        nodes = self.tree.nodes[sorted(opened)]
        charts = self.cards.charts
        tests = self.tree.tests[nodes["first_test"]]
        notes = {
            ROUNDED: (
                self.cards.worded_tree.tests["threshold"][nodes["first_test"]] != tests["threshold"]
            ).any(),
            SHARED_ROWS[-1]: self.cards.figures.counts_in_part(list(self.boxes)),
            "A row that lacks a tested value is sent on by other columns that agree with the test.": (
                (nodes["n_tests"] > 1) & (nodes["saw_missing"] > 0)
            ).any(),
            "Thresholds are soft: a row near one goes partly down each branch.": (
                tests["soft_low"] < tests["soft_high"]
            ).any(),
        }
        shown = [note for note, applies in notes.items() if applies]
        if charts:
            shown.insert(0, charts.note)
        if stand_ins := stand_in_text(self.tree, self.cards.predictor.schema):
            shown.append(stand_ins)
        return shown
