"""Runs an export for real. A frame is a dict of equally long lists, with None for a gap."""

import os
import sqlite3
from contextlib import closing
from datetime import datetime

import duckdb
import numpy as np
import psycopg
import pyarrow as pa
import pytest

from gainwood.exporters.python import to_python
from gainwood.exporters.sql import to_sql

DIALECTS = ["sqlite", "duckdb", "postgresql"]
TYPES = {float: "float8", int: "bigint", bool: "boolean", str: "text", datetime: "timestamp"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def run_sql(dialect, query, frame, table="data"):
    """The names of the query's columns, and its rows."""
    kinds = [next(type(cell) for cell in cells if cell is not None) for cells in frame.values()]
    columns = ", ".join(f"{quoted(name)} {TYPES[kind]}" for name, kind in zip(frame, kinds, strict=True))
    rows = list(zip(*frame.values(), strict=True))
    with closing(connect(dialect)) as database:
        database.execute(f"CREATE TEMPORARY TABLE {quoted(table)} ({columns})")
        if dialect == "postgresql":
            with database.cursor().copy(f"COPY {quoted(table)} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        elif dialect == "duckdb":
            database.from_arrow(pa.table(list(frame.values()), [f"c{k}" for k in range(len(frame))])).create(
                "given"
            )
            database.execute(f"INSERT INTO {quoted(table)} SELECT * FROM given")
        else:
            rows = [[str(cell) if isinstance(cell, datetime) else cell for cell in row] for row in rows]
            database.executemany(f"INSERT INTO {quoted(table)} VALUES ({', '.join('?' * len(frame))})", rows)
        cursor = database.execute(query)
        return [column[0] for column in cursor.description], cursor.fetchall()


def connect(dialect):
    if dialect == "postgresql":
        if not (address := os.environ.get("GAINWOOD_TEST_POSTGRES")):
            pytest.skip("GAINWOOD_TEST_POSTGRES does not give a PostgreSQL connection string")
        return psycopg.connect(address)
    return sqlite3.connect(":memory:") if dialect == "sqlite" else duckdb.connect(config={"threads": 1})


def module_of(model):
    namespace = {}
    exec(compile(to_python(model), "exported", "exec"), namespace)
    return namespace


def answers(target, model, frame):
    """Each row's prediction and its probabilities, from "python" or a dialect of SQL."""
    rows = [dict(zip(frame, row, strict=True)) for row in zip(*frame.values(), strict=True)]
    if target == "python":
        module = module_of(model)
        rates = [module["predict_proba"](row) for row in rows] if model.target.has_levels else None
        return [module["predict"](row) for row in rows], rates
    query = to_sql(model, dialect=target, keys=["id"])
    found = sorted(run_sql(target, query, frame | {"id": list(range(len(rows)))})[1])
    assert [row[0] for row in found] == list(range(len(rows)))
    return [row[1] for row in found], [row[2:] for row in found]


def assert_agrees(target, model, frame):
    predictions, rates = answers(target, model, frame)
    table = pa.table(frame)
    if model.target.has_levels:
        assert predictions == model.predict(table).tolist()
        np.testing.assert_allclose(rates, model.predict_proba(table), rtol=0, atol=1e-9)
    else:
        np.testing.assert_allclose(predictions, model.predict(table), rtol=1e-12, atol=1e-12)
