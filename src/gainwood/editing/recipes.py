"""A step as data: what the editor records, and what a person can write. It is checked, and runs no code.

A step also records the conditions above its node, so that it is never repeated on a different group of rows.
"""

import math
import sys
from collections.abc import Iterable, Set
from datetime import date, time
from typing import Annotated, Any, get_args

import msgspec
import numpy as np
from msgspec import Meta, Struct

from gainwood.data.schema import Column, Level
from gainwood.editing.editable_tree import Part
from gainwood.errors import GainwoodError
from gainwood.model.text.conditions import Cut, quote

MAX_NUMBER = sys.float_info.max

Count = Annotated[int, Meta(ge=1, lt=2**31)]
Threshold = Annotated[float, Meta(ge=-MAX_NUMBER, le=MAX_NUMBER)]
Path = list[tuple[str, int]]  # from the root: each test's column, and the position of the branch taken


class Branch(Struct, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    """What a test on a node's path asked of its rows when the step was recorded."""

    up_to: Threshold | None = None
    over: Threshold | None = None
    levels: list[Level] | None = None
    other_than: list[Level] | None = None
    missing: bool | None = None  # whether missing values took it; None if the test met none


Conditions = list[Branch]  # one for each test of a path


class _Step(Struct, tag_field="do", omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    pass


class _AtNode(_Step, kw_only=True):
    """On other rows, earlier steps may number their nodes otherwise, so a path goes before the number."""

    node: int
    path: Path | None = None
    conditions: Conditions | None = None


class SplitStep(_AtNode, tag="split", kw_only=True):
    column: str | int
    threshold: Level | list[Level] | None = None
    groups: list[list[Level]] | None = None
    missing: int | None = None


class GrowStep(_AtNode, tag="grow", kw_only=True):
    max_leaves: Count | None = None
    max_depth: Count | None = None


class PruneStep(_AtNode, tag="prune"):
    pass


class DecideStep(_AtNode, tag="decide", kw_only=True):
    label: Level | None


class MergeStep(_Step, tag="merge", kw_only=True):
    nodes: list[int]
    paths: list[Path] | None = None
    conditions: list[Conditions] | None = None


class RoundStep(_Step, tag="round_thresholds", kw_only=True):
    digits: Count = 2


class SettleStep(_Step, tag="settle_gaps"):
    pass


Step = SplitStep | GrowStep | PruneStep | DecideStep | MergeStep | RoundStep | SettleStep
NAMES = [kind.__struct_config__.tag for kind in get_args(Step)]


def name_of(data: Any) -> str | None:
    """What a step says that it does, if that can be shown."""
    name = data.get("do") if isinstance(data, dict) else None
    return name if isinstance(name, str) and name.isprintable() else None


def read_step(data: Any) -> Step:
    if isinstance(data, dict) and name_of(data) not in NAMES:
        raise GainwoodError(f"this is no valid step: `do` must be one of {', '.join(NAMES)}")
    try:
        step: Step = msgspec.convert(_plain(data), Step)
    except (msgspec.ValidationError, RecursionError) as error:
        reason = str(error).replace("`$.", "`").replace("`array`", "a list")
        if "`groups" in reason:
            reason += '; groups are lists of levels, as in [["a", "b"], ["c"]], and `missing` places the gaps'
        raise GainwoodError(f"this is no valid step: {reason}") from None
    return step


def written(step: Step) -> dict[str, Any]:
    data: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(step))
    last = {name: data.pop(name) for name in ("path", "paths", "conditions") if name in data}
    return data | last


def _plain(value: Any) -> Any:
    """Arrays, series, sets and dates as JSON has them."""
    if isinstance(value, int) and abs(value) > MAX_NUMBER:
        raise GainwoodError("this is no valid step: it holds a number too large for a float")
    if isinstance(value, str) and any("\ud800" <= character <= "\udfff" for character in value):
        raise GainwoodError(f"this is no valid step: {value[:80]!r} is not valid Unicode")
    if isinstance(value, np.datetime64 | date | time):
        return str(value)
    if isinstance(value, dict):
        return {_plain(key) if isinstance(key, str) else key: _plain(item) for key, item in value.items()}
    if isinstance(value, Set):
        return list(map(_plain, sorted(value, key=repr)))
    if isinstance(value, np.ndarray) and not value.ndim:
        return _plain(value[()])
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


def branch_of(part: Part, position: int, column: Column) -> Branch:
    """What the node's primary test asks of the rows of one branch."""
    test = part.tests[0]
    missing = part.missing == position if part.saw_missing else None
    if test["n_levels"]:
        listed = part.levels[: test["n_levels"]].tolist()
        if test["unlisted"] == position:
            others = [column.levels[level] for level, branch in listed if branch >= 0 and branch != position]
            return Branch(other_than=others, missing=missing)
        return Branch(
            levels=[column.levels[level] for level, branch in listed if branch == position], missing=missing
        )
    threshold = float(test["threshold"])
    if not math.isfinite(threshold) or position > 1:
        return Branch(missing=missing)
    if column.has_levels:
        n_lower = math.floor(threshold) + 1
        levels = column.levels[n_lower:] if position else column.levels[:n_lower]
        return Branch(levels=list(levels), missing=missing)
    return Branch(over=threshold, missing=missing) if position else Branch(up_to=threshold, missing=missing)


def are_alike(recorded: Branch, found: Branch, column: Column) -> bool:
    """Two thresholds are alike if they print alike. Missing values count only if both tests met some."""
    if None not in (recorded.missing, found.missing) and recorded.missing != found.missing:
        return False
    return _meaning(recorded, column) == _meaning(found, column)


def branch_text(branch: Branch, column: Column) -> str:
    name = quote(column.name)
    if branch.up_to is not None:
        text = f"{name} <= {_threshold_text(branch.up_to, column)}"
    elif branch.over is not None:
        text = f"{name} > {_threshold_text(branch.over, column)}"
    elif branch.levels is not None:
        text = f"{name} in {{{', '.join(map(quote, branch.levels))}}}"
    elif branch.other_than is not None:
        text = f"{name} not in {{{', '.join(map(quote, branch.other_than))}}}"
    else:
        return f"{name} is missing" if branch.missing else f"{name} is not missing"
    return f"{text} or missing" if branch.missing else text


def _meaning(branch: Branch, column: Column) -> list[object]:
    ends = [None if end is None else _threshold_text(end, column) for end in (branch.up_to, branch.over)]
    sets = [None if levels is None else set(levels) for levels in (branch.levels, branch.other_than)]
    return [*ends, *sets]


def _threshold_text(threshold: float, column: Column) -> str:
    return Cut(threshold, -math.inf, math.inf).text(column)
