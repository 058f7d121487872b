"""The best small tree."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gainwood.data.events import with_exposure
from gainwood.estimators.base import Classifier, RateRegressor, SingleTree
from gainwood.estimators.docs import with_shared_docs
from gainwood.learners import Auto
from gainwood.learners.training.folds import FoldKeys


@dataclass(kw_only=True, repr=False, eq=False)
class _AutoTree(SingleTree):
    _learner = Auto

    max_leaves: int | None = None
    min_samples_leaf: float | None = None
    monotonic_cst: Any = None
    cv: Any = 5
    weights_are: str = "auto"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, time: Any = None) -> Self:
        """Learn a tree from the training rows.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            Numbers, text, booleans, dates and categories, with or without missing values.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights. A row of weight 0 is left out.
        groups : array-like of shape (n_samples,), default=None
            A label for each row, such as its customer. The folds that choose the size hold out whole groups,
            so the tree gains nothing by learning them by heart.
        time : array-like of shape (n_samples,), default=None
            A date or number for each row. Those folds then test later rows on trees of earlier ones.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit(X, y, sample_weight, FoldKeys.of(X, groups, time))

    @property
    def cv_results_(self) -> dict[str, NDArray[Any]]:
        """The cross-validated quality of each size, as columns that `pandas.DataFrame` takes."""
        findings = self._model().findings
        tried = findings["tried"]
        columns = {name: np.array([candidate[name] for candidate in tried]) for name in tried[0]}
        return columns | {"chosen": np.arange(len(tried)) == findings["chosen"]}


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class AutoTreeClassifier(Classifier, _AutoTree):
    """A small classification tree, found by search. Cross-validation picks its size.

    {small_tree}

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {class_attributes}
    {attributes}
    cv_results_ : dict of ndarray
        An entry for each size, measured on held-out rows. The keys are `description`, `max_leaves`, `leaves`
        (the mean), `cost` (per row; without `costs`, the error rate), its `standard_error`, `accuracy`,
        `brier_skill`, its standard error `skill_error`, `cross_entropy` (in nats) and `chosen`.

    See Also
    --------
    C50Classifier : A greedy tree, which is much quicker to fit.

    Notes
    -----
    {small_tree_notes}

    A leaf's probabilities are its rows' rates, tempered by a few more rows at the overall rates. That never
    changes its class. With many classes a search would be slow, and the result is a pruned greedy tree.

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
class AutoTreeRegressor(RateRegressor, _AutoTree):
    """A small regression tree, found by search. Cross-validation picks its size.

    {small_tree}

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}
    cv_results_ : dict of ndarray
        An entry for each size, measured on held-out rows. The keys are `description`, `max_leaves`, `leaves`
        (the mean), `cost` (the mean squared error), its `standard_error`, `r2`, its standard error
        `skill_error`, and `chosen`. With an exposure, `cost` is the mean Poisson deviance, and
        `deviance_explained` takes the place of `r2`.

    See Also
    --------
    CARTRegressor : A greedy tree, which is much quicker to fit.

    Notes
    -----
    Both the search and the choice of size minimise the squared error, and a leaf predicts its rows' mean. If
    a few far targets hold most of that error, they are clipped while tests and size are chosen, and a warning
    names the farthest. With an exposure, the trees are greedy ones by Poisson deviance, with shrunk rates.

    {small_tree_notes}

    Examples
    --------
    >>> from gainwood import AutoTreeRegressor
    >>> X, y = [[size] for size in range(40)], [10] * 25 + [20] * 15
    >>> AutoTreeRegressor().fit(X, y).predict([[3], [30]]).round()
    array([10., 20.])
    """

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        exposure: Any = None,
        groups: Any = None,
        time: Any = None,
    ) -> Self:
        """Learn a tree from the training rows.

        Parameters
        ----------
        X, y, sample_weight, exposure
            As for `CARTRegressor.fit`.
        groups, time
            As for `AutoTreeClassifier.fit`.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit(X, with_exposure(y, exposure), sample_weight, FoldKeys.of(X, groups, time))
