"""What differs between SQL engines, and how names, texts and exact doubles are written for one."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from gainwood.data.schema import Level
from gainwood.errors import GainwoodError
from gainwood.exporters.spellings import Ranges

GROUP = 50  # operands in one bracket; SQLite allows a function 127, and an expression a depth of 1,000
TEXT_PART = 60  # characters
UNWRITABLE = "[\0\ud800-\udfff]"


def doubled_quotes(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def with_exponent(value: float) -> str:
    """Without an exponent, most engines take a literal for a decimal."""
    return text if "e" in (text := repr(value)) else f"{text.removesuffix('.0')}e0"


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """Each template is SQL, in which `{x}` is a cell of any type and `{text}` is a text."""

    title: str

    # Reading a cell, whatever type the table gave it. None of these may raise an error, unless it says so.
    as_text: str
    number: str  # a double, or NULL if the cell is none or NaN
    epoch: str  # the seconds since 1970 of an ISO text without a zone, or NULL
    fail: str  # a number that stops the query, with the text as its message
    tidy: str  # trimmed, and with each run of white space as one space
    is_text: str  # whether the column's type is text
    has_any: Callable[[str, Ranges], str]  # whether a text has a character in one of the ranges
    quick_number: tuple[str, str] | None = None  # whether the type can go without its text, and how
    exact: str = "{text}"  # under a collation that tells all texts apart
    zone_guard: str = "{text}"  # a moment's text; it fails if that depends on the session's zone
    interval: str = ""  # the seconds of an interval's text, or NULL
    is_real: str = ""  # whether the cell is a 4-byte float, if the engine has those
    reads_decimal: bool = False  # whether `number` takes a 4-byte float for the decimal that it prints as

    # Reading a cell that has its type already
    plain_text: str = "{x}"  # under a collation that tells all texts apart
    day: str = "DATE {text}"  # from the literal of its ISO text

    # Writing
    quotes: str = '""'
    literal: Callable[[str], str] = doubled_quotes
    has_escapes: bool = False  # whether a backslash in any literal takes the next character with it
    finite: Callable[[float], str] = with_exponent
    infinity: str = "CAST('Infinity' AS DOUBLE)"
    truths: tuple[str, str] = ("FALSE", "TRUE")
    concatenation: tuple[str, str] = ("{}", " || ")
    extremes: tuple[str, str] = ("LEAST({})", "GREATEST({})")
    operand: str = "{}"  # in one of those
    values: tuple[str, str] = ("VALUES ({})", "),\n  (")  # around the rows of a table, and between them
    orders_nan: bool = False  # whether NaN is above every number, and not NULL or an error
    length: str = "LENGTH"
    barrier: str = ""  # ends a stage that the engine would otherwise paste into every use of its columns

    # Limits
    bad_name: str = "^$"  # a pattern
    max_name_bytes: int = 255
    names_have_case: bool = False
    max_query_bytes: float = math.inf
    max_columns: int = 10_000
    max_case_depth: int = 15
    max_nodes: int | None = None  # beyond which a recursive query serves better; None if it has none
    max_sharing_nodes: float = math.inf  # the same, for the nodes of trees that share rows

    @property
    def quoted_pattern(self) -> str:
        """What matches a literal or a quoted name."""
        opening, closing = map(re.escape, self.quotes)
        character = r"\\[\s\S]|[^'\\]" if self.has_escapes else "[^']"
        return f"'(?:{character}|'')*'|{opening}(?:[^{closing}]|{closing}{closing})*{closing}"

    def name(self, name: str) -> str:
        if re.search(f"{UNWRITABLE}|{self.bad_name}", name):
            raise GainwoodError(f"{self.title} cannot hold the name {name!r}; rename it")
        if len(name.encode()) > self.max_name_bytes:
            raise GainwoodError(
                f"{self.title} cannot hold the name {name!r}: it is over {self.max_name_bytes} bytes long"
            )
        opening = self.quotes[0]
        closing = self.quotes[1]
        return opening + name.replace(closing, 2 * closing) + closing

    def check_distinct(self, names: Iterable[str]) -> None:
        seen: dict[bytes, str] = {}
        for name in names:
            spelt = self.name(name).encode()
            if (key := spelt if self.names_have_case else spelt.lower()) in seen:
                raise GainwoodError(f"{self.title} cannot tell the columns {seen[key]!r} and {name!r} apart")
            seen[key] = name

    def text(self, text: str) -> str:
        if found := re.search(UNWRITABLE, text):
            raise GainwoodError(f"SQL cannot hold {text!r}, which has the character {found[0]!r}; rename it")
        return self.literal(text)

    def long_text(self, text: str) -> str:
        """A text in parts, so that a line can break between them."""
        parts = [self.text(part) for part in in_parts(text)]
        return f"({self.concatenated(*parts)})" if parts[1:] else self.text(text)

    def double(self, value: float) -> str:
        """A literal that the engine reads as exactly this double."""
        if math.isinf(value):
            return self.infinity if value > 0 else f"-{self.infinity}"
        return self.finite(float(value))

    def compared(self, value: float) -> str:
        """An exact literal to compare with a double, where a whole number needs no type."""
        return str(int(value)) if abs(value) < 2**31 and value == int(value) else self.double(value)

    def rate(self, value: float) -> str:
        """A double whose last bit does not matter, so that it can always be a plain decimal."""
        return repr(float(value)) if self.finite is without_misreading else self.double(value)

    def label(self, level: Level) -> str:
        if isinstance(level, bool):
            return self.truths[level]
        if isinstance(level, str):
            return self.text(level)
        return self.double(level) if isinstance(level, float) else str(level)

    def concatenated(self, *texts: str) -> str:
        around, operator = self.concatenation
        while len(texts) > GROUP:
            texts = tuple(f"({around.format(operator.join(part))})" for part in groups(texts))
        return around.format(operator.join(texts))

    def extreme(self, operands: Sequence[str], greatest: bool = True) -> str:
        def of(part: Sequence[str]) -> str:
            return self.extremes[greatest].format(", ".join(map(self.operand.format, part)))

        while len(operands) > 1:
            operands = [of(part) if part[1:] else part[0] for part in groups(operands)]
        return operands[0]


def in_parts(text: str) -> list[str]:
    """Short parts, which end at a space where they can."""
    return re.findall(rf"(?s).{{1,{TEXT_PART}}}\Z|.{{1,{TEXT_PART}}} |.{{1,{TEXT_PART}}}", text)


def groups(operands: Sequence[str]) -> list[Sequence[str]]:
    return [operands[start : start + GROUP] for start in range(0, len(operands), GROUP)]


def without_misreading(value: float) -> str:
    """SQLite can misread a decimal by one bit, so one at risk is written with powers of two."""
    if value == 0 or _is_safe_decimal(value):
        return repr(value)
    whole, denominator = value.as_integer_ratio()
    twos = (whole & -whole).bit_length() - 1
    operator, shift = ("/", denominator.bit_length() - 1) if denominator > 1 else ("*", twos)
    factors = [2**62] * (shift // 62) + [2 ** (shift % 62)]
    return f"({whole >> twos} * 1.0{''.join(f' {operator} {factor}' for factor in factors)})"


def _is_safe_decimal(value: float) -> bool:
    """Whether digits and power of ten are both exact doubles, and rounding twice cannot go astray."""
    _, digits, exponent = Decimal(repr(value)).as_tuple()
    if int("".join(map(str, digits))) > 2**53 or not -22 <= int(exponent) <= 0:
        return False
    spacing = Fraction(math.ulp(math.nextafter(value, 0)))
    return abs(Fraction(repr(value)) - Fraction(value)) < spacing * Fraction(49, 100)
