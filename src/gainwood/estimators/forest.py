"""Random forests."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, hstack

from gainwood.errors import GainwoodError
from gainwood.estimators.base import Classifier, Estimator, RateRegressor, paths_through
from gainwood.estimators.cart import CARTClassifier, CARTRegressor
from gainwood.estimators.docs import with_shared_docs
from gainwood.learners.forest import Draws, Forest


@dataclass(kw_only=True, repr=False, eq=False)
class _Forest(Estimator):
    _learner = Forest
    _tree: ClassVar[Any]  # the class of its trees

    n_estimators: int = 100
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    monotonic_cst: Any = None
    bootstrap: bool = True
    max_samples: float | None = None
    oob_score: bool = False
    random_state: Any = None
    warm_start: bool = False
    verbose: int = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if self.warm_start:
            raise GainwoodError("warm_start is not supported: fit again with more n_estimators")
        super().fit(X, y, sample_weight)
        for name in ("oob_score_", "oob_decision_function_", "oob_prediction_"):
            if hasattr(self, name):
                delattr(self, name)
        self._draws = self.model_.findings.pop("draws")
        self._fitted_with = self.get_params()  # which set_params leaves alone
        if self.oob_score:
            estimates = self.model_.findings.pop("oob_estimates")  # a saved model holds nothing by the row
            self.oob_score_: float = self.model_.findings["oob_score"]
            if self.model_.has_classes:
                self.oob_decision_function_ = estimates
            else:
                self.oob_prediction_ = estimates[:, 0]
        return self

    fit.__doc__ = Estimator.fit.__doc__

    @property
    def estimator_(self) -> Any:
        """An unfitted tree with the settings that the forest gives each of its own."""
        self._model()
        names = self._tree().get_params().keys() - {"class_weight", "random_state"}
        params = getattr(self, "_fitted_with", None) or self.get_params()  # an older pickle has none
        return self._tree(**{name: value for name, value in params.items() if name in names})

    @property
    def estimators_(self) -> list[Any]:
        """The trees, as fitted CART estimators."""
        template = self.estimator_
        return [copy(template)._keep(model) for model in self._model().tree_models]

    @property
    def estimators_samples_(self) -> list[NDArray[np.intp]]:
        """For each tree, the positions of the rows that were drawn for it."""
        n_trees = len(self._model().answers.trees)
        if not hasattr(self, "_draws"):
            raise AttributeError("estimators_samples_ was not kept when this forest was fitted: fit it again")
        draws = Draws(*self._draws)
        return [draws.of_tree(number) for number in range(n_trees)]

    @property
    def n_outputs_(self) -> int:
        """The number of targets, which is 1."""
        self._model()
        return 1

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return the leaf where each row ends in each tree.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, as for `predict`.

        Returns
        -------
        leaves : ndarray of shape (n_samples, n_estimators)
            Node numbers.
        """
        model = self._model()
        values = model.reader.read(X).values
        n_threads = self._n_threads()
        return np.column_stack([tree.router.apply(values, n_threads) for tree in model.answers.trees])

    def decision_path(self, X: Any) -> tuple[csr_matrix, NDArray[np.intp]]:
        """Return the nodes that each row passes in each tree.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, as for `predict`.

        Returns
        -------
        indicator : sparse matrix of shape (n_samples, n_nodes)
            In CSR format, with the trees' nodes side by side.
        n_nodes_ptr : ndarray of shape (n_estimators + 1,)
            Where each tree's columns start.
        """
        model = self._model()
        values = model.reader.read(X).values
        paths = [paths_through(tree, values) for tree in model.answers.trees]
        return hstack(paths, "csr"), np.cumsum([0, *(path.shape[1] for path in paths)])

    def _new_learner(self) -> Any:
        return replace(super()._new_learner(), by_row=True)


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class ForestClassifier(Classifier, _Forest):
    """A random forest of CART trees that needs no encoding of categories or filling of missing values.

    It has the parameters and defaults of scikit-learn's `RandomForestClassifier`. It adds `costs`,
    `first_split`, `projection` and `categorical_features`, as in `CARTClassifier`.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {class_attributes}
    {forest_attributes}
    oob_score_ : float
        With `oob_score`, the out-of-bag accuracy.
    oob_decision_function_ : ndarray of shape (n_samples, n_classes)
        With `oob_score`, the out-of-bag probabilities; NaN for a row that every tree saw.

    Examples
    --------
    >>> from gainwood import ForestClassifier
    >>> X, y = [["red"], ["amber"], ["green"]] * 5, ["stop", "stop", "go"] * 5
    >>> ForestClassifier(random_state=0).fit(X, y).predict([["amber"]]).tolist()
    ['stop']
    """

    _tree = CARTClassifier

    criterion: str = "gini"
    max_features: float | str | None = "sqrt"

    @property
    def n_classes_(self) -> int:
        """The number of classes."""
        return len(self.classes_)


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class ForestRegressor(RateRegressor, _Forest):
    """A random forest of regression trees that needs no encoding or filling of missing values.

    It has the parameters and defaults of scikit-learn's `RandomForestRegressor`. It adds `first_split`,
    `projection` and `categorical_features`, as in `CARTRegressor`.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {forest_attributes}
    oob_score_ : float
        With `oob_score`, the `score` of `oob_prediction_`.
    oob_prediction_ : ndarray of shape (n_samples,)
        With `oob_score`, the out-of-bag predictions; NaN for a row that every tree saw.
    """

    _tree = CARTRegressor

    criterion: str = "squared_error"
    max_features: float | str | None = 1.0
