"""A column of text cells, and what can be read from it without knowing the rest of the file."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.data.arrow import flags, in_one_piece, int_array, matches, text_array, view
from gainwood.data.cells import LARGEST_EXACT_INTEGER, Array, Cells
from gainwood.data.matching import NUMBER
from gainwood.data.schema import Column
from gainwood.errors import GainwoodError

PROBE_ROWS = 64
LONGEST_VALUE = 400  # characters of a number or a date

_cached_text_array = lru_cache(16)(text_array)


class TextColumn:
    """`distinct` holds each text that is not missing, once and trimmed."""

    def __init__(
        self, name: str, texts: Any, missing_texts: Sequence[str], place: Callable[[int], str]
    ) -> None:
        self.name = name
        self.texts = texts
        self.place = place
        self._missing_texts = missing_texts
        self._missing_array = _cached_text_array(tuple(missing_texts))
        self._number_texts: Any = None

    def _drop_missing(self, texts: Any) -> tuple[Any, Array | None]:
        is_missing = in_one_piece(pc.is_in(texts, value_set=self._missing_array))
        if not is_missing.true_count:
            return texts, None
        return texts.filter(pc.invert(is_missing)), flags(is_missing)

    @cached_property
    def _encoded(self) -> tuple[Any, Array]:
        raw = pc.dictionary_encode(in_one_piece(self.texts))
        trimmed = pc.utf8_trim_whitespace(raw.dictionary)
        filled, is_missing = self._drop_missing(trimmed)
        codes = np.arange(len(filled), dtype=np.int32)
        if not trimmed.equals(raw.dictionary):
            merged = pc.dictionary_encode(filled)
            filled = merged.dictionary
            codes = view(merged.indices, np.int32)
        return filled, _fill_missing(codes, is_missing, -1).take(view(raw.indices, np.int32))

    @property
    def distinct(self) -> Any:
        return self._encoded[0]

    @property
    def codes(self) -> Array:
        """Each cell's position in `distinct`, and -1 for a missing value."""
        return self._encoded[1]

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.codes + 1, minlength=len(self.distinct) + 1)[1:]

    @cached_property
    def first_cells(self) -> list[str]:
        """Some filled cells, trimmed. Most questions are settled by these, without a pass of Arrow's."""
        return [
            text
            for text in map(str.strip, self.texts[:PROBE_ROWS].to_pylist())
            if text not in self._missing_texts
        ]

    @cached_property
    def first_distinct(self) -> list[str]:
        return [text[:LONGEST_VALUE] for text in self.distinct[:PROBE_ROWS].to_pylist()]

    def may_be_all(self, pattern: str) -> bool:
        return all(map(re.compile(pattern).fullmatch, (text[:LONGEST_VALUE] for text in self.first_cells)))

    def is_all(self, pattern: str) -> bool:
        """Say whether there are filled cells, and the pattern matches each."""
        return (
            self.may_be_all(pattern)
            and len(self.distinct) > 0
            and bool(matches(self.distinct, pattern).all())
        )

    def spread(self, per_text: Any) -> Floats:
        """Give each cell the number for its text."""
        return np.asarray(np.append(per_text, np.nan)[self.codes])

    def plain_numbers(self, may_skip_missing: bool) -> Cells | None:
        """Read cells such as -1.5e3, if every filled one is such. The cleaner they are, the less it costs."""
        if not self.may_be_all(NUMBER):  # a cast is slow to fail on words
            return None
        cleanings: list[Callable[[Any], tuple[Any, Array | None]]] = [
            lambda texts: (texts, None),
            self._drop_missing,
            lambda texts: self._drop_missing(pc.utf8_trim_whitespace(texts)),
        ]
        is_clean = may_skip_missing and len(self.first_cells) == min(PROBE_ROWS, len(self.texts))
        if not is_clean:
            del cleanings[0]
        for clean in cleanings:
            texts, is_missing = clean(self.texts)
            with suppress(pa.ArrowInvalid):
                numbers = _cast(texts)
                self._number_texts = texts
                return Cells(Column(self.name), _fill_missing(numbers, is_missing, 0), is_missing)
        return None

    def has_leading_zeros(self) -> bool:
        """Say whether some cell is a code such as 007."""
        texts = in_one_piece(self.distinct if self._number_texts is None else self._number_texts)
        is_long = view(pc.binary_length(texts), np.int64) > 1
        suspects = np.flatnonzero(is_long & flags(pc.starts_with(texts, "0")))
        return len(suspects) > 0 and bool(matches(texts.take(int_array(suspects)), "0[0-9]+").any())

    def merges_integers(self, numbers: Array) -> bool:
        """Say whether the cells are whole numbers that float64 cannot tell apart."""
        if max(np.nanmax(numbers, initial=0), -np.nanmin(numbers, initial=0)) < LARGEST_EXACT_INTEGER:
            return False
        integers = set(map(int, self.distinct.to_pylist())) if self.is_all("[+-]?[0-9]{1,300}") else set()
        return len(set(map(float, integers))) < len(integers)

    def fault(self, at_fault: Array | str, problem: str) -> GainwoodError:
        """Return an error about the first cell at fault, given as a mask of `distinct` or a pattern."""
        at_fault = matches(self.distinct, at_fault) if isinstance(at_fault, str) else at_fault
        row = int(np.append(at_fault, False)[self.codes].argmax())
        text = self.distinct[int(self.codes[row])].as_py()
        return GainwoodError(f"column {self.name!r} has {text[:60]!r} in {self.place(row)}, {problem}")


def has_fractions(numbers: Array) -> bool:
    return any((np.floor(part) < part).any() for part in (numbers[:PROBE_ROWS], numbers))


def _cast(texts: Any) -> Array:
    numbers = view(in_one_piece(texts.cast(pa.float64())), np.float64)
    is_large = LARGEST_EXACT_INTEGER <= max(numbers.max(initial=0), -numbers.min(initial=0)) < 2**63
    if is_large and matches(texts, "-?[0-9]+").all():
        return view(in_one_piece(texts.cast(pa.int64())), np.int64)
    return numbers


def _fill_missing(values: Array, is_missing: Array | None, filler: int) -> Array:
    if is_missing is None:
        return values
    full = np.full(len(is_missing), filler, dtype=values.dtype)
    full[~is_missing] = values
    return full
