"""Targets of two columns: counts of events with their exposures, and times with whether each ends in one."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.data.cells import Cells
from gainwood.data.matching import match_cells
from gainwood.data.pairing import warn_if_misaligned
from gainwood.data.schema import Column, Level
from gainwood.data.sources import as_array, column_cells, open_source
from gainwood.data.table import quoted
from gainwood.data.target import Target, as_target, target_cells
from gainwood.errors import GainwoodError, advice, warn

UNNAMED_EXPOSURE = "exposure"
FLAGS_BY_TEXT = {"true": 1, "false": 0, "1": 1, "0": 0}  # as a file holds them, in any case


@dataclass(frozen=True, eq=False)
class EventCounts(Target):
    """`values` are the counts. A row that takes no part has NaN there, and an exposure of 1."""

    exposures: Floats
    exposure_name: str

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, values=self.values[rows], exposures=self.exposures[rows])


@dataclass(frozen=True, eq=False)
class SurvivalTimes(Target):
    """`values` are the times. A row that takes no part has NaN there, and no event."""

    events: Floats  # 1 where the time ends in the event, and 0 where it is censored
    event_name: str
    event_label: Level | None = None  # the value that marks an event, unless that is true or 1

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, values=self.values[rows], events=self.events[rows])


def with_exposure(y: Any, exposure: Any) -> Any:
    """The counts `y` in these exposures, as one target. Without an exposure, `y` as it is."""
    if exposure is None:
        return y
    if isinstance(exposure, str):
        raise GainwoodError(f"exposure needs a number for each row, such as a column of X, not {exposure!r}")
    warn_if_misaligned(y, exposure=exposure)
    counts = as_target(y, "regression")
    if np.isscalar(exposure):
        exposure = np.full(len(counts), exposure)
    # A series keeps its name through arithmetic, so only a table's own column is known by its name.
    name = exposure.column.name if isinstance(exposure, Cells) else UNNAMED_EXPOSURE
    exposures = match_cells(target_cells(exposure, name), Column(name))[0]
    return event_counts(counts, exposures, name)


def event_counts(counts: Target, exposures: Floats, name: str) -> EventCounts:
    """A row that lacks either number takes no part, nor does one with no exposure and no event."""
    if len(exposures) != len(counts):
        raise GainwoodError(f"{name!r} has {len(exposures):,} exposures for {len(counts):,} rows")
    _refuse_negative(counts.values, f"the counts in {counts.column.name!r}")
    _refuse_negative(exposures, f"the exposures in {name!r}")
    is_unexposed = exposures == 0
    is_impossible = is_unexposed & (counts.values > 0)
    if is_impossible.any():
        row = int(is_impossible.argmax())
        raise GainwoodError(
            f"row {row + 1} has an event but no exposure: {counts.column.name!r} is {counts.values[row]:g}"
            f" and {name!r} is 0; correct the row, or drop it"
        )
    if is_unexposed.any():
        warn(f"left out the rows with no exposure and no event: {is_unexposed.sum():,} of {len(counts):,}")
    takes_part = (exposures > 0) & ~np.isnan(counts.values)
    values = np.where(takes_part, counts.values, np.nan)
    return EventCounts(counts.column, values, np.where(takes_part, exposures, 1.0), name)


def as_survival_times(y: Any, label: Any = None) -> SurvivalTimes:
    """Read scikit-survival's structured array, or a table of the time and the event in either order."""
    if isinstance(y, SurvivalTimes):
        return y
    if isinstance(y, EventCounts):
        raise GainwoodError("survival times take no exposure")
    if y is None:
        raise GainwoodError("fitting requires y to be passed, but the target y is None")
    columns, has_names = _two_columns(y)
    times, events = columns
    if _likeness_to_events(times) > _likeness_to_events(events):
        events, times = columns
    if not has_names:
        times = replace(times, column=replace(times.column, name="time"))
        events = replace(events, column=replace(events.column, name="event"))
    if _are_booleans(events):
        label = None
    return survival_times(as_target(times, "regression"), events, label)


def has_two_columns(y: Any) -> bool:
    if isinstance(y, list | tuple):
        y = as_array(y)
    return isinstance(y, SurvivalTimes) or len(_field_names(y)) == 2 or getattr(y, "shape", ())[1:] == (2,)


