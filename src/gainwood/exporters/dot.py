"""A tree in Graphviz's dot language, in the words and colours of the pictures."""

import re

from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.text.conditions import walk
from gainwood.model.text.labels import PALETTE, class_colours, edge_label, member_of
from gainwood.model.text.summary import NodeFigures

LEAF_OPACITY = "55"  # of ff; pale enough for black text


def to_dot(model: Model, *, member: int | None = None) -> str:
    chosen, title = member_of(model, member)
    if (predictor := chosen.only_tree) is None:
        raise GainwoodError("dot draws a tree, and this model is made of rules; export it as 'rules'")
    colours = class_colours(model.target)
    lines = [
        f'graph [label={_label(title)}, labelloc=t, ordering=out, fontname="Helvetica"]',
        'node [shape=box, style="rounded,filled", fillcolor=white, fontname="Helvetica"]',
        'edge [fontname="Helvetica"]',
        _node(0, predictor.figures, colours),
    ]
    for node, edge, _ in walk(predictor.tree, model.schema):
        lines.append(_node(node, predictor.figures, colours))
        lines.append(f"{predictor.tree.parents[node]} -> {node} [label={_label(edge_label(edge))}]")
    return "digraph tree {\n" + "".join(f"    {line};\n" for line in lines) + "}\n"


def _node(node: int, figures: NodeFigures, colours: list[str]) -> str:
    summary = figures.summary(node)
    number = f"#{node}"
    if summary.test:
        lines = summary.inner_lines
        if summary.decision is not None:
            lines = [f"{summary.outcome_beside_figure}: {summary.support_lines[0]}"]
        return f"{node} [label={_label(number, summary.test, *summary.significance, *lines)}]"
    colour = PALETTE[0] if summary.decision is None else colours[summary.decision]
    label = _label(number, summary.outcome, *summary.support_lines)
    return f'{node} [label={label}, fillcolor="{colour}{LEAF_OPACITY}"]'


def _label(*lines: str) -> str:
    """Graphviz expands backslash codes and HTML entities even between quotes."""
    escaped = (re.sub(r"&(?=#?\w*;)", "&amp;", re.sub(r'["\\]', r"\\\g<0>", line)) for line in lines)
    return '"' + r"\n".join(escaped) + '"'
