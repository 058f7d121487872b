"""Trees and forests of survival times."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gainwood.arrays import Floats
from gainwood.data import Target
from gainwood.data.events import as_survival_times
from gainwood.estimators.auto import _AutoTree
from gainwood.estimators.base import Estimator
from gainwood.estimators.cart import _CARTEstimator
from gainwood.estimators.docs import with_shared_docs
from gainwood.estimators.forest import _Forest
from gainwood.learners.forest import SURVIVAL_FOREST


class Survival(Estimator):
    """An estimator of the hazard of an event, from times that may be censored."""

    _task = "regression"

    def predict_survival(self, X: Any, times: Any) -> Floats:
        """Predict each row's chance of outlasting each time.

        A tree gives the Kaplan-Meier curve of the training rows in the row's leaf. A forest raises the curve
        of all the training rows to the power of the row's hazard, which assumes proportional hazards.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, as for `predict`.
        times : array-like of shape (n_times,)
            In the unit of the training times. A curve stays flat after its last training row.

        Returns
        -------
        survival : ndarray of shape (n_samples, n_times)
        """
        return self._model().predict_survival(X, times, self._n_threads())

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return Harrell's concordance: how often, of two rows, the one of higher hazard has its event first.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, as for `predict`.
        y : structured array, or table of two columns
            Their times and events, as for `fit`.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights. A pair weighs the product of its two.

        Returns
        -------
        score : float
            1 is perfect, and 0.5 is a guess. Equal hazards count a half.
        """
        return self._score_events(X, y, sample_weight)

    def _target(self, y: Any) -> Target:
        return as_survival_times(y)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class CARTSurvival(Survival, _CARTEstimator):
    """A CART tree of survival times. `CARTSurvival.rpart()` matches R's rpart with method "exp".

    {survival}

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}
    {cart_attributes}

    References
    ----------
    - M. LeBlanc and J. Crowley, "Relative risk trees for censored survival data", Biometrics, 1992.

    Examples
    --------
    >>> from gainwood import CARTSurvival
    >>> X, y = [[0], [0], [1], [1]], [[2, True], [3, True], [8, True], [9, False]]
    >>> CARTSurvival(max_depth=1).fit(X, y).predict_survival([[0], [1]], [2, 8]).tolist()
    [[0.5, 0.0], [1.0, 0.5]]
    """

    criterion: str = "poisson"
    shrink: float | None = None


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class AutoTreeSurvival(Survival, _AutoTree):
    """A small tree of survival times. Cross-validation picks its size; with no evidence, it is one leaf.

    {survival}

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {attributes}
    cv_results_ : dict of ndarray
        An entry for each size, measured on held-out rows. The keys are `description`, `max_leaves`, `leaves`
        (the mean), `cost` (the mean Poisson deviance), its `standard_error`, `deviance_explained`,
        `concordance`, by which the size is chosen, its standard error `skill_error`, and `chosen`.
    """


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class ForestSurvival(Survival, _Forest):
    """A random forest of survival trees, which averages their hazards.

    {survival}

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {forest_attributes}
    oob_score_ : float
        With `oob_score`, the concordance of `oob_prediction_`.
    oob_prediction_ : ndarray of shape (n_samples,)
        With `oob_score`, the out-of-bag hazards; NaN for a row that every tree saw.
    """

    _tree = CARTSurvival

    criterion: str = "poisson"
    max_features: float | str | None = SURVIVAL_FOREST["max_features"]
    min_samples_leaf: float = SURVIVAL_FOREST["min_samples_leaf"]
