"""The picture of a model."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from matplotlib.figure import Figure

from gainwood.analysis.new_rows import positive_of
from gainwood.analysis.stability.results import Stability
from gainwood.errors import GainwoodError, option
from gainwood.model.model import Model, require_single_tree
from gainwood.model.rounding import with_round_thresholds
from gainwood.model.text.labels import member_of
from gainwood.model.unwrapping import model_of
from gainwood.pictures.canvas import Destination, Frame, check_destination, house_style, inline_svg, saved
from gainwood.pictures.cards import Cards, RateCards
from gainwood.pictures.histograms import Histograms
from gainwood.pictures.inputs import chosen_colours, labelled, one_row
from gainwood.pictures.rule_table import draw_rules
from gainwood.pictures.support import SupportCards
from gainwood.pictures.survival import SurvivalCards
from gainwood.pictures.tree_picture import draw_tree


def plot(
    model: Any,
    path: Destination = None,
    *,
    max_depth: int | None = None,
    row: Any = None,
    data: Any = None,
    colours: Mapping[Any, Any] | None = None,
    size: str | tuple[float, float] | None = None,
    member: int | None = None,
    positive: Any = None,
    title: str | None = None,
    ax: Any = None,
) -> Figure:
    """Draw a tree. A rule set is drawn as a table, and a survival tree has a curve in each leaf.

    Parameters
    ----------
    model : Model, fitted estimator or Stability
        What to draw. The result of `stability` gives its tree, with each test's support.
    path : str or path, default=None
        A .svg, .png or .pdf file to write. Leave it out to show the picture in a notebook.
    max_depth : int, default=None
        Collapse the branches below this depth. None collapses the branches that gain least, until at most 64
        leaves are left and the text is legible at `size`.
    row : dict, list, table of one row or int, default=None
        Highlight this row's path, which is never collapsed. A number is a position in `data`, from 0.
    data : (X, y) or table with the target in it, default=None
        Add a class histogram of these rows to each split, with the threshold marked. In regression, it is a
        scatter plot of the target against the column. Every count and share is then of these rows. Outliers
        are drawn at the end of the axis, marked ≤ or ≥. Rows are weighted by the column that the model was.
    colours : dict, default=None
        Colours for some or all of the classes, such as `{"bad": "red"}`. The defaults are colour-blind-safe,
        and distinct for up to seven classes.
    size : "16:9" or (width, height), default=None
        A slide, or a size in inches. None is as large as the text needs.
    member : int, default=None
        Which member of an ensemble to draw, counted from 1. None is the first.
    positive : class label, default=None
        Show this class's rate in every node, on one colour scale, with the node's share of the rows.
    title : str, default=None
        Replaces the default title.
    ax : matplotlib Axes, default=None
        Draw in these axes, at their size.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The picture.

    Notes
    -----
    A picture holds at most 400 leaves or rules. Histograms use a fixed sample of at most 100,000 rows.

    For Chinese, Japanese or Korean names in PNG and PDF, install a font such as Noto Sans CJK. SVG keeps text
    as text, so the browser supplies those characters.
    """
    stability = model if isinstance(model, Stability) else None
    model = model_of(model) if stability is None else stability.model
    if stability is not None and positive is not None:
        raise GainwoodError("the picture of a tree's support takes no positive class")
    check_destination(path)
    if max_depth is not None and not (isinstance(max_depth, Integral) and max_depth >= 0):
        raise GainwoodError(f"{option('max_depth')} must be a whole number, 0 or more, not {max_depth!r}")
    predictor, usual_title = member_of(model, member)
    title = usual_title if title is None else str(title)
    palette = chosen_colours(model, colours)
    frame = Frame.of(size, ax)
    rounded = model.findings.get("round_thresholds", [])
    with house_style():
        if (tree := predictor.only_tree) is None:
            if any(option is not None for option in (max_depth, row, data, positive)):
                raise GainwoodError(
                    "a depth, a row, data and a positive class apply to trees, and this model has rules"
                )
            return saved(draw_rules(predictor, rounded, title, palette, frame), path)
        charts = None if data is None else Histograms(tree, labelled(model, data), palette)
        parts = tree, palette, charts, None if row is None else one_row(model, row, data)
        position = None if positive is None else positive_of(model, positive)
        cards: Cards
        if stability is not None:
            cards = SupportCards(stability, *parts)
        elif tree.extras.life_table is not None:
            cards = SurvivalCards(tree.extras.life_table, *parts)
        elif position is None:
            cards = Cards(*parts)
        else:
            cards = RateCards(position, palette[position] if colours else None, *parts)
        if row is None:  # a new row can lie between a threshold and its rounding
            cards.worded_tree = with_round_thresholds(tree.tree, rounded, model.schema)
        return saved(draw_tree(cards, title, max_depth, frame), path)


def numbered_svg(model: Model, numbers: list[int]) -> str:
    """The tree as HTML, under the editor's numbers. With two classes, it shows the positive one's rate."""
    parts = require_single_tree(model, "the editor"), chosen_colours(model, None), None, None
    with house_style():
        cards = (
            RateCards(positive_of(model, None) or 0, None, *parts)
            if len(model.classes) == 2
            else Cards(*parts)
        )
        cards.numbers = numbers
        return inline_svg(draw_tree(cards, model.headline(), None, Frame()))
