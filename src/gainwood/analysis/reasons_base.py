"""What the reasons of trees, rule sets and ensembles are made of."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from gainwood.data.schema import Column, Level
from gainwood.model.conditions import Condition, Path, extended, quote
from gainwood.model.text import count_text, counted, estimate_text, percent

MOST_PARTS = 3  # leaves or members that a reason names
MOST_RULES = 5  # in a reason's text; its parts have them all


@dataclass(frozen=True)
class Account:
    """A reason without its decision. Rows that are treated alike share one, so it is worded once."""

    conditions: tuple[str, ...]
    support: str
    notes: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()
    blended: bool = False  # whether the support leaves the probability unsaid
    otherwise: str = "every row"  # what stands for no conditions

    @cached_property
    def text(self) -> str:
        if not self.parts:
            lead = f"{' and '.join(self.conditions) or self.otherwise} ({self.support})"
            return "; ".join([lead, *self.notes])
        parts = [
            f"[{name} -> {answer_text(answer)}: {account.text}]"
            for name, answer, account in self.parts[:MOST_RULES]
        ]
        if len(self.parts) > MOST_RULES:
            parts.append(f"and {len(self.parts) - MOST_RULES:,} more")
        return "; ".join([" ".join([self.support, *parts]), *self.notes])


class Answer(NamedTuple):
    """A class as the target has it, or a number."""

    value: Level
    target: Column


class Part(NamedTuple):
    """One of the rules or members that voted."""

    name: str
    answer: Answer
    account: Account


class Explainer(Protocol):
    def account(self, row: int) -> Account: ...


class Wording:
    """An account of some conditions, which gains digits for a row that the short thresholds would belie."""

    def __init__(
        self, conditions: Iterable[Condition], support: str, notes: Iterable[str] = (), blended: bool = False
    ) -> None:
        path: Path = {}
        for condition in conditions:
            path = extended(path, condition)
        self.conditions = list(path.values())
        self.plain = Account(tuple(map(str, self.conditions)), support, tuple(notes), blended=blended)
        self._with_cuts = [each for each in self.conditions if each.low or each.high]

    def account(self, cells: Sequence[float]) -> Account:
        for condition in self._with_cuts:
            if condition.true_of(cells[condition.feature]) is not condition:
                texts = tuple(str(each.true_of(cells[each.feature])) for each in self.conditions)
                return Account(texts, self.plain.support, self.plain.notes, blended=self.plain.blended)
        return self.plain


def answer_text(answer: Answer) -> str:
    value, target = answer
    return quote(value) if target.has_levels else estimate_text(float(value), target)


def share_text(right: float, total: float) -> str:
    """How many of some training rows have the class that they decide."""
    return f"{count_text(right)} of {counted(total)}, {percent(right / total if total else 0)}"
