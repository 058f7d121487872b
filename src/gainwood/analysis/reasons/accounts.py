"""What the reasons of trees, rule sets and ensembles are made of."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from gainwood.caching import cached_property
from gainwood.data.schema import Level
from gainwood.model.predict.predictor import Predictor
from gainwood.model.text.conditions import Condition, Path, extended

MAX_PARTS = 3  # leaves or members that a reason names
MAX_RULES = 5  # in a reason's text; its parts have them all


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
            path = f"{' and '.join(self.conditions) or self.otherwise} ({self.support})"
            return "; ".join([path, *self.notes])
        parts = [
            f"[{name} -> {answer.text}: {account.text}]" for name, answer, account in self.parts[:MAX_RULES]
        ]
        if len(self.parts) > MAX_RULES:
            parts.append(f"and {len(self.parts) - MAX_RULES:,} more")
        return "; ".join([" ".join([self.support, *parts]), *self.notes])


class Answer(NamedTuple):
    """A class as the target has it, or a number."""

    value: Level
    text: str


class Part(NamedTuple):
    """One of the rules or members that voted."""

    name: str
    answer: Answer
    account: Account


class Explainer(Protocol):
    def account(self, row: int) -> Account: ...


class Wording:
    """An account of some conditions, reworded for a row that their short form would belie or not name."""

    def __init__(
        self, conditions: Iterable[Condition], support: str, notes: Iterable[str] = (), blended: bool = False
    ) -> None:
        path: Path = {}
        for condition in conditions:
            path = extended(path, condition)
        # A row that has the value does not meet its condition by "or missing".
        self.conditions = [replace(each, saw_missing=False) for each in path.values()]
        self.usual = Account(tuple(map(str, self.conditions)), support, tuple(notes), blended=blended)
        self._variable = [each for each in self.conditions if each.depends_on_row]

    def account(self, cells: Sequence[float]) -> Account:
        for condition in self._variable:
            if condition.true_of(cells[condition.feature]) is not condition:
                texts = tuple(str(each.true_of(cells[each.feature])) for each in self.conditions)
                return Account(texts, self.usual.support, self.usual.notes, blended=self.usual.blended)
        return self.usual


def answer_of(value: Level, predictor: Predictor) -> Answer:
    return Answer(value, predictor.answer_text(value))
