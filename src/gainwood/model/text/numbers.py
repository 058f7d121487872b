"""Counts, percentages, predicted numbers and formulas as text.

A value from a table is written exactly, by `conditions.value_text`, and a measure by `scores.figure_text`.
"""

from __future__ import annotations

import json
import math
import re

from gainwood.arrays import Records
from gainwood.data.schema import Column, Schema
from gainwood.model.formulas import NUMBER, number_features
from gainwood.model.text.conditions import quote, value_text
from gainwood.model.tree import Tree

DAY = 86400  # seconds
MAX_DIGITS = 15
USUAL_ALPHAS = (0.01, 0.05, 0.1)
_LIKE_ARITHMETIC = re.compile(r"[*\[\]]|(^|\s)[-+]|^[\d.]+$")


def formula_text(constant: str, terms: Records, schema: Schema) -> str:
    """Such as `2 + 3 * x - 5 * [c = a]`."""
    words = [constant]
    for _, feature, level, coefficient, origin, _ in terms[1:].tolist():
        column = schema.columns[feature]
        size = abs(coefficient) * (DAY if column.kind == "date" else 1)
        sign = "-" if coefficient < 0 else "+"
        words.append(f"{sign} {estimate_text(size, Column(''))} * {_factor_text(column, level, origin)}")
    return " ".join(words)


def stand_in_text(tree: Tree, schema: Schema, node: int | None = None) -> str:
    """What a missing value counts as in a node's formula, or in all of them. Empty if none needs it."""
    if tree.formulas is None:
        return ""
    stand_ins = tree.formulas.stand_ins.tolist()
    words = [
        f"{quote(schema.names[feature])} = {value_text(stand_ins[feature], schema.columns[feature])}"
        for feature in number_features(tree.formulas.terms if node is None else tree.formulas.of(node))
    ]
    return f"In a formula, a missing value counts as: {', '.join(words)}." if words else ""


def _factor_text(column: Column, level: int, origin: float) -> str:
    name = quote(column.name)
    if level != NUMBER:
        return f"[{name} = {quote(column.levels[level])}]"
    if name == column.name and _LIKE_ARITHMETIC.search(name):
        name = json.dumps(name, ensure_ascii=False)
    if column.kind == "date":
        return f"(days from {value_text(origin, column)} to {name})"
    return f"({name} {'+' if origin < 0 else '-'} {value_text(abs(origin), column)})" if origin else name


def counted(number: float, one: str = "row", many: str = "rows") -> str:
    """A count with its noun."""
    text = count_text(number)
    return f"{text} {one if text == '1' else many}"


def count_text(number: float, places: int = 1) -> str:
    return f"{number:,.{places}f}".rstrip("0").rstrip(".")


def percent(rate: float, more_places: int = 0) -> str:
    """A whole percentage; but within a point of 0 or 100, as many decimals as show how far from it."""
    rate = round(float(rate), 12)
    margin = round(min(rate, 1 - rate), 12)
    places = -2 - math.floor(math.log10(margin)) if 1e-9 < margin < 0.01 else 0
    text = f"{100 * rate:.{places + more_places}f}"
    return f"{text.rstrip('0').rstrip('.') if '.' in text else text}%"


def table_percent(rate: float) -> str:
    """One decimal; but within a point of 0 or 100, as many as give two digits of how far from it."""
    return percent(rate, 1) if 1e-9 < min(rate, 1 - rate) < 0.0095 else f"{rate:.1%}"


def p_value_text(p_value: float) -> str:
    """Such as "p = 0.012" or "p < 0.001". It has more decimals where three would round up to 0.05."""
    if p_value < 0.001:
        return "p < 0.001"
    places = 3
    while places < 6 and round(p_value, places) in USUAL_ALPHAS and round(p_value, places) > p_value:
        places += 1
    return f"p = {p_value:.{places}f}"


def estimate_text(value: float, target: Column, more_digits: int = 0) -> str:
    """Five significant digits, but every digit before the point."""
    rounded = round(value, more_digits) if abs(value) >= 1e4 else float(f"{value:.{5 + more_digits}g}")
    return value_text(rounded, target)


def rounded_text(value: float, neighbours: list[float], spread: float) -> str:
    """Three significant digits, or as many as show two of the `spread` and tell it from its neighbours."""
    digits = 3
    if value and 0 < spread < math.inf:
        digits = max(digits, 2 + math.floor(math.log10(abs(value))) - math.floor(math.log10(spread)))
    while digits < MAX_DIGITS and any(f"{other:.{digits}g}" == f"{value:.{digits}g}" for other in neighbours):
        digits += 1
    return with_commas(value_text(float(f"{value:.{min(digits, MAX_DIGITS)}g}"), Column("")))


def with_commas(text: str) -> str:
    """Group the thousands of each number from 10,000 on. A smaller one may be a year."""
    return re.sub(r"(?<![\d.])\d{5,}", lambda whole: f"{int(whole[0]):,}", text)


def written_sum(terms: list[str], sign: str) -> str:
    """Join terms by a sign. Of more than eight, only the first seven and the last are written."""
    if len(terms) > 8:
        terms = [*terms[:7], "...", terms[-1]]
    return f" {sign} ".join(terms)
