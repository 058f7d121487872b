"""A reason for each row's prediction."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, overload

import numpy as np

from gainwood.analysis.reasons.accounts import Account, Answer, answer_of
from gainwood.analysis.reasons.votes import explainer_for
from gainwood.data import Table
from gainwood.data.schema import Level
from gainwood.model.conditions import class_text, quote
from gainwood.model.model import Model
from gainwood.model.text import percent
from gainwood.model.unwrapping import model_of

ROWS_SHOWN = 20  # when a whole sequence is displayed


@dataclass(frozen=True, repr=False, slots=True)
class Reason:
    """Why one row gets its prediction. `str()` is all of it on one line."""

    _answer: Answer
    _account: Account
    _unseen: tuple[str, ...] = ()
    source: str | None = None  # in a part, which rule or member it is
    probabilities: dict[Level, float] = field(default_factory=dict)
    expected_costs: dict[Level, float] = field(default_factory=dict)  # of each decision, if costs decide
    node: int | None = None  # in a single tree, the one that `apply` gives

    @property
    def prediction(self) -> Level:
        return self._answer.value

    @property
    def conditions(self) -> list[str]:
        """One for each column that was tested, each true of the row."""
        return list(self._account.conditions)

    @property
    def support(self) -> str:
        """The training rows, or the vote, behind the prediction."""
        return self._account.support

    @property
    def notes(self) -> list[str]:
        """What happened to missing values, unseen levels and values near a soft threshold."""
        return [*self._unseen, *self._account.notes]

    @property
    def parts(self) -> list[Reason]:
        """The rules that voted, or an ensemble's strongest members."""
        return [Reason(answer, account, source=name) for name, answer, account in self._account.parts]

    def to_dict(self) -> dict[str, Any]:
        """The reason as JSON can hold it. What does not apply is left out."""
        always = {name: getattr(self, name) for name in ("prediction", "conditions", "support", "notes")}
        others = {
            "source": self.source,
            "probabilities": {str(label): chance for label, chance in self.probabilities.items()},
            "expected_costs": {str(label): cost for label, cost in self.expected_costs.items()},
            "parts": [part.to_dict() for part in self.parts],
        }
        always |= {} if self.node is None else {"node": self.node}
        return always | {name: value for name, value in others.items() if value} | {"text": str(self)}

    def __str__(self) -> str:
        words = [f"{self._answer.text}: {self._account.text}", *self._unseen]
        if self._account.blended and self.probabilities:
            words.append(f"probability {percent(self.probabilities[self.prediction])}")
        if self.expected_costs:
            costs = (f"{cost:.4g} for {class_text(label)}" for label, cost in self.expected_costs.items())
            words.append(f"expected cost {', '.join(costs)}")
        return "; ".join(words + [f"node {self.node}"] * (self.node is not None))

    def __repr__(self) -> str:
        return f"<{self}>"


class Reasons(Sequence[Reason]):
    """A reason for each row of a table. Each is worded when it is asked for."""

    def __init__(self, model: Model, table: Table, n_threads: int = 1) -> None:
        table = model._reader.read(table)
        self._target, self._columns, self._unseen = model.target, model.schema.columns, table.unseen
        self._predictor = model._answers
        self._predictions = model.predict(table, n_threads).tolist()
        self._chances = model.predict_proba(table, n_threads) if model.target.has_levels else None
        by_vote = self._predictor.decides_by_vote
        self._costs = (
            None if model.costs is None or self._chances is None or by_vote else self._chances @ model.costs
        )
        values = np.array(table.values, order="C")  # a copy, since the caller's array may change meanwhile
        self._nodes = model.apply(table, n_threads) if self._predictor.only_tree else None
        self._explainer = explainer_for(self._predictor, values)

    def __len__(self) -> int:
        return len(self._predictions)

    @overload
    def __getitem__(self, index: int) -> Reason: ...
    @overload
    def __getitem__(self, index: slice) -> list[Reason]: ...
    def __getitem__(self, index: int | slice) -> Reason | list[Reason]:
        rows = range(len(self))[index]
        return self._reason(rows) if isinstance(rows, int) else list(map(self._reason, rows))

    def __iter__(self) -> Iterator[Reason]:
        return map(self._reason, range(len(self)))

    def _reason(self, row: int) -> Reason:
        unseen = tuple(
            f"{quote(self._columns[index].name)} = {quote(cells[row])}"
            " is unseen in training, and taken as missing"
            for index, cells in self._unseen.items()
            if row in cells
        )
        chances, costs = (
            {} if figures is None else dict(zip(self._target.levels, figures[row].tolist(), strict=True))
            for figures in (self._chances, self._costs)
        )
        answer = answer_of(self._predictions[row], self._predictor)
        node = None if self._nodes is None else int(self._nodes[row])
        return Reason(answer, self._explainer.account(row), unseen, None, chances, costs, node)

    def _lines(self) -> list[str]:
        lines = [f"row {row} -> {reason}" for row, reason in enumerate(self[:ROWS_SHOWN], 1)]
        return lines + [f"... {len(self) - ROWS_SHOWN:,} more"] * (len(self) > ROWS_SHOWN)

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        return "".join(f"<div>{escape(line)}</div>" for line in self._lines())


def explain(model: Any, X: Any) -> Reasons:
    """Give a reason for each row of `X`, for a Model or a fitted estimator.

    A reason has `.prediction`, which is always `predict`'s, `.conditions`, `.support`, `.notes` and,
    in a single tree, `.node`.
    """
    fitted = model_of(model)
    return Reasons(fitted, fitted._reader.read(X))
