"""The tree as the page's script reads it, and the working at each of its nodes."""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gainwood.analysis.working.text import Block, Grid, NodeWorking, Sums, node_blocks
from gainwood.analysis.working.tree import Working
from gainwood.data.schema import Level
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.text.conditions import (
    MAX_LEVELS,
    Condition,
    Passes,
    Path,
    class_text,
    edge_conditions,
    extended,
    quote,
)
from gainwood.model.text.labels import PALETTE, RateScale, class_colours, edge_label, tint
from gainwood.model.text.listing import test_notes
from gainwood.model.text.numbers import counted, percent
from gainwood.model.text.summary import NodeSummary
from gainwood.model.tree import SHARE

# These keep the file small enough to mail, whatever the model. The page says when one applies.
MAX_NODES = 2000
MAX_WORKINGS = 200
MAX_WORKING_CHARACTERS = 350_000
MAX_LEVEL_CHARACTERS = 250_000

BLANK_MARK = "†"  # after a condition that a blank meets too, where its words do not say so


class LongGroups(dict[str, int]):
    """Each long set of levels is written out once, under a number."""

    size = 0
    is_full = False

    def refer(self, condition: Condition) -> tuple[str, int | None]:
        """Return the short text, and the number of the long one if that says more."""
        text = str(condition)
        is_unsaid = condition.missing == Passes.ALWAYS and not text.endswith(("missing", "is anything"))
        short = f"{text}\N{NO-BREAK SPACE}{BLANK_MARK}" if is_unsaid else text
        if len(condition.levels) <= MAX_LEVELS or (whole := condition.text(None)) == text:
            return short, None
        if whole not in self and not self.is_full:
            self[whole] = len(self) + 1
            self.size += len(whole)
            self.is_full = self.size > MAX_LEVEL_CHARACTERS
        return short, self.get(whole)


class _Drawn(NamedTuple):
    node: int
    parent: int | None  # its position among the drawn nodes
    edge: Condition | None
    path: Path


class _Colours:
    """By the rate of the positive class, if there is one; else by the class, or by the number."""

    def __init__(self, predictor: TreePredictor, positive: int | None) -> None:
        figures = predictor.figures
        target = predictor.target
        self.rates = None
        if positive is not None:
            self.rates = figures.rates(positive)
            scale = RateScale.over(self.rates)
            self.fills = list(map(scale, self.rates))
            self.legend = scale.steps()
            self.title = f"Rate of {class_text(target.levels[positive])}"
        elif predictor.has_classes:
            tints = [tint(colour, 0.35) for colour in class_colours(target)]
            self.fills = [tints[label] for label in predictor.node_decisions]
            self.title = "Predicted class"
            self.legend = list(zip(map(quote, target.levels), tints, strict=True))
        else:
            values = predictor.tree.values[:, 0]
            scale = RateScale(1.3, PALETTE[0])
            self.fills = list(map(scale, (values - values.min()) / (np.ptp(values) or 1)))
            self.title = "Prediction"
            self.legend = [
                (predictor.answer_text(float(values[node])), self.fills[node])
                for node in (values.argmin(), values.argmax())
            ]


def tree_data(
    predictor: TreePredictor, positive: int | None, working: Working | None, groups: LongGroups
) -> dict[str, Any]:
    tree = predictor.tree
    colours = _Colours(predictor, positive)
    drawn = _largest_nodes(predictor)
    opened = {drawn[each.parent].node for each in drawn if each.parent is not None}
    # Tests come first, since a leaf's working says less.
    by_interest = sorted(
        (each.node for each in drawn), key=lambda node: (node not in opened, -tree.counts[node].sum())
    )
    workings, is_bounded = _workings(working, predictor, by_interest, opened) if working else ({}, False)
    nodes = [_node(predictor, each, each.node in opened, positive, colours, groups) for each in drawn]
    return {
        "nodes": nodes,
        "has_blank_marks": any(node["merged"][0].endswith(BLANK_MARK) for node in nodes[1:]),
        "numbers": {each.node for each in drawn},
        "colours": colours,
        "n_nodes": len(tree.nodes),
        "n_leaves": tree.n_leaves,
        "workings": workings,
        "remarks": " ".join(working._remarks()) if working else "",
        "workings_bounded": is_bounded,
    }


def _largest_nodes(predictor: TreePredictor) -> list[_Drawn]:
    """The top of the tree, opened where it has the most rows. Parents come before their children."""
    tree = predictor.tree
    drawn = [_Drawn(0, None, None, {})]
    waiting = [(0.0, 0)]
    while waiting:
        position = heapq.heappop(waiting)[1]
        node, _, _, path = drawn[position]
        children = tree.children(node)
        if not children or len(drawn) + len(children) > MAX_NODES:
            continue
        for child, edge in zip(children, edge_conditions(tree, predictor.schema, node, path), strict=True):
            heapq.heappush(waiting, (-float(tree.counts[child].sum()), len(drawn)))
            drawn.append(_Drawn(child, position, edge, extended(path, edge)))
    return drawn


