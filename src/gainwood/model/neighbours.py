"""Drops the training values on the two sides of each threshold, which can be somebody's salary.

A fitted test has `below <= threshold < above`. The two serve only to print the threshold (`conditions.Cut`),
and to place a float32 or float16 that is the threshold's own nearest (`rows.RowReader`). Unless one of those
needs it, a side becomes infinite, or a bound that follows from the threshold alone. So a side that stays is
the threshold itself, or agrees with it to about seven digits, or is the printed value but for rounding.
"""

import numpy as np

from gainwood.arrays import Records
from gainwood.data.schema import Schema
from gainwood.model._neighbours import withhold
from gainwood.model.predict._walk import Walker
from gainwood.model.tree import LEVEL, NODE


@np.errstate(all="ignore")
def withhold_neighbours(tests: Records, schema: Schema) -> None:
    """Change the tests in place. They print as before, and send every value the same way."""
    steps = np.array([column.step or 0.0 for column in schema.columns], np.float64)
    are_whole = np.array([column.kind == "date" or bool(column.form) for column in schema.columns], np.uint8)
    withhold(Walker(np.empty(0, NODE), tests, np.empty(0, LEVEL)), steps, are_whole)
