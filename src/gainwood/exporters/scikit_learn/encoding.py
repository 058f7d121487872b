"""The columns that scikit-learn's tree reads. It has only thresholds, so levels are put in orders that suit
the tests."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from gainwood.arrays import Floats
from gainwood.data import conform
from gainwood.data.cells import spread
from gainwood.data.schema import Column, Schema
from gainwood.errors import GainwoodError
from gainwood.exporters.flow import Routes, level_routes
from gainwood.model.model import Model

MAX_ORDERS = 3000


def is_time(column: Column) -> bool:
    return column.kind == "date" or bool(column.form) or column.written == "interval"


class Encoding:
    """An order is a chain of sets of levels, as bits, each within the next. Tests share one where they
    can."""

    def __init__(self, model: Model) -> None:
        self._schema = model.schema.inputs
        columns = model.schema.inputs.columns
        self.is_needed = any(column.has_levels or column.na or is_time(column) for column in columns)
        self._chains: list[list[set[int]]] = [[] for _ in columns]
        self._cuts: dict[tuple[int, Routes], tuple[int, list[tuple[int, int]]]] = {}
        has_levels = np.array([column.has_levels for column in model.schema.columns])
        for tree in (member.tree for member in model.answers.trees):
            inner = np.flatnonzero(tree.nodes["n_children"])
            features = tree.tests["feature"][tree.nodes["first_test"][inner]]
            on_levels = has_levels[features]
            for node, feature in zip(inner[on_levels].tolist(), features[on_levels].tolist(), strict=True):
                self._place(feature, level_routes(tree, node, len(columns[feature].levels)))
        sizes = [
            len(chains) if column.has_levels else not is_time(column)
            for column, chains in zip(columns, self._chains, strict=True)
        ]
        self.offsets = np.cumsum([0, *sizes])
        self.width = sum(sizes)
        if not self.width:
            raise GainwoodError(
                "this model tests nothing and has no column of numbers, so scikit-learn has nothing to read"
            )

    def _place(self, feature: int, routes: Routes) -> None:
        if (feature, routes) in self._cuts:
            return
        chains = self._chains[feature]
        groups = dict.fromkeys(routes, 0)
        for level, route in enumerate(routes):
            groups[route] |= 1 << level
        for place, chain in enumerate([*chains, set()]):
            for order in (list(groups), list(groups)[::-1]):
                sets = [sum(groups[route] for route in order[: k + 1]) for k in range(len(order))]
                if all(own & other in (own, other) for own in sets for other in chain):
                    chains[place : place + 1] = [chain | set(sets)]
                    ends = [(route, own.bit_count()) for route, own in zip(order, sets, strict=True)]
                    self._cuts[feature, routes] = place, ends
                    if not chain and sum(map(len, self._chains)) > MAX_ORDERS:
                        raise GainwoodError(
                            f"scikit-learn would need over {MAX_ORDERS:,} columns for this model's groups"
                            " of levels: limit its trees' depth, or refit it on categories that are ordered"
                            " or encoded"
                        )
                    return

    def cuts(self, feature: int, routes: Routes) -> tuple[int, list[tuple[int, float]]]:
        """Return the column that a test reads, and each route with the threshold at which it ends."""
        place, ends = self._cuts[feature, routes]
        return int(self.offsets[feature]) + place, [(route, count - 0.5) for route, count in ends]

    def encoder(self) -> "ColumnEncoder":
        outputs = []
        for feature, column in enumerate(self._schema.columns):
            for place in range(self.offsets[feature + 1] - self.offsets[feature]):
                name = f"{column.name} #{place + 1}" if place else column.name
                ranks = _ranks(len(column.levels), self._chains[feature][place]) if column.has_levels else ()
                outputs.append(EncodedColumn(name, feature, ranks))
        return ColumnEncoder(self._schema, tuple(outputs))


def _ranks(n_levels: int, chain: set[int]) -> tuple[int, ...]:
    """Each level's place in an order where every set of the chain comes before the other levels."""
    order = sorted(range(n_levels), key=lambda level: -sum(own >> level & 1 for own in chain))
    return tuple(np.argsort(order).tolist())


class EncodedColumn(NamedTuple):
    name: str
    feature: int  # its position among the model's columns
    ranks: tuple[int, ...]  # the number for each level; empty for a column of numbers


class ColumnEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Reads rows as the model does, and gives numbers. A missing value and an unseen level become NaN."""

    def __init__(self, schema: Schema, outputs: tuple[EncodedColumn, ...]) -> None:
        self.schema = schema
        self.outputs = outputs

    def __repr__(self) -> str:
        return f"ColumnEncoder({len(self.schema.columns)} columns in, {len(self.outputs)} out)"

    def __sklearn_is_fitted__(self) -> bool:
        return True

    @property
    def n_features_in_(self) -> int:
        return len(self.schema.columns)

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        if not self.schema.named:
            raise AttributeError("the model was fitted without feature names")
        return np.array(self.schema.names, object)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn nothing, since the model has settled the encoding."""
        return self

    def transform(self, X: Any) -> Floats:
        table = conform(X, self.schema, warns=True)
        encoded = np.empty((len(table), len(self.outputs)), order="F")
        for place, (_, feature, ranks) in enumerate(self.outputs):
            cells = table.values[:, feature]
            if ranks:
                cells = spread(ranks, np.nan_to_num(cells, nan=-1).astype(np.intp))
            encoded[:, place] = cells
        return encoded

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        return np.array([output.name for output in self.outputs], object)
