"""The best tree of a given depth."""

from __future__ import annotations

from dataclasses import dataclass

from gainwood.estimators.base import Classifier, SingleTree
from gainwood.estimators.docs import with_shared_docs
from gainwood.learners import Optimal


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class OptimalTreeClassifier(Classifier, SingleTree):
    """The binary tree of limited depth with the fewest training errors, or the lowest cost.

    The search is exact, so it finds patterns such as XOR and parity that a greedy tree misses.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {class_attributes}
    {attributes}
    proven_optimal_ : bool
        Whether the search finished. Only then is the tree sure to be the same on every run.

    Notes
    -----
    The search covers every threshold, each level of a category against the rest, and both sides for missing
    values. It starts from CART's greedy tree, and keeps that tree if its larger groups of levels do better.

    The problem is NP-hard. Depth 3 takes seconds on a thousand rows, and depth 4 can take hours. At
    `time_limit` you get the best tree so far, which is never worse than CART's, and `proven_optimal_` is
    False.

    Rows times columns may be at most 33 million, counting each level as a column. Fractional weights are
    rounded to 2⁻⁵⁰ of their total. Costs that depend on the predicted class are rounded to 2⁻¹⁶ of the
    largest.

    The tree with the fewest training errors may not be the best on new rows, so choose the depth by
    cross-validation.

    References
    ----------
    - C. Briţa, J. van der Linden and E. Demirović, "Optimal Classification Trees for Continuous Feature Data
      Using Dynamic Programming with Branch-and-Bound", AAAI 2025.

    Examples
    --------
    >>> from gainwood import OptimalTreeClassifier
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> OptimalTreeClassifier(max_depth=2).fit(X, y).predict(X).tolist()
    [0, 1, 1, 0]
    """

    _learner = Optimal

    max_depth: int = 3
    time_limit: float | None = 60

    @property
    def proven_optimal_(self) -> bool:
        """Whether the search finished."""
        return bool(self._model().findings["proven_optimal"])
