"""The working at one node. Gains, penalties and impurities are per unit of weight, and entropy is in bits."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Branch:
    """The rows that a candidate test sends one way."""

    condition: str
    weight: float
    class_weights: tuple[float, ...]  # empty in regression
    impurity: float


@dataclass(frozen=True)
class Candidate:
    """A column's best test. If it has none to offer, there are no branches and the figures are None.

    gain = known_share * (impurity_before - impurity_after), and gain_ratio = (gain - penalty) / split_info.
    """

    feature: str
    verdict: str  # "chosen", "tied", "outscored", "below_average", ...
    reason: str
    test: str | None = None
    gain: float | None = None
    penalty: float | None = None
    split_info: float | None = None
    gain_ratio: float | None = None
    threshold: float | None = None  # of a test on a number or a date
    branches: tuple[Branch, ...] = ()
    known_share: float | None = None  # of the node's weight, the part that is in the branches
    impurity_before: float | None = None  # of that part
    impurity_after: float | None = None  # the branches' weighted average


@dataclass(frozen=True)
class PruningStep:
    """What one stage of pruning did to a node, and the figures that it compared."""

    stage: str  # "collapse", "local", "global" or "complexity"
    action: str  # "kept", "leaf", "raised" or "regrown"
    figures: dict[str, float]
    reason: str


@dataclass(frozen=True, repr=False)
class NodeSteps:
    """One node of the tree as grown, before any pruning."""

    index: int
    path: tuple[str, ...]  # the conditions that lead here
    children: tuple[int, ...]
    classes: tuple[Any, ...]  # empty in regression, as are the next two
    counts: tuple[float, ...]  # plain rows
    class_weights: tuple[float, ...]  # as the learner weighed them
    rows: float
    weight: float
    value: float | None  # the number that a regression node predicts
    entropy: float | None  # None in regression
    criterion: str  # "entropy", "gini", "squared_error", "poisson" or "absolute_error"
    impurity: float  # by that criterion
    chosen_by: str  # "gain" or "gain_ratio"
    candidates: tuple[Candidate, ...]  # one a column, in the table's order; none if the node was not scored
    outcome: str  # what growth did here, in words
    pruning: tuple[PruningStep, ...]
    removed_by: int | None  # the node above whose pruning took this one away
    final_node: int | None  # its number in the final tree, if it is there

    @property
    def winner(self) -> Candidate | None:
        """The test that the node was split on; None in a leaf."""
        chosen = (candidate for candidate in self.candidates if candidate.verdict == "chosen")
        return next(chosen) if self.children else None

    def to_dict(self) -> dict[str, Any]:
        """Every field, as `json.dumps` takes it."""
        return asdict(self)
