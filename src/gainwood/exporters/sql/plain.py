"""The plain form of a query, for a table whose columns have their types and spellings already."""

from __future__ import annotations

import math
from datetime import date, timedelta

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.schema import Column, Schema
from gainwood.exporters.flow import Side, sides_of
from gainwood.exporters.sql.cells import CellReader, Reading, level_texts
from gainwood.exporters.sql.query import among, case
from gainwood.model.text.numbers import DAY
from gainwood.model.tree import AS_MISSING, STOP, Tree

HEADER = """\
-- The plain form. It is right only if numbers and dates are stored as such, missing values are NULL, and
-- levels are spelt as in training. The plain form of the sql-check export tells whether they are.
"""
DAYS = range((date.min - date(1970, 1, 1)).days, (date.max - date(1970, 1, 1)).days)


def is_day(column: Column) -> bool:
    return column.kind == "date" and not column.form and column.step == DAY and not column.na


def is_number(column: Column) -> bool:
    return column.kind == "number" and not column.form and column.written != "interval"


class PlainCell:
    """A number, a level or a day, as the table holds it."""

    def __init__(self, reader: CellReader) -> None:
        self.reader = reader
        self.dialect = reader.dialect
        self.column = reader.column
        types = set(map(type, self.column.levels))
        self.is_text = bool(types) and types != {bool} and not types <= {int, float}
        self.stored = reader.source
        if self.is_text:
            self.stored = self.dialect.plain_text.format(x=reader.source)
            self.literals = list(map(self.dialect.text, level_texts(self.column)))
        else:
            self.literals = list(map(self.dialect.label, self.column.levels))
        if is_number(self.column):
            self.stored = reader.without_codes(reader.source)

    def value(self) -> str | None:
        """What `CellReader.value` gives; None for a date or a time, which has no shorter way."""
        if not self.column.has_levels:
            return self.stored if is_number(self.column) else None
        if self.is_text:
            text = case([(among(self.stored, self.literals), self.stored)])
        else:
            texts = map(self.dialect.text, level_texts(self.column))
            text = case(zip(self.literals, texts, strict=True), subject=self.stored)
        return self.dialect.exact.format(text=text)

    def meets(self, side: Side) -> str:
        """A missing value and an unseen level meet no side."""
        if side.levels:
            levels = sorted(set(range(side.among)).difference(side.levels)) if side.among else side.levels
            return among(self.stored, [self.literals[level] for level in levels])
        if side.threshold == math.inf:
            return f"{self.stored} IS NOT NULL"
        if is_number(self.column):
            return f"{self.stored} {'>' if side.above else '<='} {self.dialect.compared(side.threshold)}"
        # By the next day, since in SQLite the text of a midnight comes after that of its day.
        next_day = date(1970, 1, 1) + timedelta(days=side.threshold // DAY + 1)
        literal = self.dialect.day.format(text=self.dialect.text(str(next_day)))
        return f"{self.stored} {'>=' if side.above else '<'} {literal}"

    def is_not_plain(self, reading: Reading, crossing: Floats) -> str:
        """Whether the plain form might misread the cell. It must run whatever type the column has.

        `crossing` are the 4-byte floats that rounding has moved across a threshold.
        """
        dialect = self.dialect
        reader = self.reader
        is_text = dialect.is_text.format(x=reader.source)
        value = reading.value()
        if self.is_text:
            is_as_spelt = among(dialect.exact.format(text=reader.text), self.literals)
            is_known = f"({value} IS NOT NULL OR (NOT {reading.is_missing} AND {reading.is_unreadable}))"
            faults = [f"NOT ({is_text})", f"({is_known} AND NOT {is_as_spelt})"]
        elif self.column.has_levels:
            faults = [is_text, f"({value} IS NULL AND {reading.is_unreadable})"]
        elif is_number(self.column):
            number = dialect.number.format(x=reader.source, text=reader.text)
            faults = [is_text, f"{number} IS NULL"]
            if len(crossing) and dialect.is_real:
                if dialect.reads_decimal:
                    crossing = crossing.astype(np.float32).astype(str).astype(np.float64)
                is_crossing = among(number, list(map(dialect.double, crossing.tolist())))
                faults.append(f"({dialect.is_real.format(x=reader.source)} AND {is_crossing})")
        elif is_day(self.column):
            shapes = (f"'____-__-__{clock}'" for clock in ("", " 00:00:00", " 00:00:00.000000"))
            faults = [f"NOT ({' OR '.join(f'{reader.text} LIKE {shape}' for shape in shapes)})"]
            if dialect.day != "{text}":
                faults.append(is_text)
        else:
            return "1 = 0"
        return f"{reader.source} IS NOT NULL AND ({' OR '.join(faults)})"


def is_one_case(tree: Tree, schema: Schema, max_depth: int) -> bool:
    """Whether a tree that shares no row can be one CASE on the table's own columns."""
    if tree.formulas or (tree.nodes["n_tests"] > 1).any() or tree.depths.max() >= max_depth:
        return False
    for feature, threshold in tree.tests[["feature", "threshold"]].tolist():
        column = schema.columns[feature]
        if is_day(column):
            if threshold != math.inf and threshold // DAY not in DAYS:
                return False
        elif column.formula is not None or not (column.has_levels or is_number(column)):
            return False
    return True


def nested_case(
    tree: Tree, schema: Schema, cells: dict[int, PlainCell], node: int, ends: list[int], indent: str
) -> str:
    """The node where a row ends. A row with a missing value meets no WHEN of a test, and so goes on down.

    `ends` gets the nodes that it can be.
    """

    def ending_at(end: int) -> str:
        if end not in ends:
            ends.append(end)
        return str(end)

    lines = []
    while children := tree.children(node):
        missing = int(tree.nodes["missing"][node])
        for side in sides_of(tree, int(tree.nodes["first_test"][node]), schema):
            if side.goes in (missing, AS_MISSING):
                continue
            if side.goes == STOP:
                onward = ending_at(node)
            else:
                onward = nested_case(tree, schema, cells, children[side.goes], ends, indent + "  ")
            lines.append(f"WHEN {cells[side.feature].meets(side)} THEN {onward}")
        if missing == STOP:
            break
        node = children[missing]
    if not lines:
        return ending_at(node)
    lines.append(f"ELSE {ending_at(node)}")
    return "CASE" + "".join(f"{indent}  {line}" for line in lines) + f"{indent}END"
