"""Draws a rule set as a table, since rules overlap and have no tree to show."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from matplotlib.figure import Figure

from gainwood.errors import GainwoodError
from gainwood.model.predict.predictor import Predictor
from gainwood.model.rounding import ROUNDED, with_round_thresholds
from gainwood.model.rule_set import RuleSet
from gainwood.model.text.conditions import all_of, quote, rule_conditions
from gainwood.model.text.labels import tint
from gainwood.model.text.summary import rule_supports
from gainwood.pictures.canvas import MUTED, Frame, Line, extent, wrapped
from gainwood.pictures.page import Page

MAX_RULES = 400
HEADINGS = ("Rule", "If", "Then", "Right in", "Confidence", "Lift")
ROOMS = (60, 440, 170, 170, 100, 100)
PAD_X = 10.0
PAD_Y = 5.0
NOTE = "A row can meet several rules, which then vote by their confidence."


def draw_rules(
    predictor: Predictor, rounded: list[Any], title: str, colours: Sequence[str], frame: Frame
) -> Figure:
    (rule_set,) = predictor.rule_sets
    if len(rule_set.rules) > MAX_RULES:
        raise GainwoodError(f"a picture holds at most {MAX_RULES} rules, and there are {predictor.size()}")
    worded = with_round_thresholds(rule_set, rounded, predictor.schema)
    rows = [[[Line(heading, 10, True, MUTED)] for heading in HEADINGS]]
    for texts in _texts(predictor, worded):
        cells = zip(texts, ROOMS, HEADINGS, strict=True)
        rows.append([wrapped(text, room, bold=heading == "Then") for text, room, heading in cells])
    widths = [max(extent(cell)[0] for cell in column) + 2 * PAD_X for column in zip(*rows, strict=True)]
    heights = [max(extent(cell)[1] for cell in row) + 2 * PAD_Y for row in rows]
    page = Page((sum(widths), sum(heights)), title, [], [NOTE] if worded is rule_set else [NOTE, ROUNDED])
    canvas = page.canvas(frame)
    left, top = page.origin
    for row, height, label in zip(
        rows, heights, [None, *rule_set.rules["label"], rule_set.default], strict=True
    ):
        if label is not None:
            canvas.block((left, top + 1), (sum(widths), height - 2), tint(colours[label], 0.12))
            canvas.block((left, top + 1), (4, height - 2), colours[label])
        for cell, x in zip(row, accumulate(widths, initial=left), strict=False):
            canvas.write(cell, x + PAD_X, top + PAD_Y, "left")
        top += height
    return canvas.figure


def _texts(predictor: Predictor, rule_set: RuleSet) -> list[tuple[str, ...]]:
    classes = predictor.target.levels
    supports = rule_supports(rule_set, predictor.class_weights, predictor.target)
    texts: list[tuple[str, ...]] = []
    for index, rule in enumerate(rule_set.rules):
        conditions = all_of(list(map(str, rule_conditions(rule_set, predictor.schema, index))))
        right = supports[index].phrases(short=True)[0]
        figures = (right, f"{rule['vote'] / 1000:.3f}", f"{rule['lift']:.1f}")
        texts.append((str(index + 1), conditions or "every row", quote(classes[rule["label"]]), *figures))
    return [*texts, ("", "no rule applies", quote(classes[rule_set.default]), "", "", "")]
