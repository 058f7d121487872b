"""The training rows in the order of each column that a rule reads."""

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats


class SortedRows(dict[int, NDArray[np.intc]]):
    """By column, the rows that have a value, lowest first. A column is sorted when it is first asked for."""

    def __init__(self, values: Floats) -> None:
        self.table = values

    def __missing__(self, feature: int) -> NDArray[np.intc]:
        column = np.ascontiguousarray(self.table[:, feature])
        known = np.flatnonzero(~np.isnan(column)).astype(np.intc)
        self[feature] = known[np.argsort(column[known])]
        return self[feature]
