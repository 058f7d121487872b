"""The files of C4.5 and C5.0: STEM.names declares the attributes of STEM.data, STEM.test and STEM.cases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np

from gainwood.data.cells import Cells, seconds_of
from gainwood.data.limits import check_shape
from gainwood.data.schema import Column
from gainwood.data.table import Costs
from gainwood.errors import GainwoodError, option
from gainwood.io.formats import suffix_of
from gainwood.io.formats.declared import Attribute, category
from gainwood.io.formats.decoding import Opener, numbered_lines
from gainwood.io.reading import Reading
from gainwood.io.sheet import Sheet

# A backslash escapes a character, | starts a comment, and a period ends an entry unless a word goes on.
# Whatever stops a word is a mark, so a match never has to go back.
WORD = r"[^\\.,|{0}]*(?:(?:\\.|\.(?![\s|]|$))[^\\.,|{0}]*)*"
NAMES_TOKEN = re.compile(rf"({WORD.format(':')})(:=|[,:.]|\|.*|\\?$)")
DATA_TOKEN = re.compile(rf"({WORD.format('')})([,.]|\|.*|\\?$)")
COST = r"\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,2})?"
NOT_APPLICABLE = "N/A"
WEIGHT = "case weight"


@dataclass
class Entry:
    line: int
    name: str | None = None  # what stands before the colon
    words: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Declarations:
    attributes: list[Attribute]  # one for each value of a case
    unused: set[str]
    target: str


def files_of(path: Path) -> tuple[Path, Path, Path]:
    """Return the names file, the file of cases, and where any costs are."""
    stem = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    cased = str.upper if stem.suffix.isupper() else str
    names, data, costs = (stem.with_suffix(cased(suffix)) for suffix in (".names", ".data", ".costs"))
    return (path, data, costs) if suffix_of(path) == ".names" else (names, path, costs)


def read(path: Path, open_file: Opener, reading: Reading) -> Iterator[Sheet]:
    def lines(file: Path, pattern: re.Pattern[str]) -> Iterator[tuple[int, str]]:
        return numbered_lines(
            open_file(file), reading.encoding, lambda line: (word for word, _ in _tokens(pattern, line))
        )

    names_path, data_path, costs_path = files_of(path)
    way_out = (
        f"to read {data_path.name} as plain text with no header, give it with {option('header_line', 0)}"
    )
    if path.exists() and not data_path.exists():
        raise GainwoodError(f"it needs {data_path.name} beside it")
    if path.exists() and not names_path.exists():
        raise GainwoodError(f"it needs {names_path.name} beside it; {way_out}")
    try:
        declared = _declarations(list(_entries(lines(names_path, NAMES_TOKEN))))
    except GainwoodError as error:
        where = f"{names_path.name}, " if path != names_path else ""
        raise GainwoodError(f"{where}{error}; {way_out}") from None
    rows, numbers = _cases(lines(data_path, DATA_TOKEN), declared, data_path.name)

    def place(row: int) -> str:
        return f"line {numbers[row]} of {data_path.name}"

    missing_texts = {"?", "", *reading.na}
    columns = []
    for index, attribute in enumerate(declared.attributes):
        if attribute.column.name not in declared.unused:
            texts = [None if row[index] in missing_texts else row[index] for row in rows]
            columns.append(_allowing_not_applicable(attribute, texts).cells(texts, place))
    names = [cells.column.name for cells in columns]
    has_weights = (
        WEIGHT in names and declared.target != WEIGHT and not columns[names.index(WEIGHT)].column.levels
    )
    if has_weights:
        columns[names.index(WEIGHT)] = _relative(columns[names.index(WEIGHT)])
    costs = None
    if reading.schema is None and costs_path.exists():  # a model has its own
        try:
            costs = _costs(lines(costs_path, NAMES_TOKEN), columns[names.index(declared.target)])
        except GainwoodError as error:
            raise GainwoodError(f"{costs_path.name}, {error}") from None
    weight = WEIGHT if has_weights else None
    yield Sheet(names, columns, place, target=declared.target, weight=weight, costs=costs)


def _tokens(pattern: re.Pattern[str], line: str) -> Iterator[tuple[str, str]]:
    """Yield each word with what follows it: a comma, a colon, a period, or nothing at the line's end."""
    for match in pattern.finditer(line):
        word = " ".join(match[1].split())
        mark = match[2]
        yield (re.sub(r"\\(.)", r"\1", word) if "\\" in word else word), mark.rstrip("\\").partition("|")[0]
        if mark not in (",", ":", ":=", "."):
            return


def _entries(lines: Iterator[tuple[int, str]]) -> Iterator[Entry]:
    """An entry ends at a period, or at the end of a line that does not end with a comma or a colon."""
    entry = None
    count = 0
    for number, line in lines:
        for word, mark in _tokens(NAMES_TOKEN, line):
            if not word and (not mark or (entry is None and mark == ".")):
                continue
            entry = entry or Entry(number)
            if mark == ":=":
                raise GainwoodError(
                    f"line {number}: {word!r} is defined by a formula, which is not supported"
                )
            if not word and mark != ".":
                raise GainwoodError(f"line {number}: a name is missing before {mark!r}")
            if mark == ":":
                if entry.name is not None or entry.words:
                    raise GainwoodError(f"line {number}: the entry before {word!r} needs a period at its end")
                entry.name = word
                continue
            if word:
                entry.words.append(word)
            if mark != ",":
                check_shape(0, count := count + 1)
                yield entry
                entry = None
    if entry is not None:
        yield entry


