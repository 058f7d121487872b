"""Finds the line that names the columns, among titles above it and units below it."""

import re
from collections.abc import Sequence

from gainwood.data.matching import CLOCK, parse
from gainwood.data.spellings import folded
from gainwood.errors import GainwoodError, advice, option, warn
from gainwood.io.formats.layout import Row, usual_width
from gainwood.io.formats.workbook_xml import UNSAVED
from gainwood.io.inference.columns import SPREADSHEET_ERRORS
from gainwood.io.inference.dates import ANY_MONTH, spelt
from gainwood.io.reading import Reading

# Orange writes a row of these types under the names, and then a row of roles. A first letter stands for each.
TYPES = {"continuous", "discrete", "string", "time", "c", "d", "s", "t"}
ROLES = {"class", "meta", "ignore", "weight", "c", "m", "i", "w"}
BRACKETED = re.compile(r"\(.*\)|\[.*\]")
RULE = re.compile(r"[:+ ]*[-=][-=:+ ]*")  # as Markdown and databases draw under the names
MAX_HEADER_ROWS = 3


def find_header(head: Sequence[Row], reading: Reading, unit: str = "line") -> tuple[list[str], int]:
    """Return the column names, and the position in `head` of the first row of data."""
    position = locate_header(head, reading, unit)
    if reading.header_line == 0:
        names = [f"column_{number + 1}" for number in range(len(head[position].cells))]
        return names, position + (reading.skip_rows or 0)
    names = [cell.strip() for cell in head[position].cells]
    if not _sought_in(head[position], reading):
        found = options_for_sought(head, reading, end=position + MAX_HEADER_ROWS)
        if found:
            name, line, options = found
            raise GainwoodError(
                f"{name!r} is not in {unit} {head[position].line}, but in {unit} {line}: if that is the"
                f" header, give {options}"
            )
    if reading.skip_rows is None and (n_rows := _count_second_header(head[position:], reading)):
        row = next(row for row in head[position + 1 :] if not row.is_blank)
        raise GainwoodError(
            f"{unit} {row.line}, with {row.filled[-1][:40]!r}, looks like a second header, of units, types or"
            f" dashes: give {option('skip_rows', n_rows)} to leave it out, or {option('skip_rows', 0)} if it"
            " is data"
        )
    return names, position + 1 + (reading.skip_rows or 0)


def options_for_sought(
    head: Sequence[Row], reading: Reading, end: int | None = None
) -> tuple[str, int, str] | None:
    """Return a column that is sought, the line that names it, and the options that make that the header."""
    holders = [
        position for position, row in enumerate(head[:end]) if _sought_in(row, reading) and _may_be_names(row)
    ]
    if not holders:
        return None
    # A title may name it too, and so may the upper row of a merged header.
    position = max(holders, key=lambda position: (head[position].n_filled, position))
    name = _sought_in(head[position], reading)[0]
    line = head[position].line
    if any(name in row.filled for row in head[position + MAX_HEADER_ROWS :]):
        return None  # it is a level
    options = option("header_line", line)
    if n_rows := _count_second_header(head[position:], reading):
        options += advice(", ", " ") + option("skip_rows", n_rows)
    return name, line, options


def _sought_in(row: Row, reading: Reading) -> list[str]:
    sought = set(map(folded, reading.sought))
    return [cell for cell in row.filled if folded(cell) in sought]


def locate_header(head: Sequence[Row], reading: Reading, unit: str) -> int:
    """Return the position of the header or, if there is said to be none, of the first row."""
    filled = [position for position, row in enumerate(head) if not row.is_blank]
    if not filled:
        raise GainwoodError("the file is empty")
    if reading.header_line is not None:
        for position in filled:
            if reading.header_line in (0, head[position].line):
                return position
        raise GainwoodError(
            f"{option('header_line', reading.header_line)}: that {unit} is blank or not there"
        )
    position = _after_preamble(head, filled[_count_titles([head[k] for k in filled])], reading, unit)
    line = head[position].line
    if position > filled[0]:
        warn(f"took {unit} {line} as the header; if it is not, give {option('header_line')}")
    elif any(isinstance(parse(cell), float) for cell in head[position].filled):
        warn(f"{unit} {line} looks like data; if the file has no header, give {option('header_line', 0)}")
    return position


def _count_titles(rows: Sequence[Row]) -> int:
    """A title is much narrower than the rows under it, and what follows the titles must be names."""
    n_filled = [row.n_filled for row in rows]
    widest = max(n_filled)
    usual = usual_width(rows)
    for position, row in enumerate(rows):
        # Remarks beside a few rows must not make the header look narrow.
        is_narrow = 2 * n_filled[position] <= widest and n_filled[position] < max(
            2, _median(n_filled[position + 1 :])
        )
        has_row_labels = not row.cells[0].strip() and n_filled[position] == widest - 1 > 0
        is_comment = row.cells[0].startswith("#") and len(row.cells) != usual
        if has_row_labels or not (is_narrow or len(row.cells) < usual - 1 or is_comment):
            is_whole = position == 0 and n_filled[0] == widest  # then no row of data can pass for the header
            return 0 if is_whole or not _may_be_names(row) else position
    return 0


