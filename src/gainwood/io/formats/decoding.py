"""A file's bytes as text, a block at a time."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from gainwood.data.limits import MAX_LINE_CHARACTERS
from gainwood.errors import GainwoodError, option

Opener = Callable[[Path], BinaryIO]

BLOCK_BYTES = 1 << 24
UNDECODED = re.compile("[\udc80-\udcff]")  # what "surrogateescape" puts for a byte


class UndecodableError(GainwoodError):
    """`before` is the text of the block up to the fault, from which a caller can tell the line."""

    def __init__(self, encoding: str, before: str) -> None:
        self.encoding = encoding
        self.before = before

    def at_line(self, line: int) -> GainwoodError:
        return GainwoodError(
            f"line {line + count_lines(self.before)} is not {self.encoding.upper()} text: save the file as"
            f" UTF-8, or name its encoding, as in {option('encoding', 'cp1252')} or"
            f" {option('encoding', 'utf-16')}"
        )


def count_lines(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def text_blocks(stream: BinaryIO, encoding: str, quote: str = "", errors: str = "strict") -> Iterator[str]:
    """Yield whole lines, without a byte-order mark. No block ends between a pair of `quote`s."""
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    rest = ""
    is_first = True
    while True:
        raw = stream.read(BLOCK_BYTES)
        try:
            text = rest + decoder.decode(raw, final=not raw)
        except UnicodeError as error:
            sound = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            raise UndecodableError(encoding, rest + sound.decode(encoding, "replace")) from None
        if "\0" in text:
            raise UndecodableError(encoding, text.partition("\0")[0])
        if is_first:
            text = text.removeprefix("\ufeff")
            is_first = False
        if not raw:
            yield text
            return
        cut = _last_line_end(text, quote) if len(raw) == BLOCK_BYTES else 0
        if cut:
            yield text[:cut]
        elif len(rest) > MAX_LINE_CHARACTERS:
            raise GainwoodError(f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
        rest = text[cut:]


def _last_line_end(text: str, quote: str) -> int:
    def before(end: int) -> int:  # a return at the very end may be half of a line end
        return max(text.rfind("\n", 0, end), text.rfind("\r", 0, min(end, len(text) - 1))) + 1

    last = before(len(text))
    if not quote or quote not in text:
        return last
    cut = last
    n_quotes = text.count(quote, 0, last)
    for _ in range(1000):
        if n_quotes % 2 == 0:
            return cut
        earlier = before(text.rfind(quote, 0, cut))
        cut, n_quotes = earlier, n_quotes - text.count(quote, earlier, cut)
        if cut == 0:
            break
    return last  # a stray quote, as in 5" pipe, opens nothing


def numbered_lines(
    stream: BinaryIO, encoding: str, words_of: Callable[[str], Iterable[str]]
) -> Iterator[tuple[int, str]]:
    """Only a line's words must be in the encoding: a comment may be in any."""
    number = 1
    try:
        for text in text_blocks(stream, encoding, errors="surrogateescape"):
            lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
            for line in lines if lines[-1] else lines[:-1]:
                if (
                    not line.isascii()
                    and UNDECODED.search(line)
                    and UNDECODED.search("".join(words_of(line)))
                ):
                    raise UndecodableError(encoding, "")
                yield number, line
                number += 1
    except UndecodableError as error:
        raise error.at_line(number) from None
