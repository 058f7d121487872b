"""A model as rules in plain words: one for each place where a row can end, with no level left out."""

from collections.abc import Iterator
from functools import singledispatch

import numpy as np

from gainwood.model.model import Model
from gainwood.model.predict.predictor import Predictor, TreePredictor
from gainwood.model.predict.voting import RulePredictor
from gainwood.model.text.ends import ends_of
from gainwood.model.text.numbers import stand_in_text
from gainwood.model.tree import SHARE, STOP, Tree


def to_rules(model: Model) -> str:
    answers = model.answers
    lines = answers.listed(_listing)
    notes = dict.fromkeys(note for member in answers.trees for note in _notes(member.tree))
    return "\n".join([model.headline(), "", *lines, "", *notes]).rstrip("\n") + "\n"


@singledispatch
def _listing(member: Predictor) -> list[str]:
    raise NotImplementedError(type(member))


@_listing.register
def _rule_listing(member: RulePredictor) -> list[str]:
    return member.lines(max_levels=None)


@_listing.register
def _tree_listing(member: TreePredictor) -> list[str]:
    lines = []
    stopped = member.figures.stopped
    for number, (node, conditions, remarks) in enumerate(ends_of(member, stopped.with_rows), 1):
        clauses = [*(condition.text(max_levels=None) for condition in conditions), *remarks]
        lines.append(f"Rule {number} (node {node}):")
        lines += [f"    {'and' if place else 'if'} {each}" for place, each in enumerate(clauses)]
        if not clauses:
            lines.append("    every row")
        figures = stopped if member.tree.children(node) else member.figures
        lines += [f"    -> {figures.summary(node)}", ""]
    return [*lines, note] if (note := stand_in_text(member.tree, member.schema)) else lines[:-1]


def _notes(tree: Tree) -> Iterator[str]:
    """What a list of conditions cannot say."""
    inner = tree.nodes[tree.nodes["n_children"] > 0]
    if np.any(inner["n_tests"] > 1):
        yield "A row that lacks a tested value goes by surrogate tests, which are not listed here."
    if np.any(inner["missing"] == SHARE):
        yield "A row that lacks a tested value is shared among the rules, and gets a blend of their answers."
    if np.any(inner["missing"] == STOP):
        yield "A row that no branch of a test takes gets the answer of the training rows that reached it."
    if np.any((inner["missing"] >= 0) & (inner["saw_missing"] == 0) & (inner["n_tests"] == 1)):
        yield "A rule mentions a missing value only where training met one. Any other also goes to one side."
    if np.any(tree.tests["soft_low"] < tree.tests["soft_high"]):
        yield "Thresholds are soft: a row near one is shared between the rules on its two sides."
