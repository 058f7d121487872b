"""Short thresholds for pictures, found while a fit still knows the training values beside each one."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from gainwood.arrays import Records
from gainwood.data.schema import Schema
from gainwood.model.rule_set import RuleSet
from gainwood.model.text.conditions import Cut
from gainwood.model.tree import Tree

Holder = TypeVar("Holder", Tree, RuleSet)

ROUNDED = "Thresholds are rounded. No training row changes its side."
MAX_TESTS = 128  # the first ones, which are at the top of a tree
DIGITS = np.arange(3, 7)  # significant
LONG = 4  # digits; a threshold with more is worth rounding
MAX_POWER = 15  # of ten; beyond it, a rounded number is not exact
MARGIN = 1e-6  # relative; it keeps a value that came as a float32 on its side


def round_thresholds(tests: Records) -> list[Any]:
    """For each long threshold, its test and a shorter one that sends the test's training rows alike."""
    tests = tests[:MAX_TESTS]
    sizes = np.abs(tests["threshold"])
    places = np.flatnonzero((tests["n_levels"] == 0) & (sizes > 10.0**-MAX_POWER) & (sizes < 10.0**MAX_POWER))
    thresholds = tests["threshold"][places, None]
    powers = np.floor(np.log10(sizes[places, None])) + 1 - DIGITS
    # One of the two is 1, and the other exact.
    up = 10.0 ** np.maximum(-powers, 0)
    down = 10.0 ** np.maximum(powers, 0)
    floors = np.floor(thresholds * up / down)
    rounded = np.stack([floors * down / up, (floors + 1) * down / up], axis=2).reshape(
        len(places), 2 * len(DIGITS)
    )
    fits = (tests["below"][places, None] <= rounded) & (
        rounded + MARGIN * np.abs(rounded) < tests["above"][places, None]
    )
    is_long = (rounded[:, : 2 * (LONG + 1 - DIGITS[0])] != thresholds).all(axis=1)
    kept = np.flatnonzero(is_long & fits.any(axis=1))
    shortest = rounded[kept, fits[kept].argmax(axis=1)]
    return [[test, value] for test, value in zip(places[kept].tolist(), shortest.tolist(), strict=True)]


def with_round_thresholds(holder: Holder, rounded: list[Any], schema: Schema) -> Holder:
    """Return it with those that print shorter, for wording only. If none does, it is the same object."""
    tests = holder.tests.copy()
    for test, value in rounded:
        column = schema.columns[tests["feature"][test]]
        if column.kind != "number" or column.form:
            continue
        cut = Cut(*(float(tests[name][test]) for name in ("threshold", "below", "above")))
        if _n_digits(cut.shown(column)) > max(LONG, _n_digits(value)):
            tests["threshold"][test] = tests["below"][test] = value
            tests["above"][test] = np.inf
    if (tests["threshold"] == holder.tests["threshold"]).all():
        return holder
    return replace(holder, tests=tests)


def _n_digits(value: float) -> int:
    return len(np.format_float_scientific(abs(value)).partition("e")[0].replace(".", ""))
