"""CART, for classes and for numbers. The classes are dataclasses so that they can share their parameters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from gainwood.data.events import with_exposure
from gainwood.estimators.base import Classifier, RateRegressor, SingleTree
from gainwood.estimators.docs import with_shared_docs
from gainwood.learners import CART
from gainwood.learners.cart.settings import rpart_settings


@dataclass(kw_only=True, repr=False, eq=False)
class _CARTEstimator(SingleTree):
    _learner = CART

    criterion: str
    splitter: str = "best"
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = None
    random_state: Any = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    monotonic_cst: Any = None
    cp: float | None = None
    cp_rule: str | None = None
    cv: Any = 10
    missing: str = "learn"
    max_surrogates: int = 5
    at_threshold: str = "left"
    max_exhaustive_levels: int = 12

    @classmethod
    def rpart(cls, **overrides: Any) -> Self:
        """Return an estimator with the defaults of R's rpart.

        Those are ``cp=0.01, missing="surrogate", at_threshold="right", min_samples_split=20,
        min_samples_leaf=7, max_depth=30`` and, with ``criterion="poisson"``, ``shrink=1``.

        Parameters
        ----------
        **overrides
            Any parameters of the estimator, which take the place of those defaults.

        Returns
        -------
        estimator : object
            A new, unfitted estimator.
        """
        return cls(**rpart_settings(overrides))

    def cost_complexity_pruning_path(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None
    ) -> Bunch:
        """Grow a tree without pruning, and find the values of `ccp_alpha` at which it shrinks.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The training rows, as for `fit`.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights.
        exposure : array-like of shape (n_samples,), default=None
            For a rate, as for `fit`.

        Returns
        -------
        path : Bunch
            `ccp_alphas`, rising from 0, and `impurities`, the total impurity of the leaves at each.
        """
        learner = self._new_learner()
        y = with_exposure(y, exposure)
        alphas, impurities = learner.pruning_path(*self._training(X, y, sample_weight), self._n_threads())
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    @property
    def cp_table_(self) -> NDArray[np.void]:
        """The size and error of each pruning, as rpart tabulates them."""
        columns = self._model().findings.get("cp_table")
        if columns is None:
            raise AttributeError("cp_table_ is made only by a fit with cp or cp_rule")
        layout = [(name, np.int64 if name == "nsplit" else np.float64) for name in columns]
        return np.array(list(zip(*columns.values(), strict=True)), layout)

    @property
    def max_features_(self) -> int:
        """The number of features that each node looks at."""
        model = self._model()
        return CART(max_features=model.settings["max_features"]).features_a_node(len(model.schema.columns))

    @property
    def n_outputs_(self) -> int:
        """The number of targets, which is 1."""
        self._model()
        return 1

    @property
    def tree_(self) -> NoReturn:
        """Not offered: use `model_`."""
        raise AttributeError(
            "tree_ is scikit-learn's own structure, which cannot hold categories or surrogates:"
            " gainwood.to_sklearn(estimator) converts the tree, and estimator.model_.nodes walks it"
        )


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class CARTClassifier(Classifier, _CARTEstimator):
    """A CART classification tree, with binary splits on thresholds and on groups of levels.

    The defaults match scikit-learn's `DecisionTreeClassifier`. `CARTClassifier.rpart()` matches R's rpart.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {class_attributes}
    n_classes_ : int
        The number of classes.
    {attributes}
    {cart_attributes}

    See Also
    --------
    CARTRegressor : The same for a numeric target.

    References
    ----------
    {cart_references}

    Examples
    --------
    >>> from gainwood import CARTClassifier
    >>> tree = CARTClassifier().fit([["red"], ["amber"], ["green"]], ["stop", "stop", "go"])
    >>> tree.get_n_leaves(), tree.predict([["amber"]]).tolist()
    (2, ['stop'])
    """

    criterion: str = "gini"

    @property
    def n_classes_(self) -> int:
        """The number of classes."""
        return len(self.classes_)


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class CARTRegressor(RateRegressor, _CARTEstimator):
    """A CART regression tree, with binary splits on thresholds and on groups of levels.

    The defaults match scikit-learn's `DecisionTreeRegressor`. `CARTRegressor.rpart()` matches R's rpart.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}
    {cart_attributes}

    See Also
    --------
    CARTClassifier : The same for classes.

    Notes
    -----
    With `leaf="linear"`, each leaf holds a formula in your own units, such as
    `4.56 + 1.97 * age + 6.15 * [kind = b]`, where the bracket is 1 or 0.

    - A formula can use numbers, dates (per day) and categories of up to 32 levels, with at most 100 inputs.
    - A missing number is replaced by its rounded training mean, which is printed under the tree.
    - Values that differ only by rounding, such as 0.3 and 0.1 + 0.2, count as one value.
    - Each formula is a ridge regression, shrunk toward its parent's formula. A split is kept only if it
      lowers the estimated error.
    - A leaf has at least 5 rows, and a tree at most 512 leaves. Only the relative sizes of weights matter.
    - It needs squared error, and cannot be used with `monotonic_cst`, `ccp_alpha`, `cp` or `cp_rule`.

    References
    ----------
    {cart_references}

    Examples
    --------
    >>> from gainwood import CARTRegressor
    >>> tree = CARTRegressor(max_depth=1).fit([[1], [2], [8], [9]], [10, 12, 30, 34])
    >>> tree.predict([[0], [7]]).tolist()
    [11.0, 32.0]
    """

    criterion: str = "squared_error"
    leaf: str = "constant"
    shrink: float | None = None
