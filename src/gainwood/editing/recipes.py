"""A step as data: what the editor records, and what a person can write. It is checked, and runs no code."""

from collections.abc import Iterable, Set
from datetime import date, time
from typing import Annotated, Any, get_args

import msgspec
import numpy as np
from msgspec import Meta, Struct

from gainwood.data.schema import Level
from gainwood.errors import GainwoodError

Count = Annotated[int, Meta(ge=1)]
Path = list[tuple[str, int]]  # from the root: each test's column, and the position of the branch taken


class _Step(Struct, tag_field="do", omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    pass


class _AtNode(_Step, kw_only=True):
    """On other rows, earlier steps may number their nodes otherwise, so a path goes before the number."""

    node: int
    path: Path | None = None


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


class RoundStep(_Step, tag="round_thresholds", kw_only=True):
    digits: Count = 2


class SettleStep(_Step, tag="settle_gaps"):
    pass


Step = SplitStep | GrowStep | PruneStep | DecideStep | MergeStep | RoundStep | SettleStep
NAMES = [kind.__struct_config__.tag for kind in get_args(Step)]


def read_step(data: Any) -> Step:
    if isinstance(data, dict) and data.get("do") not in NAMES:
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
    return dict(sorted(data.items(), key=lambda item: item[0].startswith("path")))


def _plain(value: Any) -> Any:
    """Arrays, series, sets and dates as JSON has them."""
    if isinstance(value, np.datetime64 | date | time):
        return str(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Set):
        return list(map(_plain, sorted(value, key=repr)))
    if isinstance(value, np.ndarray) and not value.ndim:
        return _plain(value[()])
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value
