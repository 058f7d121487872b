"""The best small tree."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.estimators.base import Classifier, Regressor, SingleTree
from gainwood.estimators.docs import with_shared_docs
from gainwood.learners import Auto


@dataclass(kw_only=True, repr=False, eq=False)
class _AutoTree(SingleTree):
    _learner = Auto

    max_leaves: int | None = None
    min_samples_leaf: float | None = None
    monotonic_cst: Any = None
    cv: Any = 5
    weights_are: str = "auto"

    @property
    def cv_results_(self) -> dict[str, NDArray[Any]]:
        """Quality against size, as columns that `pandas.DataFrame` takes."""
        findings = self._model().findings
        tried = findings["tried"]
        columns = {name: np.array([candidate[name] for candidate in tried]) for name in tried[0]}
        return columns | {"chosen": np.arange(len(tried)) == findings["chosen"]}


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class AutoTreeClassifier(Classifier, _AutoTree):
    """The best small tree for classes, with a size that cross-validation chooses.

    {small_tree}

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {class_attributes}
    {attributes}
    cv_results_ : dict of ndarray
        An entry for each size, measured on held-out rows: its `description`, `max_leaves` and mean `leaves`,
        its `cost` a row (without `costs`, the error rate) with that figure's `standard_error`, its
        `accuracy`, `brier_skill` and `cross_entropy` in nats, its `shrinkage` (a split of that many rows has
        half its effect on the probabilities), and whether it was `chosen`.

    See Also
    --------
    C50Classifier : A greedy tree, which is much quicker to fit.

    Examples
    --------
    >>> from gainwood import AutoTreeClassifier
    >>> X, y = [["red"], ["amber"], ["green"]] * 10, ["stop", "stop", "go"] * 10
    >>> tree = AutoTreeClassifier(max_leaves=4).fit(X, y)
    >>> tree.get_n_leaves()
    2
    >>> tree.cv_results_["cost"][tree.cv_results_["chosen"]].tolist()
    [0.0]
    """

    objective: str = "auto"


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class AutoTreeRegressor(Regressor, _AutoTree):
    """The best small tree for a number, with a size that cross-validation chooses.

    {small_tree}

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}
    cv_results_ : dict of ndarray
        An entry for each size, measured on held-out rows: its `description`, `max_leaves` and mean `leaves`,
        its `cost` (the mean squared error) with that figure's `standard_error`, its `r2`, its `shrinkage`
        (a split of that many rows has half its effect on the means), and whether it was `chosen`.

    See Also
    --------
    CARTRegressor : A greedy tree, which is much quicker to fit.

    Examples
    --------
    >>> from gainwood import AutoTreeRegressor
    >>> X, y = [[size] for size in range(40)], [10] * 25 + [20] * 15
    >>> AutoTreeRegressor().fit(X, y).predict([[3], [30]]).round()
    array([10., 20.])
    """
