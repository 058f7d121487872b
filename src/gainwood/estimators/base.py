"""What every estimator shares: it hands its parameters to a learner and keeps the model that comes back."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from html import escape
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
from joblib import effective_n_jobs  # type: ignore[import-untyped]
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.metrics import r2_score

from gainwood.arrays import Floats
from gainwood.data import Column, Table, Target, as_table, as_target, as_weights
from gainwood.data.events import EventCounts, SurvivalTimes, with_exposure
from gainwood.data.matching import match_cells
from gainwood.data.pairing import refuse_target_among_inputs, warn_if_misaligned
from gainwood.data.sparse import as_sparse_table
from gainwood.data.target import target_cells, weights_of
from gainwood.errors import GainwoodError
from gainwood.learners.training.folds import NO_KEYS, FoldKeys
from gainwood.model.model import Model, require_single_tree
from gainwood.model.predict.predictor import TreePredictor
from gainwood.model.roles import weight_name
from gainwood.model.targets.rate import RateTarget


@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(BaseEstimator):  # type: ignore[misc]
    """A subclass names its learner, and has parameters with the names of that learner's fields."""

    _learner: ClassVar[Any]
    _task: ClassVar[Literal["classification", "regression"]]

    max_depth: int | None = None
    first_split: str | int | None = None
    projection: str | None = None
    categorical_features: Any = "from_dtype"
    n_jobs: int | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        """A pickle names a class by its module, so a public class takes the one that users import it from."""
        super().__init_subclass__(**options)
        for package in ("gainwood", "gainwood.distributed"):
            if cls.__module__.startswith(f"{package}.") and cls.__name__ in sys.modules[package].__all__:
                cls.__module__ = package

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn a model from the training rows.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            Numbers, text, booleans, dates and categories, with or without missing values.
        y : array-like of shape (n_samples,)
            The target. A survival estimator takes a structured array or a table, of the time and the event.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights. A row of weight 0 is left out. If they are a column of a `Table`, the model
            remembers its name, and `validate`, `edit` and the like weigh new rows by that column.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit(X, y, sample_weight, NO_KEYS)

    def _fit(self, X: Any, y: Any, sample_weight: Any, keys: FoldKeys) -> Self:
        learner = self._new_learner()
        n_threads = self._n_threads()
        table, target, weights = self._training(X, y, sample_weight)
        model = learner.fit(table, target, weights, n_threads, keys=keys)
        return self._keep(self._with_roles(model, table, sample_weight))

    def _with_roles(self, model: Model, table: Table, sample_weight: Any) -> Model:
        weight = weight_name(sample_weight, table, model.target)
        weights_are: Any = getattr(self, "weights_are", "auto")
        return replace(model, roles=replace(model.roles, weight=weight, weights_are=weights_are))

    def _keep(self, model: Model) -> Self:
        self.model_ = model
        self.n_features_in_ = len(model.schema.inputs.columns)
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.inputs.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the target of each row.

        A classifier gives the class of least expected cost under `predict_proba`; without `costs`, that is
        the most probable class. A tie, within a relative 1e-9, goes to the first of `classes_`. Rule sets and
        boosted models vote.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            A frame's columns are matched by name if the training columns had names. It then needs only
            those that the model uses.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            The predictions.
        """
        return self._model().predict(X, self._n_threads())

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy or, for a regressor, R². Rows without a target are left out, as in `fit`.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, as for `predict`.
        y : array-like of shape (n_samples,)
            Their true targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights.

        Returns
        -------
        score : float
            Higher is better, and 1 is perfect.
        """
        model = self._model()
        predicted = self.predict(X)
        cells = target_cells(y)
        if len(cells) != len(predicted):
            raise GainwoodError(f"inconsistent numbers of samples: {len(predicted)} in X, {len(cells)} in y")
        warn_if_misaligned(X, y=y, sample_weight=sample_weight)
        truth, unseen = match_cells(cells, model.target)
        weights = as_weights(sample_weight, len(cells))
        known = ~np.isnan(truth)
        scored = known.copy()
        scored[list(unseen)] = True  # a class that training lacked is an error
        if not scored.any() or (weights is not None and not weights[scored].any()):
            raise GainwoodError(f"no row has both a value of {model.target.name!r} and a weight above zero")
        weights = None if weights is None else weights[scored]
        if not model.has_classes:
            return float(r2_score(truth[scored], predicted[scored], sample_weight=weights))
        right = known & (model.classes.take(np.where(known, truth, 0).astype(np.intp)) == predicted)
        return float(np.average(right[scored], weights=weights))

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the impurity that the model's splits remove."""
        return self._model().importances

    def get_n_leaves(self) -> int:
        """Return the number of leaves or rules, over all the members of an ensemble."""
        return self._model().n_leaves

    def get_depth(self) -> int:
        """Return the most splits on any path from the root to a leaf."""
        return self._model().depth

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted estimator shows its tree under its settings."""
        if not hasattr(self, "model_"):
            return dict(super()._repr_mimebundle_(**options))
        return {"text/plain": self._shown(), "text/html": self._repr_html_()}

    @property
    def _repr_html_(self) -> Any:
        """A property, as in scikit-learn, so that it is absent when its diagrams are turned off."""
        if not hasattr(self, "model_"):
            return super()._repr_html_
        return lambda: f"<pre>{escape(self._shown())}</pre>"

    def _shown(self) -> str:
        model = self._model()
        return f"{self!r}\n{model.headline() if model.answers.members[1:] else model.top_levels() or model}"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    def _new_learner(self) -> Any:
        names = {item.name for item in fields(self._learner)}
        return self._learner(**{name: value for name, value in vars(self).items() if name in names})

    def _training(self, X: Any, y: Any, sample_weight: Any) -> tuple[Table, Target, Floats | None]:
        sparse = None
        if self.projection is None and isinstance(self.categorical_features, str | None):
            if self.categorical_features in (None, "from_dtype"):
                sparse = as_sparse_table(X)
        table = sparse or as_table(X, self.categorical_features)
        target = self._target(y)
        refuse_target_among_inputs(table, target)
        if isinstance(target, SurvivalTimes):
            refuse_target_among_inputs(table, Target(Column(target.event_name), target.events))
        warn_if_misaligned(X, y=y, sample_weight=sample_weight)
        return table, target, as_weights(sample_weight, len(table))

    def _target(self, y: Any) -> Target:
        if isinstance(y, EventCounts):
            if self._task == "classification":
                raise GainwoodError("a classifier takes no exposure: use a regressor")
            return y
        shape: tuple[int, ...] = getattr(y, "shape", ())
        if len(shape) == 2 and shape[1] > 1:
            raise GainwoodError(
                f"y should be a 1d array, but has shape {shape}: several outputs are not supported, so fit"
                " a tree for each, as MultiOutputClassifier and MultiOutputRegressor do"
            )
        target = as_target(y, self._task)
        if len(shape) == 2:
            message = "A column-vector y was passed when a 1d array was expected. Pass shape (n_samples,)."
            warnings.warn(message, DataConversionWarning, stacklevel=4)
        return target

    def _score_events(self, X: Any, y: Any, sample_weight: Any) -> float:
        kind = self._model().target_kind
        target = kind.read_target(X, y)
        assert isinstance(kind, RateTarget)
        assert target is not None
        predicted = self.predict(X)
        if len(target) != len(predicted):
            raise GainwoodError(f"inconsistent numbers of samples: {len(predicted)} in X, {len(target)} in y")
        warn_if_misaligned(X, y=y, sample_weight=sample_weight)
        weights = weights_of(target, as_weights(sample_weight, len(target)))
        rows = np.flatnonzero(weights)
        if not len(rows):
            raise GainwoodError(f"no row has both a value of {target.column.name!r} and a weight above zero")
        predicted = predicted[rows]
        score = kind.score(kind.outcomes(target.take(rows), weights[rows], predicted[:, None], predicted))
        if score is None:
            raise GainwoodError("these rows have too few events to give a score")
        return score

    def _model(self) -> Model:
        # check_is_fitted builds the estimator's tags, which takes longer than predicting a row.
        if not hasattr(self, "model_"):
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first.")
        return self.model_

    def _n_threads(self) -> int:
        if self.n_jobs is None:
            return 1
        if not isinstance(self.n_jobs, Integral) or self.n_jobs == 0:
            raise GainwoodError(f"n_jobs must be None or a whole number other than 0, not {self.n_jobs!r}")
        return int(self.n_jobs if self.n_jobs > 0 else effective_n_jobs(self.n_jobs))


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """An estimator of classes."""

    _task = "classification"

    class_weight: Mapping[Any, float] | str | None = None
    costs: Mapping[Any, Any] | None = None

    score = Estimator.score  # not the mixin's

    @property
    def classes_(self) -> NDArray[Any]:
        """The class labels, sorted."""
        return self._model().classes

    def predict_proba(self, X: Any) -> Floats:
        """Predict the class probabilities of each row.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, as for `predict`.

        Returns
        -------
        proba : ndarray of shape (n_samples, n_classes)
            The probabilities, in the order of `classes_`.
        """
        return self._model().predict_proba(X, self._n_threads())

    def predict_log_proba(self, X: Any) -> Floats:
        """Predict the natural logarithm of each class probability.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, as for `predict`.

        Returns
        -------
        log_proba : ndarray of shape (n_samples, n_classes)
            In the order of `classes_`; -inf where the probability is 0.
        """
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """An estimator of a number."""

    _task = "regression"

    score = Estimator.score  # not the mixin's


class RateRegressor(Regressor):
    """An estimator of a number, or of the rate of events in an exposure."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> Self:
        """Learn a model from the training rows.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            Numbers, text, booleans, dates and categories, with or without missing values.
        y : array-like of shape (n_samples,)
            The target; with `exposure`, each row's count of events.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights. A row of weight 0 is left out. If they are a column of a `Table`, the model
            remembers its name, and `validate`, `edit` and the like weigh new rows by that column.
        exposure : array-like of shape (n_samples,), default=None
            How long, or how much, each row was at risk. The loss is then the Poisson deviance, and `predict`
            gives the rate for a unit of exposure.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return super().fit(X, with_exposure(y, exposure), sample_weight)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> float:
        """Return R² or, for a rate, the share of the Poisson deviance that is explained.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, as for `predict`.
        y : array-like of shape (n_samples,)
            Their true targets. Rows without one are left out, as in `fit`.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights.
        exposure : array-like of shape (n_samples,), default=None
            Their exposures, if the fit had any.

        Returns
        -------
        score : float
            Higher is better, and 1 is perfect.
        """
        if exposure is None and self._model().roles.exposure is None:
            return super().score(X, y, sample_weight)
        return self._score_events(X, with_exposure(y, exposure), sample_weight)


class SingleTree(Estimator):
    """An estimator whose model can be one tree, so that a row has a path through it."""

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Return the index of the node where each row ends.

        That is a leaf, unless a split has no branch for the row. A row that is shared among branches gets
        the node with its largest share.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, as for `predict`.

        Returns
        -------
        nodes : ndarray of shape (n_samples,)
            Node indices; the root is 0.
        """
        return self._model().apply(X, self._n_threads())

    def decision_path(self, X: Any) -> csr_matrix:
        """Return the nodes that each row passes.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, as for `predict`.

        Returns
        -------
        indicator : sparse matrix of shape (n_samples, n_nodes)
            In CSR format, with a 1 wherever the row, or a share of it, passes the node.
        """
        model = self._model()
        return paths_through(require_single_tree(model, "decision_path"), model.reader.read(X).values)


def paths_through(predictor: TreePredictor, values: Floats) -> csr_matrix:
    starts, nodes, _ = predictor.router.visits(values)
    shape = (len(values), len(predictor.tree.nodes))
    return csr_matrix((np.ones(len(nodes), np.intp), nodes, starts), shape).sorted_indices()
