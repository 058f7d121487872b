"""The graph's inputs, and their cells as the model reads them."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gainwood.data.cells import are_doubles
from gainwood.data.schema import Column, Schema
from gainwood.errors import GainwoodError
from gainwood.exporters.flow import missing_codes
from gainwood.exporters.onnx.graph import Graph
from gainwood.exporters.onnx.levels import match_other_spellings

OUTPUTS = ("prediction", "probabilities")


class Inputs:
    def __init__(self, graph: Graph, schema: Schema) -> None:
        self.graph = graph
        self.columns = schema.inputs.columns
        self.names = input_names(schema)
        self.cells = cache(self._cells)
        for name, column in zip(self.names, self.columns, strict=True):
            graph.input(name, level_keys(column).dtype)

    def _cells(self, feature: int) -> str:
        """A column's numbers or the positions of its levels, with NaN for a missing value or unseen level."""
        graph = self.graph
        column = self.columns[feature]
        cells = self.names[feature]
        if not column.has_levels:
            for code in missing_codes(column):
                cells = graph("Where", graph("Equal", cells, code), np.nan, cells)
            return cells
        keys = level_keys(column)
        positions = np.arange(len(keys))
        found = graph.look_up(cells, keys, positions, default=len(keys))
        if keys.dtype == object:
            found = match_other_spellings(graph, column, cells, found)
        return graph("Gather", np.append(positions, np.nan), found)


def input_names(schema: Schema) -> list[str]:
    """The columns' names. One that is empty or an output's gets underscores until it is free."""
    names = schema.inputs.names
    for index, name in enumerate(names):
        if name in ("", *OUTPUTS):
            while name in names:
                name += "_"
            names[index] = name
    return names


def level_keys(column: Column) -> NDArray[Any]:
    """The levels as the column's input holds them: doubles if that keeps them all, otherwise text."""
    as_doubles = not column.has_levels or column.withheld == "numbers" or are_doubles(column.levels)
    return np.array(column.levels, np.float64) if as_doubles else level_texts(column)


def level_texts(column: Column) -> NDArray[Any]:
    texts = [str(level) for level in column.levels]
    if len(set(texts)) < len(texts):
        raise GainwoodError(f"ONNX cannot tell the levels of {column.name!r} apart: two are the same as text")
    return np.array(texts, object)
