"""Breaks a query's long lines where a reader would. Only the spaces between its words change."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from gainwood.exporters.sql.dialect import Dialect

WIDTH = 120
MAX_INDENT = 48
SHORT_ITEM = 40  # a list of items no longer than this is filled, and not given a line each
CLOSERS = {"(": ")", "CASE": "END"}
CLAUSES = ("WHEN", "ELSE", "END")
JOINTS = ("AND", "OR", "THEN", "||", "+", "FROM")  # a line would rather break before one of these


@dataclass
class _Piece:
    """A word, or all from a bracket or CASE to its closer."""

    word: str
    is_spaced: bool
    inner: list[_Piece] = field(default_factory=list)  # with the closer last
    flat: str = ""

    @property
    def spaced(self) -> str:
        return f" {self.flat}" if self.is_spaced else self.flat


def laid_out(query: str, dialect: Dialect) -> str:
    quoted = dialect.quoted_pattern
    token = re.compile(rf"( *)(--.*|[(),]|(?:{quoted}|[^\s(),])+)")

    def lay_out(line: re.Match[str]) -> str:
        if len(line[0]) <= WIDTH:
            return line[0]
        text = line[0].lstrip(" ")
        indent = len(line[0]) - len(text)
        writer = _Writer(indent)
        writer.write(_nested(token.findall(text)), indent + 2)
        return "\n".join(writer.lines)

    return re.sub(rf"(?:--.*|{quoted}|.)+", lay_out, query)  # a line break in a literal ends no line


def _nested(tokens: list[tuple[str, str]]) -> list[_Piece]:
    """A line may close what an earlier one opened, or leave something open."""
    stack = [_Piece("", False)]

    def close() -> None:
        piece = stack.pop()
        piece.flat = piece.word + "".join(each.spaced for each in piece.inner)

    for spaces, word in tokens:
        piece = _Piece(word, bool(spaces), flat=word)
        stack[-1].inner.append(piece)
        if word in CLOSERS:
            stack.append(piece)
        elif word == CLOSERS.get(stack[-1].word):
            close()
    while len(stack) > 1:
        close()
    return stack[0].inner


def _cut_before(pieces: list[_Piece], words: tuple[str, ...]) -> list[list[_Piece]]:
    """Cut before each of these words, and after each comma if that is among them."""
    runs: list[list[_Piece]] = [[]]
    for piece in pieces:
        if runs[-1]:
            starts_run = piece.word != "," and piece.word in words
            follows_comma = "," in words and runs[-1][-1].word == ","
            if starts_run or follows_comma:
                runs.append([])
        runs[-1].append(piece)
    return runs


def _length(pieces: list[_Piece]) -> int:
    return sum(len(piece.spaced) for piece in pieces)


class _Writer:
    def __init__(self, indent: int) -> None:
        self.lines = [" " * indent]

    def _fits(self, length: int) -> bool:
        return len(self.lines[-1]) + length <= WIDTH

    def _break(self, indent: int) -> None:
        if not self.lines[-1].strip():
            self.lines.pop()
        self.lines.append(" " * min(indent, MAX_INDENT))

    def _put(self, text: str, is_spaced: bool) -> None:
        self.lines[-1] += f" {text}" if is_spaced and self.lines[-1].strip() else text

    def write(self, pieces: list[_Piece], indent: int) -> None:
        """Go on from the current line. Any further lines get this indent."""
        for number, run in enumerate(_cut_before(pieces, (",", *JOINTS))):
            if number and not self._fits(_length(run)):
                self._break(indent)
            for piece in run:
                self._write_piece(piece, indent)

    def _write_piece(self, piece: _Piece, indent: int) -> None:
        if self._fits(len(piece.spaced)):
            self._put(piece.flat, piece.is_spaced)
        elif piece.word == "CASE":
            self._write_case(piece)
        elif piece.word == "(":
            self._write_brackets(piece)
        else:
            if piece.word not in (",", ")"):
                self._break(indent)
            self._put(piece.flat, piece.is_spaced)

    def _indent(self) -> int:
        return len(self.lines[-1]) - len(self.lines[-1].lstrip(" "))

    def _write_case(self, case: _Piece) -> None:
        indent = self._indent()
        self._put("CASE", case.is_spaced)
        for clause in _cut_before(case.inner, CLAUSES):
            if clause and clause[0].word in CLAUSES:
                self._break(indent if clause[0].word == "END" else indent + 2)
            self.write(clause, indent + 4)

    def _write_brackets(self, brackets: _Piece) -> None:
        indent = self._indent() + 2
        self._put("(", brackets.is_spaced)
        items = _cut_before(brackets.inner, (",",))
        if len(items) == 1 or max(map(_length, items)) <= SHORT_ITEM:
            self.write(brackets.inner, indent)
            return
        for item in items:
            if _length(item) > SHORT_ITEM or not self._fits(_length(item)) or self._indent() != indent:
                self._break(indent)
            self.write(item, indent + 2)
