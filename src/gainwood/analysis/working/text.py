"""Lays the working out as blocks, and writes those for a terminal or as Markdown."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gainwood.analysis.working.steps import Candidate, NodeSteps
from gainwood.data.schema import Level
from gainwood.engine.criteria import CRITERIA
from gainwood.model.text.conditions import class_text, quote
from gainwood.model.text.numbers import counted, written_sum
from gainwood.model.text.tables import aligned_lines

WIDTH = 100
_MARKUP = re.compile(r"[\\`*_\[\]|$~&#]|<(?![= ])")


class Heading(NamedTuple):
    text: str


class Sums(NamedTuple):
    """Lines that keep their layout."""

    lines: list[str]


class Grid(NamedTuple):
    """A table whose first row is its header."""

    rows: list[list[str]]


Block = Heading | Sums | Grid | str


@dataclass(frozen=True, repr=False)
class NodeWorking(NodeSteps):
    """The calculation at one node of the tree as grown. `str()` gives it as text.

    It also displays in a notebook. Gains, penalties and impurities are per unit of weight.

    Attributes
    ----------
    index : int
        Its position in `Working.nodes`.
    path : tuple of str
        The conditions that lead here.
    children : tuple of int
        Its children's positions.
    classes : tuple
        The class labels. Empty in regression, as are `counts` and `class_weights`.
    counts : tuple of float
        The unweighted number of rows in each class.
    class_weights : tuple of float
        The same with weights, costs and boosting applied. The calculation uses these.
    rows, weight : float
        The node's number of rows, and their total weight.
    value : float or None
        In regression, the number that the node predicts.
    entropy : float or None
        In bits; None in regression.
    criterion : str
        "entropy", "gini", "chi_square", "squared_error", "poisson" or "absolute_error".
    impurity : float
        The impurity by that criterion.
    chosen_by : str
        "gain", "gain_ratio" or "p_value".
    candidates : tuple of Candidate
        One for each column, in the table's order. Empty if the node was too pure, small or deep to score.
    winner : Candidate or None
        The split that the node took; None in a leaf.
    outcome : str
        What happened here as the tree grew, in words.
    pruning : tuple of PruningStep
        What each stage of pruning did here.
    removed_by : int or None
        The ancestor whose pruning removed this node, if any.
    final_node : int or None
        Its number in the final tree, if it is still there.
    """

    def markdown(self) -> str:
        """Return this node's working as Markdown."""
        return markdown(node_blocks(self))

    def __str__(self) -> str:
        return plain(node_blocks(self))

    def __repr__(self) -> str:
        return f"<working at {title(self)}>"

    def _repr_markdown_(self) -> str:
        return self.markdown()


def figure(value: float) -> str:
    """Four decimals, or four digits of a number too small or too large for that."""
    return f"{value:.4f}" if value == 0 or 5e-5 <= abs(value) < 1e9 else f"{value:.4g}"


def amount(weight: float) -> str:
    return f"{weight:.2f}".rstrip("0").rstrip(".") if weight >= 0.1 else f"{weight:.2g}"


def title(node: NodeSteps) -> str:
    final = "" if node.final_node in (None, node.index) else f" (node {node.final_node} of the final tree)"
    return f"node {node.index}{final}: {' and '.join(node.path) or 'the root'}"


def node_blocks(node: NodeSteps) -> Iterator[Block]:
    yield Heading("N" + title(node)[1:])
    yield Sums([*_row_counts(node), *_impurity_lines(node)])
    for candidate in node.candidates:
        if candidate.branches:
            yield Sums(list(_candidate_lines(node, candidate)))
    if node.candidates:
        yield _candidate_table(node)
    yield node.outcome
    yield from (step.reason for step in node.pruning)
    if node.removed_by is not None:
        yield f"This node is not in the final tree: it went when node {node.removed_by} was pruned."


def _class_amounts(node: NodeSteps, weights: Sequence[float]) -> str:
    pairs = zip(node.classes, weights, strict=True)
    return ", ".join(f"{amount(weight)} {_of_class(label)}" for label, weight in pairs if weight > 0)


def _of_class(label: Level) -> str:
    name = class_text(label)
    return name if name == quote(label) else f"of {name}"


def _row_counts(node: NodeSteps) -> Iterator[str]:
    if node.value is None:
        plain_rows = _class_amounts(node, node.counts)
        weighted = _class_amounts(node, node.class_weights)
        yield f"{counted(node.rows)}: {plain_rows or 'none'}"
        if weighted != plain_rows:
            yield f"weighted, as in the sums below: {weighted}"
    else:
        weighted = f" of weight {amount(node.weight)}" if amount(node.weight) != amount(node.rows) else ""
        centre = CRITERIA[node.criterion].value_name
        value = f"{node.value:.4g}" if 0 < abs(node.value) < 0.1 else figure(node.value)
        yield f"{counted(node.rows)}{weighted}, with {centre} {value}"


