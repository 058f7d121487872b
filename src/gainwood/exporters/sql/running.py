"""Runs a model's SQL for real: in the engine that it was written for, if that is at hand."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gainwood.arrays import Floats
from gainwood.data import Table
from gainwood.errors import GainwoodError
from gainwood.exporters.sql import stored_levels, to_sql
from gainwood.exporters.sql.engines import DIALECTS, dialect_named
from gainwood.model.model import Model

ROW = "gainwood_row"


class Run(NamedTuple):
    answers: list[Any]
    probabilities: Floats | None
    where: str  # what ran, and on which copy of the rows


def run_sql(
    model: Model, table: Table, dialect: str = "sqlite", file: Path | None = None, plain: bool = False
) -> Run:
    """`table` is in the model's schema. `file` holds its rows, if an engine's own loader could read that."""
    engine = dialect_named(dialect)
    module, run = next((each for name, each in LOADERS.items() if DIALECTS[name] is engine), ("", None))
    if run and file and find_spec(module):
        rows = _guarded(
            engine.title, lambda: run(to_sql(model, dialect=dialect, keys=[ROW], plain=plain), file)
        )
        where = f"{engine.title}, on the table that its own loader made"
    else:
        rows = _guarded(
            "SQLite", lambda: _run_in_sqlite(to_sql(model, keys=[ROW], plain=plain), table, plain)
        )
        where = f"SQLite, on a {'typed copy' if plain else 'copy'} of the rows"
        if engine is not DIALECTS["sqlite"]:
            cause = "cannot load this file" if run and find_spec(module) else "is not available"
            where += f"; {engine.title} {cause}, so its own dialect was not run"
    if len(rows) != len(table):
        raise GainwoodError(
            f"{engine.title} loads {len(rows):,} rows of this file, and gainwood {len(table):,}"
        )
    rows.sort(key=lambda row: row[0])
    if not model.has_classes:
        return Run([row[1] for row in rows], None, where)
    classes = dict(zip(stored_levels(model.target), model.target.levels, strict=True))
    probabilities = np.array([row[2:] for row in rows], np.float64).reshape(-1, len(classes))
    return Run([classes.get(row[1]) for row in rows], probabilities, where)


def _guarded(title: str, run: Callable[[], list[Any]]) -> list[Any]:
    try:
        return run()
    except GainwoodError:
        raise
    except Exception as error:  # each engine has errors of its own
        raise GainwoodError(
            f"{title} could not run the export: {str(error).strip().splitlines()[0]}"
        ) from None


def _run_in_sqlite(query: str, table: Table, is_typed: bool) -> list[Any]:
    """A text file's cells go in as text, as the `.import` of SQLite's shell leaves them.

    If the copy `is_typed`, only levels that are text keep their spelling.
    """
    columns: dict[str, Any] = {ROW: range(len(table))}
    for index, name in enumerate(table.schema.inputs.names):
        if f"t.{(quoted := DIALECTS['sqlite'].name(name))}" in query:
            cells = table.as_given(index) if is_typed else table.as_spelt(index) or table.as_given(index)
            columns[quoted] = [str(cell) if isinstance(cell, datetime) else cell for cell in cells]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE data ({', '.join(columns)})")
        database.executemany(
            f"INSERT INTO data VALUES ({', '.join('?' * len(columns))})", zip(*columns.values(), strict=True)
        )
        return database.execute(query).fetchall()


def _run_in_duckdb(query: str, file: Path) -> list[Any]:
    import duckdb

    with duckdb.connect() as database:
        rows = database.read_parquet(str(file)) if file.suffix == ".parquet" else database.read_csv(str(file))
        rows.select(f"*, row_number() OVER () AS {ROW}").create("data")
        return list(database.execute(query).fetchall())


def _run_in_spark(query: str, file: Path) -> list[Any]:
    from pyspark.sql import SparkSession

    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.session.timeZone": "UTC",
    }
    spark = (
        SparkSession.builder.master("local").config(map={**settings, "spark.log.level": "OFF"}).getOrCreate()
    )
    if file.suffix == ".parquet":
        rows = spark.read.parquet(str(file))
    else:
        separator = "\t" if ".tsv" in file.suffixes else ","
        rows = spark.read.csv(
            str(file), sep=separator, header=True, inferSchema=True, multiLine=True, escape='"'
        )
    rows.selectExpr("*", f"monotonically_increasing_id() AS {ROW}").createOrReplaceTempView("data")
    return list(spark.sql(query).collect())


LOADERS = {"duckdb": ("duckdb", _run_in_duckdb), "spark": ("pyspark", _run_in_spark)}
