"""The working at one node. Gains, penalties and impurities are per unit of weight, and entropy is in bits."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Branch:
    """The rows that a candidate split sends down one branch.

    Attributes
    ----------
    condition : str
        The branch's condition.
    weight : float
        The total weight of its rows.
    class_weights : tuple of float
        That weight by class; empty in regression.
    impurity : float
        Its impurity, by the node's criterion.
    """

    condition: str
    weight: float
    class_weights: tuple[float, ...]  # empty in regression
    impurity: float


@dataclass(frozen=True)
class Candidate:
    """One column's best split at a node. If the column has no split, the figures are None.

    Attributes
    ----------
    feature : str
        The column's name.
    verdict : str
        Why it won or lost, as one of the words in the notes.
    reason : str
        The same as a phrase.
    test : str or None
        The split, in words.
    gain : float or None
        `known_share * (impurity_before - impurity_after)`.
    penalty : float or None
        The minimum description length (MDL) penalty for choosing among many thresholds.
    split_info : float or None
        The entropy of the branch sizes.
    gain_ratio : float or None
        `(gain - penalty) / split_info`.
    threshold : float or None
        For a number or a date. C4.5 and C5.0 move it down from the midpoint to a training value.
    branches : tuple of Branch
        The rows on each branch; empty if there is no split.
    known_share : float or None
        The share of the node's weight that is in the branches. It is under 1 if rows with a missing value are
        left out of the score.
    impurity_before : float or None
        The impurity of the rows in the branches, taken together.
    impurity_after : float or None
        The weighted average of the branches' impurities.
    figures : dict
        Any other figures by which the learner chooses among columns, by name. A conditional inference
        tree has "statistic", "df", "unadjusted_p" and "p_value", which is adjusted.

    Notes
    -----
    The verdicts are:

    - "chosen": it has the best gain (ID3, CART), gain ratio (C4.5, C5.0) or p-value, the automatic tree's
      search chose it, or `first_split` forced it.
    - "outscored": another column scored higher. In an automatic tree, the search preferred another split, or
      a leaf.
    - "tied": another column scored the same, and won the tie.
    - "below_average": C4.5 and C5.0 compare ratios only among columns with about average gain or more. On
      large tables, C5.0 uses an MDL floor instead.
    - "not_significant": its p-value is not below `alpha`.
    - "penalised": the MDL penalty is larger than the gain.
    - "no_gain": it gains nothing, or less than `min_impurity_decrease`.
    - "constant": the column has only one value here.
    - "too_few": the branches would have too few rows.
    - "too_wide": it has too many branches for a boosted tree.
    - "not_tried": it was left out by winnowing, by `max_features`, or for having too many levels.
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
    figures: dict[str, float] = field(default_factory=dict, hash=False, repr=False)


@dataclass(frozen=True)
class PruningStep:
    """What one stage of pruning did to a node.

    Attributes
    ----------
    stage : str
        "collapse", "local", "global" or "complexity".
    action : str
        "kept", "leaf", "raised" or "regrown".
    figures : dict
        The figures that it compared. They are for the rows that reached the node at that time, so a raised
        node has a second step with other figures.
    reason : str
        The decision in words.
    """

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
        """Return every field in a form that JSON can hold."""
        fields = asdict(self)
        for candidate in fields["candidates"]:
            if not candidate["figures"]:
                del candidate["figures"]
        return fields
