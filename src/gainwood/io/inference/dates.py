"""Dates as people write them: 31/12/2024, 12/31/24 8:30 PM, 31 Dec 2024, 2024/12/31."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from gainwood.data.matching import hour_of_day, parse

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
MONTH_NUMBERS = {name[:n]: str(k) for k, name in enumerate(MONTHS, 1) for n in (3, len(name))} | {"sept": "9"}
FIRST_YEAR = 1969  # as in POSIX, 69 is 1969 and 68 is 2068
AMBIGUOUS_YEARS = set(map(str, range(30, 69)))  # a birth, or the end of a loan

_MONTH = "|".join(sorted(MONTH_NUMBERS, key=len, reverse=True))
_FULL_YEAR = "(19|20)[0-9][0-9]"
_TWELFTH = "(0[1-9]|1[0-2])"
MONTH = f"{_FULL_YEAR}[-/]{_TWELFTH}|{_TWELFTH}/{_FULL_YEAR}|(?i:{_MONTH})[- ]{_FULL_YEAR}"
# Excel writes January 2023 as Jan-23, which may also be a day with no year.
SHORT_MONTH = f"(?i:{_MONTH})[-/ '’][0-9][0-9]|[0-9][0-9]-(?i:{_MONTH})"
ANY_MONTH = f"{MONTH}|{SHORT_MONTH}"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = r"(?:(?:T|,? +)(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)? ?([ap]m)? ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
# Each has three fields, in the order given or in one that the column must settle.
_SHAPES = [
    (order, re.compile(_WEEKDAY + shape + _CLOCK, re.IGNORECASE | re.ASCII))
    for order, shape in (
        ("ymd", rf"(\d{{4}})[-/. ](\d\d?|{_MONTH})[-/. ](\d\d?)"),
        (None, r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})"),
        (None, r"(\d\d?)[-/](\d\d?)[-/](\d\d)"),
        (None, r"(\d\d)\.(\d\d)\.(\d\d)"),
        ("dmy", rf"{_DAY}\.?[-/ ]?({_MONTH})\.?,?[-/ ]?{_YEAR}"),
        ("mdy", rf"({_MONTH})\.?[-/ ]{_DAY},?[-/ ]{_YEAR}"),
    )
]


class Spelt(NamedTuple):
    order: str | None
    fields: tuple[str, ...]
    clock: str  # in ISO form, or empty
    has_dashes: bool

    def year(self, order: str) -> str:
        return self.fields[(self.order or order).index("y")]

    def moment(self, order: str, first_year: int) -> datetime | None:
        """None if there is no such day or time."""
        parts = dict(zip(self.order or order, self.fields, strict=True))
        year = int(parts["y"])
        month = MONTH_NUMBERS.get(parts["m"].lower(), parts["m"])
        if len(parts["y"]) <= 2:
            year = full_year(year, first_year)
        moment = parse(f"{year:04}-{month:0>2}-{parts['d']:0>2}{self.clock}")
        return moment if isinstance(moment, datetime) else None


def spelt(text: str) -> Spelt | None:
    """Take apart a text that is shaped like a date."""
    for order, shape in _SHAPES:
        if match := shape.fullmatch(text.replace("\u202f", " ").replace("\xa0", " ")):
            return Spelt(order, match.groups()[:3], _clock(*match.groups()[3:]), text[match.end(1)] == "-")
    return None


def _clock(hour: str | None, minute: str, second: str | None, half: str | None, zone: str | None) -> str:
    if hour is None:
        return ""
    hours = int(hour)
    if half and hours <= 12:
        hours = hour_of_day(hours, half)
    return f"T{hours:02}:{minute}{second or ''}{zone if zone and zone[0] in '+-' else ''}"


def full_year(two_digits: int, first_year: int) -> int:
    return first_year + (two_digits - first_year) % 100


def month_of(text: str, first_year: int) -> datetime:
    """The start of a month that matches ANY_MONTH."""
    parts = re.split("[-/ '’]", text.lower())
    month, year = sorted(parts, key=lambda part: len(part) if part.isdigit() else 0)
    number = int(year) if len(year) == 4 else full_year(int(year), first_year)
    return datetime(number, int(MONTH_NUMBERS.get(month, month)), 1)


def readings(
    dates: Sequence[Spelt], given: str | None, first_year: int | None = None
) -> dict[str, list[datetime | None]]:
    """Return the dates in each order that is worth considering."""
    unsettled = [date for date in dates if date.order is None]
    if given:
        orders = [given]
    elif not unsettled:
        orders = ["ymd"]
    elif _year_may_come_first(unsettled):
        orders = ["dmy", "mdy", "ymd"]
    else:
        orders = ["dmy", "mdy"]
    return {order: [date.moment(order, first_year or FIRST_YEAR) for date in dates] for order in orders}


def _year_may_come_first(dates: Sequence[Spelt]) -> bool:
    """A two-digit year may, above all between dashes, unless the first field has far more values."""
    if not all(len(date.fields[0]) == len(date.fields[2]) == 2 for date in dates):
        return False
    n_first = len({date.fields[0] for date in dates})
    n_last = len({date.fields[2] for date in dates})
    if dates[0].has_dashes:
        return n_first <= max(10, 2 * n_last)
    return n_last > 1 and n_first <= n_last