def _after_preamble(head: Sequence[Row], first: int, reading: Reading, unit: str) -> int:
    """Settings such as `Device,A7` can look like a table of their own, above the real one."""
    n_filled = [row.n_filled for row in head]
    names = head[first].filled
    for position in range(first + 2, len(head) - 1):
        row = head[position]
        is_set_off = head[position - 1].is_blank
        is_wider = max(n_filled[first:position]) < min(n_filled[position], _median(n_filled[position + 1 :]))
        if not (is_wider or is_set_off) or row.is_blank or not _may_be_names(row) or row.filled == names:
            continue
        if is_wider and is_set_off:
            return position
        if is_wider or (
            row.n_filled >= len(names) and _heads_values(row, head[position + 1 :], names, reading)
        ):
            raise GainwoodError(
                f"{unit} {head[first].line} and {unit} {row.line} could each be the header: give"
                f" {option('header_line', row.line)} or {option('header_line', head[first].line)}"
            )
    return first


def _count_second_header(head: Sequence[Row], reading: Reading) -> int:
    """Count the rows of units, types or dashes under the header, which is the first of `head`."""
    names = [cell.strip() for cell in head[0].cells]
    positions = [position for position, row in enumerate(head) if position and not row.is_blank]
    if not positions:
        return 0
    first, *below = (head[position] for position in positions)
    if all(map(RULE.fullmatch, first.filled)) and not set(first.filled) <= set(reading.na):
        is_wide = len(names) > 1 and first.n_filled >= head[0].n_filled
        if is_wide or max(map(len, first.filled)) > 2:  # a lone - may be a level
            return positions[0]
    if not below or any(map(is_value, first.cells)) or first.filled == head[0].filled:
        return 0
    if any(map(str.strip, first.cells[len(names) :])):
        return 0  # it is refused as ragged
    roles = below[0].filled
    has_roles = set(roles) <= ROLES and (len(roles) < len(names) or max(map(len, roles)) > 1)
    data = below[1:] if has_roles else below
    if _are_types(first, data, has_roles) or (has_roles and "class" in roles):
        if has_roles:
            return positions[1]
        return positions[1] - 1  # with the row of roles, if that is blank
    are_units = all(map(BRACKETED.fullmatch, first.filled)) and not any(map(BRACKETED.fullmatch, roles))
    if are_units or _heads_values(first, data, names, reading):
        return positions[1] if has_roles else positions[0]
    return 0


def _are_types(row: Row, data: Sequence[Row], has_roles: bool) -> bool:
    """Say whether each cell names its column's type, or lists its levels."""
    is_new = False
    for index, cell in enumerate(map(str.strip, row.cells)):
        levels = {each.cells[index].strip() for each in data if index < len(each.cells)} - {"", "?"}
        lists_levels = bool(levels) and levels <= set(cell.split()) and " " in cell
        if cell and cell not in TYPES and not lists_levels:
            return False
        if cell and cell not in levels:
            is_new = True
    # Letters that recur in their columns are levels, as is one that stands alone.
    return has_roles or (is_new and (row.n_filled > 1 or len(row.filled[0]) > 1))


def _heads_values(row: Row, below: Sequence[Row], names: list[str], reading: Reading) -> bool:
    """Say whether the row has a word above a column that holds only numbers or dates."""
    missing_texts = {*reading.missing_texts(""), *SPREADSHEET_ERRORS.to_pylist(), UNSAVED}
    for index, word in enumerate(map(str.strip, row.cells)):
        cells = (each.cells[index].strip() for each in below if index < len(each.cells))
        known = (cell for cell in cells if cell not in missing_texts)
        if word not in missing_texts and is_value(next(known, "")) and all(map(is_value, known)):
            if word not in reading.levels(names[index] if index < len(names) else ""):
                return True
    return False


def is_value(text: str) -> bool:
    """Say whether a cell is a number, a time or a date, however it is written."""
    if not any(map(str.isdigit, text)):
        return False
    if not any(map(str.isalpha, text := text.strip())) or not isinstance(parse(text), str):
        return True
    return bool(spelt(text) or re.fullmatch(CLOCK, text) or re.fullmatch(ANY_MONTH, text))


def _may_be_names(row: Row) -> bool:
    values = [cell for cell in row.filled if not isinstance(parse(cell), str)]
    return not values or (len(values) > 1 and all(re.fullmatch(r"(19|20)\d\d", cell) for cell in values))


def _median(counts: list[int]) -> int:
    return sorted(counts)[len(counts) // 2] if counts else 0
