"""Type a column of text cells. Every format that has no types of its own goes through here."""

import unicodedata
import warnings
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gainwood.data.arrow import distinct_texts, flags, text_array, view
from gainwood.data.cells import LARGEST_EXACT_INTEGER, Array, Cells, Value, from_distinct, from_levels
from gainwood.data.matching import GAP_TEXTS, ISO_DATE, NUMBER, parse
from gainwood.data.schema import Column
from gainwood.errors import GainwoodError, GainwoodWarning

LEADING_ZERO = r"^0[0-9]+$"
MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
OTHER_DATES = (
    r"[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}",
    r"([0-9]{1,2}|[0-9]{4})/[0-9]{1,2}/[0-9]{1,2}",
    rf"([0-9]+[- ]{MONTH}|{MONTH} [0-9]+),?[- ][0-9]+",
)
# Read as categories, these would silently lose their order.
OTHER_SPELLINGS = {
    rf"({'|'.join(OTHER_DATES)})( [0-9:]+( ?[AP]M)?)?": "write dates as 2024-12-31",
    r"[+-]?[0-9]+([.'’ \x{a0}\x{202f}][0-9]{3})*([,.][0-9]+)?|[+-]?[0-9]+(,[0-9]{2,3})+(\.[0-9]+)?": (
        "write numbers as 1234.5"
    ),
}
STRAY_SHARE = 0.05  # words this rare among numbers or dates are more likely slips than levels
FEW_CODES = 10  # this few numbers beside a word that recurs, as in 1, 2, 3, U, are codes
PROBE_ROWS = 64


def type_text(name: str, texts: Any, categorical: bool = False) -> Cells:
    """Numbers if every filled cell is one, else dates if every one is an ISO date, else a category."""
    filled, gaps = _without_gaps(texts)
    if categorical:
        return _declared_category(name, filled, gaps)
    numbers = _numbers(filled)
    if numbers is not None and not _any_match(filled, LEADING_ZERO):
        return Cells(Column(name), _with_gaps(numbers, gaps, 0), gaps)
    encoded = pc.dictionary_encode(filled)
    distinct, codes = encoded.dictionary, _with_gaps(view(encoded.indices, np.int32), gaps, -1)
    is_date = _matches(distinct, ISO_DATE)
    if is_date.all():
        return _dates(name, distinct, codes)
    if not _any_match(distinct, LEADING_ZERO):
        _refuse_ambiguous(name, distinct, codes, is_date)
    _warn_of_look_alikes(name, distinct)
    return from_levels(name, distinct.to_pylist(), codes)


def text_as_numbers(name: str, texts: Any) -> Cells | None:
    """For a column that is known to hold numbers, so that 007 is 7. None if a cell is not a number."""
    filled, gaps = _without_gaps(texts)
    numbers = _numbers(filled)
    return None if numbers is None else Cells(Column(name), _with_gaps(numbers, gaps, 0), gaps)


def _without_gaps(texts: Any) -> tuple[Any, Array | None]:
    trimmed = pc.utf8_trim_whitespace(texts)
    is_gap = pc.is_in(trimmed, value_set=text_array(GAP_TEXTS))
    return (trimmed.filter(pc.invert(is_gap)), flags(is_gap)) if is_gap.true_count else (trimmed, None)


def _with_gaps(values: Array, gaps: Array | None, filler: int) -> Array:
    if gaps is None:
        return values
    full = np.full(len(gaps), filler, dtype=values.dtype)
    full[~gaps] = values
    return full


def _matches(texts: Any, pattern: str) -> Array:
    return flags(pc.match_substring_regex(texts, f"^({pattern})$"))


def _any_match(texts: Any, pattern: str) -> bool:
    return bool(pc.match_substring_regex(texts, pattern).true_count)


def _numbers(filled: Any) -> Array | None:
    if not _matches(filled[:PROBE_ROWS], NUMBER).all():  # a cast is slow to fail on a column of words
        return None
    try:
        numbers = view(filled.cast(pa.float64()), np.float64)
    except pa.ArrowInvalid:
        return None
    largest = np.abs(numbers).max(initial=0)
    if LARGEST_EXACT_INTEGER <= largest < 2**63 and _matches(filled, "-?[0-9]+").all():
        return view(filled.cast(pa.int64()), np.int64)
    return numbers


def _declared_category(name: str, filled: Any, gaps: Array | None) -> Cells:
    """Levels stay as typed, but plain integers become numbers so that 10 sorts after 9."""
    texts, codes = distinct_texts(filled)
    levels: list[Value] = [*texts]
    if _matches(pc.unique(filled), "0|-?[1-9][0-9]{0,30}").all():
        levels = [int(text) for text in texts]
    return from_levels(name, levels, _with_gaps(codes, gaps, -1))


def _dates(name: str, distinct: Any, codes: Array) -> Cells:
    try:
        seconds = view(distinct.cast(pa.timestamp("us")), np.int64) / 1e6
        return Cells(Column(name, "date"), np.append(seconds, np.nan)[codes])
    except pa.ArrowInvalid:  # time zones, or a day that does not exist
        moments = [parse(text) for text in distinct.to_pylist()]
    invalid = np.array([isinstance(moment, str) for moment in moments])
    if invalid.any():
        raise _ambiguous(name, distinct, codes, invalid, "that is not a real date, so correct it")
    return from_distinct(name, moments, codes)


def _refuse_ambiguous(name: str, distinct: Any, codes: Array, is_date: Array) -> None:
    counts = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    is_number = _matches(distinct, NUMBER)
    for pattern, advice in OTHER_SPELLINGS.items():
        if (is_number | is_date | _matches(distinct, pattern)).all() and not (is_number | is_date).all():
            raise _ambiguous(name, distinct, codes, ~(is_number | is_date), advice)
    for kind, fits in (("numbers", is_number), ("dates", is_date)):
        strays = counts[~fits].sum()
        rare = fits.sum() > FEW_CODES and 0 < strays <= STRAY_SHARE * counts.sum()
        if rare or (strays == 1 and fits.sum() > 2):
            advice = f"the column is mostly {kind}, so correct the cell or leave it blank"
            raise _ambiguous(name, distinct, codes, ~fits, advice)


def _warn_of_look_alikes(name: str, distinct: Any) -> None:
    first_spelling: dict[str, str] = {}
    for text in distinct.to_pylist():
        first = first_spelling.setdefault(unicodedata.normalize("NFKC", text).casefold(), text)
        if first != text:
            message = f"column {name!r} has both {first!r} and {text!r}, which are taken as different levels"
            warnings.warn(message, GainwoodWarning, stacklevel=2)
            return


def _ambiguous(name: str, distinct: Any, codes: Array, at_fault: Array, advice: str) -> GainwoodError:
    row = int(np.append(at_fault, False)[codes].argmax())
    return GainwoodError(
        f"column {name!r} has {distinct[int(codes[row])].as_py()!r} in row {row + 1}: {advice}, "
        "or declare the column categorical (--categorical)"
    )
