"""A set of a column's levels, by their positions, at one bit each.

A tree on a column of many levels has a large set on every edge, and a frozenset takes tens of bytes a level.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from typing import Any

import numpy as np


class LevelSet(Set[int]):
    """Bit k stands for level `_first + k`, so that a set of one late level is as small as any."""

    __slots__ = ("_bits", "_first")

    def __init__(self, levels: Iterable[int] = ()) -> None:
        given = list(levels)
        self._first = first = min(given, default=0)
        digits = bytearray(b"0") * (max(given, default=0) - first + 1)
        for level in given:
            digits[level - first] = 49  # "1"
        self._bits = int(digits[::-1], 2)

    def __len__(self) -> int:
        return self._bits.bit_count()

    def __contains__(self, level: Any) -> bool:
        """A cell's value may be asked about, which is a float and may be NaN."""
        place = level - self._first
        return bool(0 <= place < self._bits.bit_length() and place % 1 == 0 and self._bits >> int(place) & 1)

    def __iter__(self) -> Iterator[int]:
        """In rising order."""
        packed = np.frombuffer(self._bits.to_bytes(self._bits.bit_length() // 8 + 1, "little"), np.uint8)
        return iter((np.unpackbits(packed, bitorder="little").nonzero()[0] + self._first).tolist())

    def __and__(self, other: Set[Any]) -> LevelSet:
        if not isinstance(other, LevelSet):
            return LevelSet(filter(other.__contains__, self))
        both = object.__new__(LevelSet)
        both._first = first = max(self._first, other._first)
        both._bits = self._bits >> (first - self._first) & other._bits >> (first - other._first)
        return both

    def difference(self, *others: Iterable[int]) -> LevelSet:
        return LevelSet(set(self).difference(*others))

    def __hash__(self) -> int:
        return hash(frozenset(self))

    def __repr__(self) -> str:
        return f"LevelSet({list(self)})"