def _declarations(entries: list[Entry]) -> Declarations:
    if len(entries) < 2:
        raise GainwoodError("a names file needs the classes, and then at least one attribute")
    first = entries[0]
    attributes = {}
    unused = set()
    choices = []
    for entry in entries[1:]:
        if entry.name in ("attributes excluded", "attributes included"):
            choices.append(entry)
            continue
        if entry.name is None or not entry.words:
            raise GainwoodError(f"line {entry.line} is not a declaration such as 'age: continuous.'")
        if entry.name in attributes:
            raise GainwoodError(f"line {entry.line}: {entry.name!r} is declared twice")
        attributes[entry.name] = _attribute(entry.name, entry.words, entry.line)
        if entry.words in (["ignore"], ["label"]):
            unused.add(entry.name)
    if first.name is not None:
        raise GainwoodError(
            f"line {first.line}: classes made by thresholds on {first.name!r} are not supported"
        )
    target = first.words[0]
    if len(first.words) > 1:  # the classes themselves, which come last in a case
        target = next(
            name for name in ("class" + "_" * k for k in range(len(entries))) if name not in attributes
        )
        attributes[target] = category(target, first.words)
    elif target not in attributes or target in unused:
        raise GainwoodError(f"line {first.line}: the target {target!r} is not among the attributes in use")
    for entry in choices:
        if unknown := [word for word in entry.words if word not in attributes]:
            raise GainwoodError(f"line {entry.line}: there is no attribute {unknown[0]!r}")
        listed = set(entry.words)
        unused |= listed if entry.name == "attributes excluded" else attributes.keys() - listed - {WEIGHT}
    return Declarations(list(attributes.values()), unused - {target}, target)


def _attribute(name: str, words: list[str], line: int) -> Attribute:
    if len(words) > 1:
        first = words[0].removeprefix("[ordered]").strip()
        return category(name, [first, *words[1:]] if first else words[1:], ordered=first != words[0])
    if words[0] == "continuous":
        return Attribute(Column(name))
    if words[0] == "time":
        return Attribute(
            Column(name, form="time"),
            lambda text: _seconds("%Y %H:%M:%S", f"1970 {text}"),
            "a time written 23:59:00",
        )
    if words[0] in ("date", "timestamp"):
        clock, shown = ("", "") if words[0] == "date" else (" %H:%M:%S", " 23:59:00")
        return Attribute(
            Column(name, "date"), partial(_seconds, f"%Y/%m/%d{clock}"), f"a date written 2024/12/31{shown}"
        )
    if re.fullmatch(r"ignore|label|discrete( \d+)?", words[0]):
        return category(name, [])
    raise GainwoodError(
        f"line {line}: {name!r} has the type {words[0]!r}, which is not supported; it may be continuous,"
        " date, time, timestamp, discrete N, ignore, label or two or more values"
    )


def _seconds(pattern: str, text: str) -> float:
    return seconds_of(datetime.strptime(text.replace("-", "/"), pattern))


def _costs(lines: Iterator[tuple[int, str]], target: Cells) -> Costs | None:
    """An entry is `predicted class, true class: cost`. Those of a class with no case are left out."""
    tokens = [(number, *token) for number, line in lines for token in _tokens(NAMES_TOKEN, line) if token[0]]
    present = {
        target.column.levels[code]
        for code in np.unique(target.codes()[target.known()])
        if target.column.levels
    }
    costs: Costs = {}
    for start in range(0, len(tokens), 3):
        numbers, words, marks = zip(*tokens[start : start + 3], strict=True)
        if len(words) < 3 or marks[:2] != (",", ":") or not re.fullmatch(COST, words[2]):
            raise GainwoodError(
                f"line {numbers[0]} is not 'predicted class, true class: cost', with a cost of 0 or more"
            )
        predicted, true, cost = words
        if unknown := [word for word in (predicted, true) if word not in target.column.positions]:
            raise GainwoodError(f"line {numbers[0]}: {target.column.name!r} has no class {unknown[0]!r}")
        if predicted == true and float(cost):
            raise GainwoodError(f"line {numbers[0]}: predicting {true!r} for a true {true!r} must cost 0")
        if {predicted, true} <= present:
            costs.setdefault(true, {})[predicted] = float(cost)
    return costs or None


def _cases(
    lines: Iterator[tuple[int, str]], declared: Declarations, file_name: str
) -> tuple[list[list[str]], list[int]]:
    rows = []
    numbers = []
    width = len(declared.attributes)
    for number, line in lines:
        words = [word for word, mark in _tokens(DATA_TOKEN, line) if word or mark == ","]
        if not words:
            continue
        if len(words) != width:
            raise GainwoodError(
                f"line {number} of {file_name} has {len(words)} values, and a case has {width}"
            )
        rows.append(words)
        numbers.append(number)
        check_shape(len(rows), 0)
    return rows, numbers


def _allowing_not_applicable(attribute: Attribute, texts: list[str | None]) -> Attribute:
    """C5.0 gives N/A a branch of its own, which only an unordered category can have here."""
    column = attribute.column
    if column.kind != "category" or not column.levels or NOT_APPLICABLE in column.levels:
        return attribute
    if NOT_APPLICABLE not in texts:
        return attribute
    return replace(attribute, column=replace(column, levels=(*column.levels, NOT_APPLICABLE)))


def _relative(weights: Cells) -> Cells:
    """C5.0's case weights average 1, and one that is missing or not positive is 1."""
    usable = np.isfinite(weights.values) & (weights.values > 0)
    mean = (weights.values[usable] / usable.sum()).sum() if usable.any() else 1.0
    return replace(weights, values=np.where(usable, weights.values / mean, 1.0))
