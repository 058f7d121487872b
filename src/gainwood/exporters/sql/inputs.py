"""The first stages of a query, which give each row the cells that the model reads."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import cache
from itertools import zip_longest

import numpy as np

from gainwood.caching import cached_property
from gainwood.errors import GainwoodError
from gainwood.exporters.flow import Side
from gainwood.exporters.sql.cells import CellReader, Reading, level_texts
from gainwood.exporters.sql.plain import PlainCell
from gainwood.exporters.sql.query import Query, among, case, one_each
from gainwood.model.formulas import NUMBER
from gainwood.model.model import Model
from gainwood.model.tree import Tree

MAX_TERMS = 400  # a sum whose order matters cannot be bracketed, and engines limit an expression's depth


class Inputs:
    def __init__(self, model: Model, query: Query, is_plain: bool = False) -> None:
        self.model = model
        self.is_plain = is_plain
        self.query = query
        self.dialect = query.dialect
        self.columns = model.schema.columns
        self.features = model.used_features
        self.levels = cache(lambda feature: list(map(self.dialect.text, level_texts(self.columns[feature]))))
        self.cell = cache(self._name)
        given = [feature for feature in self.features if self.columns[feature].formula is None]
        self.dialect.check_distinct(self.columns[feature].name for feature in given)
        self.readers = {at: CellReader(self.dialect, self.columns[at], self.cell(at)) for at in given}
        self.readings = {feature: reader.reading() for feature, reader in self.readers.items()}

    @cached_property
    def plain_cells(self) -> dict[int, PlainCell]:
        return {feature: PlainCell(reader) for feature, reader in self.readers.items()}

    def key_columns(self, keys: Sequence[str]) -> dict[str, str]:
        return {f"key{k}": f"t.{self.dialect.name(key)}" for k, key in enumerate(keys)}

    def _name(self, feature: int) -> str:
        return f"x{feature}_{re.sub('[^a-z0-9]+', '_', self.columns[feature].name.lower())[:30]}"

    def add(self, keys: Sequence[str]) -> None:
        """Read the keys and the columns that the model uses, and derive any others."""
        steps = [[self.key_columns(keys)]]
        for feature, reading in self.readings.items():
            steps.append(self._steps(feature, reading))
        self.add_steps(steps, "each cell, or NULL for a missing value or an unseen level")
        derived = {self.cell(at): self._derived(at) for at in self.features if at not in self.readers}
        self.query.add("components", "", one_each(derived))

    def add_steps(self, steps: list[list[dict[str, str]]], remark: str) -> str:
        """Take all the columns' first steps in one stage, their second steps in the next, and so on."""
        first, *later = zip_longest(*steps, [{}], fillvalue={})
        last = self.query.add("cells", remark, first if any(first) else [{"one": "1"}], self.query.table)
        for number, lines in enumerate(later, 2):
            last = self.query.add(f"cells{number}", "", lines)
        return last

    def _steps(self, feature: int, reading: Reading) -> list[dict[str, str]]:
        reader = self.readers[feature]
        name = self.cell(feature)
        if self.is_plain and (plain := self.plain_cells[feature].value()):
            return [{name: plain}]
        value = reader.value(reading)
        if not self.dialect.is_real or reader.column.kind != "number" or reading.steps:
            return [*reading.steps, {name: value}]
        rounded, meant = self.model.reader.crossings(feature, np.float32, self.dialect.reads_decimal)
        if not len(rounded):
            return [{name: value}]
        # A 4-byte float has rounded these values across a threshold.
        arms = [tuple(map(self.dialect.double, pair)) for pair in zip(rounded, meant, strict=True)]
        is_real = case([(self.dialect.is_real.format(x=reader.source), 1)])
        put_back = case(arms, f"{name}_read", subject=f"{name}_read * {name}_real")  # type: ignore[arg-type]
        return [{f"{name}_read": value, f"{name}_real": is_real}, {name: put_back}]

    def meets(self, side: Side) -> str:
        cell = self.cell(side.feature)
        if side.levels:
            return among(cell, [self.levels(side.feature)[level] for level in side.levels], bool(side.among))
        if math.isinf(side.threshold):
            return f"{cell} IS NOT NULL" if side.above == (side.threshold < 0) else "1 = 0"
        return f"{cell} {'>' if side.above else '<='} {self.dialect.compared(side.threshold)}"

    def leaf_number(self, tree: Tree, node: int) -> str:
        """What a regression tree predicts at a node."""
        double = self.dialect.double
        if tree.formulas is None or not len(terms := tree.formulas.of(node)):
            return self.dialect.rate(tree.values[node, 0])
        parts = [double(terms["coefficient"][0])]
        for _, feature, level, coefficient, origin, _ in terms[1:].tolist():
            if level == NUMBER:
                factor = f"COALESCE({self.cell(feature)}, {double(tree.formulas.stand_ins[feature])})"
                factor = f"({factor} - {double(origin)})" if origin else factor
            else:
                factor = case([(f"{self.cell(feature)} = {self.levels(feature)[level]}", 1)], 0)
            parts.append(f"{double(coefficient)} * {factor}")
        return _ordered_sum(parts)

    def _derived(self, feature: int) -> str:
        formula = self.columns[feature].formula
        double = self.dialect.double
        assert formula is not None
        terms = [f"{double(term.coefficient)} * {self.cell(term.feature)}" for term in formula.terms]
        number = _ordered_sum([*terms, double(formula.intercept)])
        return f"NULLIF({number}, 'NaN')" if self.dialect.orders_nan else number  # infinities can cancel


def _ordered_sum(terms: Sequence[str]) -> str:
    if len(terms) > MAX_TERMS:
        raise GainwoodError(
            f"SQL can hold {MAX_TERMS} terms in a formula, but this model needs {len(terms):,};"
            " export it as Python"
        )
    return " + ".join(terms)
