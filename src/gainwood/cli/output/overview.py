"""What a command says of its training rows."""

from typing import NamedTuple

from gainwood.cli.output.console import note
from gainwood.data import Column
from gainwood.model.roles import Roles
from gainwood.model.text.numbers import counted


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
    note(f"Read {counted(overview.n_rows)}:")
    lines = [(column.name, _kind(column, n_known, overview.n_rows)) for column, n_known in overview.columns]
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


def _kind(column: Column, n_known: int, n_rows: int) -> str:
    parts: list[str] = [column.form or column.kind]
    if column.has_levels:
        parts.append(counted(len(column.levels), "level", "levels"))
    if n_known < n_rows:
        parts.append(f"{n_rows - n_known:,} missing")
    return ", ".join(parts)
