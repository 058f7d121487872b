"""Weka's ARFF, dense or sparse. As in Weka, the last attribute is the target."""

import re
from collections.abc import Iterator
from pathlib import Path

from gainwood.data.limits import check_shape, check_sparse_shape
from gainwood.data.schema import Column
from gainwood.errors import GainwoodError
from gainwood.io.formats.declared import Attribute, category
from gainwood.io.formats.decoding import Opener, numbered_lines
from gainwood.io.formats.java_dates import java_date_attribute
from gainwood.io.reading import Reading
from gainwood.io.sheet import Sheet

QUOTED = re.compile(r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*["]""")
# Commas and spaces both part words. A comment takes the rest of the line, and so does an unclosed quotation.
TOKEN = re.compile(QUOTED.pattern + r"""|[^\s,{}%'"]+|[{}]|[%'"].*""")
# As in Weka, any other escape is just its character: \u0041 is u0041.
ESCAPE = re.compile(r"\\(?:([0-3][0-7]{2}|[0-7]{1,2})|(.))")
ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
ISO_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"

Lines = Iterator[tuple[int, list[str]]]


def read(path: Path, open_file: Opener, reading: Reading) -> Iterator[Sheet]:
    lines = _tokenised(numbered_lines(open_file(path), reading.encoding, _tokens))
    attributes = _read_header(lines, reading.first_year)
    zeros = [_zero(attribute) for attribute in attributes]
    rows: list[list[str | None]] = []
    missing_texts = {"?", *reading.na}
    numbers = []
    for number, tokens in _within_limits(lines, len(attributes)):
        if tokens[-1] == "}" and tokens[-3:-2] == ["{"]:
            raise GainwoodError(f"line {number} has an instance weight, which is not supported; use a column")
        if tokens[0] == "{":
            tokens = _made_dense(tokens, zeros, number)
        if len(tokens) != len(attributes):
            raise GainwoodError(f"line {number} has {len(tokens)} values for {len(attributes)} attributes")
        rows.append([None if token in missing_texts else _unquoted(token) for token in tokens])
        numbers.append(number)

    def place(row: int) -> str:
        return f"line {numbers[row]}"

    names = [attribute.column.name for attribute in attributes]
    columns = [attribute.cells([row[k] for row in rows], place) for k, attribute in enumerate(attributes)]
    yield Sheet(names, columns, place, target=names[-1])


def _tokens(line: str) -> list[str]:
    tokens = TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _tokenised(lines: Iterator[tuple[int, str]]) -> Lines:
    for number, line in lines:
        tokens = _tokens(line)
        if tokens and tokens[-1][0] in "'\"" and not QUOTED.fullmatch(tokens[-1]):
            raise GainwoodError(f"line {number} opens a quotation mark that is never closed")
        if tokens:
            yield number, tokens


def _within_limits(lines: Lines, n_columns: int) -> Lines:
    """Sparse rows wait until all are counted, so that none is made dense in vain."""
    waiting: list[tuple[int, list[str]]] = []
    for n_rows, (number, tokens) in enumerate(lines, 1):
        check_shape(n_rows, 0)
        if tokens[0] == "{":
            check_sparse_shape(n_rows, n_columns)
        if waiting or tokens[0] == "{":
            waiting.append((number, tokens))
        else:
            yield number, tokens
    yield from waiting


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return ESCAPE.sub(
        lambda match: chr(int(match[1], 8)) if match[1] else ESCAPES.get(match[2], match[2]), token[1:-1]
    )


def _read_header(lines: Lines, first_year: int | None) -> list[Attribute]:
    attributes: list[Attribute] = []
    for number, tokens in lines:
        keyword = tokens[0].lower()
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@attribute" and len(tokens) > 2:
            while tokens[2] == "{" and tokens[-1] != "}" and (more := next(lines, None)):
                tokens += more[1]
            attributes.append(_attribute(_unquoted(tokens[1]), tokens[2:], number, first_year))
            check_shape(0, len(attributes))
        elif keyword != "@relation":
            raise GainwoodError(f"line {number} is not an ARFF declaration such as @attribute NAME TYPE")
    raise GainwoodError("there is no @data line after the attributes, so this is not a whole ARFF file")


def _attribute(name: str, tokens: list[str], number: int, first_year: int | None) -> Attribute:
    kind = tokens[0].lower()
    if kind == "{" and tokens[-1] == "}" and "{" not in tokens[1:]:
        return category(name, [_unquoted(token) for token in tokens[1:-1]])
    if kind == "string":
        return category(name, [])
    if kind in ("numeric", "real", "integer"):
        return Attribute(Column(name))
    if kind == "date":
        pattern = _unquoted(tokens[1]) if len(tokens) > 1 else ISO_PATTERN
        try:
            return java_date_attribute(name, pattern, first_year)
        except GainwoodError as error:
            raise GainwoodError(f"line {number}: {error}") from None
    problem = "a list of values that is never closed" if kind == "{" else f"the type {tokens[0]!r}"
    raise GainwoodError(f"line {number}: attribute {name!r} has {problem}, which is not supported")


def _zero(attribute: Attribute) -> str:
    """The token for a value that a sparse row leaves out."""
    levels = attribute.column.levels
    if levels:
        return "'" + str(levels[0]).replace("\\", "\\\\") + "'"
    return "0" if attribute.column.kind == "number" and not attribute.column.form else "?"


def _made_dense(tokens: list[str], zeros: list[str], number: int) -> list[str]:
    places = tokens[1:-1:2]
    values = tokens[2:-1:2]
    is_place = (re.fullmatch("[0-9]{1,9}", place) and int(place) < len(zeros) for place in places)
    if tokens[-1] != "}" or len(places) != len(values) or not all(is_place):
        raise GainwoodError(f"line {number} is not a sparse row such as {{0 a, 3 b}} of these attributes")
    dense = zeros.copy()
    for place, value in zip(places, values, strict=True):
        dense[int(place)] = value
    return dense
