"""A model's routing as plain data, for the exports that write it in another language.

A tree that never shares a row becomes ordered choices at each node. Any model at all becomes a table of
steps between states, which one short loop can follow however deep or wide the model is.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from gainwood.data.cells import seconds_of
from gainwood.data.matching import missing_numbers, parse
from gainwood.data.schema import Column, Schema
from gainwood.model.model import Model
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.predict.voting import MIN_SHARE
from gainwood.model.rule_set import RuleSet, narrowest_first
from gainwood.model.tree import AS_MISSING, SHARE, STOP, HoldsTests, Tree

MAX_NAMED = 16  # a side with more levels lists those that it does not take, if they are fewer
NEGLIGIBLE = 1e-200  # of a row; PostgreSQL stops with an error if a product underflows

Routes = tuple[int, ...]  # where each of a column's levels goes


class Side(NamedTuple):
    """Known values that a test treats alike: some levels, or else the numbers on one side of a threshold."""

    feature: int
    goes: int  # a branch, STOP or AS_MISSING
    levels: tuple[int, ...] = ()
    threshold: float = math.nan
    above: bool = False
    among: int = 0  # if not 0, it takes all but the `levels` of a column that has this many

    @property
    def n_levels(self) -> int:
        return self.among - len(self.levels) if self.among else len(self.levels)

    def ranges(self) -> Iterator[tuple[float, float]]:
        """The cells, as closed intervals."""
        if self.among:
            ends = pairwise([-1, *self.levels, self.among])
            yield from ((low + 1.0, high - 1.0) for low, high in ends if high - low > 1)
            return
        for _, pairs in groupby(enumerate(self.levels), lambda pair: pair[1] - pair[0]):
            run = [float(level) for _, level in pairs]
            yield run[0], run[-1]
        if not self.levels:
            yield (_after(self.threshold), math.inf) if self.above else (-math.inf, self.threshold)


class Step(NamedTuple):
    """A row in `state` whose cell is from `low` to `high`, or is missing, moves to `target`.

    Its share is multiplied by part + slope * (cell - origin) / width, and dropped if under `min_share`.
    """

    state: int
    feature: int
    is_missing: bool  # whether the step is for a missing value, and not for a range
    low: float
    high: float
    target: int
    part: float = 1.0
    min_share: float = NEGLIGIBLE
    slope: float = 0.0
    origin: float = 0.0
    width: float = 1.0


class End(NamedTuple):
    state: int
    member: int
    place: int  # a node or a rule; -1 for a rule set's default, which every row reaches


@dataclass
class Flow:
    """Every row sets out from each of `starts`. A single tree's nodes keep their numbers as states."""

    starts: list[int] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    ends: list[End] = field(default_factory=list)
    n_states: int = 0

    def new_states(self, count: int = 1) -> int:
        self.n_states += count
        return self.n_states - count


def trees_of(model: Model) -> list[Tree]:
    return [member.tree for member in model.answers.trees]


def shares_rows(tree: Tree) -> bool:
    is_soft = (tree.tests["soft_low"] < tree.tests["soft_high"]).any()
    return bool(is_soft or (tree.nodes["missing"][tree.nodes["n_children"] > 0] == SHARE).any())


def whole_row_tree(model: Model) -> TreePredictor | None:
    """The model's predictor, if it is a single tree that never shares a row among branches."""
    alone = model.answers.only_tree
    return alone if alone and not shares_rows(alone.tree) else None


def sides_of(holder: HoldsTests, test: int, schema: Schema) -> list[Side]:
    """Where a test sends each known value, taking a threshold as hard."""
    record = holder.tests[test]
    feature = int(record["feature"])
    threshold = float(record["threshold"])
    low = int(record["low_branch"])
    column = schema.columns[feature]
    if not column.has_levels:
        sides = [Side(feature, low, (), threshold), Side(feature, 1 - low, (), threshold, above=True)]
        return sides[:1] if threshold == math.inf else sides
    n_levels = len(column.levels)
    listed = holder.level_map(test)
    if len(listed):
        routes = np.full(n_levels, record["unlisted"])
        routes[listed["level"]] = listed["branch"]
        order = [*listed["branch"].tolist(), int(record["unlisted"])]
    else:  # a threshold on an ordered column
        routes = np.where(np.arange(n_levels) > threshold, 1 - low, low)
        order = [low, 1 - low]
    sides = []
    for goes in dict.fromkeys(order):
        own = np.flatnonzero(routes == goes)
        others = np.flatnonzero(routes != goes)
        if len(own) > MAX_NAMED and 0 < len(others) < len(own):
            sides.append(Side(feature, goes, tuple(others.tolist()), among=n_levels))
        elif len(own):
            sides.append(Side(feature, goes, tuple(own.tolist())))
    return sides


def level_routes(tree: Tree, node: int, n_levels: int) -> Routes:
    """Where each level goes at a node that has no surrogates."""
    test = tree.nodes["first_test"][node]
    if not tree.tests["n_levels"][test]:
        return tuple((np.arange(n_levels) > tree.tests["threshold"][test]).astype(int).tolist())
    routes = np.full(n_levels, tree.tests["unlisted"][test])
    listed = tree.level_map(test)
    routes[listed["level"]] = listed["branch"]
    return tuple(np.where(routes == AS_MISSING, tree.nodes["missing"][node], routes).tolist())


