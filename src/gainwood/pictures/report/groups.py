"""The leaf table as the page shows it."""

from typing import Any, NamedTuple

import numpy as np

from gainwood.analysis.leaves.segments import Segments
from gainwood.analysis.leaves.table import Leaves
from gainwood.analysis.leaves.tabulating import FEW_ROWS, RUNNING_TOTALS_OF_RULES
from gainwood.model.text.conditions import Passes, bracketed
from gainwood.pictures.report.subject import Subject
from gainwood.pictures.report.tree import BLANK_MARK, LongGroups

MAX_GROUPS = 300
SHORT_TABLE = 20  # a longer one opens without its small groups, whose rates are mostly chance
INTERVAL = "95% interval"
RUNNING_TOTALS = {"rows so far": "cumulative_share", "events so far": "cumulative_events"}


class Row(NamedTuple):
    number: int
    conditions: list[tuple[str, int | None]]  # each one's text, and the number of any long group
    cells: dict[str, str]
    adds: dict[str, float]  # to each running total, which the page sums over the rows that it shows


def groups_of(table: Leaves, subject: Subject, long_groups: LongGroups) -> dict[str, Any]:
    """Of too many, the largest."""
    columns, n_leading = _columns(table, subject)
    numbers = table.columns["node"].tolist()
    sizes = table.columns["rows"]
    adds = {
        title: np.diff(table.columns[name], prepend=0).round(7).tolist()
        for title, name in RUNNING_TOTALS.items()
        if title in columns
    }
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MAX_GROUPS]).tolist()
    rows = [
        Row(
            numbers[place],
            _rule(table.segments, place, long_groups),
            {title: cells[place] for title, cells in columns.items()},
            {title: amounts[place] for title, amounts in adds.items()},
        )
        for place in largest
    ]
    few = {numbers[place] for place in largest if sizes[place] < FEW_ROWS}
    if table.segments.overlap or len(few) == len(rows):  # even a small rule votes, so each is shown
        few = set()
    return {
        "heading": table.heading,
        "notes": _notes(table, rows, bool(adds)),
        "leading": list(columns)[:n_leading],
        "others": list(columns)[n_leading:],
        "rows": rows,
        "few": few,
        "hides_few": bool(few) and len(rows) > SHORT_TABLE and len(rows) - len(few) > 1,
        "few_rows": FEW_ROWS,
        "total": len(table),
    }


def _notes(table: Leaves, rows: list[Row], has_running_totals: bool) -> list[str]:
    # The note on the model alone asks for rows, which the reader cannot give.
    notes = [
        note for note in table.notes if not note.startswith(("The model alone", RUNNING_TOTALS_OF_RULES))
    ]
    if INTERVAL not in rows[0].cells:
        notes = [note.removesuffix(" The intervals allow for that.") for note in notes]
    if has_running_totals:
        notes.append("The columns “so far” add up the groups that are shown, from the top.")
    if any(text.endswith(BLANK_MARK) for row in rows for text, _ in row.conditions):
        notes.append(f"{BLANK_MARK} A row with a blank in that column comes this way too.")
    if any(each.missing == Passes.PARTLY for path in table.segments.conditions for each in path):
        notes.append(
            "A row with a blank in a tested column can count in a group whose rule it does not meet."
        )
    return notes


def _columns(table: Leaves, subject: Subject) -> tuple[dict[str, list[str]], int]:
    """Return the cells by title, and how many of the columns come before the rule."""
    columns = table.cells()
    numbers = table.columns["node"].tolist()
    alone = subject.shown.only_tree
    # Quantiles are left out, since those of a small leaf are its rows' own targets.
    for title in ("node", "rule", *table.kind.private_titles):
        columns.pop(title, None)
    leading = [table.kind.figure_column.replace("_", " "), INTERVAL]
    if table.kind.has_classes and subject.positive is None:
        leading.insert(0, "predicts")
    if (
        columns["predicts"] == columns.get(leading[0])
        and not table.kind.has_classes
        and not (alone and alone.tree.formulas)
    ):
        del columns["predicts"]
    first = {title: columns.pop(title) for title in leading if title in columns}
    n_leading = len(first)
    if alone and alone.tree.formulas:
        del columns["predicts"]
        first["formula"] = [alone.figures.summary(node).outcome for node in numbers]
    for rule_set in subject.shown.rule_sets:
        votes = rule_set.rules["vote"][np.array(numbers) - 1]
        first["confidence"] = [f"{vote / 1000:.3f}" for vote in votes.tolist()]
        for title in RUNNING_TOTALS:  # rules overlap, so theirs would hold for one order only
            columns.pop(title, None)
    of_training = [title for title in columns if title.startswith("train ")]
    last = {title.replace("train", "training"): columns.pop(title) for title in of_training}
    return first | columns | last, n_leading


def _rule(segments: Segments, place: int, long_groups: LongGroups) -> list[tuple[str, int | None]]:
    parts = [
        *map(long_groups.refer, segments.conditions[place]),
        *((text, None) for text in segments.remarks[place]),
    ]
    return list(zip(bracketed([text for text, _ in parts]), (group for _, group in parts), strict=True))
