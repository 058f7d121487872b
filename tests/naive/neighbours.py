"""The withholding of training values beside thresholds, by NumPy's own rounding to narrow floats."""

import numpy as np

from gainwood.model.text.conditions import DIGITS

MAX_EXACT_POWER = 22  # of ten, in a float64
POWERS_OF_TEN = np.array([float(10**power) for power in range(MAX_EXACT_POWER + 1)])


@np.errstate(all="ignore")
def withhold_neighbours(tests, schema):
    """Change the tests in place. They print as before, and send every value the same way."""
    chosen = np.flatnonzero((tests["n_levels"] == 0) & np.isfinite(tests["threshold"]))
    threshold, below, above = (tests[name][chosen] for name in ("threshold", "below", "above"))
    keeps_below, keeps_above = _shape_the_text(threshold, below, above, tests["feature"][chosen], schema)
    new_below = np.full(len(chosen), -np.inf)
    new_above = np.full(len(chosen), np.inf)

    # Of two sides that a narrow float can tell apart, it means the one that rounds to it.
    nearest = threshold.astype(np.float16)
    has_below = below.astype(np.float16) == nearest
    has_above = above.astype(np.float16) == nearest
    is_finite = np.isfinite(nearest)
    _set_to_edge(new_below, is_finite & has_below & ~has_above, nearest, -np.inf)
    _set_to_edge(new_above, is_finite & has_above & ~has_below, nearest, np.inf)

    narrow = threshold.astype(np.float32)
    has_below = below.astype(np.float32) == narrow
    has_above = above.astype(np.float32) == narrow
    is_finite = np.isfinite(narrow)
    keeps_below |= is_finite & has_below & ~has_above
    keeps_above |= is_finite & has_above & ~has_below
    # That a float32 cannot part the two sides must still show, for exports that hold only float32.
    _set_to_edge(new_below, is_finite & has_below & has_above, narrow, -np.inf)
    _set_to_edge(new_above, is_finite & has_below & has_above, narrow, np.inf)

    tests["below"][chosen] = np.where(keeps_below, below, new_below)
    tests["above"][chosen] = np.where(keeps_above, above, new_above)


def _set_to_edge(sides, chosen, nearest, toward):
    """Give the chosen sides the furthest number that rounds to their narrow float."""
    if chosen.any():
        own = nearest[chosen]
        halfway = (own.astype(np.float64) + np.nextafter(own, own.dtype.type(toward))) / 2
        sides[chosen] = np.where(halfway.astype(own.dtype) == own, halfway, np.nextafter(halfway, -toward))


def _shape_the_text(threshold, below, above, features, schema):
    """Whether each side changes what `Cut.shown` gives.

    That is the threshold rounded down, to its column's step or else to seven digits, unless `below` is over
    that. It is then rounded up, unless that reaches `above`.
    """
    steps = np.array([column.step or np.nan for column in schema.columns])[features]
    is_whole = np.array([column.kind == "date" or bool(column.form) for column in schema.columns])[features]
    magnitudes = np.floor(np.log10(np.abs(threshold)))
    places = np.where(is_whole | (threshold == 0), 0, np.maximum(DIGITS - 1 - magnitudes, 0))
    scales = POWERS_OF_TEN[np.minimum(places, MAX_EXACT_POWER).astype(np.intp)]
    digits = _rounded_down(threshold, scales)
    floor = digits / scales
    ceiling = (digits + 1) / scales

    # A step is a whole number, or one over a whole number.
    sizes = np.maximum(steps, 1)
    scales = np.maximum(np.round(1 / steps), 1)
    on_step = _rounded_down(threshold / sizes, scales) * sizes / scales
    keeps_below = (below > np.where(np.isnan(steps), floor, on_step)) | (below == threshold)
    return keeps_below, keeps_below & (below > floor) & (above <= ceiling)


def _rounded_down(values, scales):
    """The largest whole number whose quotient by the scale, as a float, is not over the value."""
    nearest = np.round(values * scales)
    return np.asarray(nearest - (nearest / scales > values))
