"""The options that come from the parameters' declarations, and the values that their texts stand for."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import click

from gainwood.cli.command import Option
from gainwood.data import Column
from gainwood.data.matching import class_position, find_level
from gainwood.data.schema import Level
from gainwood.errors import GainwoodError
from gainwood.learners.params.param import Flag, Param
from gainwood.learners.params.ranges import Number, Objects, Whole
from gainwood.model.targets import kind_of


def annotation_of(param: Param, flag: Flag, algorithms: str = "") -> Any:
    """The option for one flag of a parameter. Its help names the algorithms, if only some take it."""
    text = flag.help.format(default=param.default)
    if flag.repeats:
        text += " Repeatable."
    if algorithms:
        text = f"{algorithms}: {text[0].lower()}{text[1:]}"
    option = partial(Option, param.spelling(flag), help=text, panel=param.panel)
    metavar = _metavar(param) if flag.metavar is None else flag.metavar
    if not metavar:
        return Annotated[bool, option(flag_value=param.default is not True)]
    if flag.repeats:
        return Annotated[list[str], option(metavar=metavar)]
    return Annotated[str, option(metavar=metavar, type=lambda text: _value(param, text))]


def _metavar(param: Param) -> str:
    if param.ranges:
        return "N" if isinstance(param.ranges[0], Whole) else "NUMBER"
    return "|".join(param.words)


def _value(param: Param, text: str) -> Any:
    """As Python reads it: 1 is a count, 1.0 a fraction and none None. The learner checks the range."""
    if text in param.words or (param.ranges and isinstance(param.ranges[0], Objects)):
        return text
    if text.lower() == "none" and (param.ranges or None in param.values):
        return None
    for kind, read in ((Whole, int), (Number, float)):
        if any(isinstance(each, kind) for each in param.ranges):
            with suppress(ValueError):
                return read(text)
    if param.ranges:
        raise click.BadParameter(f"{text!r} is not {param.wanted()}.")
    return text


def param_values(given: Mapping[str, Any], target: Column, positive: str | None = None) -> dict[str, Any]:
    """The options as a learner's parameters. A dict is typed an entry at a time."""
    values = dict(given)
    if "costs" in values:
        values["costs"] = parse_costs(values["costs"], target)
    if "class_weight" in values:
        entries = (_entry(entry, "--class-weight", "FACTOR") for entry in values["class_weight"])
        values["class_weight"] = {_class(text, target, "--class-weight"): factor for text, factor in entries}
    if values.pop("balanced", False):
        if "class_weight" in values:
            raise GainwoodError("--balanced cannot be used with --class-weight")
        values["class_weight"] = "balanced"
    rising = values.pop("increasing", ())
    falling = values.pop("decreasing", ())
    if both := set(rising) & set(falling):
        raise GainwoodError(f"column {min(both)!r} cannot be both --increasing and --decreasing")
    if (
        positive is not None
        and kind_of(target).has_classes
        and class_position(positive, target, "--positive") == 0
    ):
        rising, falling = falling, rising  # a learner's constraint is on the second class
    if rising or falling:
        values["monotonic_cst"] = dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)
    return values


def parse_costs(entries: Iterable[str], target: Column) -> dict[Level, Any]:
    """`TRUE=COST` and `TRUE:PREDICTED=COST` as a learner's `costs`. The second kind overrides the first."""
    whole: dict[Level, float] = {}
    pairs: dict[Level, dict[Level, float]] = {}
    for entry in entries:
        classes, cost = _entry(entry, "--cost", "COST")
        true, predicted = _split_classes(classes, target)
        if predicted is None:
            whole[true] = cost
        else:
            pairs.setdefault(true, {})[predicted] = cost
    for true in pairs.keys() & whole.keys():
        pairs[true] = {other: whole[true] for other in target.levels if other != true} | pairs[true]
    return {**whole, **pairs}


def _entry(entry: str, flag: str, amount: str) -> tuple[str, float]:
    classes, equals, number = entry.rpartition("=")
    with suppress(ValueError):
        if equals and 0 <= float(number) < math.inf:
            return classes, float(number)
    raise GainwoodError(
        f"{flag} {entry}: expected CLASS={amount} with a {amount.lower()} of 0 or more, as in bad=5"
    )


def _split_classes(text: str, target: Column) -> tuple[Level, Level | None]:
    if _find(text, target) is None:  # a class may hold a colon too
        for colon in (index for index, char in enumerate(text) if char == ":"):
            true = _find(text[:colon], target)
            predicted = _find(text[colon + 1 :], target)
            if true is not None and predicted is not None:
                return true, predicted
    return _class(text, target, "--cost"), None


def _class(text: str, target: Column, flag: str) -> Level:
    return target.levels[class_position(text, target, flag)]


def _find(text: str, target: Column) -> Level | None:
    position = find_level(text, target)
    return None if position is None else target.levels[position]
