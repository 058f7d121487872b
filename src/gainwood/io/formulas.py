"""Text in a CSV file that a spreadsheet would run.

A spreadsheet tries any cell that starts with =, +, - or @ as a formula. But classes, telephone numbers and
keys start with the last three too, and must stay as typed. Such a cell can act only by calling a function,
linking to a program or a file, or computing with quoted text. Otherwise it is at worst shown as #NAME? or as
a number.
"""

import re
import unicodedata

from gainwood.data.matching import NUMBER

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
