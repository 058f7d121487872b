"""pandas' periods, from the integers that it stores for them. Reading a file must not import pandas."""

import re
from dataclasses import replace

import numpy as np

from gainwood.data.cells import Array, Cells, from_numpy
from gainwood.errors import GainwoodError

MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
MONTHS_IN = {"Y": 12, "A": 12, "Q": 3}
# NumPy's unit for each of pandas', with the names that it had before 2.2.
UNITS = {unit: unit for unit in ("M", "D", "h", "s", "ms", "us", "ns")}
UNITS |= {"min": "m", "H": "h", "T": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}


def from_periods(name: str, ordinals: Cells, frequency: str) -> Cells:
    """Each period is the date on which it starts. A frequency such as Q-MAR names where a year ends."""
    unit, _, end = re.sub("^[0-9]+", "", frequency).partition("-")
    is_missing = ~ordinals.known()
    counts = np.where(is_missing, 0, ordinals.values).astype(np.int64)
    starts: Array
    if unit in UNITS:
        starts = counts.astype(f"datetime64[{UNITS[unit]}]")
    elif unit in MONTHS_IN and end in MONTHS:
        starts = (counts * MONTHS_IN[unit] + MONTHS.index(end) - 11).astype("datetime64[M]")
    elif unit == "W" and end in WEEKDAYS:  # week 1 of W-SUN starts three days before 1970
        starts = (counts * 7 + WEEKDAYS.index(end) - 10).astype("datetime64[D]")
    elif unit == "B":
        starts = np.busday_offset(np.datetime64(0, "D"), counts)
    else:
        raise GainwoodError(f"column {name!r} holds periods of {frequency!r}: convert them to dates")
    cells = from_numpy(name, starts, is_missing)
    return replace(cells, column=replace(cells.column, form="month")) if unit == "M" else cells
