"""What a command says of its training rows."""

from collections import Counter
from typing import NamedTuple

from gainwood.cli.output.console import note
from gainwood.data import Column
from gainwood.model.roles import Roles
from gainwood.model.text.numbers import counted

MAX_LISTED = 12
MANY_LEVELS = 50
MANY_MISSING = 0.2
PLURALS = {"category": "categories", "ordered": "ordered"}


class Overview(NamedTuple):
    n_rows: int
    columns: list[tuple[Column, int]]  # each with the number of rows that have a value
    target: Column
    weight_name: str | None
    guessed_classes: bool
    n_unlabelled: int
    n_weightless: int
    roles: Roles = Roles()  # of the target's second column


def describe_overview(overview: Overview) -> None:
    """Say how each column was typed, and which rows were left out."""
    target = overview.target
    n_classes = len(overview.target.levels)
    listed = overview.columns
    if len(listed) <= MAX_LISTED:
        note(f"Read {counted(overview.n_rows)}:")
    else:
        note(f"Read {counted(overview.n_rows)}, with {_summary(overview)}:")
        listed = [each for each in listed if _needs_a_look(*each, overview.n_rows)]
    lines = [
        (column.name, _kind(column, n_known, overview.n_rows)) for column, n_known in listed[:MAX_LISTED]
    ]
    if len(listed) > MAX_LISTED:
        lines.append(("...", f"{len(listed) - MAX_LISTED:,} more with many gaps, many levels or one level"))
    lines.append(
        (target.name, f"target, {counted(n_classes, 'class', 'classes') if n_classes else 'number'}")
    )
    if overview.roles.exposure is not None:
        lines.append((overview.roles.exposure, "exposure"))
    if overview.roles.event is not None:
        lines.append((overview.roles.event, "event"))
    if overview.weight_name:
        lines.append((overview.weight_name, "weight"))
    width = min(30, max(len(name) for name, _ in lines))
    for name, kind in lines:
        note(f"  {name:{width}}  {kind}")
    if overview.guessed_classes:
        note(
            f"note: {target.name!r} has only {counted(n_classes, 'whole value', 'whole values')},"
            " taken as classes; to predict it as a number, give --task regression"
        )
    if overview.n_unlabelled:
        note(f"note: dropped {counted(overview.n_unlabelled)} with no {target.name!r}")
    if overview.n_weightless:
        note(f"note: dropped {counted(overview.n_weightless)} of weight 0")


def _summary(overview: Overview) -> str:
    """Such as "14 columns (6 numbers, 8 categories; 3 with gaps)"."""
    counts = Counter(column.kind for column, _ in overview.columns)
    kinds = ", ".join(counted(count, kind, PLURALS.get(kind, f"{kind}s")) for kind, count in counts.items())
    n_with_gaps = sum(n_known < overview.n_rows for _, n_known in overview.columns)
    gaps = f"; {n_with_gaps:,} with gaps" if n_with_gaps else ""
    return f"{len(overview.columns):,} columns ({kinds}{gaps})"


def _needs_a_look(column: Column, n_known: int, n_rows: int) -> bool:
    if n_rows - n_known >= MANY_MISSING * n_rows:
        return True
    return column.has_levels and not 2 <= len(column.levels) <= MANY_LEVELS


def _kind(column: Column, n_known: int, n_rows: int) -> str:
    parts: list[str] = [column.form or column.kind]
    if column.has_levels:
        parts.append(counted(len(column.levels), "level", "levels"))
    if n_known < n_rows:
        parts.append(f"{n_rows - n_known:,} missing")
    return ", ".join(parts)
