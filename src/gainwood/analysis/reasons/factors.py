"""The columns that pushed each row's prediction furthest, with the row's own values."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gainwood.analysis.new_rows import positive_if_any
from gainwood.analysis.shapley.contributing import check_exact, contributions
from gainwood.arrays import Floats
from gainwood.data import Table
from gainwood.data.cells import Array
from gainwood.data.schema import Level
from gainwood.errors import GainwoodError, option
from gainwood.model.model import Model
from gainwood.model.text.conditions import quote, value_text
from gainwood.model.text.tables import as_data

MAX_CELLS = 1 << 22  # rows times columns times classes, explained at once
ROUNDING = 1e-12  # of the size of a prediction


@dataclass(frozen=True, repr=False, slots=True)
class Factor:
    """One column's push on one row's prediction. `str()` gives it in a few words.

    Attributes
    ----------
    feature : str
        The column's name.
    value : str, number, bool or None
        The row's own value, even a level unseen in training. A date or time is text, and None is missing.
    contribution : float
        Its SHAP value, as `contributions` gives it: what it adds to the probability, or to the number.
    """

    feature: str
    value: Level | None
    contribution: float
    _value_text: str = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes in a form that JSON can hold."""
        return {"feature": self.feature, "value": as_data(self.value), "contribution": self.contribution}

    def __str__(self) -> str:
        state = "is missing" if self.value is None else f"= {self._value_text}"
        pattern = "+,.0f" if 1e3 <= abs(self.contribution) < 1e15 else "+.3g"
        return f"{quote(self.feature)} {state} ({self.contribution:{pattern}})"

    def __repr__(self) -> str:
        return f"<{self}>"


class TopFactors:
    """Up to `top` factors for each row of a table that the model has read."""

    def __init__(self, model: Model, table: Table, top: int, positive: Any, n_threads: int) -> None:
        if isinstance(top, bool) or not isinstance(top, int | np.integer) or top < 1:
            raise GainwoodError(f"{option('top')} must be a whole number above 0, not {top!r}")
        try:
            check_exact(model)
        except GainwoodError as error:
            raise GainwoodError(f"{option('top')} ranks contributions, and {error}") from None
        self._model = model
        self._unseen = table.unseen
        self._narrow = table.narrow
        # For each row, the position of the class that its factors push toward.
        self._classes: Array | None = None
        if (position := positive_if_any(model, positive)) is not None:
            self._classes = np.full(len(table), position)
        elif model.has_classes:
            self._classes = model.answers.decide(table.values, n_threads)

        n_columns = len(model.schema.inputs.columns)
        shape = (len(table), min(top, n_columns))
        self._features = np.zeros(shape, np.intp)
        self._pushes = np.zeros(shape)
        batch_size = max(1, MAX_CELLS // (n_columns * max(len(model.target.levels), 1)))
        for start in range(0, len(table), batch_size):
            rows = slice(start, start + batch_size)
            pushes = self._pushes_of(table, rows, n_threads)
            self._features[rows] = np.argsort(-abs(pushes), axis=1, kind="stable")[:, :top]
            self._pushes[rows] = np.take_along_axis(pushes, self._features[rows], axis=1)
        self._cells = np.take_along_axis(table.values, self._features, axis=1)

    def _pushes_of(self, table: Table, rows: slice, n_threads: int) -> Floats:
        """The contributions, with 0 for those that are only rounding, or that push away from the class."""
        found = contributions(self._model, table.take(rows), n_threads=n_threads)
        if self._classes is None:
            sizes = abs(found.base_values) + abs(found.values).sum(axis=1)
            return np.where(abs(found.values) > ROUNDING * sizes[:, None], found.values, 0.0)
        pushes = found.values[np.arange(len(found.values)), :, self._classes[rows]]
        return np.where(pushes > ROUNDING, pushes, 0.0)

    def toward(self, row: int) -> Level | None:
        return None if self._classes is None else self._model.target.levels[self._classes[row]]

    def of(self, row: int) -> list[Factor]:
        factors = []
        for place in np.flatnonzero(self._pushes[row]):
            feature = int(self._features[row, place])
            value, text = self._value(row, feature, float(self._cells[row, place]))
            name = self._model.schema.columns[feature].name
            factors.append(Factor(name, value, float(self._pushes[row, place]), text))
        return factors

    def _value(self, row: int, feature: int, cell: float) -> tuple[Level | None, str]:
        """The value, and how it prints."""
        column = self._model.schema.columns[feature]
        if math.isnan(cell):
            unseen = self._unseen.get(feature, {}).get(row)
            return unseen, "" if unseen is None else quote(unseen)
        if column.has_levels:
            level = column.levels[int(cell)]
            return level, quote(level)
        if feature in self._narrow:  # 0.1 is 0.1 in any width
            cell = float(str(self._narrow[feature](cell)))
        text = value_text(cell, column)
        if column.kind == "date" or column.form == "time":
            return text, text
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell, text
