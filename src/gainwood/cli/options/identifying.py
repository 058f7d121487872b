"""The columns that a command leaves out because they name rows, or groups of rows."""

import shlex

from gainwood.data import Table, Target
from gainwood.data.identifiers import (
    holds_addresses,
    is_followed_by,
    is_identifier,
    may_count_rows,
    names_groups,
)
from gainwood.data.table import quoted
from gainwood.errors import GainwoodError, warn


def row_identifiers(table: Table, inputs: list[str], kept: set[str], target: Target | None) -> list[str]:
    """Return the `inputs` that name each row, and say so. Without a target, a counter is always refused."""
    found = []
    for column, values in zip(table.schema.columns, table.values.T, strict=True):
        if column.name not in inputs or column.name in kept:
            continue
        if is_identifier(column, values):
            found.append(column.name)
        elif may_count_rows(column, values):
            if target is None or is_followed_by(values, target):
                name = shlex.quote(column.name)
                raise GainwoodError(
                    f"column {column.name!r} counts up, so the target may follow it only because the file is"
                    f" sorted; give --keep {name} if it is data, or --ignore {name} if it numbers the rows"
                )
            found.append(column.name)
    _check_some_left(found, inputs)
    for name in found:
        warn(
            f"left out the column {name!r}, which looks like an identifier;"
            f" to use it, give --keep {shlex.quote(name)}"
        )
    return found


def group_identifiers(table: Table, inputs: list[str], kept: set[str], target: Target) -> list[str]:
    """Return the `inputs` that name groups of rows, those with the largest groups first."""
    n_groups = {}
    for column, values in zip(table.schema.columns, table.values.T, strict=True):
        if column.name not in inputs or column.name in kept:
            continue
        if len(inputs) == 1 and not holds_addresses(column):  # it can only have been meant
            continue
        if names_groups(column, values, target):
            n_groups[column.name] = len(table[column.name].distinct()[0])
    _check_some_left(list(n_groups), inputs)
    return sorted(n_groups, key=n_groups.__getitem__)


def warn_of_groups(name: str, makes_folds: bool) -> None:
    together = ", and kept each one's rows together when holding rows out" if makes_folds else ""
    warn(
        f"left out the column {name!r}, which looks like an identifier of people or things with several rows"
        f" each{together}; to use it, give --keep {shlex.quote(name)}"
    )


def _check_some_left(found: list[str], inputs: list[str]) -> None:
    if len(found) == len(inputs):
        raise GainwoodError(
            f"there is nothing to learn from but {quoted(found)}, which looks like an identifier;"
            " to use it anyway, give --keep"
        )
