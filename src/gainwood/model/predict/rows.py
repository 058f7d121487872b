"""New rows as one model reads them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.data import Schema, Table, conform
from gainwood.data.derived import with_derived
from gainwood.data.sources import open_source
from gainwood.data.table import quoted
from gainwood.errors import GainwoodError, warn
from gainwood.model.predict.voting import Structure
from gainwood.model.usage import members_of, used_features


class RowReader:
    """Matches rows to a model's schema, and undoes any rounding to float32 that would change a test."""

    def __init__(self, schema: Schema, structure: Structure) -> None:
        self._schema = schema
        self._structure = structure
        self._crossings: dict[tuple[int, type], tuple[Floats, Floats]] = {}

    def read(self, X: Any, warns: bool = True) -> Table:
        """Return the rows in the model's schema. Reading the result again is free, and never warns."""
        if isinstance(X, Table) and X.reader is self:
            return X
        table = self._conformed(X, warns)
        if not table.narrow and not table.unseen:
            return table
        if warns:
            _warn_of_unseen(table)
        return replace(table, values=self._as_meant(table), reader=self)

    @cached_property
    def unused_names(self) -> frozenset[str]:
        """The columns that no test or formula reads. Without names, each column holds its place."""
        if not self._schema.named:
            return frozenset()
        used = set(used_features(self._structure, self._schema))
        return frozenset(
            name for feature, name in enumerate(self._schema.inputs.names) if feature not in used
        )

    def columns_to_read(self, names: Sequence[str] | None) -> Schema:
        """The model's input columns, without the unused ones that a table of these names lacks."""
        inputs = self._schema.inputs
        if names is None or not (absent := self.unused_names.difference(names)):
            return inputs
        return Schema(tuple(column for column in inputs.columns if column.name not in absent))

    def _conformed(self, X: Any, warns: bool) -> Table:
        try:
            return conform(X, self._schema, warns)
        except GainwoodError:
            # Asking for the names only now spares a whole table the cost of being opened twice.
            if not self.unused_names:
                raise
            present = self.columns_to_read(open_source(X).names)
            if len(present.columns) == len(self._schema.inputs.columns):
                raise
        return with_derived(padded(conform(X, present, warns), self._schema.inputs), self._schema)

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
            is_below = below.astype(width) == rounded
            is_above = above.astype(width) == rounded
        decimals = rounded.astype(str).astype(float)
        return rounded, np.select([is_below & ~is_above, is_above & ~is_below], [below, above], decimals)

    @cached_property
    def _cuts(self) -> Floats:
        names = ("feature", "threshold", "below", "above")
        by_member = [
            np.array([member.tests[name] for name in names])[:, member.tests["n_levels"] == 0]
            for member in members_of(self._structure)
        ]
        return np.concatenate(by_member, axis=1)


def padded(table: Table, schema: Schema) -> Table:
    """The table with missing values for those of the schema's columns that it lacks."""
    if len(table.schema.columns) == len(schema.columns):
        return replace(table, schema=schema)
    positions = {name: feature for feature, name in enumerate(schema.names)}
    features = [positions[name] for name in table.schema.names]
    values = np.full((len(table), len(schema.columns)), np.nan, order="F")
    values[:, features] = table.values
    return Table(
        schema,
        values,
        {features[place]: cells for place, cells in table.unseen.items()},
        narrow={features[place]: width for place, width in table.narrow.items()},
    )


def _warn_of_unseen(table: Table) -> None:
    for feature, cells in table.unseen.items():
        if len(cells) > max(1, int((~np.isnan(table.values[:, feature])).sum())):
            column = table.schema.columns[feature]
            commonest = Counter(cells.values()).most_common(3)
            warn(
                f"column {column.name!r} has a level unseen in training in {len(cells):,} of {len(table):,}"
                f" rows, most often {quoted([level for level, _ in commonest])}; they are taken as missing,"
                f" so spell them as in training: {quoted(column.levels, 3)}"
            )