def _impurity_lines(node: NodeSteps) -> Iterator[str]:
    shares = [f"({amount(weight)}/{amount(node.weight)})" for weight in node.class_weights if weight > 0]
    result = figure(node.impurity)
    criterion = CRITERIA[node.criterion]
    yield criterion.formula(shares, result) if shares else f"{criterion.title} = {result}"


def _candidate_lines(node: NodeSteps, candidate: Candidate) -> Iterator[str]:
    measure = CRITERIA[node.criterion].title
    branches = candidate.branches
    known = sum(branch.weight for branch in branches)
    before = figure(candidate.impurity_before or 0)
    after = figure(candidate.impurity_after or 0)
    gain = figure(candidate.gain or 0)
    split_info = figure(candidate.split_info or 0)
    yield f"Try {quote(candidate.feature)}:"
    rows = [
        [
            branch.condition,
            _class_amounts(node, branch.class_weights) or f"weight {amount(branch.weight)}",
            f"{measure} {figure(branch.impurity)}",
        ]
        for branch in branches
    ]
    yield from (f"  {line}" for line in _aligned(rows))
    terms = [f"({amount(branch.weight)}/{amount(known)}) x {figure(branch.impurity)}" for branch in branches]
    yield f"  weighted average = {written_sum(terms, '+')} = {after}"
    parts = [branch.weight for branch in branches]
    difference = f"{before} - {after}"
    if candidate.known_share != 1:
        parts.append(node.weight - known)
        difference = f"({amount(known)}/{amount(node.weight)}) x ({difference})"
        yield f"  no value: {amount(parts[-1])} of {amount(node.weight)}; the rest have {measure} {before}"
    if own_score := CRITERIA[node.criterion].own_score:
        yield f"  gain = {own_score} = {gain}"
    else:
        yield f"  gain = {difference} = {gain}"
    if node.chosen_by == "gain_ratio":
        sizes = written_sum(list(map(amount, parts)), ":")
        yield f"  split information = entropy of the sizes {sizes} = {split_info}"
        net = f"({gain} - penalty {figure(candidate.penalty)})" if candidate.penalty else gain
        yield f"  gain ratio = {net} / {split_info} = {figure(candidate.gain_ratio or 0)}"


def _candidate_table(node: NodeSteps) -> Grid:
    headers = {"gain": "gain"}
    if any(candidate.penalty for candidate in node.candidates):
        headers["penalty"] = "penalty"
    own_names = list(dict.fromkeys(name for candidate in node.candidates for name in candidate.figures))
    if CRITERIA[node.criterion].in_bits and not own_names:
        headers |= {"split_info": "split info", "gain_ratio": "gain ratio"}
    rows = [["test", *headers.values(), *(name.replace("_", " ") for name in own_names), "verdict"]]
    for candidate in node.candidates:
        cells = [figure(getattr(candidate, name)) if candidate.branches else "-" for name in headers]
        cells += [_own_figure(candidate.figures.get(name)) for name in own_names]
        rows.append([candidate.test or quote(candidate.feature), *cells, candidate.reason])
    return Grid(rows)


def _own_figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.0f}" if value.is_integer() else figure(value)


def _aligned(rows: list[list[str]]) -> list[str]:
    return aligned_lines(rows, left=range(len(rows[0])))


def plain(blocks: Iterable[Block]) -> str:
    def written(block: Block) -> str:
        if isinstance(block, Heading):
            return f"== {block.text} =="
        if isinstance(block, str):
            return textwrap.fill(block, WIDTH, break_long_words=False, break_on_hyphens=False)
        return "\n".join(block.lines if isinstance(block, Sums) else _aligned(block.rows))

    return "\n\n".join(map(written, blocks))


def markdown(blocks: Iterable[Block]) -> str:
    def escaped(text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", text)

    def written(block: Block) -> str:
        if isinstance(block, Heading):
            return f"### {escaped(block.text)}"
        if isinstance(block, str):
            return escaped(block)
        if isinstance(block, Sums):
            return textwrap.indent("\n".join(block.lines), "    ")  # unlike a fence, no name can end it
        header, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in block.rows)
        return "\n".join([header, "|---" * len(block.rows[0]) + "|", *rows])

    return "\n\n".join(map(written, blocks))
