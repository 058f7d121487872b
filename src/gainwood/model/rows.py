"""New rows as one model reads them."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from gainwood.data import Schema, Table, conform
from gainwood.data.table import quoted
from gainwood.errors import warn
from gainwood.model.tree import Floats
from gainwood.model.usage import members_of
from gainwood.model.voting import Structure


class RowReader:
    def __init__(self, schema: Schema, structure: Structure) -> None:
        self._schema, self._structure = schema, structure
        self._crossings: dict[tuple[int, type], tuple[Floats, Floats]] = {}

    def read(self, X: Any, warns: bool = True) -> Table:
        """Return the rows in the model's schema. Reading the result again costs nothing, and says nothing."""
        if isinstance(X, Table) and X.reader is self:
            return X
        table = conform(X, self._schema, warns)
        if not table.narrow and not table.unseen:
            return table
        if warns:
            _warn_of_unseen(table)
        return replace(table, values=self._as_meant(table), reader=self)

    def _as_meant(self, table: Table) -> Floats:
        """Rounding to float32 takes 0.1 past a threshold of 0.1. Put back each value that so crossed one."""
        values = table.values
        for feature, width in table.narrow.items():
            if (feature, width) not in self._crossings:
                self._crossings[feature, width] = self.crossings(feature, width)
            rounded, meant = self._crossings[feature, width]
            if len(rounded):
                places = rounded[:-1].searchsorted(values[:, feature])
                if (rows := np.flatnonzero(rounded[places] == values[:, feature])).size:
                    values = values.copy(order="K") if values is table.values else values
                    values[rows, feature] = meant[places[rows]]
        return values

    def crossings(self, feature: int, width: type, as_decimals: bool = False) -> tuple[Floats, Floats]:
        """Return the narrow floats that are across a threshold from what they mean, and what they mean.

        That is the training value that rounds to one, or else the decimal that it prints as. With
        `as_decimals`, they have been read as those decimals already.
        """
        threshold, below, above = self._cuts[1:, self._cuts[0] == feature]
        rounded, meant = self.meanings(threshold, below, above, width)
        rounded = rounded.astype(str).astype(float) if as_decimals else rounded
        crosses = np.isfinite(rounded) & ((rounded <= threshold) != (meant <= threshold))
        distinct, first = np.unique(rounded[crosses].astype(np.float64), return_index=True)
        return distinct, meant[crosses][first]

    @staticmethod
    def meanings(threshold: Floats, below: Floats, above: Floats, width: type) -> tuple[Floats, Floats]:
        """Return the narrow float that is nearest to each threshold, and what it means."""
        with np.errstate(over="ignore"):
            rounded: Floats = threshold.astype(width)
            is_below, is_above = below.astype(width) == rounded, above.astype(width) == rounded
        decimals = rounded.astype(str).astype(float)
        return rounded, np.select([is_below & ~is_above, is_above & ~is_below], [below, above], decimals)

    @cached_property
    def _cuts(self) -> Floats:
        tests = np.concatenate([member.tests for member in members_of(self._structure)])
        return np.array([tests[name] for name in ("feature", "threshold", "below", "above")])[
            :, tests["n_levels"] == 0
        ]


def _warn_of_unseen(table: Table) -> None:
    for feature, cells in table.unseen.items():
        if len(cells) > max(1, int((~np.isnan(table.values[:, feature])).sum())):
            column, commonest = table.schema.columns[feature], Counter(cells.values()).most_common(3)
            warn(
                f"column {column.name!r} has a level unseen in training in {len(cells):,} of {len(table):,}"
                f" rows, most often {quoted([level for level, _ in commonest])}; they are taken as missing,"
                f" so spell them as in training: {quoted(column.levels, 3)}"
            )
