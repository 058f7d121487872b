"""The algorithms and their options.

To add an algorithm, name its learner in `ALGORITHMS`. To add an option, give `Settings` a field with the
name of the learner's field. An option that is left out is None, and the learner's own default holds.
"""

import math
from dataclasses import dataclass, fields
from importlib import import_module
from typing import Annotated, Any

import typer

from gainwood.data import Column
from gainwood.data.matching import code_of, level_meanings
from gainwood.data.schema import Level
from gainwood.data.table import quoted
from gainwood.errors import GainwoodError

ALGORITHMS = {"id3": "ID3", "c45": "C45"}  # to the name of a class in gainwood.learners
FLAGS = {"costs": "--cost", "class_weight": "--balanced"}  # where the flag is not the field's name


def _option(text: str, *flags: str, **details: Any) -> Any:
    return typer.Option(*flags, help=text, show_default=False, rich_help_panel="Tree", **details)


def _off(text: str, flag: str) -> Any:
    """A flag that sets a learner's field to False."""
    return _option(text, flag, callback=lambda given: False if given else None)


@dataclass(frozen=True)
class Settings:
    algorithm: Annotated[
        str,
        _option("How to grow the tree; c45 by default.", "--algorithm", "-a", metavar="|".join(ALGORITHMS)),
    ] = "c45"
    max_depth: Annotated[int | None, _option("The most tests on any path.", metavar="N")] = None
    first_split: Annotated[str | None, _option("Test this column at the root.", metavar="COLUMN")] = None
    costs: Annotated[
        list[str] | None,
        _option(
            "bad=5: getting a true 'bad' wrong costs 5, and other errors 1. "
            "bad:good=5: only calling it 'good' does. Repeatable.",
            FLAGS["costs"],
            metavar="CLASS=COST",
        ),
    ] = None
    class_weight: Annotated[
        bool | None, _option("Give every class the same total weight.", FLAGS["class_weight"])
    ] = None
    confidence: Annotated[
        float | None, _option("c45: lower prunes more; 0.25 by default.", metavar="NUMBER")
    ] = None
    min_cases: Annotated[
        int | None, _option("c45: two branches of a test need this many rows; 2 by default.", metavar="N")
    ] = None
    prune: Annotated[bool | None, _off("c45: keep the tree as grown.", "--no-prune")] = None
    subtree_raising: Annotated[
        bool | None, _off("c45: never put a branch in its parent's place.", "--no-subtree-raising")
    ] = None

    def __post_init__(self) -> None:
        if self.algorithm not in ALGORITHMS:
            raise GainwoodError(
                f"there is no algorithm {self.algorithm!r}; choose from {', '.join(ALGORITHMS)}"
            )
        for name, value in self._given().items():
            if name not in _setting_names(self.algorithm):
                flag = FLAGS.get(name) or f"--{'no-' * (value is False)}{name.replace('_', '-')}"
                others = ", ".join(other for other in ALGORITHMS if name in _setting_names(other))
                raise GainwoodError(f"--algorithm {self.algorithm} has no option {flag}; it is for {others}")

    def _given(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name != "algorithm" and value is not None
        }

    def learner(self, target: Column) -> Any:
        settings = self._given()
        if "costs" in settings:
            settings["costs"] = parse_costs(settings["costs"], target)
        if "class_weight" in settings:
            settings["class_weight"] = "balanced"
        return _learner_class(self.algorithm)(**settings)


def _learner_class(algorithm: str) -> Any:
    return getattr(import_module("gainwood.learners"), ALGORITHMS[algorithm])


def _setting_names(algorithm: str) -> set[str]:
    return {field.name for field in fields(_learner_class(algorithm))}


def parse_costs(entries: list[str], target: Column) -> dict[Level, Any]:
    """`TRUE=COST` and `TRUE:PREDICTED=COST` as a learner's `costs`. The second kind overrides the first."""
    whole: dict[Level, float] = {}
    pairs: dict[Level, dict[Level, float]] = {}
    for entry in entries:
        classes, equals, number = entry.rpartition("=")
        try:
            cost = float(number)
        except ValueError:
            cost = math.nan
        if not equals or not 0 <= cost < math.inf:
            raise GainwoodError(f"--cost {entry}: expected CLASS=COST with a cost of 0 or more, as in bad=5")
        true, predicted = _split_classes(classes, target)
        if predicted is None:
            whole[true] = cost
        else:
            pairs.setdefault(true, {})[predicted] = cost
    for true in pairs.keys() & whole.keys():
        pairs[true] = {other: whole[true] for other in target.levels if other != true} | pairs[true]
    return {**whole, **pairs}


def _split_classes(text: str, target: Column) -> tuple[Level, Level | None]:
    def find(label: str) -> Level | None:
        code = code_of(label, target, lambda: level_meanings(target))
        return None if code is None or math.isnan(code) else target.levels[int(code)]

    if (true := find(text)) is not None:
        return true, None
    for colon in (index for index, char in enumerate(text) if char == ":"):  # a class may hold one too
        true, predicted = find(text[:colon]), find(text[colon + 1 :])
        if true is not None and predicted is not None:
            return true, predicted
    raise GainwoodError(f"--cost: {target.name!r} has no class {text!r}; it has {quoted(target.levels)}")
