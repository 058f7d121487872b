"""A query under construction: a chain of named stages, each of which adds columns to every row."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gainwood.errors import GainwoodError
from gainwood.exporters.sql.dialect import GROUP, Dialect, groups
from gainwood.exporters.sql.layout import laid_out

WIDTH = 110  # of a line of short items
FEW_COLUMNS = 100  # up to here, a stage keeps all the earlier ones, which reads best
MAX_ARMS = 32  # of a look-up; a longer one is searched by ranges


class PastLimitError(GainwoodError):
    """The model is too large for the engine in this form."""


class Stage(NamedTuple):
    name: str
    remark: str
    lines: list[dict[str, str]]  # new columns by name; those of one dict belong on one line
    source: str = ""  # if not the stage before, in which case it keeps no column of that one
    body: str = ""  # for a stage that is written out, such as a table of values

    @property
    def columns(self) -> dict[str, str]:
        return {name: value for line in self.lines for name, value in line.items()}


class Query:
    """Stages use names of their own, so that no name of the user's can clash with one."""

    def __init__(self, dialect: Dialect, table: str, schema: str | None) -> None:
        self.dialect = dialect
        self.table = ".".join(map(dialect.name, [*(schema.split(".") if schema else ()), table])) + " AS t"
        self._prefix = "stage_" if table.lower().startswith("model_") else "model_"
        self._stages: list[Stage] = []

    def name(self, stage: str) -> str:
        return self._prefix + stage

    def add(self, stage: str, remark: str, lines: Iterable[dict[str, str]], source: str = "") -> str:
        """Add a stage unless it has no columns, and return the name of the last."""
        if filled := [line for line in lines if line]:
            self._stages.append(Stage(self.name(stage), remark, filled, source))
        return self.last

    @property
    def last(self) -> str:
        return self._stages[-1].name

    def add_written(self, stage: str, remark: str, columns: Sequence[str], body: str) -> str:
        self._stages.append(Stage(self.name(stage), remark, [dict.fromkeys(columns, "")], body=body))
        return self.name(stage)

    def finish(self, last: str, recursive: bool = False, header: str = "") -> str:
        """The whole query. `last` is its SELECT."""
        written = [
            self._written(stage, kept) for stage, kept in zip(self._stages, self._kept(last), strict=True)
        ]
        opening = "WITH RECURSIVE " if recursive else "WITH "
        query = laid_out(header + opening + ",\n".join(written) + f"\n{last}\n", self.dialect)
        size = len(query.encode())
        if size > self.dialect.max_query_bytes:
            raise PastLimitError(
                f"{self.dialect.title} allows a query {self.dialect.max_query_bytes:,} bytes, not {size:,}"
            )
        return query

    def _kept(self, last: str) -> list[tuple[str, list[str]]]:
        """For each stage, its source and the columns that it passes on from there."""
        last_use: dict[str, int] = {}
        texts = [" ".join([*stage.columns.values(), stage.source, stage.body]) for stage in self._stages]
        for position, text in enumerate([*texts, last]):
            last_use |= dict.fromkeys(re.findall(r"\b[a-z]\w*", text), position)
        passed: list[tuple[str, list[str]]] = []
        columns: list[str] = []
        for position, stage in enumerate(self._stages):
            columns = [] if stage.source or stage.body else columns
            keeps_all = len(columns) + len(stage.columns) <= FEW_COLUMNS
            columns = [name for name in columns if keeps_all or last_use.get(name, 0) > position]
            passed.append(
                (stage.source or self._stages[position - 1].name, ["*"] if columns and keeps_all else columns)
            )
            columns = [*columns, *stage.columns]
            if len(columns) > self.dialect.max_columns:
                raise PastLimitError(f"{self.dialect.title} allows {self.dialect.max_columns:,} columns")
        return passed

    def _written(self, stage: Stage, kept: tuple[str, list[str]]) -> str:
        remark = f"  -- {stage.remark}" if stage.remark else ""
        if stage.body:
            return f"{stage.name}({', '.join(stage.columns)}) AS ({remark}\n{stage.body}\n)"
        source, passed = kept
        opening = f"{stage.name} AS (SELECT"
        if passed == ["*"]:
            opening += " *,"
        lines = packed(name for name in passed if name != "*")
        lines += [
            ", ".join(name if value == name else f"{value} AS {name}" for name, value in line.items())
            for line in stage.lines
        ]
        closing = f"FROM {source} {self.dialect.barrier}".rstrip() + ")"
        if not remark and len(lines) == 1 and "\n" not in lines[0]:
            return f"{opening} {lines[0]} {closing}"
        return f"{opening}{remark}\n  " + ",\n  ".join(lines) + f"\n{closing}"


def one_each(columns: Mapping[str, str]) -> list[dict[str, str]]:
    return [{name: value} for name, value in columns.items()]


def packed(items: Iterable[str]) -> list[str]:
    """Short items share a line."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) < WIDTH and "\n" not in item:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return lines


def case(arms: Iterable[tuple[object, object]], otherwise: object = None, subject: str = "") -> str:
    """A CASE on one line. Without `otherwise`, that is NULL."""
    clauses = [f"WHEN {when} THEN {then}" for when, then in arms]
    if not clauses:
        return "NULL" if otherwise is None else str(otherwise)
    if otherwise is not None:
        clauses.append(f"ELSE {otherwise}")
    opening = f"CASE {subject}" if subject else "CASE"
    return " ".join([opening, *clauses, "END"])


def lookup(subject: str, values: Mapping[int, str]) -> str:
    """The value for a subject that is sure to be among the keys."""
    keys = sorted(values)
    alike = defaultdict(list)
    for key in keys:
        alike[values[key]].append(str(key))
    if len(alike) > MAX_ARMS:
        size = max(MAX_ARMS, math.ceil(len(keys) / MAX_ARMS))
        parts = [keys[start : start + size] for start in range(0, len(keys), size)]
        arms = [
            (f"{subject} <= {part[-1]}", lookup(subject, {key: values[key] for key in part}) + "\n   ")
            for part in parts
        ]
        return case(arms[:-1], arms[-1][1].rstrip())
    if len(keys) <= MAX_ARMS and len(alike) == len(keys) > 1:
        return case(((key, values[key]) for key in keys), subject=subject)
    *others, (commonest, _) = sorted(alike.items(), key=lambda pair: len(pair[1]))
    return case(((among(subject, own), value) for value, own in others), commonest)


def among(subject: str, literals: Sequence[str], negated: bool = False) -> str:
    if not literals:
        return f"1 = {int(negated)}"
    if literals[1:]:
        return f"{subject} {'NOT IN' if negated else 'IN'} ({', '.join(literals)})"
    return f"{subject} {'<>' if negated else '='} {literals[0]}"


def coalesce(*values: str) -> str:
    return f"COALESCE({', '.join(values)})" if values[1:] else values[0]


def total(terms: Sequence[str], zero: str = "0") -> str:
    """A sum in any order, bracketed so that the expression stays shallow."""
    while len(terms) > GROUP:
        terms = [f"({' + '.join(part)})" for part in groups(terms)]
    return " + ".join(terms) or zero
