"""When two spellings of a level or a column name are the same. Readers, models and exports all ask here.

There are two strengths. Reading a training file merges levels for good, so `merge_key` ignores only what a
reader cannot see: m² stays apart from m2. Looking a text up among known levels loses nothing, since a text
that fits two of them matches neither, so `folded` ignores more.
"""

from unicodedata import normalize

_NO_ZERO_WIDTH = dict.fromkeys([0x200B, 0xFEFF])
# Full-width letters become ASCII.
_VISIBLE_FORMS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | _NO_ZERO_WIDTH

# The body of `folded`, for an exported module, which cannot import gainwood.
FOLDED_SOURCE = f'" ".join(normalize("NFKC", text.translate({_NO_ZERO_WIDTH})).casefold().split())'


def folded(text: str) -> str:
    """Return the text without its case, its spacing and its Unicode form."""
    return " ".join(normalize("NFKC", text.translate(_NO_ZERO_WIDTH)).casefold().split())


def folded_character(character: str) -> str:
    """Fold one character as `folded` does, but keep white space as a space."""
    if character.isspace():
        return " "
    return normalize("NFKC", character.translate(_NO_ZERO_WIDTH)).casefold()


def composed(text: str) -> str:
    """Return the text in the Unicode form in which levels and names are kept."""
    return normalize("NFC", text)


def merge_key(text: str, keep_case: bool) -> str:
    """Return a key that is equal for the spellings which a training file counts as one level."""
    visible = " ".join(composed(text).translate(_VISIBLE_FORMS).split())
    return visible if keep_case else visible.casefold()


def differ_in_case(first: str, second: str) -> bool:
    """Of two spellings of one level, say whether keeping their case would make them two."""
    return merge_key(first, keep_case=True) != merge_key(second, keep_case=True)
