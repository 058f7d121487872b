"""What a fitted model keeps of its training columns: their steps, and only the levels that it uses."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import accumulate

import numpy as np

from gainwood.arrays import Floats, Records
from gainwood.data.cells import Array, are_doubles
from gainwood.data.schema import Column, Schema, Withheld
from gainwood.engine.columns._presort import survey_decimals
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.neighbours import withhold_neighbours
from gainwood.model.tree import TEST

DATE_STEPS = (86400.0, 60.0)  # seconds
TESTS_A_PASS = 1 << 12
DERIVED_MARGIN = 1e-4  # of a component's standard deviation: more than rounding its inputs can move it


def described(training_set: TrainingSet, used: Collection[int]) -> Schema:
    """Levels can be names or addresses, so a column that is not used loses them."""
    taking_part = training_set.row_weights > 0
    columns = list(training_set.schema.columns)
    for feature, column in enumerate(columns):
        if feature in used:
            if feature in training_set.presort.distinct and not column.has_levels:
                cells = training_set.presort.used_values(feature, taking_part)
                rows = np.ones(len(cells), bool)
            else:
                cells = training_set.presort.column(feature)
                rows = taking_part
            columns[feature] = with_step(column, cells, rows, training_set.narrow.get(feature, np.float64))
        elif column.has_levels:
            kind: Withheld = "numbers" if are_doubles(column.levels) else "text"
            columns[feature] = replace(column, levels=(), withheld=kind)
    return replace(training_set.schema, columns=tuple(columns))


def with_step(column: Column, cells: Floats, used: Array, width: type[np.floating] = np.float64) -> Column:
    """The column with the precision of these cells, if they are numbers or dates with a short one."""
    if column.has_levels:
        return column
    scale, least, most = survey_decimals(cells, used.view(np.uint8), float(np.finfo(width).eps))
    if not scale or least > most:
        return column
    if scale == 1 and (column.kind == "date" or column.form == "time"):
        return replace(column, step=next((step for step in DATE_STEPS if not (cells % step > 0).any()), 1.0))
    return replace(column, step=1 / scale, is_flag=(scale, least, most) == (1, 0, 1))


def finish_thresholds(members: list[Records], training_set: TrainingSet, schema: Schema) -> None:
    """Make each member's tests those that a model keeps, in place. Small members share the cost of a pass."""
    n_together = max(1, TESTS_A_PASS // max(1, *map(len, members)))
    for first in range(0, len(members), n_together):
        batch = members[first : first + n_together]
        tests = (
            batch[0]
            if len(batch) == 1
            else np.frombuffer(bytearray().join(map(np.ndarray.tobytes, batch)), TEST)
        )
        _move_thresholds(tests, training_set, schema)
        withhold_neighbours(tests, schema)
        if len(batch) > 1:
            for own, end in zip(batch, accumulate(map(len, batch)), strict=True):
                own[:] = tests[end - len(own) : end]


def _move_thresholds(tests: Records, training_set: TrainingSet, schema: Schema) -> None:
    """Move them slightly, so that a training value goes one way in any float width."""
    for width in set(training_set.narrow.values()):
        narrow = np.zeros(len(schema.columns), bool)
        narrow[[feature for feature, own in training_set.narrow.items() if own == width]] = True
        scales = np.array([round(1 / column.step) if column.step else math.nan for column in schema.columns])
        chosen = narrow[tests["feature"]] & (tests["n_levels"] == 0) & np.isfinite(tests["threshold"])
        tests[chosen] = _widened(tests[chosen], width, scales[tests["feature"][chosen]])
    if schema.formulas:
        chosen = (tests["feature"] >= len(schema.inputs.columns)) & (tests["threshold"] == tests["below"])
        chosen &= np.isfinite(tests["threshold"])
        own = tests[chosen]
        tests[chosen] = _moved(
            own, own["below"] + np.minimum(DERIVED_MARGIN, (own["above"] - own["below"]) / 4)
        )


def _widened(tests: Records, width: type[np.floating], scales: Floats) -> Records:
    """A threshold on a narrow float takes in all that rounds to it, and one between two its own decimal."""
    threshold = tests["threshold"]
    nearest = tests["threshold"].astype(width)
    decimal = np.round(threshold * (2 * scales)) / (2 * scales)  # a midpoint lies on a half step
    with np.errstate(over="ignore"):
        spacing = np.nextafter(nearest, width(np.inf)).astype(np.float64) - nearest
    is_exact = (scales == 1) & (spacing < 1)
    on_value = (nearest == tests["below"]) & ~is_exact & np.isfinite(spacing)
    moved = np.select(
        [on_value, decimal.astype(width) != nearest, nearest <= threshold],
        [np.nextafter(nearest + spacing / 2, -np.inf), threshold, np.maximum(threshold, decimal)],
        np.minimum(threshold, np.nextafter(decimal, -np.inf)),
    )
    tests = _moved(tests, moved)
    below, above = (np.round(tests[side] * scales) / scales for side in ("below", "above"))
    parted = (below <= tests["threshold"]) & (tests["threshold"] < above)
    tests["below"][parted] = below[parted]
    tests["above"][parted] = above[parted]
    return tests


def _moved(tests: Records, thresholds: Floats) -> Records:
    for end in ("soft_low", "soft_high"):
        tests[end] = np.where(tests[end] == tests["threshold"], thresholds, tests[end])
    tests["soft_high"] = np.maximum(tests["soft_high"], thresholds)
    tests["threshold"] = thresholds
    return tests
