"""The fonts of a picture: matplotlib's own, and then any for Chinese, Japanese and Korean."""

import logging
import re
from contextlib import suppress
from functools import cache

from matplotlib.font_manager import findSystemFonts, fontManager

# Families that Linux, macOS and Windows offer, the best first.
EAST_ASIAN = (
    r"Noto Sans (CJK|JP|SC|TC|KR)|Source Han Sans",
    r"PingFang|Hiragino Sans|Apple SD Gothic|Microsoft (YaHei|JhengHei)|Yu Gothic|Malgun Gothic",
    r"WenQuanYi|Droid Sans Fallback|IPA|Takao|VL P?Gothic|Nanum|Heiti|SimHei|Meiryo|MS P?Gothic",
    r".*CJK|Source Han|Arial Unicode|AR PL|SimSun|Unifont",
)


@cache
def families() -> list[str]:
    """Each character is drawn in the first of these that has it."""
    # matplotlib lists the fonts once and keeps the list on disk, so it misses any installed since.
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):  # as it skips those that it cannot read
            fontManager.addfont(path)
    installed = sorted(fontManager.get_font_names())
    found = dict.fromkeys(name for pattern in EAST_ASIAN for name in installed if re.match(pattern, name))
    # Many have no bold, which matplotlib would report for every size of text, whenever a figure is drawn.
    harmless = tuple(f"findfont: Failed to find font weight bold for {name}," for name in found)
    logging.getLogger("matplotlib.font_manager").addFilter(
        lambda record: not record.getMessage().startswith(harmless)
    )
    return ["sans-serif", *found]
