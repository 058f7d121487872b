"""Runs an export for real. A frame is a dict of equally long lists, with None for a gap.

BigQuery, Snowflake and SQL Server are not at hand: sqlglot parses their queries, and DuckDB runs them.
test_bigquery.py also gives BigQuery's to its own analyser.
"""

import csv
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache
from uuid import uuid4

import duckdb
import numpy as np
import psycopg
import pyarrow as pa
import pymysql
import pytest
import sqlglot

from gainwood.exporters.python import to_python
from gainwood.exporters.sql import to_sql
from gainwood.exporters.sql.engines import DIALECTS as DECLARED

ENGINES = ["sqlite", "duckdb", "postgresql", "mysql", "spark"]
TRANSLATED = {"bigquery": "bigquery", "snowflake": "snowflake", "sqlserver": "tsql"}
DIALECTS = [*ENGINES, *TRANSLATED]
TYPES = {float: "float8", int: "bigint", bool: "boolean", str: "text", datetime: "timestamp"}
OWN_TYPES = {
    "mysql": {"timestamp": "datetime(6)", "real": "float"},
    "spark": {"float8": "double", "text": "string", "timestamp": "timestamp_ntz"},
}


def run_sql(dialect, query, frame, table="data", types=None):
    """The names of the query's columns, and its rows. `types` gives a column another SQL type."""
    kinds = {name: TYPES[type(next(x for x in cells if x is not None))] for name, cells in frame.items()}
    own = OWN_TYPES.get(dialect, {})
    kinds = {name: own.get(kind, kind) for name, kind in (kinds | (types or {})).items()}
    rows = [
        [str(x) if isinstance(x, datetime) else x for x in row] for row in zip(*frame.values(), strict=True)
    ]
    name = DECLARED["duckdb" if dialect in TRANSLATED else dialect].name
    if dialect == "spark":
        texts = [[None if cell is None else str(cell) for cell in row] for row in rows]
        given = spark().createDataFrame(texts, ", ".join(f"c{k} string" for k in range(len(frame))))
        casts = (f"CAST(c{k} AS {kind}) AS {name(column)}" for k, (column, kind) in enumerate(kinds.items()))
        return in_spark(query, given.selectExpr(*casts), name(table))
    with connect(dialect) as database:
        database.execute(
            f"CREATE TABLE {name(table)} ({', '.join(f'{name(c)} {t}' for c, t in kinds.items())})"
        )
        if dialect == "postgresql":
            with database.copy(f"COPY {name(table)} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        elif dialect == "mysql":  # which holds no NaN
            rows = [[None if cell != cell else cell for cell in row] for row in rows]
            insert = f"INSERT INTO {name(table).replace('%', '%%')} VALUES ({', '.join(['%s'] * len(frame))})"
            database.executemany(insert, rows)
        elif dialect == "sqlite":
            database.executemany(f"INSERT INTO {name(table)} VALUES ({', '.join('?' * len(frame))})", rows)
        else:
            database.register("given", pa.table(list(frame.values()), [f"c{k}" for k in range(len(frame))]))
            database.execute(f"INSERT INTO {name(table)} SELECT * FROM given")
        return fetched(dialect, database, query)


def run_on_file(dialect, query, path):
    """The same on the table that the engine's own loader makes. One that types no column gets text."""
    if dialect == "spark":
        options = {"header": True, "inferSchema": True, "multiLine": True, "escape": '"'}
        return in_spark(query, spark().read.csv(str(path), **options), "data")
    if dialect == "sqlite":
        if not shutil.which("sqlite3"):
            pytest.skip("the sqlite3 shell is not installed")
        stored = path.with_name(f"{uuid4().hex}.db")
        subprocess.run(["sqlite3", stored, f".import --csv '{path}' data"], check=True)
        with closing(sqlite3.connect(stored)) as database:
            return fetched(dialect, database.cursor(), query)
    with path.open(newline="", encoding="utf-8") as file, connect(dialect) as database:
        if dialect in ("postgresql", "mysql"):
            columns = (f"{DECLARED[dialect].name(name)} text" for name in next(csv.reader(file)))
            database.execute(f"CREATE TABLE data ({', '.join(columns)})")
        if dialect == "postgresql":
            with database.copy("COPY data FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(path.read_bytes())
        elif dialect == "mysql":
            database.execute(
                f"LOAD DATA LOCAL INFILE '{path}' INTO TABLE data CHARACTER SET utf8mb4"
                """ FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' ESCAPED BY '' IGNORE 1 LINES"""
            )
        else:
            database.execute("CREATE TABLE data AS FROM read_csv(?)", [str(path)])
        return fetched(dialect, database, query)


def fetched(dialect, database, query):
    if dialect in TRANSLATED:
        query = translated(dialect, query)
    database.execute(query)
    return [column[0] for column in database.description], list(database.fetchall())


def on_one_line(query):
    """The query without its comments and line breaks. Names and text stay as they are."""
    kept = r"'(?:[^']|'')*'|\[(?:[^]]|]])*]"
    query = re.sub(rf"({kept})|--.*", lambda found: found[1] or "", query)
    return re.sub(rf"({kept})|(\()\s*\n\s*|\s*\n\s*", lambda found: found[1] or found[2] or " ", query)


def translated(dialect, query):
    """sqlglot does not translate how these engines name a collation or tell a column's type."""
    if dialect == "sqlserver":
        query = on_one_line(query)
    query = query.replace(" COLLATE Latin1_General_100_BIN2", "").replace("SYSTEM$TYPEOF(", "TYPEOF(")
    query = re.sub(r"\bNCHAR\(5[56]\d{3}\)", "CHAR(65535)", query)  # half of a UTF-16 pair
    query = re.sub(r"\bNCHAR\(", "CHAR(", query)
    if dialect == "sqlserver":
        before, after = map(re.escape, DECLARED[dialect].is_text.split("{x}", 1))
        is_text = before + r"(t\.\[(?:[^]]|]])*])" + after.replace(re.escape("{x}"), r"\1")
        query = re.sub(is_text, r"TYPEOF(\1) = 'VARCHAR'", query)
        query = re.sub(r" LIKE CONCAT\('%\[', (.*?), '\]%'\)", r" GLOB CONCAT('*[', \1, ']*')", query)
    query = query.replace("AS_DOUBLE(TO_VARIANT(", "AS_DOUBLE((")
    as_double = "CASE WHEN typeof(x) = 'DOUBLE' THEN TRY_CAST(x AS DOUBLE) END"
    return (
        f"CREATE MACRO AS_DOUBLE(x) AS {as_double}; "
        + sqlglot.transpile(query, TRANSLATED[dialect], "duckdb")[0]
    )


@contextmanager
def connect(dialect):
    """A cursor on an empty database."""
    if dialect == "postgresql":
        if not (address := os.environ.get("GAINWOOD_TEST_POSTGRES")):
            pytest.skip("GAINWOOD_TEST_POSTGRES does not give a PostgreSQL connection string")
        with closing(
            psycopg.connect(address, options="-c search_path=pg_temp -c TimeZone=Asia/Tokyo")
        ) as database:
            yield database.cursor()
    elif dialect == "mysql":
        if not (socket := os.environ.get("GAINWOOD_TEST_MYSQL")):
            pytest.skip("GAINWOOD_TEST_MYSQL does not give the socket of a MySQL or MariaDB server")
        with closing(pymysql.connect(unix_socket=socket, user="root", local_infile=True)) as database:
            cursor, name = database.cursor(), f"gainwood_{uuid4().hex}"
            cursor.execute(f"CREATE DATABASE {name} CHARACTER SET utf8mb4")
            database.select_db(name)
            try:
                yield cursor
            finally:
                cursor.execute(f"DROP DATABASE {name}")
    else:
        with closing(
            sqlite3.connect(":memory:") if dialect == "sqlite" else duckdb.connect(config={"threads": 1})
        ) as database:
            yield database.cursor()


@cache
def spark():
    pyspark = pytest.importorskip("pyspark.sql", reason="pyspark is not installed")
    settings = {
        "ui.enabled": "false",
        "driver.host": "127.0.0.1",
        "driver.bindAddress": "127.0.0.1",
        "driver.memory": "4g",
    }
    settings |= {"log.level": "OFF", "sql.session.timeZone": "UTC", "sql.shuffle.partitions": "1"}
    builder = pyspark.SparkSession.builder.master("local")
    return builder.config(map={f"spark.{name}": value for name, value in settings.items()}).getOrCreate()


def in_spark(query, rows, table):
    rows.createOrReplaceTempView(table)
    result = spark().sql(query)
    return result.columns, list(map(tuple, result.collect()))


def module_of(model):
    namespace = {}
    exec(compile(to_python(model), "exported", "exec"), namespace)
    return namespace


def answers(target, model, frame, types=None, **options):
    """Each row's prediction and its probabilities, from "python" or a dialect of SQL."""
    rows = [dict(zip(frame, row, strict=True)) for row in zip(*frame.values(), strict=True)]
    if target == "python":
        module = module_of(model)
        rates = [module["predict_proba"](row) for row in rows] if model.target.has_levels else None
        return [module["predict"](row) for row in rows], rates
    query = to_sql(model, dialect=target, keys=["id"], **options)
    found = sorted(run_sql(target, query, frame | {"id": list(range(len(rows)))}, types=types)[1])
    assert [row[0] for row in found] == list(range(len(rows)))
    return [row[1] for row in found], [row[2:] for row in found]


def assert_agrees(target, model, frame):
    assert_same(model, pa.table(frame), *answers(target, model, frame))


def assert_agrees_on_file(dialect, model, table, path):
    """The file has a column `id` that counts its rows."""
    found = sorted(
        run_on_file(dialect, to_sql(model, dialect=dialect, keys=["id"]), path)[1],
        key=lambda row: int(row[0]),
    )
    assert_same(model, table, [row[1] for row in found], [row[2:] for row in found])


def assert_same(model, table, predictions, rates):
    if model.target.has_levels:
        assert predictions == model.predict(table).tolist()
        np.testing.assert_allclose(rates, model.predict_proba(table), rtol=0, atol=1e-9)
    else:
        np.testing.assert_allclose(predictions, model.predict(table), rtol=1e-12, atol=1e-12)