def _field_names(y: Any) -> tuple[str, ...]:
    return getattr(getattr(y, "dtype", None), "names", None) or ()


def _two_columns(y: Any) -> tuple[list[Cells], bool]:
    """Return them, and whether they came with names."""
    if isinstance(y, list | tuple):
        y = as_array(y)
    fields = _field_names(y)
    if len(fields) == 2:
        return [column_cells(y[name], name) for name in fields], True
    shape = tuple(getattr(y, "shape", ()))
    if len(shape) != 2 or shape[1] != 2:
        raise GainwoodError(
            "y must hold each row's time and whether it ends in the event: a table of those two columns, or"
            f" a structured array; this one has shape {shape}"
        )
    source = open_source(y)
    names = source.names or ("time", "event")
    return [source.cells(place, name) for place, name in enumerate(names)], bool(source.names)


def _likeness_to_events(cells: Cells) -> tuple[bool, bool]:
    return _are_booleans(cells), _are_flags(cells)


def _labels(cells: Cells) -> list[Any]:
    """The values that occur."""
    labels, codes = cells.distinct()
    return [labels[code] for code in np.flatnonzero(np.bincount(codes[codes >= 0]))]


def _are_booleans(cells: Cells) -> bool:
    return cells.column.has_levels and all(isinstance(level, bool) for level in cells.column.levels)


def _as_flag(level: Level) -> Level:
    return FLAGS_BY_TEXT.get(level.casefold(), level) if isinstance(level, str) else level


def _are_flags(cells: Cells) -> bool:
    """Whether every value is true, false, 0 or 1."""
    if cells.column.has_levels:
        return all(_as_flag(level) in (0, 1) for level in _labels(cells))
    return bool(np.isin(cells.floats()[cells.known()], (0, 1)).all())


def survival_times(times: Target, events: Cells, label: Any = None) -> SurvivalTimes:
    """`label` is the value that marks an event. Only true and 1 are taken for one unasked."""
    name = events.column.name
    if len(events) != len(times):
        raise GainwoodError(f"{name!r} has {len(events):,} values for {len(times):,} times")
    _refuse_negative(times.values, f"the times in {times.column.name!r}")
    if label is None and not events.column.has_levels and _are_flags(events):
        flags = events.floats()
    else:
        flags, label = _event_flags(events.as_category(), label)
    takes_part = ~np.isnan(times.values) & ~np.isnan(flags)
    values = np.where(takes_part, times.values, np.nan)
    return SurvivalTimes(times.column, values, np.where(takes_part, flags, 0.0), name, label)


def _event_flags(events: Cells, label: Any) -> tuple[Floats, Level | None]:
    """Return 1, 0 or NaN for each row, and the label as the column spells it."""
    name = events.column.name
    levels = events.column.levels
    codes = events.floats()
    known = np.flatnonzero(~np.isnan(codes))
    present, first_rows = np.unique(codes[known].astype(np.intp), return_index=True)
    found = quoted([levels[code] for code in present])
    if len(present) > 2:
        row = known[np.sort(first_rows)[2]]
        raise GainwoodError(
            f"the event column {name!r} must have two values, but row {row + 1} has a third,"
            f" {levels[int(codes[row])]!r}; it holds {found}"
        )
    if label is None:
        if not _are_flags(events):
            way_out = advice("give it as true or false, by comparing it with that value", "give --positive")
            raise GainwoodError(f"{name!r} holds {found}, so say which is the event: {way_out}")
        event_codes = [code for code in present if _as_flag(levels[code]) == 1]
    else:
        wanted = match_cells(column_cells([label], name), events.column)[0][0]
        event_codes = [code for code in present if code == wanted]
        if event_codes:
            label = levels[event_codes[0]]
        elif len(present) == 2:
            raise GainwoodError(f"the event is {label!r}, but {name!r} holds only {found}")
    return np.where(np.isnan(codes), np.nan, np.isin(codes, event_codes)), label


def _refuse_negative(numbers: Floats, subject: str) -> None:
    is_wrong = (numbers < 0) | np.isinf(numbers)
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise GainwoodError(
            f"{subject} must be finite and not negative, but row {row + 1} has {numbers[row]:g}"
        )
