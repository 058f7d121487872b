"""The columns that scikit-learn's tree reads. It has only thresholds, so levels are put in orders that suit
the tests."""

from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, OrdinalEncoder

from gainwood.data.schema import Column
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.tree import AS_MISSING, Tree

MOST_ORDERS = 3000

Routes = tuple[int, ...]  # where each of a column's levels goes


def is_time(column: Column) -> bool:
    return column.kind == "date" or bool(column.form) or column.written == "interval"


def level_routes(tree: Tree, node: int, n_levels: int) -> Routes:
    test = tree.nodes["first_test"][node]
    if not tree.tests["n_levels"][test]:
        return tuple((1 * (np.arange(n_levels) > tree.tests["threshold"][test])).tolist())
    routes, listed = np.full(n_levels, tree.tests["unlisted"][test]), tree.level_map(test)
    routes[listed["level"]] = listed["branch"]
    return tuple(np.where(routes == AS_MISSING, tree.nodes["missing"][node], routes).tolist())


class Encoding:
    """An order is a chain of sets of levels, as bits, each within the next. Tests share one where they
    can."""

    def __init__(self, model: Model) -> None:
        self._schema, columns = model.schema.inputs, model.schema.inputs.columns
        self.is_needed = any(column.has_levels or is_time(column) for column in columns)
        self._chains: list[list[set[int]]] = [[] for _ in columns]
        self._cuts: dict[tuple[int, Routes], tuple[int, list[tuple[int, int]]]] = {}
        has_levels = np.array([column.has_levels for column in model.schema.columns])
        for tree in (member.tree for member in model._answers.trees):
            inner = np.flatnonzero(tree.nodes["n_children"])
            features = tree.tests["feature"][tree.nodes["first_test"][inner]]
            on_levels = has_levels[features]
            for node, feature in zip(inner[on_levels].tolist(), features[on_levels].tolist(), strict=True):
                self._place(feature, level_routes(tree, node, len(columns[feature].levels)))
        sizes = [
            len(chains) if column.has_levels else not is_time(column)
            for column, chains in zip(columns, self._chains, strict=True)
        ]
        self.firsts, self.width = np.cumsum([0, *sizes]), sum(sizes)
        if not self.width:
            raise GainwoodError(
                "this model tests nothing and has no column of numbers, so scikit-learn has nothing to read"
            )

    def _place(self, feature: int, routes: Routes) -> None:
        if (feature, routes) in self._cuts:
            return
        chains, groups = self._chains[feature], dict.fromkeys(routes, 0)
        for level, route in enumerate(routes):
            groups[route] |= 1 << level
        for place, chain in enumerate([*chains, set()]):
            for order in (list(groups), list(groups)[::-1]):
                sets = [sum(groups[route] for route in order[: k + 1]) for k in range(len(order))]
                if all(own & other in (own, other) for own in sets for other in chain):
                    chains[place : place + 1] = [chain | set(sets)]
                    ends = [(route, own.bit_count()) for route, own in zip(order, sets, strict=True)]
                    self._cuts[feature, routes] = place, ends
                    if not chain and sum(map(len, self._chains)) > MOST_ORDERS:
                        raise GainwoodError(
                            f"scikit-learn would need over {MOST_ORDERS:,} columns for this model's groups"
                            " of levels: limit its trees' depth, or refit it on categories that are ordered"
                            " or encoded"
                        )
                    return

    def cuts(self, feature: int, routes: Routes) -> tuple[int, list[tuple[int, float]]]:
        """Return the column that a test reads, and each route with the threshold at which it ends."""
        place, ends = self._cuts[feature, routes]
        return int(self.firsts[feature]) + place, [(route, count - 0.5) for route, count in ends]

    def encoder(self) -> Any:
        steps, taken = [], set(ColumnTransformer([]).get_params())
        for feature, column in enumerate(self._schema.columns):
            for place in range(self.firsts[feature + 1] - self.firsts[feature]):
                name = "_".join(filter(None, column.name.split("_"))) + (f" #{place + 1}" if place else "")
                while name in taken:
                    name += "'"
                taken.add(name)
                own = _as_floats()
                if column.has_levels:
                    own = _ordinal(column.levels, self._chains[feature][place])
                steps.append((name, own, [column.name if self._schema.named else feature]))
        row = [column.levels[0] if column.levels else 0.0 for column in self._schema.columns]
        rows: Any = np.array([row], object)
        if self._schema.named:
            import pandas as pd  # scikit-learn learns the columns' names only from a frame

            rows = pd.DataFrame(rows, columns=self._schema.names)
        return ColumnTransformer(steps, verbose_feature_names_out="{transformer_name}").fit(rows)


def _as_floats() -> Any:
    """Fitted on 0 or 1, it scales nothing. Unlike "passthrough" it takes pandas' NA, and it reaches ONNX."""
    return MaxAbsScaler()


def _ordinal(levels: tuple[Any, ...], chain: set[int]) -> Any:
    """A gap and an unseen level both come out as NaN."""
    order = sorted(range(len(levels)), key=lambda level: -sum(own >> level & 1 for own in chain))
    if len(levels) == 2 and levels[order[0]] is False and levels[order[1]] is True:
        return _as_floats()
    categories = [np.array([levels[level] for level in order], object)]
    encoder = OrdinalEncoder(categories=categories, handle_unknown="use_encoded_value", unknown_value=np.nan)
    if all(isinstance(level, str) for level in levels):
        return encoder
    # The encoder takes numbers in any order only if they come as objects.
    as_objects = FunctionTransformer(np.asarray, kw_args={"dtype": object}, feature_names_out="one-to-one")
    return make_pipeline(as_objects, encoder)
