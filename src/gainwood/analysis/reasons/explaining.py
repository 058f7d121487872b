"""A reason for each row's prediction."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any, overload

import numpy as np

from gainwood.analysis.reasons.accounts import Account, Answer, answer_of
from gainwood.analysis.reasons.factors import Factor, TopFactors
from gainwood.analysis.reasons.votes import explainer_for
from gainwood.data import Table
from gainwood.data.schema import Level
from gainwood.errors import GainwoodError, option
from gainwood.model.model import Model
from gainwood.model.text.conditions import class_text, quote
from gainwood.model.text.numbers import percent
from gainwood.model.unwrapping import model_of, threads_of

ROWS_SHOWN = 20  # when a whole sequence is displayed


@dataclass(frozen=True, repr=False, slots=True)
class Reason:
    """Why one row gets its prediction. `str()` gives it on one line.

    Attributes
    ----------
    prediction : class label or float
        Always the same as `predict` gives.
    conditions : list of str
        One for each column that was tested, merged along the path. Each is true of the row.
    support : str
        The training rows behind the prediction, with a linear leaf's formula; or the vote.
    notes : list of str
        What happened to missing values, unseen levels and values near a soft threshold.
    node : int or None
        In a single tree, the node where the row ends, as `apply` gives it.
    probabilities : dict
        By class; empty in regression.
    expected_costs : dict
        The expected cost of predicting each class, where `costs` decide among them; otherwise empty.
    parts : list of Reason
        The reasons of the rules that voted, or of an ensemble's strongest members.
    source : str or None
        In one of `parts`, the rule or member that it describes.
    factors : list of Factor or None
        With `top`, the columns that pushed the row furthest, most first.
    toward : class label or None
        The class that the `factors` pushed the row toward.

    Notes
    -----
    **Conditions.** A threshold has as many digits as it needs to be true of the row. A tree that prints
    `x <= 5` may split at 5.5, and the reason for 5.2 then says `x <= 5.5`. A long set of levels is shortened
    to the row's own, as in `zip in {z25, ... 29 more}`.

    **Missing values.** The condition is `x is missing`, and a note says where the row went: shared among the
    branches, to the side learned for missing values, by a surrogate, or no further. A level not seen in
    training is called unseen, and is treated as missing. A shared row lists every condition that it meets on
    any branch, and its three largest shares.

    **Rule sets.** `conditions` are those of the rules that voted for the winning class. `parts` has every
    rule that applies, and the text names up to five.

    **Boosted models and forests.** `conditions` are the strongest member's. `parts` has up to three members:
    those most sure of the class, or nearest to the number. They are only examples, since the prediction comes
    from all the members.
    """

    _answer: Answer
    _account: Account
    _unseen: tuple[str, ...] = ()
    source: str | None = None  # in a part, which rule or member it is
    probabilities: dict[Level, float] = field(default_factory=dict)
    expected_costs: dict[Level, float] = field(default_factory=dict)  # of each decision, if costs decide
    node: int | None = None  # in a single tree, the one that `apply` gives
    factors: list[Factor] | None = None
    toward: Level | None = None

    @property
    def prediction(self) -> Level:
        """The predicted class or number."""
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
        """Return the reason in a form that JSON can hold. Attributes that do not apply are left out."""
        always = {name: getattr(self, name) for name in ("prediction", "conditions", "support", "notes")}
        others = {
            "source": self.source,
            "probabilities": {str(label): probability for label, probability in self.probabilities.items()},
            "expected_costs": {str(label): cost for label, cost in self.expected_costs.items()},
            "parts": [part.to_dict() for part in self.parts],
        }
        if self.node is not None:
            always["node"] = self.node
        if self.toward is not None:
            always["toward"] = self.toward
        if self.factors is not None:
            always["factors"] = [factor.to_dict() for factor in self.factors]
        return always | {name: value for name, value in others.items() if value} | {"text": str(self)}

    def __str__(self) -> str:
        words = [f"{self._answer.text}: {self._account.text}", *self._unseen]
        if self._account.blended and self.probabilities:
            words.append(f"probability {percent(self.probabilities[self.prediction])}")
        if self.expected_costs:
            costs = (f"{cost:.4g} for {class_text(label)}" for label, cost in self.expected_costs.items())
            words.append(f"expected cost {', '.join(costs)}")
        if self.node is not None:
            words.append(f"node {self.node}")
        if self.factors is not None:
            direction = "moved" if self.toward is None else f"pushed toward {class_text(self.toward)}"
            words.append(f"{direction} by {', '.join(map(str, self.factors)) or 'no column'}")
        return "; ".join(words)

    def __repr__(self) -> str:
        return f"<{self}>"


class Reasons(Sequence[Reason]):
    """The result of `explain`: a read-only sequence with a `Reason` for each row.

    It supports `len`, indexing from 0, slices and iteration. Each reason is built when you ask for it.
    Printing the sequence shows the first 20, numbered from 1.
    """

    def __init__(
        self, model: Model, table: Table, n_threads: int = 1, top: int | None = None, positive: Any = None
    ) -> None:
        if top is None and positive is not None:
            raise GainwoodError(
                f"{option('positive')} is the class of the factors, so it needs {option('top')}"
            )
        table = model.reader.read(table)
        self._factors = None if top is None else TopFactors(model, table, top, positive, n_threads)
        self._target = model.target
        self._columns = model.schema.columns
        self._unseen = table.unseen
        self._predictor = model.answers
        self._predictions = model.predict(table, n_threads).tolist()
        self._probabilities = model.predict_proba(table, n_threads) if model.has_classes else None
        costs = self._predictor.costs
        self._costs = None if costs is None or self._probabilities is None else self._probabilities @ costs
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
        probabilities, costs = (
            {} if figures is None else dict(zip(self._target.levels, figures[row].tolist(), strict=True))
            for figures in (self._probabilities, self._costs)
        )
        answer = answer_of(self._predictions[row], self._predictor)
        node = None if self._nodes is None else int(self._nodes[row])
        reason = Reason(answer, self._explainer.account(row), unseen, None, probabilities, costs, node)
        if self._factors is None:
            return reason
        return replace(reason, factors=self._factors.of(row), toward=self._factors.toward(row))

    def _lines(self) -> list[str]:
        lines = [f"row {row} -> {reason}" for row, reason in enumerate(self[:ROWS_SHOWN], 1)]
        if len(self) > ROWS_SHOWN:
            lines.append(f"... {len(self) - ROWS_SHOWN:,} more")
        return lines

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        return "".join(f"<div>{escape(line)}</div>" for line in self._lines())


def explain(model: Any, X: Any, top: int | None = None, *, positive: Any = None) -> Reasons:
    """Explain why each row gets its prediction.

    Parameters
    ----------
    model : Model or fitted estimator
        A tree, a rule set or an ensemble.
    X : array-like or data frame of shape (n_samples, n_features)
        The rows, as for `predict`.
    top : int, default=None
        Give each reason up to this many `factors`: the columns whose `contributions` pushed the row furthest
        toward the positive class. A column that pushed it away is never one, so a row may have fewer. Among
        three or more classes with no positive one, they push toward the row's predicted class. For a number,
        they are the largest pushes up or down. A model with no exact contributions is refused.
    positive : class label, default=None
        The class of interest, for `top`. None takes the one named at the fit, or else the rarer of two.

    Returns
    -------
    reasons : Reasons
        A sequence with a `Reason` for each row.

    Notes
    -----
    The command `gainwood explain` gives the same reasons, and `--format json` gives their attributes. Its
    `--row` counts from 1 and can be repeated. `gainwood predict --reasons` adds the text as a column
    `reason`, with an apostrophe in front if a spreadsheet would run it as a formula.

    Examples
    --------
    >>> tree = gainwood.CARTClassifier().fit({"age": [20, 30, 50, 60]}, ["no", "no", "yes", "yes"])
    >>> print(gainwood.explain(tree, {"age": [55]})[0])
    yes: age > 40 (2 of 2 rows, 100%); node 2
    """
    fitted = model_of(model)
    return Reasons(fitted, fitted.reader.read(X), threads_of(model), top, positive)
