"""Trees, rule sets and ensembles as lines of text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

from gainwood.data.schema import Column, Schema
from gainwood.model.rule_set import RuleSet
from gainwood.model.text.conditions import (
    MAX_LEVELS,
    Condition,
    Cut,
    decimal_steps,
    quote,
    rule_conditions,
    value_text,
    walk,
)
from gainwood.model.text.numbers import DAY, counted, percent, stand_in_text
from gainwood.model.text.summary import NodeFigures, Support
from gainwood.model.tree import Tree

MAX_INDENT = 20  # deeper lines give their depth as a number, so that text grows only with the nodes
SHARED_ROWS = ["", "A row that lacks a tested value is shared among the branches, and counts in part."]
DATE_STEPS = (Fraction(DAY), Fraction(60), Fraction(1), Fraction(1, 10**3), Fraction(1, 10**6))


def tree_lines(figures: NodeFigures, max_depth: float = math.inf, numbers: Sequence[int] = ()) -> list[str]:
    """A line for each branch, which starts with its node's number if there are `numbers`."""
    tree = figures.tree
    schema = figures.schema
    lines = []
    if not tree.children(0):
        lines.append(f"every row -> {figures.summary(0)}")
    for node, edge, _ in walk(tree, schema, max_depth):
        parent = int(tree.parents[node])
        line = _indent(int(tree.depths[node]))
        is_first = node == tree.children(parent).start
        if is_first and figures.stopped.has_rows(parent):
            lines.append(f"{line}no branch applies -> {figures.stopped.summary(parent)}")
        if len(numbers):
            line += f"#{numbers[node]} "
        line += str(edge)
        if is_first:
            line += test_notes(tree, schema, parent, edge)
            for text in figures.summary(parent).significance:
                line += f" [{text}]"
        if not tree.children(node):
            line += f" -> {figures.summary(node)}"
        else:
            line += f" ({counted(figures.rows(node))})"
            if tree.depths[node] == max_depth:
                line += " ..."
        lines.append(line)
    if tree.children(0) and figures.counts_in_part():
        lines += SHARED_ROWS
    if note := stand_in_text(tree, schema):
        lines += ["", note]
    return lines


def rule_lines(
    rule_set: RuleSet,
    supports: Sequence[Support],
    schema: Schema,
    target: Column,
    max_levels: int | None = MAX_LEVELS,
) -> list[str]:
    """A paragraph for each rule, and a line for the default class."""
    lines = []
    for index, (rule, support) in enumerate(zip(rule_set.rules, supports, strict=True)):
        cover = f"{support.fraction()} right"
        if support.is_weighted:
            cover = f"{counted(support.rows)}, {percent(support.share)} right by weight"
        if support.positive_rate:
            cover += f", {support.positive_rate}"
        lines.append(
            f"Rule {index + 1}: {cover}, confidence {rule['vote'] / 1000:.3f}, lift {rule['lift']:.1f}"
        )
        for position, condition in enumerate(rule_conditions(rule_set, schema, index)):
            lines.append(f"    {'and' if position else 'if'} {condition.text(max_levels)}")
        lines += [f"    -> {quote(target.levels[rule['label']])}", ""]
    return [*lines, f"no rule applies -> {quote(target.levels[rule_set.default])}"]


def ensemble_lines(noun: str, members: list[tuple[str, list[str]]]) -> list[str]:
    """Each member's lines under a heading with its size. The note on shared rows comes once, at the end."""
    lines: list[str] = []
    note: list[str] = []
    for number, (size, own) in enumerate(members, 1):
        if own[-len(SHARED_ROWS) :] == SHARED_ROWS:
            own = own[: -len(SHARED_ROWS)]
            note = SHARED_ROWS
        lines += ["", f"== {noun.capitalize()} {number} of {len(members)}: {size} ==", "", *own]
    return lines[1:] + note


def _indent(depth: int) -> str:
    if depth > MAX_INDENT:
        return "|   " * MAX_INDENT + f"[{depth}] "
    return "|   " * (depth - 1)


def _band_text(low: float, high: float, column: Column) -> str:
    """The ends are rounded outward, by at most a hundredth of the width."""
    slack = (high - low) / 100
    start = Cut(low, low - slack, math.nextafter(low, math.inf))
    end = Cut(high, high, high + slack)
    ends = (cut.roundest(DATE_STEPS if column.kind == "date" else decimal_steps()) for cut in (start, end))
    return "from {} to {}".format(*(value_text(value, column) for value in ends))


def test_notes(tree: Tree, schema: Schema, node: int, edge: Condition) -> str:
    """What the conditions of a node's branches leave unsaid: a soft threshold, and surrogates in use."""
    first = tree.nodes["first_test"][node]
    primary, *surrogates = tree.tests[first : first + tree.nodes["n_tests"][node]]
    notes = ""
    if not edge.column.has_levels and primary["soft_low"] < primary["soft_high"]:
        notes += f" [soft {_band_text(float(primary['soft_low']), float(primary['soft_high']), edge.column)}]"
    if surrogates and edge.saw_missing:
        names = ", ".join(quote(schema.columns[test["feature"]].name) for test in surrogates)
        notes += f" [if missing, by {names}]"
    return notes