def _node(
    predictor: TreePredictor,
    drawn: _Drawn,
    is_opened: bool,
    positive: int | None,
    colours: _Colours,
    groups: LongGroups,
) -> dict[str, Any]:
    node = drawn.node
    edge = drawn.edge
    summary = predictor.figures.summary(node)
    if positive is None or colours.rates is None:
        lines = _outcome_lines(summary)
    else:
        lines = _rate_lines(summary, colours.rates[node], predictor.target.levels[positive])
        if not is_opened:
            lines.append(summary.verdict)
    if summary.test and not is_opened:
        lines.append("branches left out")
    if is_opened:
        lines += summary.significance
    return {
        "id": node,
        "parent": drawn.parent,
        "lines": lines,
        # In full, since a box has no room for a smoothed probability or a long formula.
        "answer": "" if summary.test else f"It answers {summary}.",
        "test": summary.test if is_opened else "",
        "fill": colours.fills[node],
        "rows": round(summary.rows, 3),
        "edge": edge_label(edge) if edge else "",
        "step": str(edge or "every row"),
        "feature": edge.feature if edge else None,
        "merged": groups.refer(drawn.path[edge.feature]) if edge else None,
        "gaps": _about_missing(predictor, drawn) if is_opened else "",
    }


def _outcome_lines(summary: NodeSummary) -> list[str]:
    figures = summary.figures
    headline = summary.outcome
    if figures.tree.formulas and not summary.test:
        headline = f"{figures.number_text(float(figures.tree.values[summary.node, 0]))} on average"
    first, *details = summary.support_lines
    return [headline, f"#{summary.node} · {first}", *details]


def _rate_lines(summary: NodeSummary, rate: float, label: Level) -> list[str]:
    headline = "no rows"
    if summary.rows:
        headline = f"{percent(rate)} {class_text(label)}"
        if summary.figures.has_rows(summary.node) and summary.figures.support(summary.node).is_weighted:
            headline += " by weight"
    return [headline, f"#{summary.node} · {counted(summary.rows)}"]


def _about_missing(predictor: TreePredictor, drawn: _Drawn) -> str:
    tree = predictor.tree
    node = drawn.node
    edge = edge_conditions(tree, predictor.schema, node, drawn.path)[0]
    missing = int(tree.nodes["missing"][node])
    where = "stops here, and gets this node's answer"
    if missing >= 0:
        where = f"goes to node {tree.children(node)[missing]}"
    elif missing == SHARE:
        parts = [f"{percent(tree.missing_shares[child])} to node {child}" for child in tree.children(node)]
        if len(parts) > MAX_LEVELS:
            parts[MAX_LEVELS:] = ["and so on"]
        where = f"is shared: {', '.join(parts)}"
    if tree.nodes["n_tests"][node] > 1:
        where = f"goes by other columns that agree with the test or, failing those, {where}"
    notes = test_notes(tree, predictor.schema, node, edge)
    return f"A row with a blank or unknown {quote(edge.column.name)} {where}.{notes}"


def _workings(
    working: Working, predictor: TreePredictor, nodes: list[int], opened: set[int]
) -> tuple[dict[int, list[tuple[str, Block]]], bool]:
    """The blocks of as many nodes as fit, each with its kind, and whether any node did not fit."""
    found: dict[int, list[tuple[str, Block]]] = {}
    size = 0
    for node in nodes:
        if len(found) == MAX_WORKINGS or size > MAX_WORKING_CHARACTERS:
            return found, True
        if grown := working.node_for(node):
            blocks = _blocks(grown, node in opened, predictor.figures.rows(node))
            found[node] = [(type(block).__name__, block) for block in blocks]
            size += len(str(found[node]))
    return found, False


def _blocks(node: NodeWorking, is_opened: bool, rows: float) -> Iterator[Block]:
    """The numbers of the tree as grown are left out, since the page does not show that tree.

    Sums are only for a test that is drawn: those of a beaten or pruned identifier would list the rows.
    """
    if counted(node.rows) != counted(rows):
        yield (
            f"These figures are of the {counted(node.rows)} that came here as the tree grew."
            " Pruning then moved or"
            f" regrew branches, so the node now has {counted(rows)}."
        )
    yield from (block for block in node_blocks(node) if isinstance(block, Grid))
    yield (
        f"{'It is' if is_opened else 'As grown, it was'} split on {node.winner.test}."
        if node.winner
        else node.outcome
    )
    yield from (re.sub(r"node \d+", "a lower branch", step.reason) for step in node.pruning)
    alone = replace(node, candidates=(node.winner,) if is_opened and node.winner else ())
    yield from (block for block in node_blocks(alone) if isinstance(block, Sums))
