"""Several trees or rule sets that answer together."""

from dataclasses import dataclass
from typing import Literal

from gainwood.model.compact import CompactTree
from gainwood.model.rule_set import RuleSet
from gainwood.model.tree import Tree

Voting = Literal["boosted", "boosted_costs", "mean"]


@dataclass(frozen=True, eq=False)
class Ensemble:
    """With "boosted" voting each member votes for its own label only, with its confidence in that label.
    The class with most votes wins. With "boosted_costs" it is the class of least expected cost, taking the
    shares of the vote as probabilities.

    With "mean" voting the members are trees, and their probabilities or numbers are averaged. They are
    compact where they can be, so read one through `in_full`.
    """

    members: tuple[Tree | CompactTree, ...] | tuple[RuleSet, ...]
    voting: Voting = "boosted"
