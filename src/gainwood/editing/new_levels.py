"""Levels that the editor's rows have and the tree was not fitted on."""

from collections import Counter
from dataclasses import replace

import numpy as np

from gainwood.data import Schema, Table
from gainwood.data.table import quoted
from gainwood.errors import warn
from gainwood.model.tree import AS_MISSING, LEVEL, Tree


def with_new_levels(table: Table) -> Table:
    """Give each category its unseen levels, after its own, and name them. An order has no place for them."""
    if not table.unseen:
        return table
    columns, values = list(table.schema.columns), table.values.copy(order="K")
    for feature, cells in table.unseen.items():
        column = columns[feature]
        levels = [level for level, _ in Counter(cells.values()).most_common()]
        if column.kind == "category":
            column = columns[feature] = replace(column, levels=(*column.levels, *levels))
            values[list(cells), feature] = [column.positions[level] for level in cells.values()]
            way_out = "until a split with groups sends them elsewhere"
        else:
            way_out = "since the column's order has no place for them; to give them one, fit again"
        warn(
            f"column {column.name!r} has {quoted(levels)} in {len(cells):,} of {len(table):,} rows, which the"
            f" tree was not fitted on; those rows go as missing values do, {way_out}"
        )
    return replace(table, schema=replace(table.schema, columns=tuple(columns)), values=values, unseen={})


def sending_new_levels_as_missing(tree: Tree, fitted: Schema, now: Schema) -> Tree:
    """List the new levels in each test that would otherwise send them elsewhere than the model does."""
    tests, maps = tree.tests.copy(), [tree.levels[:0]]
    for place, test in enumerate(tests):
        maps.append(tree.level_map(place))
        if test["n_levels"] and test["unlisted"] != AS_MISSING:
            first, end = (len(schema.columns[test["feature"]].levels) for schema in (fitted, now))
            maps.append(np.array([(level, AS_MISSING) for level in range(first, end)], LEVEL))
            test["n_levels"] += end - first
    tests["first_level"] = np.cumsum(tests["n_levels"]) - tests["n_levels"]
    return replace(tree, tests=tests, levels=np.concatenate(maps))
