"""The one wording of a condition, for text, rules, reasons and pictures.

A Condition holds exact thresholds and level sets. Only its text is rounded or shortened.
"""

from __future__ import annotations

import json
import math
import re
import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache
from itertools import count

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.data.cells import clock_text
from gainwood.data.schema import Column, Level, Schema
from gainwood.model.rule_set import RuleSet
from gainwood.model.text.level_set import LevelSet
from gainwood.model.tree import AS_MISSING, SHARE, HoldsTests, Tree

MAX_LEVELS = 8  # named in one condition, unless the caller asks for more
DIGITS = 7  # significant, in a threshold on a column that has no step

_LARGEST = sys.float_info.max
_LATEST_DATE = 9e12  # seconds; as many microseconds still fit in 64 bits
# What could be taken for the wording around a name.
_AMBIGUOUS = re.compile(r'[,{}"<>=]|^[\s|]|\s$|^$|^missing$|^\.\.\.|\s(or|and|is|in|not)(\s|$)')

Levels = LevelSet | frozenset[int]


class Passes(IntEnum):
    """Whether a missing value meets a condition. Along a path, the least of these holds."""

    NEVER = 0
    PARTLY = 1  # a share of the row does, or it depends on surrogates
    ALWAYS = 2


@dataclass(frozen=True, order=True)
class Cut:
    """A threshold, and the training values on its two sides."""

    threshold: float
    below: float
    above: float

    def text(self, column: Column) -> str:
        return value_text(self.shown(column), column)

    def shown(self, column: Column) -> float:
        """A short value that sends every value of the column's own precision as the threshold does."""
        shown = _shown(self, column.step, column.kind == "date" or bool(column.form))
        if column.form == "month" and abs(shown) < _LATEST_DATE:
            month = float(np.datetime64(math.floor(shown), "s").astype("M8[M]").astype("M8[s]").astype(int))
            return month if self.below <= month else shown
        return shown

    def true_of(self, value: float, column: Column) -> Cut:
        """The cut with as many more digits as it takes to show a value on its real side."""
        if self.shown(column) < value <= self.threshold:
            return replace(self, below=value)
        if self.threshold < value <= self.shown(column):
            return replace(self, above=value)
        return self

    def roundest(self, steps: Iterable[Fraction]) -> float:
        """A multiple of the first step that has one between the two sides; the lower, if both are."""
        for step in steps:
            floor = Fraction(repr(self.threshold)) // step * step
            for shown in (floor, floor + step):
                if shown < _LARGEST and self.below <= float(shown) < self.above:
                    return float(shown)
            if float(floor) == self.threshold:
                break
        return self.threshold


