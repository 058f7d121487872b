"""A set of rules that vote, as C5.0 makes them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats, Records
from gainwood.model.predict._walk import Walker, add_votes
from gainwood.model.predict.routing import in_batches
from gainwood.model.tree import NODE, HoldsTests

VOTE_TIE = 1e-6  # relative

RULE = np.dtype(
    [
        ("first_test", np.int32),
        ("n_tests", np.int32),
        ("label", np.int32),
        ("vote", np.int32),  # its confidence, in thousandths: (correct + 1) / (cover + 2)
        ("cover", np.float64),  # the training weight that meets its conditions
        ("correct", np.float64),  # the part of that which has its label
        ("lift", np.float64),  # its confidence over its label's share of all the weight
        ("rows", np.float64),  # cover and correct again, as unweighted rows for printing
        ("correct_rows", np.float64),
    ]
)


@dataclass(frozen=True, eq=False)
class RuleSet(HoldsTests):
    """A rule applies to a row if each of its tests sends the row to branch 0; a missing value fails.

    Tests and levels are a tree's records. `x > t` is a threshold test with `low_branch` 1, and a set of
    levels is a map to branch 0 whose unlisted levels STOP.
    """

    rules: Records
    tests: Records
    levels: Records
    default: int  # the class when no rule applies
    default_rates: Floats  # and the probabilities
    weights: Floats | None = None  # each rule's cover by class; format version 1 lacks it

    def tests_of(self, rule: int) -> range:
        first = int(self.rules["first_test"][rule])
        return range(first, first + int(self.rules["n_tests"][rule]))


class Votes(NamedTuple):
    """For each row: its class, a score for each class (all 0 if no rule applies), and the confidence of the
    narrowest rule for its class (½ if none applies)."""

    labels: NDArray[np.intp]
    scores: Floats
    confidences: Floats


def count_votes(rule_set: RuleSet, values: Floats, n_threads: int = 1) -> Votes:
    """The class with most votes wins. A class scores by its mean vote and its narrowest rule's: the winner
    takes the higher of the two, and the others the lower."""
    rules = rule_set.rules[narrowest_first(rule_set)]
    table = np.column_stack([rules[name] for name in ("first_test", "n_tests", "label", "vote")])
    walker = Walker(np.empty(0, NODE), rule_set.tests.copy(), rule_set.levels.copy())
    totals, narrowest = np.zeros((2, len(values), len(rule_set.default_rates)))
    n_matches = np.zeros(len(values))
    in_batches(
        lambda first, end: add_votes(walker, table, values, first, end, totals, narrowest, n_matches),
        len(values),
        n_threads,
    )
    labels = first_best(totals, rule_set.default)
    means = totals / (1000 * np.maximum(n_matches, 1))[:, None]
    narrowest = narrowest / 1000
    winners = np.arange(len(values)), labels
    scores = np.minimum(means, narrowest)
    scores[winners] = np.maximum(means[winners], narrowest[winners])
    return Votes(labels, scores, np.where(n_matches > 0, narrowest[winners], 0.5))


def narrowest_first(rule_set: RuleSet) -> NDArray[np.intp]:
    """Return the rules' positions by cover, the higher vote first among equals."""
    return np.lexsort((-rule_set.rules["vote"], rule_set.rules["cover"]))


def first_best(scores: Floats, favourite: int = 0) -> NDArray[np.intp]:
    """Return each row's highest column. Ties, within rounding, go to the favourite and then to the first."""
    best = scores >= scores.max(axis=1, keepdims=True) * (1 - VOTE_TIE)
    return np.where(best[:, favourite], favourite, best.argmax(axis=1))
