"""Matches a text to a level that is spelt otherwise. ONNX cannot fold a text, but it has RE2's patterns."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime
from functools import cache

import numpy as np

from gainwood.data.matching import MISSING_TEXTS, find_level, level_meanings, parse
from gainwood.data.schema import Column
from gainwood.data.spellings import folded, folded_character
from gainwood.exporters.onnx.graph import Graph
from gainwood.exporters.spellings import (
    as_ranges,
    folds_by_case,
    own_characters,
    regex_class,
    stand_ins,
    white_space,
)

MAX_PATTERN_LENGTH = 20_000  # RE2 refuses a pattern whose program passes a few megabytes
DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"


def match_other_spellings(graph: Graph, column: Column, texts: str, found: str) -> str:
    """Correct `found`, which has the position of each text among the levels, or else the number of levels.

    The graph fails on a text that it cannot match and that the model might.
    """
    unseen = len(column.levels)
    is_other = graph("Equal", found, unseen)
    others, places = graph.distinct(graph("Where", is_other, texts, np.array("", object)))
    is_ambiguous = _matches(graph, others, _ambiguous_pattern(column))
    positions = graph("Where", is_ambiguous, unseen + 1, unseen)
    for patterns in (_folded_patterns(column), _padded_patterns(column)):  # the later overrule
        for batch in _batches(patterns):
            positions = _look_up(graph, others, batch, positions)
    # An index out of range is ONNX's only way to fail, and the runtime's message names the node.
    message = f"cannot read {column.name}: spell its levels as in training"
    positions = graph("Gather", np.arange(unseen + 1), positions, name=message)
    return graph("Where", is_other, graph("Gather", positions, places), found)


def _folded_patterns(column: Column) -> dict[str, int]:
    """The position for each text in any case and spacing, with its accents composed or not."""
    texts = {text: at for text, at in level_meanings(column).items() if isinstance(text, str)}
    for truth in ("false", "true"):
        if (position := find_level(truth.title(), column)) is not None:
            texts[truth] = position
    irregular: dict[str, str] = {}  # such as ß for ss
    for character in _irregular_characters(column):
        letters = folded_character(character)
        irregular[letters] = irregular.get(letters, "") + character
    pieces = "|".join([*map(re.escape, sorted(irregular, key=len, reverse=True)), "."])

    def pattern(piece: re.Match[str]) -> str:
        if piece[0] == " ":
            return f"{_space()}+"
        forms = dict.fromkeys(
            [piece[0], unicodedata.normalize("NFD", piece[0]), *irregular.get(piece[0], "")]
        )
        return _any_of([_literal(form) for form in forms])

    return {f"(?i:{re.sub(pieces, pattern, text)})": position for text, position in texts.items()}


def _padded_patterns(column: Column) -> dict[str, int]:
    """The position for each text whose case or inner spacing matters: NA beside the level na, say."""
    meanings = level_meanings(column)
    texts = [*MISSING_TEXTS, *column.na, *(str(level) for level in column.levels)]
    texts += [str(meaning) for meaning in meanings if isinstance(meaning, int | datetime)]
    texts += [str(meaning.date()) for meaning in meanings if isinstance(meaning, datetime)]
    texts += [str(int(meaning)) for meaning in meanings if type(meaning) is float and meaning.is_integer()]
    patterns = {}
    for text in dict.fromkeys(unicodedata.normalize("NFC", text.strip()) for text in texts):
        if text not in column.na and isinstance(parse(text), str) and folded(text) in meanings:
            continue  # a folded pattern has it
        position = find_level(text, column)
        forms = dict.fromkeys([text, unicodedata.normalize("NFD", text)])
        patterns[_any_of([_literal(form) for form in forms])] = (
            len(column.levels) if position is None else position
        )
    return patterns


def _ambiguous_pattern(column: Column) -> str:
    """The texts that may be a level in a spelling that the other patterns lack."""
    own = _irregular_characters(column)
    characters = [each for each in stand_ins(column) if each not in own and not _is_capital(each)]
    patterns = [f"(?s:.*{regex_class(as_ranges(characters))}.*)"] if characters else []
    if any(not isinstance(level, str) for level in column.levels):  # 7.0 and 07 are the number 7
        patterns.append(r"(\+|-?0|-?[0-9]*\.|-?[0-9]+[eE])[0-9.eE+-]+|-?[0-9]+\.|-0")
    if any(isinstance(meaning, datetime) for meaning in level_meanings(column)):
        patterns.append(f"{DAY}(T.*| [0-9:]{{5}}| [0-9:]*[.Z+-].*)")
    return "|".join(patterns) or "a^"  # which nothing matches


def _irregular_characters(column: Column) -> list[str]:
    return [each for each in own_characters(column) if folded(each) and not _is_capital(each)]


def _is_capital(character: str) -> bool:
    """Whether RE2, when it ignores case, takes the character for the one that it folds to."""
    return character in "Σς" or (folds_by_case(character) and character.lower() != character)


def _batches(patterns: dict[str, int]) -> Iterator[dict[str, int]]:
    batch: dict[str, int] = {}
    length = 0
    for pattern, position in patterns.items():
        batch[pattern] = position
        length += len(pattern)
        if length > MAX_PATTERN_LENGTH:
            yield batch
            batch = {}
            length = 0
    if batch:
        yield batch


def _look_up(graph: Graph, texts: str, patterns: dict[str, int], otherwise: str) -> str:
    """A text matches at most one pattern, whose number is found with a joint pattern for each bit."""
    number = graph("Mul", otherwise, 0)
    for bit in range(len(patterns).bit_length()):
        chosen = [pattern for count, pattern in enumerate(patterns, 1) if count >> bit & 1]
        number = graph("Add", number, graph("Where", _matches(graph, texts, "|".join(chosen)), 2**bit, 0))
    return graph(
        "Where", graph("Equal", number, 0), otherwise, graph("Gather", [0, *patterns.values()], number)
    )


def _matches(graph: Graph, texts: str, pattern: str) -> str:
    return graph("RegexFullMatch", texts, pattern=f"{_space()}*(?:{pattern}){_space()}*")


@cache
def _space() -> str:
    return regex_class(as_ranges(white_space()))


def _literal(text: str) -> str:
    return "".join(each if each.isascii() and each.isalnum() else f"\\x{{{ord(each):x}}}" for each in text)


def _any_of(patterns: list[str]) -> str:
    return f"(?:{'|'.join(patterns)})" if patterns[1:] else patterns[0]