@lru_cache(maxsize=1 << 14)  # reasons ask for each row
def _shown(cut: Cut, step: float | None, is_date: bool) -> float:
    if step is not None:
        unit = Fraction(repr(step))
        shown = float(Fraction(repr(cut.threshold)) // unit * unit)
        if cut.below <= shown or shown == as_float32(cut.below):
            return shown
    places = 0 if is_date else max(0, DIGITS - 1 - Decimal(repr(cut.threshold)).adjusted())
    return cut.roundest(decimal_steps(places))


def decimal_steps(places: int = 0) -> Iterator[Fraction]:
    return (Fraction(1, 10**power) for power in count(places))


def as_float32(value: float) -> float:
    """The number as it was typed, if it is a float32: 0.1 for 0.10000000149011612."""
    with np.errstate(over="ignore"):
        narrow = np.float32(value)
    return float(str(narrow)) if float(narrow) == value else value


@dataclass(frozen=True)
class Condition:
    """What one column must hold: one of `levels` if it has levels, otherwise low < value <= high."""

    feature: int
    column: Column
    low: Cut | None = None
    high: Cut | None = None
    levels: Levels = frozenset()
    possible: Levels | None = field(default=None, compare=False)  # the levels that reach its test
    known: bool = True  # False if no known value passes
    missing: Passes = Passes.NEVER
    saw_missing: bool = False  # whether training met a missing value here, which earns a mention
    own_level: int | None = None  # in a reason, the row's: a long set is shortened to it

    def __and__(self, other: Condition) -> Condition:
        """Both conditions, which must be on the same column."""
        low = max(filter(None, (self.low, other.low)), default=None)
        high = min(filter(None, (self.high, other.high)), default=None)
        levels = self.levels & other.levels
        if self.column.has_levels:
            overlap = bool(levels)
        else:
            overlap = low is None or high is None or low.threshold < high.threshold
        return replace(
            self,
            low=low,
            high=high,
            levels=levels,
            possible=None,
            known=self.known and other.known and overlap,
            missing=min(self.missing, other.missing),
            saw_missing=self.saw_missing or other.saw_missing,
        )

    def holds(self, value: float) -> bool:
        """Whether a cell is known and meets the condition."""
        if self.column.has_levels:
            return self.known and value in self.levels
        return self.known and (not self.low or value > self.low.threshold) and value <= self._upper_limit

    def holds_each(self, values: Floats) -> NDArray[np.bool_]:
        if self.column.has_levels:
            return np.isin(values, list(self.levels)) & self.known
        return (
            (values > self.low.threshold if self.low else True) & (values <= self._upper_limit) & self.known
        )

    @property
    def _upper_limit(self) -> float:
        return self.high.threshold if self.high else math.inf

    @property
    def reads_as_flag(self) -> bool:
        """Whether it holds for just one of 0 and 1, in a column that had no other number."""
        return self.column.is_flag and self.holds(0) != self.holds(1)

    @property
    def depends_on_row(self) -> bool:
        return bool(self.low or self.high) or len(self.levels) > MAX_LEVELS

    def true_of(self, value: float) -> Condition:
        """The condition as the reason for a row words it. It is this very object if no word changes."""
        if self.column.has_levels:
            is_long = len(self.levels) > MAX_LEVELS and self.holds(value)
            return replace(self, own_level=int(value)) if is_long else self
        column = self.column
        if column.is_flag and value not in (0, 1):
            column = replace(column, is_flag=False)
        low = self.low and self.low.true_of(value, column)
        high = self.high and self.high.true_of(value, column)
        if low is self.low and high is self.high and column is self.column:
            return self
        return replace(self, column=column, low=low, high=high)

    def text(self, max_levels: int | None = MAX_LEVELS) -> str:
        """The condition in words. With `max_levels=None`, no level is left out of a long set."""
        name = quote(self.column.name)
        if not self.known:
            return f"{name} is missing" if self.missing else f"{name} in {{}}"
        if self.reads_as_flag:
            words = f"{name} = {int(self.holds(1))}"
        elif not self.column.has_levels:
            low, high = (cut.text(self.column) if cut else None for cut in (self.low, self.high))
            words = _interval_text(name, low, high)
        else:
            words = _levels_text(name, self, max_levels)
        if self.missing == Passes.ALWAYS and self.saw_missing:
            return f"{words} or missing" if words else f"{name} is anything"
        return words or f"{name} is not missing"

    def __str__(self) -> str:
        return self.text()


def meets_all(conditions: Iterable[Condition], values: Floats) -> NDArray[np.bool_]:
    """For each row, whether its cells are known and meet every condition."""
    meets = np.ones(len(values), bool)
    for condition in conditions:
        meets &= condition.holds_each(values[:, condition.feature])
    return meets


def all_of(texts: list[str]) -> str:
    """Conditions in one line."""
    return " and ".join(bracketed(texts))


def bracketed(texts: list[str]) -> list[str]:
    """Add brackets where an "or" would otherwise reach into the next condition."""
    return [f"({text})" if texts[1:] and text.endswith(" or missing") else text for text in texts]


Path = Mapping[int, Condition]  # by column, in the order that they were first tested


def edge_conditions(tree: Tree, schema: Schema, node: int, path: Path | None = None) -> list[Condition]:
    """The condition on each branch of an inner node, by its primary test.

    Given the `path` to the node, levels that the test does not list and that cannot get here are left out.
    """
    record = tree.nodes[node]
    test = int(record["first_test"])
    rule = int(record["missing"])
    n_branches = int(record["n_children"])
    feature = int(tree.tests["feature"][test])
    blank = Condition(feature, schema.columns[feature], known=False, saw_missing=bool(record["saw_missing"]))
    has_surrogates = record["n_tests"] > 1
    sides = _sides(tree, test, blank, path or {}, None if has_surrogates else rule)

    def passes(branch: int) -> Passes:
        if has_surrogates or rule == SHARE:
            return Passes.PARTLY
        return Passes.ALWAYS if rule == branch else Passes.NEVER

    return [replace(sides.get(branch, blank), missing=passes(branch)) for branch in range(n_branches)]


def surrogate_conditions(tree: Tree, schema: Schema, node: int) -> list[Condition]:
    """The sides of a node's surrogates, best first. The first that a row meets is what sends it on."""
    first = int(tree.nodes["first_test"][node])
    n_tests = int(tree.nodes["n_tests"][node])
    sides: list[Condition] = []
    for test in range(first + 1, first + n_tests):
        feature = int(tree.tests["feature"][test])
        sides += _sides(
            tree, test, Condition(feature, schema.columns[feature], known=False), {}, None
        ).values()
    return sides


def cell_condition(schema: Schema, feature: int, value: float) -> Condition:
    """Just what a cell holds, for a missing value or a level that no branch takes."""
    if math.isnan(value):
        return Condition(feature, schema.columns[feature], known=False, missing=Passes.ALWAYS)
    return Condition(feature, schema.columns[feature], levels=LevelSet([int(value)]))


def extended(path: Path, edge: Condition) -> Path:
    """A path with one more condition, merged into any earlier one on the same column."""
    return {**path, edge.feature: path[edge.feature] & edge if edge.feature in path else edge}


def path_conditions(tree: Tree, schema: Schema, node: int) -> list[Condition]:
    """What leads from the root to a node, as one condition for each column tested."""
    steps = []
    while node > 0:
        parent = int(tree.parents[node])
        steps.append((parent, node - tree.children(parent).start))
        node = parent
    path: Path = {}
    for parent, branch in reversed(steps):
        path = extended(path, edge_conditions(tree, schema, parent, path)[branch])
    return list(path.values())


def rule_conditions(rule_set: RuleSet, schema: Schema, rule: int) -> list[Condition]:
    """What a row must meet for a rule to apply, as one condition for each column tested."""
    path: Path = {}
    for test in rule_set.tests_of(rule):
        feature = int(rule_set.tests["feature"][test])
        blank = Condition(feature, schema.columns[feature], known=False)
        path = extended(path, _sides(rule_set, test, blank, path, None).get(0, blank))
    return list(path.values())


def walk(tree: Tree, schema: Schema, max_depth: float = math.inf) -> Iterator[tuple[int, Condition, Path]]:
    """Each node below the root, depth first, with the condition on its edge and its merged path."""
    waiting: list[tuple[int, Condition, Path]] = []
    node = 0
    path: Path = {}
    while True:
        if (children := tree.children(node)) and tree.depths[node] < max_depth:
            edges = zip(children, edge_conditions(tree, schema, node, path), strict=True)
            waiting += reversed([(child, edge, extended(path, edge)) for child, edge in edges])
        if not waiting:
            return
        node, edge, path = waiting.pop()
        yield node, edge, path


def quote(name: Level) -> str:
    """A name or level as typed, or in double quotes with escapes where it could be misread."""
    if not isinstance(name, str):
        return _number_text(name) if isinstance(name, float) else str(name)
    if name.isprintable() and not _AMBIGUOUS.search(name):
        return name
    escaped = (char if char.isprintable() and char not in '"\\' else json.dumps(char)[1:-1] for char in name)
    return f'"{"".join(escaped)}"'


def class_text(label: Level) -> str:
    """A class's name where it stands beside a figure, so that `1` cannot be taken for a count."""
    name = quote(label)
    return f"class {name}" if re.match(r"[-+.]?\d", name) else name


def value_text(value: float, column: Column) -> str:
    """A cell of a number or date column."""
    if column.kind == "date" and abs(value) < _LATEST_DATE:
        moment = np.datetime64(round(Fraction(repr(value)) * 10**6), "us")
        text = str(np.datetime_as_string(moment, unit="auto")).replace("T", " ")
        return text.removesuffix("-01") if column.form == "month" else text
    if column.form == "time" and 0 <= value < _LATEST_DATE:
        return clock_text(value).removesuffix(":00")
    return _number_text(value)


def _number_text(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")  # adding 0.0 drops the sign of -0.0


def _sides(
    tree: HoldsTests, test: int, blank: Condition, path: Path, missing_go_to: int | None
) -> dict[int, Condition]:
    """The known values that a test sends to each branch."""
    if not tree.tests["n_levels"][test]:
        return _threshold_sides(tree, test, blank)
    possible = path[blank.feature].levels if blank.feature in path else None
    groups = _level_groups(
        tree, test, range(len(blank.column.levels)) if possible is None else possible, missing_go_to
    )
    side = replace(blank, possible=possible, known=True)
    return {branch: replace(side, levels=LevelSet(group)) for branch, group in groups}


def _level_groups(
    tree: HoldsTests, test: int, possible: Iterable[int], missing_go_to: int | None
) -> Iterable[tuple[int, list[int]]]:
    """The levels that go to each branch, those that the test does not list included."""
    listed = dict(tree.level_map(test).tolist())
    unlisted = int(tree.tests["unlisted"][test])
    groups: dict[int, list[int]] = {}
    for level, branch in (dict.fromkeys(possible, unlisted) | listed).items():
        goes = missing_go_to if branch == AS_MISSING else branch
        if goes is not None and goes >= 0:
            groups.setdefault(goes, []).append(level)
    return groups.items()


def _threshold_sides(tree: HoldsTests, test: int, blank: Condition) -> dict[int, Condition]:
    """The known values that go each way at a threshold, by branch."""
    record = tree.tests[test]
    cut = Cut(float(record["threshold"]), float(record["below"]), float(record["above"]))
    if blank.column.has_levels:
        every = range(len(blank.column.levels))
        n_lower = bisect_right(every, cut.threshold)
        sides = (every[:n_lower], every[n_lower:])
        low, high = (replace(blank, levels=LevelSet(side), known=bool(side)) for side in sides)
    elif math.isinf(cut.threshold):
        low, high = replace(blank, known=cut.threshold > 0), replace(blank, known=cut.threshold < 0)
    else:
        low, high = replace(blank, high=cut, known=True), replace(blank, low=cut, known=True)
    return {1: low, 0: high} if record["low_branch"] else {0: low, 1: high}


def _interval_text(name: str, low: str | None, high: str | None) -> str:
    """Empty if every known value passes."""
    if low and high:
        return f"{low} < {name} <= {high}"
    if low or high:
        return f"{name} > {low}" if low else f"{name} <= {high}"
    return ""


def _levels_text(name: str, condition: Condition, max_levels: int | None) -> str:
    """Empty if every known value passes."""
    column = condition.column
    levels = condition.levels
    if column.withheld:
        return f"{name} in {{{len(levels):,} of its levels}}"
    verb = "in"
    named = sorted(levels)
    first = named[0]
    last = named[-1]
    n_levels = len(column.levels)
    if first == last:
        return f"{name} = {quote(column.levels[first])}"
    if len(levels) == n_levels:
        return ""
    if column.kind == "ordered" and last - first + 1 == len(levels):
        low = quote(column.levels[first - 1]) if first > 0 else None
        high = quote(column.levels[last]) if last < n_levels - 1 else None
        return _interval_text(name, low, high)
    if condition.own_level is not None:
        named.remove(condition.own_level)
        named = [condition.own_level, *named]
        max_levels = 1
    elif len(levels) > MAX_LEVELS:
        others = set(condition.possible or range(n_levels)).difference(named)
        if 0 < len(others) < len(levels):
            verb = "not in"
            named = sorted(others)
    words = [quote(column.levels[level]) for level in named[:max_levels]]
    if len(words) < len(named):
        words.append(f"... {len(named) - len(words):,} more")
    return f"{name} {verb} {{{', '.join(words)}}}"
