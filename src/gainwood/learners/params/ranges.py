"""The kinds of value that a parameter may take, beside single values such as None or "sqrt"."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar


@dataclass(eq=False, repr=False)
class Whole:
    least: int
    most: float = math.inf
    type_name: ClassVar = "int"

    def holds(self, value: Any) -> bool:
        return is_whole(value) and self.least <= int(value) <= self.most

    def __str__(self) -> str:
        if self.most == math.inf:
            return f"a whole number of at least {self.least}"
        return f"a whole number from {self.least} to {self.most}"


@dataclass(eq=False, repr=False)
class Number:
    least: float
    most: float = math.inf
    open_below: bool = False
    type_name: ClassVar = "float"

    def holds(self, value: Any) -> bool:
        if not isinstance(value, Real) or isinstance(value, bool) or not math.isfinite(value):
            return False
        return self.least <= float(value) <= self.most and not (self.open_below and value == self.least)

    def __str__(self) -> str:
        text = f"a number {'above' if self.open_below else 'of at least'} {self.least:g}"
        return text if self.most == math.inf else f"{text} and at most {self.most:g}"


@dataclass(eq=False, repr=False)
class Share(Number):
    """Beside a `Whole`: 1 is then a count, and 1.0 is all."""

    least: float = 0
    most: float = 1
    open_below: bool = True

    def holds(self, value: Any) -> bool:
        return not is_whole(value) and super().holds(value)

    def __str__(self) -> str:
        return f"a fraction above {self.least:.1f} and at most {self.most:.1f}"


@dataclass(eq=False, repr=False)
class Objects:
    """Values that only Python can give as they are. What they hold is checked against the data."""

    type_name: str
    description: str = ""
    holds: Callable[[Any], bool] = lambda value: True

    def __str__(self) -> str:
        return self.description


Range = Whole | Number | Objects


def is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
