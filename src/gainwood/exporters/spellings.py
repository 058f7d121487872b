"""What an export must know of Unicode to match a level as `predict` does, in a language that cannot fold it.

`predict` matches a text to a level if the two are the same once folded: without case, spacing or Unicode
form. An export folds the characters that the column's own levels use. Any other character that could make
a text fold to a level is a stand-in, and a text that has one and matches nothing must stop the export.
"""

import unicodedata
from collections.abc import Iterable
from functools import cache

from gainwood.data.matching import level_meanings
from gainwood.data.schema import Column
from gainwood.data.spellings import folded, folded_character

LAST_FOLDED = 0x2FA1D  # no later code point has a case or a decomposition

Ranges = list[tuple[str, str]]  # the first and last character of each


def own_characters(column: Column) -> list[str]:
    """The characters beyond ASCII that folding changes, in the levels in either case.

    Those that lower case alone does not fold come first.
    """
    text = "".join(level for level in column.levels if isinstance(level, str))
    characters = dict.fromkeys(text + text.upper() + text.lower())
    changed = [each for each in characters if not each.isascii() and folded_character(each) != each]
    return sorted(changed, key=folds_by_case)


def folds_by_case(character: str) -> bool:
    """Whether folding only gives the character's one lower-case letter."""
    lower = character.lower()
    return len(lower) == 1 and lower == folded_character(character) and character != "Σ"  # or the final ς


def stand_ins(column: Column) -> list[str]:
    """The characters beyond ASCII that can stand for some part of a level, in order."""
    texts = [text for text in (*column.levels, *level_meanings(column)) if isinstance(text, str)]
    keys = "\n".join(map(folded, texts))
    decomposed = unicodedata.normalize("NFD", keys)
    letters = set(decomposed)
    found = letters - set(keys)  # accents, and the parts of Korean syllables
    for character, parts in _decompositions().items():
        if letters.issuperset(parts) and parts in decomposed:
            found.add(character)
    return sorted(character for character in found if not character.isascii())


@cache
def white_space() -> str:
    return "".join(filter(str.isspace, map(chr, range(LAST_FOLDED))))


def as_ranges(characters: Iterable[str], loosely: bool = False) -> Ranges:
    """Join neighbours. With `loosely`, a range may also take in symbols, which keeps the list short."""
    ranges: Ranges = []
    for character in sorted(characters):
        between = map(chr, range(ord(ranges[-1][1]) + 1, ord(character))) if ranges else None
        if between is not None and all(loosely and _is_rare(each) for each in between):
            ranges[-1] = (ranges[-1][0], character)
        else:
            ranges.append((character, character))
    return ranges


def regex_class(ranges: Ranges, escape: str = r"\x{{{:x}}}") -> str:
    """A class of characters, written in ASCII."""
    parts = ("-".join(escape.format(ord(end)) for end in dict.fromkeys(ends)) for ends in ranges)
    return f"[{''.join(parts)}]"


def _is_rare(character: str) -> bool:
    if character in _decompositions():
        return not folds_by_case(character)
    return character > "\u02af" and unicodedata.category(character) in ("Cn", "Cf", "Lm", "Sk", "Sm", "So")


@cache
def _decompositions() -> dict[str, str]:
    """Each character beyond ASCII that folding changes, and the letters and accents that it becomes."""
    found = {}
    for character in map(chr, range(0x80, LAST_FOLDED + 1)):
        if not character.isspace() and (result := folded_character(character)) != character:
            found[character] = unicodedata.normalize("NFD", result)
    return found
