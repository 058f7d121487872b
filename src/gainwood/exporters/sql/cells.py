"""Reads a table's cells as `predict` does, whichever types the engine's loader gave its columns."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

from gainwood.data.cells import LARGEST_EXACT_INTEGER, clock_text
from gainwood.data.matching import clock_seconds, level_meanings, parse
from gainwood.data.schema import Column
from gainwood.data.spellings import folded, folded_character
from gainwood.errors import GainwoodError
from gainwood.exporters.flow import missing_codes
from gainwood.exporters.spellings import as_ranges, own_characters, stand_ins, white_space
from gainwood.exporters.sql.dialect import Dialect
from gainwood.exporters.sql.query import among, case, coalesce
from gainwood.io.reading import FILE_MISSING_TEXTS

ISO_DAY = "'____-__-__%'"
SIGNS = {"%": "e-2", "(": "-", "−": "-", "–": "-"}  # in a number; any other is dropped
MAX_REPLACEMENTS = 10  # nested in one another; SQLite's parser has a small stack
TIDIED = " \t\n\r\xa0"  # the white space that every dialect's `tidy` knows


@dataclass(frozen=True)
class Reading:
    """How one cell is read. The `steps` name texts on the way, each of which may use those before it."""

    values: list[str]  # the first that is not NULL
    is_missing: str
    is_unreadable: str  # of a cell that has no value; any other is missing or an unseen level
    text: str
    steps: list[dict[str, str]] = field(default_factory=list)
    shortcuts: list[tuple[str, str]] = field(default_factory=list)  # a condition, and the value under it

    def value(self, *last: str) -> str:
        return case(self.shortcuts, coalesce(*self.values, *last))


class CellReader:
    def __init__(self, dialect: Dialect, column: Column, name: str) -> None:
        self.dialect = dialect
        self.column = column
        self.name = name
        self.source = f"t.{dialect.name(column.name)}"
        self.text = dialect.as_text.format(x=self.source)
        self.missing_texts = [dialect.text(text) for text in dict.fromkeys([*FILE_MISSING_TEXTS, *column.na])]

    def reading(self) -> Reading:
        if self.column.has_levels:
            return self._level()
        return self._moment() if self.column.kind == "date" or self.column.form == "time" else self._number()

    def value(self, reading: Reading) -> str:
        """The cell; NULL for a missing value or an unseen level. An unreadable one stops the query."""
        dialect = self.dialect
        message = dialect.concatenated(dialect.text(f"cannot read {self.column.name}: "), reading.text)
        failure = dialect.fail.format(text=message)
        if self.column.has_levels:
            failure = dialect.as_text.format(x=failure)
        value = reading.value(case([(reading.is_unreadable, failure)]))
        return dialect.exact.format(text=value) if self.column.has_levels else self.without_codes(value)

    def without_codes(self, number: str) -> str:
        for code in missing_codes(self.column):
            number = f"NULLIF({number}, {self.dialect.compared(code)})"
        return number

    def _reading(self, values: list[str], text: str, steps: list[dict[str, str]]) -> Reading:
        trimmed = self.dialect.exact.format(text=f"TRIM({text})")
        is_missing = f"({text} IS NULL OR {among(trimmed, self.missing_texts)})"
        codes = list(map(self.dialect.text, self.column.na))  # which may look like a number or a date
        shortcuts = [(among(trimmed, codes), "NULL")] if codes else []
        return Reading(
            values, is_missing, among(trimmed, self.missing_texts, negated=True), text, steps, shortcuts
        )

    def _as_number(self, text: str) -> str:
        return self.dialect.number.format(x=text, text=text)

    def _is_text(self) -> str:
        return self.dialect.is_text.format(x=self.source)

    def _number(self) -> Reading:
        dialect = self.dialect
        column = self.column
        values = [dialect.number.format(x=self.source, text=self.text)]
        if column.is_flag:  # it may be stored as a boolean
            values.append(case([("'false'", 0), ("'true'", 1)], subject=f"LOWER({self.text})"))
        if column.written == "interval" and dialect.interval:
            values.append(dialect.interval.format(text=self.text))
        if column.written.startswith((".", ",")):
            values = self._written_number(values[0])
        reading = self._reading(values, self.text, [])
        if dialect.quick_number and not column.written:
            condition, number = (part.format(x=self.source) for part in dialect.quick_number)
            return replace(reading, shortcuts=[(condition, number), *reading.shortcuts])
        return reading

    def _written_number(self, as_stored: str) -> list[str]:
        """Take off the signs that the training file had, where they stand as they did there."""
        mark = self.column.written[0]
        signs = self.column.written[1:]
        literal = self.dialect.text
        group = "." if mark == "," else ","
        text = self.text
        for sign in signs.replace(mark, ""):
            text = f"REPLACE({text}, {literal(sign)}, {literal(SIGNS.get(sign, ''))})"
        number = self._as_number(f"REPLACE({text}, ',', '.')" if mark == "," else text)
        if group in signs:
            number = case([(f"{self.text} NOT LIKE '%{group}%' OR {self.text} LIKE '%{group}___%'", number)])
        if group != "." or group not in signs:
            return [as_stored, number]
        if self.column.step is not None and self.column.step >= 1:
            # The training values were whole, so a loader has probably taken 1.200 for a fraction.
            as_stored = case([(f"ABS({as_stored}) >= 1000 OR {as_stored} = FLOOR({as_stored})", as_stored)])
        return [case([(self._is_text(), number)], as_stored)]

    def _moment(self) -> Reading:
        """A date or time is read from its ISO text, zone included, so the session's zone plays no part."""
        dialect = self.dialect
        joined = self.dialect.concatenated
        text, iso, size, zone = (f"{self.name}_{part}" for part in ("text", "iso", "size", "zone"))
        marked = f"REPLACE({iso}, '+', '-')"
        length = f"{dialect.length}({iso})"
        sizes = [
            (f"{marked} LIKE '%:%-{shape}'", f"{length} - {len(shape) + 1}")
            for shape in ("__:__", "____", "__")
        ]
        offset = joined(f"REPLACE(SUBSTRING({iso}, {size} + 1, 6), ':', '')", "'00000'")
        steps = [
            {text: dialect.zone_guard.format(x=self.source, text=f"TRIM({self.text})")},
            {iso: self._iso(text)},
            {size: case(sizes, length)},
            {zone: offset},
        ]
        minutes = joined(f"SUBSTRING({zone}, 1, 1)", f"SUBSTRING({zone}, 4, 2)")
        hours = self._as_number(f"SUBSTRING({zone}, 1, 3)")
        minutes = self._as_number(f"({minutes})")
        local = f"TRIM(SUBSTRING({iso}, 1, {size}))"
        local = case(
            [
                (f"{local} LIKE '____-__-__'", joined(local, "' 00:00:00'")),
                (f"{local} LIKE '% __:__'", joined(local, "':00'")),
            ],
            local,
        )
        steps[-1][f"{self.name}_local"] = local
        values = [f"{dialect.epoch.format(text=f'{self.name}_local')} - 3600 * {hours} - 60 * {minutes}"]
        if self.column.form == "time" and dialect.interval:  # for 24 hours and more
            values.append(case([(f"{text} LIKE '%:%'", dialect.interval.format(text=text))]))
        return self._reading(values, text, steps)

    def _iso(self, text: str) -> str:
        joined = self.dialect.concatenated
        dashed = f"REPLACE(REPLACE(REPLACE({text}, '/', '-'), 'T', ' '), 'Z', '')"
        if self.column.form == "time":  # a loader may put today's date in front
            clocks = [
                (f"{text} LIKE {ISO_DAY}", "'1970-01-01 '", f"SUBSTRING({text}, 12, 20)"),
                (f"{text} LIKE '_:%'", "'1970-01-01 0'", text),
                (f"{text} LIKE '__:__%'", "'1970-01-01 '", text),
            ]
            arms = [(condition, joined(day, clock)) for condition, day, clock in clocks]
            return case([(f"LOWER({text}) LIKE '%m'", "NULL"), *arms])
        arms = [(f"{dashed} LIKE {ISO_DAY}", dashed)]
        if self.column.form == "month":
            arms.append((f"{dashed} LIKE '____-__'", joined(dashed, "'-01'")))
        if self.column.written in ("dmy", "mdy"):
            day, month = (f"SUBSTRING({text}, {1 + 3 * self.column.written.index(part)}, 2)" for part in "dm")
            parts = f"SUBSTRING({text}, 7, 4)", "'-'", month, "'-'", day, f"SUBSTRING({text}, 11, 30)"
            arms.append((f"REPLACE({dashed}, '.', '-') LIKE '__-__-____%'", joined(*parts)))
        return case(arms)

    def _level(self) -> Reading:
        dialect = self.dialect
        levels = level_texts(self.column)
        literals = list(map(dialect.text, levels))
        tidy = dialect.tidy.format(text=self.text)
        spellings, numbers, ambiguous = _spellings(self.column)
        is_text = self._is_text()
        trimmed = f"TRIM({self.text})"
        lowered = self._lowered()
        number = dialect.number.format(x=self.source, text=self.text)

        def exact(text: str) -> str:
            return dialect.exact.format(text=text)

        def found(
            subject: str, positions: dict[str, int] | dict[float, int], write: Callable[..., str]
        ) -> str:
            return case(
                ((write(key), literals[position]) for key, position in positions.items()), subject=subject
            )

        values = []
        all_have_keys = all(level.isascii() and folded(level) in spellings for level in levels)
        if not all_have_keys:
            values.append(case([(among(exact(trimmed), literals), trimmed)]))
        if spellings:
            values.append(found(exact(lowered), spellings, dialect.text))
        # In a column of text, 7 is not the code 007.
        typed = {key: at for key, at in numbers.items() if isinstance(self.column.levels[at], str)}
        if typed:
            values.append(case([(f"NOT ({is_text})", found(number, typed, dialect.compared))]))
        if others := {key: at for key, at in numbers.items() if key not in typed}:
            values.append(found(number, others, dialect.compared))
        unreadable = [f"NOT ({is_text})", f"LOWER({self.text}) <> 'nan'"]
        as_spelt = among(exact(self.text), literals)
        if clashes := [dialect.compared(key) for key, is_merged in ambiguous.items() if is_merged]:
            is_clear = f"({is_text} OR {among(f'COALESCE({number}, 0.5)', clashes, negated=True)})"
            values = [case([(is_clear, coalesce(*values))])]
            as_spelt = f"{is_clear} AND {as_spelt}"
        if ambiguous or any(type(_meaning(level)) in (int, float) for level in self.column.levels):
            risky = [among(number, list(map(dialect.compared, ambiguous)))] if ambiguous else []
            unreadable.append(f"({' OR '.join([f'{number} IS NULL', *risky])})")
        if any(isinstance(_meaning(level), datetime) for level in self.column.levels):
            unreadable.append(
                f"{self.text} NOT LIKE '____-__-__' AND {self.text} NOT LIKE '____-__-__ __:__:__'"
            )
        is_missing = f"({self.source} IS NULL OR {among(exact(tidy), self.missing_texts)})"
        is_unreadable = f"({' AND '.join(unreadable)} OR {self._may_be_level(lowered, tidy)})"
        shortcuts = [(as_spelt, self.text)]
        missing_like_levels = [  # NA, beside the level na
            dialect.text(text)
            for text in (*FILE_MISSING_TEXTS, *self.column.na)
            if folded(text) in spellings and text not in levels
        ]
        if missing_like_levels:
            shortcuts.append((among(exact(tidy), missing_like_levels), "NULL"))
        letters = "\n".join(spellings)
        if "i" in letters and folded("İ") not in letters:  # LOWER may drop its dot, which folding keeps
            shortcuts.append((dialect.has_any(self.text, [("İ", "İ")]), "NULL"))
        return Reading(values or ["NULL"], is_missing, is_unreadable, self.text, [], shortcuts)

    def _lowered(self) -> str:
        """The cell without its case and spacing. Not every engine's LOWER goes beyond ASCII."""
        dialect = self.dialect
        text = self.text
        for character in own_characters(self.column)[:MAX_REPLACEMENTS]:
            text = f"REPLACE({text}, {dialect.text(character)}, {dialect.text(folded_character(character))})"
        return f"LOWER({dialect.tidy.format(text=text)})"

    def _may_be_level(self, lowered: str, tidy: str) -> str:
        """Whether `predict` might still match a text that the query could not."""
        dialect = self.dialect
        exact = self.dialect.exact.format
        spaces = [character for character in white_space() if character not in TIDIED]
        conditions = [dialect.has_any(lowered, as_ranges([*stand_ins(self.column), *spaces], loosely=True))]
        counts = Counter(folded(level) for level in self.column.levels if isinstance(level, str))
        if shared := [dialect.text(key) for key, count in counts.items() if count > 1]:
            # Only the exact spelling tells these levels apart, and TRIM takes off nothing but spaces.
            is_respaced = f"{exact(text=tidy)} <> {exact(text=f'TRIM({self.text})')}"
            conditions.append(f"{among(exact(text=lowered), shared)} AND {is_respaced}")
        if any(isinstance(_meaning(level), datetime) for level in self.column.levels):
            conditions.append(f"{tidy} LIKE '____-__-___%:%' AND {tidy} NOT LIKE '____-__-__ __:__:__'")
        return " OR ".join(conditions)


