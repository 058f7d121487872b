"""One HTML file with a tree's stability, its two pictures and any alternatives."""

from html import escape

from matplotlib.figure import Figure

from gainwood.analysis.stability.changes import Alternatives
from gainwood.analysis.stability.results import Stability
from gainwood.pictures.canvas import inline_svg
from gainwood.pictures.curves import plot_curve
from gainwood.pictures.plotting import plot
from gainwood.pictures.thresholds import has_thresholds

STYLE = (
    "body { font-family: sans-serif; color: #1c2430; max-width: 75em; margin: 2em auto; padding: 0 1em }"
    " table { border-collapse: collapse; margin: 1em 0 } td, th { padding: 0.15em 0.8em; text-align: right }"
    " th:first-child { text-align: left }"
)


def stability_page(stability: Stability, alternatives: Alternatives | None) -> str:
    figures: list[Figure] = [plot(stability)]
    if has_thresholds(stability):
        figures.append(plot_curve("thresholds", model=stability))
    title = escape(f"Stability of the tree of {stability.model.target.name}")
    parts = [
        f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{STYLE}</style>',
        f"<main><h1>{title}</h1>",
        stability._repr_html_(),
        *(f"<div>{inline_svg(figure)}</div>" for figure in figures),
    ]
    if alternatives is not None:
        parts += ["<h2>Alternatives</h2>", alternatives._repr_html_()]
    return "\n".join([*parts, "</main></html>\n"])
