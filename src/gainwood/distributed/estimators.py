"""CART's estimators, for Dask frames and arrays."""

from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime
from types import NoneType
from typing import Any, Self

from distributed import Client, get_client

from gainwood.data import Schema
from gainwood.data.convert import chosen_columns
from gainwood.data.matching import parse
from gainwood.distributed.cluster import survey_rows
from gainwood.distributed.learner import DistributedCART
from gainwood.distributed.partitions import Rows, lazy_pieces
from gainwood.distributed.scores import score_of
from gainwood.errors import GainwoodError, warn
from gainwood.estimators.base import Estimator
from gainwood.estimators.cart import CARTClassifier, CARTRegressor
from gainwood.estimators.docs import with_shared_docs
from gainwood.model.predict.lazy import is_lazy
from gainwood.model.roles import UNNAMED_WEIGHT, Roles


def _warn_of_values_as_text(X: Any, schema: Schema, categorical: Any) -> None:
    """Dask turns any column of Python objects into text, as pandas' dates and decimals are."""
    declared = chosen_columns(categorical, schema)
    for index, dtype in enumerate(X.dtypes if hasattr(X, "map_partitions") else ()):
        column = schema.columns[index]
        if dtype == "string" and index not in declared:
            kinds = {type(parse(str(level))) for level in column.levels} - {NoneType}
            if kinds and kinds <= {int, float, datetime}:
                warn(
                    f"column {column.name!r} holds numbers or dates as text, so it is a category; give"
                    " it their dtype before Dask takes it, or declare it with categorical_features"
                )


@dataclass(kw_only=True, repr=False, eq=False)
class _OnCluster(Estimator):
    _learner = DistributedCART

    client: Any = None
    max_bins: int = 255

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn a tree from rows that stay on the cluster. They are computed twice.

        Parameters
        ----------
        X : Dask frame or array of shape (n_samples, n_features)
            Numbers, text, booleans, dates and categories, with or without missing values.
        y : Dask series or array of shape (n_samples,)
            The target, partitioned as `X` is.
        sample_weight : Dask series or array of shape (n_samples,), default=None
            Row weights, partitioned as `X` is.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        learner = self._new_learner()
        client = self._client()
        rows = Rows(lazy_pieces(X, y, sample_weight), self._task, self.categorical_features)
        survey = survey_rows(client, rows, learner.max_bins)
        _warn_of_values_as_text(X, survey.schema, self.categorical_features)
        model = learner.fit_rows(client, rows, survey)
        if sample_weight is not None:
            # A series that is named after one of the columns may have been computed from it.
            name = getattr(sample_weight, "name", None) if hasattr(X, "columns") else None
            is_own = isinstance(name, str) and name not in ("", model.target.name, *model.schema.names)
            model = replace(model, roles=Roles(weight=name if is_own else UNNAMED_WEIGHT))
        return self._keep(model)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy or, for a regressor, R². Rows without a target are left out.

        Parameters
        ----------
        X : Dask frame or array of shape (n_samples, n_features)
            The rows, which stay on the cluster. Rows in memory are scored here.
        y : Dask series or array of shape (n_samples,)
            The true targets, partitioned as `X` is.
        sample_weight : Dask series or array of shape (n_samples,), default=None
            Row weights, partitioned as `X` is.

        Returns
        -------
        score : float
            The score over all the partitions.
        """
        if not is_lazy(X):
            return float(super().score(X, y, sample_weight))
        return score_of(self._model(), X, y, sample_weight, self.client)

    def _client(self) -> Client:
        if self.client is not None and not isinstance(self.client, Client):
            raise GainwoodError(f"client must be a distributed.Client, not {self.client!r}")
        try:
            return self.client or get_client()
        except ValueError:
            raise GainwoodError("there is no Dask client: start one, as with distributed.Client()") from None

    def __getstate__(self) -> dict[str, Any]:
        """A connection cannot be pickled."""
        return {**super().__getstate__(), "client": None}

    def __sklearn_clone__(self) -> Self:
        """A clone shares the connection."""
        twin: Self = super(_OnCluster, copy(self)).__sklearn_clone__()  # a copy has none, as a pickle has not
        twin.client = self.client
        return twin


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class DaskCARTClassifier(_OnCluster, CARTClassifier):
    """`CARTClassifier` on a Dask cluster, for tables that do not fit on one machine.

    It has that class's parameters, but refuses `max_features`, `cp_rule`, `projection` and
    `missing="surrogate"`.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {cluster_attributes}

    Notes
    -----
    {cluster_notes}
    """


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class DaskCARTRegressor(_OnCluster, CARTRegressor):  # type: ignore[misc]
    """`CARTRegressor` on a Dask cluster, for tables that do not fit on one machine.

    It has that class's parameters, but refuses `max_features`, `cp_rule`, `projection`,
    `missing="surrogate"`, `leaf="linear"`, `shrink` and `criterion="absolute_error"`. It takes no exposure.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    {cluster_attributes}

    Notes
    -----
    {cluster_notes}
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, exposure: None = None) -> Self:
        """Learn a tree from rows that stay on the cluster. They are computed twice.

        Parameters
        ----------
        X : Dask frame or array of shape (n_samples, n_features)
            Numbers, text, booleans, dates and categories, with or without missing values.
        y : Dask series or array of shape (n_samples,)
            The target, partitioned as `X` is.
        sample_weight : Dask series or array of shape (n_samples,), default=None
            Row weights, partitioned as `X` is.
        exposure : None
            A cluster cannot fit a rate.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        if exposure is not None:
            raise GainwoodError("a cluster cannot fit a rate: give the exposure to CARTRegressor")
        return super().fit(X, y, sample_weight)