def level_texts(column: Column) -> list[str]:
    """The levels as the query's cells hold them."""
    texts = [str(level).lower() if isinstance(level, bool) else str(level) for level in column.levels]
    if len(set(texts)) < len(texts):
        raise GainwoodError(f"SQL cannot hold column {column.name!r}: two levels have the same text")
    return texts


def _meaning(level: object) -> object:
    return parse(level) if isinstance(level, str) else level


def _spellings(column: Column) -> tuple[dict[str, int], dict[float, int], dict[float, bool]]:
    """Each level's position by its texts in lower case and by its number, and the ambiguous numbers.

    Such a number is marked True if it is several levels' own, as 7 is of "7" and "007".
    """
    texts: dict[str, int] = {}
    numbers: dict[float, int] = {}
    for meaning, position in level_meanings(column).items():
        level = column.levels[position]
        own = [folded(level)] if isinstance(level, str) else []
        if isinstance(meaning, str):
            own = [meaning, unicodedata.normalize("NFD", meaning)]
            if (seconds := clock_seconds(meaning)) is not None:
                own.append(clock_text(seconds))
            if re.fullmatch(r"\d{4}-\d\d", meaning):
                own += [f"{meaning}-01", f"{meaning}-01 00:00:00"]
        elif isinstance(meaning, datetime):
            moment = meaning.isoformat(" ")
            own += [
                moment,
                moment.removesuffix(" 00:00:00"),
                f"{moment}+00",
                *(f"{moment}.{'0' * digits}" for digits in (3, 6, 7)),
                meaning.isoformat().lower(),
            ]
        elif meaning is not None:
            value = meaning[0] if isinstance(meaning, tuple) else meaning
            if value in (0, 1):
                own.append("true" if value else "false")
            if abs(value) <= LARGEST_EXACT_INTEGER:
                numbers.setdefault(float(value), position)
        texts |= {text: position for text in own if text not in texts}
    counts = Counter(meaning for meaning in map(_meaning, column.levels) if isinstance(meaning, int | float))
    ambiguous = {
        float(key): count > 1
        for key, count in counts.items()
        if count > 1 or abs(key) > LARGEST_EXACT_INTEGER
    }
    return texts, numbers, ambiguous
