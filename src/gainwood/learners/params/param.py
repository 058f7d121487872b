"""What a parameter's declaration holds, and the check and the wording that come from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any

import numpy as np

from gainwood.errors import GainwoodError, advice, option
from gainwood.learners.params.ranges import Objects, Range


@dataclass(frozen=True, eq=False)
class Flag:
    """An option of the command. Its help may hold `{default}`."""

    help: str
    spelling: str = ""  # by default the parameter's name, after --no- if it turns something off
    metavar: str | None = None  # by default from the parameter's values; "" if it takes no value
    repeats: bool = False


@dataclass(frozen=True, eq=False)
class Param:
    """In a message it reads as its name in Python, and as its flag while a command runs."""

    name: str
    default: Any
    values: tuple[Range | str | bool | None, ...]
    doc: str
    flags: tuple[Flag, ...] = ()
    panel: str = ""  # of the command's help
    # What differs in a classifier and in a regressor, which know their task before they see the data.
    for_classes: Mapping[str, Any] | None = None
    for_numbers: Mapping[str, Any] | None = None

    @property
    def field(self) -> Any:
        """The dataclass field by which a learner takes the parameter."""
        return field(default=self.default, metadata={"param": self})

    @property
    def ranges(self) -> list[Range]:
        return [value for value in self.values if isinstance(value, Range)]

    @property
    def words(self) -> list[str]:
        return [value for value in self.values if isinstance(value, str)]

    def for_task(self, has_classes: bool) -> "Param":
        return replace(self, **(self.for_classes if has_classes else self.for_numbers) or {})

    def spelling(self, flag: Flag) -> str:
        prefix = "--no-" if self.default is True else "--"
        return flag.spelling or prefix + self.name.replace("_", "-")

    def given(self, value: Any) -> str:
        """The parameter with a value, as the user would type it."""
        return option(self.name, value, " or ".join(map(self.spelling, self.flags)))

    def __str__(self) -> str:
        return self.given(None)

    def check(self, value: Any) -> None:
        is_single = value is None or isinstance(value, str | bool | np.bool_)
        if not ((is_single and value in self.values) or any(each.holds(value) for each in self.ranges)):
            raise GainwoodError(f"{self} must be {self.wanted()}, not {value!r}")

    def wanted(self) -> str:
        if not self.ranges:
            return f"one of {advice(', '.join(map(repr, self.values)), ', '.join(self.words))}"
        words = [advice(repr(word), word) for word in self.words]
        typed = [str(each) for each in self.ranges if not isinstance(each, Objects)] + words
        objects = [str(each) for each in self.ranges if isinstance(each, Objects)]
        return advice(either(typed + objects), either(typed))


def either(items: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


@cache
def params_of(learner: Any) -> dict[str, Param]:
    """The declarations of a learner class's parameters, with its own ranges and defaults."""
    return {item.name: item.metadata["param"] for item in fields(learner) if "param" in item.metadata}
