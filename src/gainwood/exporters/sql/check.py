"""A query that counts the cells of a user's table from which a model can take no value."""

from __future__ import annotations

import numpy as np

from gainwood.exporters.sql.cells import CellReader, Reading
from gainwood.exporters.sql.dialect import GROUP, groups
from gainwood.exporters.sql.engines import dialect_named
from gainwood.exporters.sql.inputs import Inputs
from gainwood.exporters.sql.query import Query, case, one_each
from gainwood.model.model import Model

MISSING, UNSEEN, UNREADABLE, VALUE = range(4)
COUNTS = {"gaps": MISSING, "unseen": UNSEEN, "unreadable": UNREADABLE}


def to_sql_check(
    model: Model,
    *,
    dialect: str = "sqlite",
    table: str = "data",
    schema: str | None = None,
    plain: bool = False,
) -> str:
    """A row for each column that the model reads: its name, `gaps`, `unseen` and `unreadable`.

    With `plain`, `not_plain` counts the cells that the plain form of the query might misread.
    """
    query = Query(dialect_named(dialect), table, schema)
    inputs = Inputs(model, query)
    titles = list(map(query.dialect.name, ("column", *COUNTS)))
    if plain:
        titles.append(query.dialect.name("not_plain"))
    steps = []
    rows = []
    sums: dict[str, str] = {}
    for feature, reading in inputs.readings.items():
        reader = inputs.readers[feature]
        cell = inputs.cell(feature)
        own_steps = [*reading.steps, {f"{cell}_state": _state(reader, reading)}]
        counts = {
            f"{cell}_{kind}": f"COUNT(CASE {cell}_state WHEN {state} THEN 1 END)"
            for kind, state in COUNTS.items()
        }
        if plain:
            crossing = model.reader.crossings(feature, np.float32)[0]
            is_not_plain = inputs.plain_cells[feature].is_not_plain(reading, crossing)
            own_steps[0] = own_steps[0] | {f"{cell}_fault": case([(is_not_plain, 1)], 0)}
            counts[f"{cell}_not_plain"] = f"COUNT(CASE {cell}_fault WHEN 1 THEN 1 END)"
        steps.append(own_steps)
        sums |= counts
        items = map("{} AS {}".format, [query.dialect.text(reader.column.name), *counts], titles)
        rows.append(f"SELECT {', '.join(items)} FROM {query.name('counts')}")
    source = inputs.add_steps(steps, "0 is missing, 1 an unseen level, 2 an unreadable cell and 3 a value")
    if not rows:
        items = map("NULL AS {}".format, titles)
        return query.finish(f"SELECT {', '.join(items)} FROM {source} WHERE 1 = 0")
    query.add("counts", "", one_each(sums), source)
    while len(rows) > GROUP:  # SQLite allows a union 500 parts
        rows = ["SELECT * FROM (\n" + "\nUNION ALL ".join(part) + "\n) AS part" for part in groups(rows)]
    return query.finish("\nUNION ALL ".join(rows))


def _state(reader: CellReader, reading: Reading) -> str:
    value = reading.value()
    arms = [
        (f"{value} IS NOT NULL", VALUE),
        (reading.is_missing, MISSING),
        (reading.is_unreadable, UNREADABLE),
    ]
    if not reader.column.has_levels and (known := reader.without_codes(value)) != value:
        arms[:1] = [(f"{known} IS NOT NULL", VALUE), (f"{value} IS NOT NULL", MISSING)]
    return case(arms, UNSEEN)
