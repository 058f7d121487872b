"""Numbers as people write them: 1.234,5 and (12) and 7 % and $1,200."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gainwood.arrays import Floats
from gainwood.data.arrow import matches, view
from gainwood.data.cells import Array

MARKS = (".", ",")
CURRENCY = "[$€£¥₹]"
POINT_CURRENCY = "[$£¥₹]"  # written with a decimal point
SPACE = r"[ \x{a0}\x{2009}\x{202f}]"
# Each takes a decoration off, or turns it into plain notation.
REWRITES = (
    ("[−–]", "-"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^(.*[0-9])-$", r"-\1"),
    (rf"^([+-]?){SPACE}?{CURRENCY}{SPACE}?", r"\1"),
    (rf"{SPACE}?{CURRENCY}$", ""),
    (rf"{SPACE}?%$", "e-2"),
)
GROUPED_BY_POINTS = r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}"  # all that is a plain number with either mark


def _grammar(mark: str) -> str:
    group = rf"([{'.' if mark == ',' else ','}'’]|{SPACE})"
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+|[1-9][0-9]?({group}[0-9]{{2}})+{group}[0-9]{{3}}"
    return rf"[+-]?((({whole})([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][+-]?[0-9]+)?|(?i:inf|infinity))"


class SpeltNumbers:
    """Some texts, and for each decimal mark those that are numbers with it (`fits`)."""

    def __init__(self, texts: Any) -> None:
        if pc.match_substring_regex(texts, "[０-９]").true_count:
            texts = pc.utf8_normalize(texts, "NFKC")
        self._decorated = texts
        for pattern, replacement in REWRITES:
            texts = pc.replace_substring_regex(texts, pattern, replacement)
        self._texts = texts
        self.fits: dict[str, Array] = {mark: matches(texts, _grammar(mark)) for mark in MARKS}

    def marks(self) -> list[str]:
        """The decimal marks with which every text is a number."""
        return [mark for mark in MARKS if self.fits[mark].all()]

    def having(self, pattern: str) -> Array:
        return matches(self._decorated, f".*{pattern}.*")

    def currencies(self) -> list[Array]:
        """For each currency sign that occurs, the texts that have it."""
        signs = CURRENCY[1:-1] if self.having(CURRENCY).any() else ""
        return [having for sign in signs if (having := self.having(f"[{sign}]")).any()]

    def written(self, mark: str) -> str:
        """The decimal mark, and then every other sign that plain notation lacks; empty if that is all."""
        others = pc.replace_substring_regex(self._decorated, rf"[-+0-9a-zA-Z{mark}]", "").unique()
        signs = "".join(sorted({*"".join(others.to_pylist())}))
        return mark + signs if signs or mark == "," else ""

    def values(self, mark: str) -> Floats:
        ungrouped = pc.replace_substring_regex(self._texts, rf"[{'.' if mark == ',' else ','}'’]|{SPACE}", "")
        return view(pc.replace_substring(ungrouped, ",", ".").cast(pa.float64()), np.float64)
