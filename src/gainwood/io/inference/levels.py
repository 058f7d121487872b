"""A column of text as a category: which spellings are one level, and which could be read in two ways."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from gainwood.data.arrow import matches, view
from gainwood.data.cells import Cells, from_levels
from gainwood.data.schema import Column
from gainwood.data.spellings import composed, differ_in_case, merge_key
from gainwood.errors import GainwoodError, option, warn
from gainwood.io.reading import Reading
from gainwood.io.text import PROBE_ROWS, TextColumn

CODE = "[A-Z]{2,5}"  # such as EU or APAC
TRUTHS = "YES|NO|TRUE|FALSE"


class AmbiguousLevelError(GainwoodError):
    """A column is a category, but one of its texts can be read in two ways."""

    def __init__(self, column: TextColumn, fault: GainwoodError) -> None:
        super().__init__(str(fault))
        self._column = column

    def as_typed(self) -> Cells:
        """The column with a level for each text."""
        return from_levels(self._column.name, self._column.distinct.to_pylist(), self._column.codes)


def category_of(column: TextColumn, reading: Reading, declared: bool = False) -> Cells:
    """Spellings that differ only in spacing or Unicode form are one level, under the commonest."""
    _refuse_ambiguous_na(column, reading)
    texts = column.distinct
    if declared and matches(texts, "0|-?[1-9][0-9]{0,30}").all():  # so that 10 sorts after 9
        return from_levels(column.name, [int(text) for text in texts.to_pylist()], column.codes)
    if len(texts) < PROBE_ROWS or _may_look_alike(texts):
        return from_levels(column.name, _merged(column, reading.case), column.codes)
    order = pc.sort_indices(texts)  # by bytes, which in UTF-8 is Python's order too
    positions = np.empty(len(texts))
    positions[view(order, np.uint64)] = np.arange(len(texts))
    return Cells(
        Column(column.name, "category", tuple(texts.take(order).to_pylist())), column.spread(positions)
    )


def _may_look_alike(texts: Any) -> bool:
    if pc.ascii_is_printable(texts).false_count or pc.match_substring(texts, "  ").true_count:
        return True
    lower = pc.ascii_lower(texts)
    return not lower.equals(texts) and len(pc.unique(lower)) < len(texts)


def _merged(column: TextColumn, case: str | None) -> list[str]:
    """Each distinct text's level."""
    levels = [composed(text) for text in column.distinct.to_pylist()]
    keep_case = case == "keep"
    commonest: dict[str, str] = {}
    for position in np.argsort(-column.counts, kind="stable").tolist():
        text = levels[position]
        level = commonest.setdefault(merge_key(text, keep_case), text)
        if case is None and level != text and differ_in_case(level, text):
            fault = column.fault(
                np.arange(len(levels)) == position,
                f"which differs from {level[:60]!r} only in case: give {option('case', 'ignore')} to take"
                f" them as one, or {option('case', 'keep')}",
            )
            raise AmbiguousLevelError(column, fault)
        levels[position] = level
    known = set(levels)
    for level in levels:
        if level[-1] in ".,;" and level[:-1] in known:
            warn(
                f"column {column.name!r} has both {level[:-1]!r} and {level!r}, which are taken as two levels"
            )
            break
    return levels


def _refuse_ambiguous_na(column: TextColumn, reading: Reading) -> None:
    """Beside EU and APAC, NA may be North America."""
    if (
        "NA" in reading.na
        or "NA" not in reading.missing_texts(column.name)
        or column.codes.min(initial=0) >= 0
    ):
        return
    every_text = TextColumn(column.name, column.texts, [], column.place)
    if column.is_all(CODE) and not column.is_all(TRUTHS) and matches(every_text.distinct, "NA").any():
        fault = every_text.fault(
            "NA",
            f"which among codes such as {column.distinct[0].as_py()!r} may be a missing value or a code: give"
            f" {option('na', ['NA'])} or {option('not_na', {column.name: ['NA']})}",
        )
        raise AmbiguousLevelError(column, fault)
