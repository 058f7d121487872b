"""A model as a Python module that needs only the standard library. Users' text enters it only by `ascii`."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby

from gainwood.data import matching
from gainwood.data.cells import seconds_of
from gainwood.data.matching import MISSING_TEXTS, level_meanings, missing_numbers
from gainwood.data.schema import Column, Level, Schema
from gainwood.exporters.flow import (
    Flow,
    Side,
    Step,
    choices_at,
    flow_of,
    missing_codes,
    trees_of,
    whole_row_tree,
)
from gainwood.exporters.python import parts
from gainwood.model.formulas import NUMBER
from gainwood.model.model import Model
from gainwood.model.predict.predictor import TIE, TreePredictor
from gainwood.model.predict.voting import TreeVoter
from gainwood.model.rule_set import VOTE_TIE
from gainwood.model.tree import STOP, Tree

MAX_NESTING = 40  # Python allows 100 levels of indentation
MAX_BRANCHES = 100  # at one node

_HEADER = '''"""Exported by gainwood. A row is a dict by column name, with None for a missing value."""

import re
from contextlib import suppress
from datetime import datetime, timezone
from math import inf, nan
from unicodedata import normalize
'''

_SUM = '''
def _sum(*terms):
    """Adds strictly in order, as the model does; the built-in sum may not."""
    total = 0.0
    for term in terms:
        total += term
    return total
'''


def to_python(model: Model) -> str:
    """The source of a module with `predict(row)` and `predict_proba(row)`."""
    predictor = whole_row_tree(model)
    if predictor and model.depth <= MAX_NESTING and predictor.tree.nodes["n_children"].max() <= MAX_BRANCHES:
        body = ["\n".join(["def _answer(x):", *_nested(predictor, 0, "    ")])]
    else:
        body = _walking(model)
    entries = [parts.WHOLE_CLASS] if model.has_classes else [parts.WHOLE_NUMBER, parts.NO_PROBABILITIES]
    pieces = [f"{_HEADER}\n{_constants(model)}", *entries, *body, *_reading(model)]
    if model.schema.formulas or any(tree.formulas for tree in trees_of(model)):
        pieces.append(_SUM)
    return "\n\n\n".join(piece.strip("\n") for piece in pieces) + "\n"


def _constants(model: Model) -> str:
    columns = [model.schema.columns[feature] for feature in model.used_features]
    na = tuple(dict.fromkeys(text for column in columns for text in column.na))
    lines = [f"CLASSES = {list(model.target.levels)!a}"]
    lines += [
        f"MISSING_TEXTS, MISSING_NUMBERS = {(*MISSING_TEXTS, *na)!a}, {missing_numbers(na)}",
        "LEVELS = {",
    ]
    categories = [column for column in columns if column.has_levels]
    lines += [*(f"    {column.name!a}: {column.positions!a}," for column in categories), "}"]
    if categories:
        lines += ["# For a cell that is spelt otherwise: the level, by what it means.", "MEANINGS = {"]
        lines += [*(f"    {column.name!a}: {_meanings(column)!a}," for column in categories), "}"]
        lines += [f"NUMBER = {matching.NUMBER!a}", f"ISO_DATE = {matching.ISO_DATE!a}"]
    return "\n".join(lines)


def _meanings(column: Column) -> dict[object, Level]:
    def key(meaning: object) -> object:
        if isinstance(meaning, datetime):
            return "date", seconds_of(meaning)
        return str(meaning[0]).lower() if isinstance(meaning, tuple) else meaning

    return {key(meaning): column.levels[position] for meaning, position in level_meanings(column).items()}


def _reading(model: Model) -> list[str]:
    """The function that reads a row, and those that it calls."""
    lines = ["def _cells(row):", "    x = {}"]
    readers: dict[str, str] = {}
    for feature in model.used_features:
        column = model.schema.columns[feature]
        if formula := column.formula:
            terms = [f"{float(t.coefficient)!r} * {_cell(model.schema, t.feature)}" for t in formula.terms]
            value = f"_sum({', '.join(terms)}, {float(formula.intercept)!r})"
        elif column.has_levels:
            value = f"_level(row[{column.name!a}], {column.name!a})"
            readers |= {"level": parts.LEVEL, "date": parts.DATE}
        elif column.form == "time":
            value = f"_time(row[{column.name!a}])"
            readers |= {"clock": f"CLOCK = {matching.CLOCK!a}", "time": parts.TIME, "number": parts.NUMBER}
        elif column.kind == "date":
            codes = f", {missing_codes(column)}" if missing_codes(column) else ""
            value = f"_seconds(row[{column.name!a}]{codes})"
            readers["date"] = parts.DATE
        else:
            value = f"_number(row[{column.name!a}])"
            readers["number"] = parts.NUMBER
        lines.append(f"    {_cell(model.schema, feature)} = {value}")
    return ["\n".join([*lines, "    return x"]), *readers.values()]


def _cell(schema: Schema, feature: int) -> str:
    return f"x[{schema.columns[feature].name!a}]"


def _nested(predictor: TreePredictor, node: int, indent: str) -> Iterator[str]:
    """A subtree as if statements. The branch for missing values comes last, and takes whatever is left."""
    tree = predictor.tree
    schema = predictor.schema
    children = tree.children(node)
    missing = int(tree.nodes["missing"][node])
    if not children:
        yield indent + _returned(predictor, node)
        return
    choices = choices_at(tree, node, schema)
    has_surrogates = tree.nodes["n_tests"][node] > 1 and choices
    if has_surrogates:
        for position, side in enumerate(choices):
            yield f"{indent}{'elif' if position else 'if'} {_meets(schema, side)}:"
            yield f"{indent}    branch = {side.goes}"
        yield f"{indent}else:\n{indent}    branch = {missing}"
    ways = {
        side.goes: f"branch == {side.goes}" if has_surrogates else _meets(schema, side) for side in choices
    }
    ways.pop(missing, None)
    for goes, condition in [*ways.items(), (missing, "")]:
        inner = indent + "    " if condition else indent
        if condition:
            yield f"{indent}if {condition}:"
        if goes == STOP:
            yield inner + _returned(predictor, node)
        else:
            yield from _nested(predictor, children[goes], inner)


def _meets(schema: Schema, side: Side) -> str:
    cell = _cell(schema, side.feature)
    if side.levels:
        levels = tuple(schema.columns[side.feature].levels[level] for level in side.levels)
        if side.among:
            return f"{cell} not in {(None, *levels)!a}"
        return f"{cell} in {levels!a}" if levels[1:] else f"{cell} == {levels[0]!a}"
    return f"{cell} {'>' if side.above else '<='} {side.threshold!r}"


def _returned(predictor: TreePredictor, node: int) -> str:
    if not predictor.has_classes:
        return f"return {_leaf_number(predictor.tree, predictor.schema, node)}"
    label = predictor.target.levels[predictor.node_decisions[node]]
    return f"return {label!a}, {predictor.node_estimates[node].tolist()}"


def _leaf_number(tree: Tree, schema: Schema, node: int) -> str:
    if tree.formulas is None or not len(terms := tree.formulas.of(node)):
        return repr(float(tree.values[node, 0]))
    addends = [repr(float(terms["coefficient"][0]))]
    for _, feature, level, coefficient, origin, _ in terms[1:].tolist():
        cell = _cell(schema, feature)
        if level == NUMBER:
            factor = f"({cell} if {cell} == {cell} else {float(tree.formulas.stand_ins[feature])!r})"
            factor = f"({factor} - {origin!r})" if origin else factor
        else:
            factor = f"({cell} == {schema.columns[feature].levels[level]!a})"
        addends.append(f"{coefficient!r} * {factor}")
    return f"_sum({', '.join(addends)})"


def _walking(model: Model) -> list[str]:
    """The model as tables, and the functions that follow them."""
    flow = flow_of(model)
    has_rules = bool(model.answers.rule_sets)
    functions = [parts.WALK, parts.RULES if has_rules else parts.TREE]
    if model.answers.is_boosted:
        functions += [parts.RULE_VOTE if has_rules else parts.TREE_VOTE]
        choice = parts.CHOICE_BY_VOTES if model.answers.costs is None else parts.CHOICE_BY_COST
        functions.append(parts.BOOSTED_ANSWER.format(choice=choice))
    elif has_rules:
        functions.append(parts.RULE_ANSWER)
    elif classes := trees_of(model)[0].overruling_classes:
        functions += [
            f"OVERRULING = {classes}  # the classes that a person gave to leaves",
            parts.OVERRULED_CLASS,
        ]
    else:
        functions.append(parts.MEAN_CLASS if model.has_classes else parts.MEAN_NUMBER)
    if has_rules or model.answers.is_boosted:
        functions.append(parts.FIRST_BEST)
    if model.answers.costs is not None or (model.has_classes and not has_rules):
        functions.append(parts.CHEAPEST)
    lines = [f"TIE, VOTE_TIE = {TIE}, {VOTE_TIE}"]
    lines.append(f"COSTS = {None if model.costs is None else model.costs.tolist()}  # [true][predicted]")
    lines += _rule_tables(model, flow) if has_rules else _tree_tables(model, flow)
    return [*functions, "\n".join([*lines, *_step_table(model.schema, flow)])]


def _step_table(schema: Schema, flow: Flow) -> Iterator[str]:
    yield "# state: (column, steps). A step is (low, high, next state, part of the row, least share kept),"
    yield "# then the slope, origin and width of any soft threshold. A low of None takes a missing value."
    yield "STEPS = {"
    for (state, feature), steps in groupby(flow.steps, lambda step: (step.state, step.feature)):
        yield f"    {state}: ({schema.columns[feature].name!a}, {list(map(_step_entry, steps))}),"
    yield "}"


def _step_entry(step: Step) -> tuple[float | None, ...]:
    ramp = (step.slope, step.origin, step.width) if step.slope else ()
    bounds = (None, None) if step.is_missing else (step.low, step.high)
    return (*bounds, step.target, step.part, step.min_share, *ramp)


def _tree_tables(model: Model, flow: Flow) -> Iterator[str]:
    voters = [TreeVoter(tree, model.schema, model.target, model.costs) for tree in trees_of(model)]
    yield "# For each tree: its first state, its class on a tie, and the rates that it smooths toward."
    yield "MEMBERS = ["
    for start, voter in zip(flow.starts, voters, strict=True):
        root_rates = voter.tree.values[0].tolist() if voter.tree.smoothed else None
        yield f"    ([{start}], {voter.favourite}, {root_rates}),"
    yield "]\n# state: the number, or the class rates and any weight for smoothing.\nENDS = {"
    for state, member, node in flow.ends:
        tree = voters[member].tree
        if tree.formulas:
            yield f"    {state}: lambda x: [{_leaf_number(tree, model.schema, node)}],"
        else:
            yield f"    {state}: {voters[member].payload[node].tolist()},"
    yield "}"


def _rule_tables(model: Model, flow: Flow) -> Iterator[str]:
    rule_sets = model.answers.rule_sets
    yield "# For each rule set: the first state of each rule, and the default class and rates."
    yield "MEMBERS = ["
    for member, pairs in groupby(zip(flow.starts, flow.ends, strict=True), lambda pair: pair[1].member):
        starts = [start for start, end in pairs if end.place >= 0]
        yield f"    ({starts}, {int(rule_sets[member].default)}, {rule_sets[member].default_rates.tolist()}),"
    yield "]\n# state: (rank from the narrowest rule, class, vote in thousandths)\nENDS = {"
    for rank, (state, member, rule) in enumerate(flow.ends):
        if rule >= 0:
            record = rule_sets[member].rules[rule]
            yield f"    {state}: ({rank}, {record['label']}, {record['vote']}),"
    yield "}"
