"""Columns whose types a file declares. A cell that breaks its declaration is refused."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gainwood.data.cells import Cells, as_builtin, from_levels, spread
from gainwood.data.schema import Column
from gainwood.errors import GainwoodError, option


@dataclass(frozen=True)
class Attribute:
    """A category without levels takes those that occur.

    `convert` raises ValueError for a bad cell, or GainwoodError with what there is to say about it.
    """

    column: Column
    convert: Callable[[str], float] = float
    expected: str = "a number"

    def cells(self, texts: Sequence[str | None], place: Callable[[int], str]) -> Cells:
        """None is a missing cell."""
        positions = {text: position for position, text in enumerate(dict.fromkeys(texts))}
        codes = np.fromiter(map(positions.__getitem__, texts), np.intp, len(texts))
        if self.column.has_levels and not self.column.levels:
            return from_levels(
                self.column.name, [as_builtin(text, self.column.name) for text in positions], codes
            )
        values = []
        for text in positions:
            try:
                values.append(math.nan if text is None else self._value(text))
            except (KeyError, ValueError, OverflowError) as error:
                expected = "one of its declared values" if self.column.has_levels else self.expected
                usual = f"which is not {expected}: correct it, or take it as missing with {option('na')}"
                raise GainwoodError(
                    f"column {self.column.name!r} has {text!r} in {place(texts.index(text))},"
                    f" {error if isinstance(error, GainwoodError) else usual}"
                ) from None
        return Cells(self.column, spread(values, codes))

    def _value(self, text: str) -> float:
        return self.column.positions[text] if self.column.has_levels else self.convert(text)


def category(name: str, levels: Sequence[str], ordered: bool = False) -> Attribute:
    return Attribute(Column(name, "ordered" if ordered else "category", tuple(dict.fromkeys(levels))))
