"""Dates by a pattern of Java's SimpleDateFormat, read strictly, as Weka reads them."""

import re
from datetime import datetime, timedelta
from functools import partial

from gainwood.data.cells import seconds_of
from gainwood.data.schema import Column
from gainwood.errors import GainwoodError, option
from gainwood.io.formats.declared import Attribute
from gainwood.io.inference.dates import MONTHS, full_year

PIECE = re.compile(r"([A-Za-z])\1*|''|'(?:[^']|'')+'|.", re.DOTALL)
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
HOURS = {"H": range(24), "k": range(1, 25), "K": range(12), "h": range(1, 13)}
# Letters that give the same field share its name.
FIELDS = {letter: letter for letter in "yMdmsSEa"} | {"L": "M"}
FIELDS |= dict.fromkeys(HOURS, "hour") | dict.fromkeys("zZX", "zone")
WORDS = {
    "M": "[A-Za-z]+",
    "E": "[A-Za-z]+",
    "a": "[AaPp][Mm]",
    # Names such as CST and IST each stand for several zones.
    "zone": "Z|UTC|GMT|(?:GMT)?[+-](?:[01]?[0-9]|2[0-3])(?::?[0-5][0-9])?",
}


def java_date_attribute(name: str, pattern: str, first_year: int | None) -> Attribute:
    pieces = [match[0] for match in PIECE.finditer(pattern)]
    letters: dict[str, str] = {}
    expression = ""
    for piece, following in zip(pieces, [*pieces[1:], " "], strict=False):
        if not re.match("[A-Za-z]|'$", piece):
            quoted = piece[1:-1] if piece[0] == "'" and piece != "''" else piece
            expression += re.escape(quoted.replace("''", "'"))
            continue
        field = FIELDS.get(piece[0])
        if field is None or field in letters:
            raise GainwoodError(f"{piece!r} in the date format is not supported")
        letters[field] = piece
        digits = (
            f"[0-9]{{{len(piece) if _is_number(following) else '1,9'}}}"  # only a width parts two numbers
        )
        expression += f" *(?P<{field}>{digits if _is_number(piece) else WORDS[field]})"
    column = Column(name, "date", form="month" if letters.keys() == {"y", "M"} else "")
    if not letters.keys() & {"y", "M", "d", "zone"}:
        column = Column(name, form="time")
    convert = partial(_seconds, re.compile(expression), letters, first_year)
    return Attribute(column, convert, f"a date written {pattern}")


def _is_number(piece: str) -> bool:
    field = FIELDS.get(piece[0])
    return len(piece) < 3 if field == "M" else field is not None and field not in WORDS


def _seconds(
    expression: re.Pattern[str], letters: dict[str, str], first_year: int | None, text: str
) -> float:
    if not (match := expression.fullmatch(text)):
        raise ValueError
    found = match.groupdict()
    month = found.get("M", "1")
    moment = datetime(
        _year(found.get("y", "1970"), letters.get("y", ""), first_year),
        int(month) if month.isdigit() else _position(month, MONTHS) + 1,
        int(found.get("d", 1)),
        _hour(int(found.get("hour", 0)), letters.get("hour", "K")[0], found.get("a", "").lower()),
        int(found.get("m", 0)),
        int(found.get("s", 0)),
        1000 * int(found.get("S", 0)),  # a count of milliseconds, so that .5 is not a half
    )
    if "E" in found and not ("d" in found and _position(found["E"], WEEKDAYS) == moment.weekday()):
        raise ValueError
    return seconds_of(moment - _offset(found.get("zone", "")))


def _position(word: str, names: list[str]) -> int:
    return [word.lower() in (name, name[:3]) for name in names].index(True)


def _year(digits: str, letters: str, first_year: int | None) -> int:
    """Java takes the century from the day on which it reads the file."""
    if len(digits) == 4:
        return int(digits)
    if len(digits) != 2 or len(letters) > 2:
        raise ValueError
    if first_year is None:
        raise GainwoodError(
            f"which has a two-digit year: give the earliest year, as in {option('first_year', 1950)}"
        )
    return full_year(int(digits), first_year)


def _hour(number: int, letter: str, half: str) -> int:
    """On a clock of twelve hours, it is morning unless the cell says otherwise."""
    hour = number % len(HOURS[letter])
    if letter in "hK" and half == "pm":
        hour += 12
    if number not in HOURS[letter] or (half and (hour >= 12) != (half == "pm")):
        raise ValueError
    return hour


def _offset(zone: str) -> timedelta:
    if not (match := re.search("([+-])([0-9]{1,2}):?([0-9]{2})?$", zone)):
        return timedelta()
    return int(f"{match[1]}1") * timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