def missing_codes(column: Column) -> tuple[float, ...]:
    """The numbers, or the seconds of the dates, that stand for a missing value in a column without levels."""
    if column.kind != "date":
        return missing_numbers(column.na)
    return tuple(seconds_of(moment) for moment in map(parse, column.na) if isinstance(moment, datetime))


def choices_at(tree: Tree, node: int, schema: Schema) -> list[Side]:
    """The first of these that a row meets sends it on. If it meets none, the `missing` rule does."""
    sides = (side for test in _tests_at(tree, node) for side in sides_of(tree, test, schema))
    return [side for side in sides if side.goes != AS_MISSING]


def flow_of(model: Model) -> Flow:
    flow = Flow()
    for position, rule_set in enumerate(model.answers.rule_sets):
        _add_rules(flow, position, rule_set, model.schema)
    for position, member in enumerate(trees_of(model)):
        root = flow.new_states(len(member.nodes))
        flow.starts.append(root)
        adder = _TreeAdder(flow, position, member, model, root)
        for node in range(len(member.nodes)):
            adder.add(node)
    return flow


def _add_rules(flow: Flow, member: int, rule_set: RuleSet, schema: Schema) -> None:
    for rule in [*narrowest_first(rule_set).tolist(), -1]:
        state = flow.new_states()
        flow.starts.append(state)
        for test in rule_set.tests_of(rule) if rule >= 0 else ():
            target = flow.new_states()
            for side in sides_of(rule_set, test, schema):
                if side.goes == 0:
                    flow.steps += [Step(state, side.feature, False, *ends, target) for ends in side.ranges()]
            state = target
        flow.ends.append(End(state, member, rule))


class _TreeAdder:
    """Gives each test of a node a state. A missing value leads from one to that of the next surrogate."""

    def __init__(self, flow: Flow, member: int, tree: Tree, model: Model, root: int) -> None:
        self.flow = flow
        self.member = member
        self.tree = tree
        self.root = root
        self.schema = model.schema
        self.min_share = MIN_SHARE if model.answers.is_boosted else NEGLIGIBLE

    def add(self, node: int) -> None:
        state = self.root + node
        tests = _tests_at(self.tree, node)
        if not tests:
            self.flow.ends.append(End(state, self.member, node))
        for test in tests:
            if test == tests[-1]:
                onward = self._targets(node, int(self.tree.nodes["missing"][node]))
            else:
                onward = [(self.flow.new_states(), 1.0)]
            feature = int(self.tree.tests["feature"][test])
            self.flow.steps += [Step(state, feature, True, 0.0, 0.0, *target) for target in onward]
            self.flow.steps += self._known_steps(state, node, test, onward)
            state = onward[0][0]

    def _known_steps(
        self, state: int, node: int, test: int, onward: list[tuple[int, float]]
    ) -> Iterator[Step]:
        record = self.tree.tests[test]
        primary_cut = test == self.tree.nodes["first_test"][node] and not record["n_levels"]
        min_share = self.min_share if primary_cut else NEGLIGIBLE
        if primary_cut and record["soft_low"] < record["soft_high"]:
            yield from self._soft_steps(state, node, test)
            return
        for side in sides_of(self.tree, test, self.schema):
            for target, part in onward if side.goes == AS_MISSING else self._targets(node, side.goes):
                for low, high in side.ranges():
                    yield Step(state, side.feature, False, low, high, target, part, min_share)

    def _soft_steps(self, state: int, node: int, test: int) -> Iterator[Step]:
        record = self.tree.tests[test]
        start, centre, end = (float(record[name]) for name in ("soft_low", "threshold", "soft_high"))
        first = self.root + self.tree.children(node).start
        whole = Step(state, int(record["feature"]), False, -math.inf, start, first, 1.0, self.min_share)
        yield whole
        yield whole._replace(low=max(end, _after(centre)), high=math.inf, target=first + 1)
        last = math.nextafter(end, -math.inf)
        if end == centre:  # the band is open at its end, so the threshold itself goes low whole
            yield whole._replace(low=centre, high=centre)
        for origin, high, width, part in (
            (start, min(centre, last), centre - start, 1.0),
            (centre, last, end - centre, 0.5),
        ):
            if origin < high:
                ramp = whole._replace(low=_after(origin), high=high, origin=origin, width=width)
                yield ramp._replace(part=part, slope=-0.5)
                yield ramp._replace(target=first + 1, part=1 - part, slope=0.5)

    def _targets(self, node: int, goes: int) -> list[tuple[int, float]]:
        """The states that a branch, SHARE or STOP leads to, each with its part of the row."""
        children = self.tree.children(node)
        if goes == STOP:
            self.flow.ends.append(End(self.flow.new_states(), self.member, node))
            return [(self.flow.ends[-1].state, 1.0)]
        if goes != SHARE:
            return [(self.root + children[goes], 1.0)]
        return [(self.root + child, float(self.tree.missing_shares[child])) for child in children]


def _tests_at(tree: Tree, node: int) -> range:
    first = int(tree.nodes["first_test"][node])
    return range(first, first + int(tree.nodes["n_tests"][node]))


def _after(value: float) -> float:
    return math.nextafter(value, math.inf)
