"""Text in a CSV file that a spreadsheet would run.

A spreadsheet tries any cell that starts with =, +, - or @ as a formula. But classes, telephone numbers and
keys start with the last three too, and must stay as typed. Such a cell can act only by calling a function,
linking to a program or a file, or computing with quoted text. Otherwise it is at worst shown as #NAME? or as
a number.
"""

import re
import unicodedata
from typing import Any

from gainwood.data.matching import NUMBER
from gainwood.errors import warn

SIGNED = re.compile(r"['\s]*[=+@＝＋＠－-]")
INERT = re.compile(rf"[=+@-]+|{NUMBER}")
# A name before a bracket, as in +SUM(A1), -LOG10 (2) and -(SUM)(A1), but not the digits of +1 (555) 0100.
CALL = re.compile(r"(?<![\w.])[\d.]*+[^\W\d][\w.]*+[\s)']*+\(")
LINK = re.compile(r"[|\[]|!.|'#", re.DOTALL)  # cmd|' /c calc'!A0, [book]sheet!A1, 'file:///book'#$sheet.A1
# Nothing but numbers, signs and nearby cells, as in -A1 and -2+3. Hyphens alone make a telephone number.
ARITHMETIC = re.compile(r"(?=.*[a-z+*^&])(?:\b[a-z]\$?\d+\b|[\W\d])+", re.IGNORECASE | re.DOTALL)


def is_formula(text: str) -> bool:
    """Apostrophes in front do not count, so that '=1 gains one as =1 does, and the two stay different."""
    signed = SIGNED.match(text)
    if not signed:
        return False
    text = unicodedata.normalize("NFKC", text[signed.end() - 1 :]).rstrip()
    if INERT.fullmatch(text):
        return False
    if text[0] == "=" or '"' in text or CALL.search(text) or LINK.search(text):
        return True
    return bool(ARITHMETIC.fullmatch(text[1:]))


class FormulaGuard:
    """Puts an apostrophe before each formula in one file, and says how many there were."""

    def __init__(self) -> None:
        self._n_changed = 0
        self._example = ""

    def safe(self, cells: list[Any]) -> list[Any]:
        formulas = set(filter(is_formula, {cell for cell in cells if isinstance(cell, str)}))
        if not formulas:
            return cells
        self._n_changed += sum(cell in formulas for cell in cells)
        self._example = self._example or min(formulas)
        return [f"'{cell}" if cell in formulas else cell for cell in cells]

    def report(self) -> None:
        if self._n_changed:
            cells = "1 cell" if self._n_changed == 1 else f"{self._n_changed:,} cells"
            warn(
                f"put an apostrophe before {cells} that a spreadsheet would run as a formula, such as"
                f" {self._example[:40]!r}; a .parquet or .xlsx file keeps the text exact"
            )
