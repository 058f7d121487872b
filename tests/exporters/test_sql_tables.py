"""SQL on the user's own table, whichever types its loader chose, and SQL that a person can read."""

import csv
import re
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sqlglot
from everyone import CLASSIFIERS, LABELS, blocks, every_classifier
from exporters.engines import (
    DIALECTS,
    ENGINES,
    answers,
    assert_agrees_on_file,
    assert_same,
    connect,
    fetched,
    run_on_file,
    run_sql,
    spark,
)

import gainwood as gw

pytestmark = pytest.mark.slow
in_sql = pytest.mark.parametrize("dialect", DIALECTS)
in_engines = pytest.mark.parametrize("dialect", ENGINES)
PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"


def stump(low, high, **settings):
    """It says p for `low`, q for `high` and r for a gap."""
    X = pd.DataFrame({"x": pd.Series([low] * 5 + [high] * 5 + [None] * 5, dtype=object)})
    return gw.ID3Classifier(**settings).fit(X, list("pppppqqqqqrrrrr")).model_


def said(dialect, model, cells, kind=None):
    return "".join(answers(dialect, model, {"x": cells}, {"x": kind} if kind else None)[0])


@in_sql
@pytest.mark.parametrize(
    ("levels", "cells", "expected"),
    [
        (("no", "yes"), [False, True, None], "pqr"),
        (("FALSE", "TRUE"), [False, True], "pq"),
        ((False, True), [0.0, 1.0], "pq"),
        ((False, True), ["no", "TRUE", "maybe"], "pqr"),
        (("01000", "02000"), [1000, 2000, 3000], "pqr"),
        (("1", "2"), [1.0, 2.0, 2.5], "pqr"),
        ((1, 2), ["1", "2.0", "three", "NA"], "pqrr"),
        (("2024-01-01", "2024-06-01"), [datetime(2024, 1, 1), datetime(2024, 6, 1)], "pq"),
        (("red", "sea green"), ["red\t", " Sea\xa0green", "blue", "", "NA"], "pqrrr"),
        (("a", "A"), ["a", "A", " A", "á"], "pqqr"),
        (("na", "b"), ["na", "NA", "Na"], "prp"),
    ],
)
def test_levels_under_any_type(dialect, levels, cells, expected):
    assert said(dialect, stump(*levels, categorical_features=["x"]), cells) == expected


@in_sql
def test_a_code_without_its_zero_is_another_text(dialect):
    assert said(dialect, stump("01000", "02000"), ["01000", "2000"]) == "pr"


@pytest.mark.parametrize("kind", ["bit(1)", "bit(8)", "bit(64)", "tinyint(1)"])
@every_classifier
def test_a_bit_column_in_mysql(make, kind):
    for low, high in [(False, True), (0, 1), ("no", "yes"), *[(5, 49)] * (kind == "bit(8)")]:
        model = make().fit(blocks(low, high), LABELS).model_
        cells = [5, 49] if low == 5 else [False, True]
        assert_same(model, pd.DataFrame({"x": cells}), *answers("mysql", model, {"x": cells}, {"x": kind}))


def test_mysql_can_store_the_result_in_strict_mode():
    for model in (stump("red", "blue"), stump(1, 30)):
        with connect("mysql") as database:
            database.execute("CREATE TABLE data (x text)")
            database.execute("INSERT INTO data VALUES ('NA')")
            database.execute(f"CREATE TABLE scored AS {gw.export(model, 'sql', dialect='mysql')}")
            assert fetched("mysql", database, "SELECT prediction FROM scored")[1] == [("r",)]


def fitted_on_cells(path, low, high, make=gw.CARTClassifier, **options):
    path.write_text("x;y\n" + f"{low};p\n" * 10 + f"{high};q\n" * 10, encoding="utf-8")
    table = gw.read_table(path, **options)
    return make().fit(table.drop("y"), table["y"]).model_


@in_sql
@pytest.mark.parametrize("kind", ["float8", "decimal(12, 3)"])
@pytest.mark.parametrize(("low", "high"), [("1.234,5", "2.345,5"), ("1.234,00 €", "2.345,00 €")])
def test_numbers_with_a_decimal_comma_in_training_and_a_numeric_type_in_the_table(
    dialect, kind, low, high, tmp_path
):
    model = fitted_on_cells(tmp_path / "t.csv", low, high)
    assert said(dialect, model, [12.0, 1234.0, 1234.5, 2345.5, 3000.125], kind) == "pppqq"
    assert said(dialect, model, [low, high, "2.400", "12"]) == "pqqp"


@in_sql
def test_a_fraction_is_unreadable_where_a_loader_may_have_misread_the_thousands(dialect, tmp_path):
    assert said(dialect, fitted_on_cells(tmp_path / "t.csv", "1,5", "1.234,5"), [1.2]) == "p"
    with pytest.raises(Exception, match=r"cannot read x|JSON path error"):
        said(dialect, fitted_on_cells(tmp_path / "t.csv", "1.200", "3.400", decimal=","), [3.4])


@in_sql
@pytest.mark.parametrize(
    ("low", "high", "code"), [("01/02/2020", "25/06/2020", "31/12/2099"), ("1,5", "7,5", "99,9")]
)
def test_a_code_for_missing_in_the_files_own_notation(dialect, low, high, code, tmp_path):
    model = fitted_on_cells(tmp_path / "t.csv", low, high, gw.C45Classifier, na=[code])
    assert answers(dialect, model, {"x": [high, code]})[1] == [(0, 1), (0.5, 0.5)]


def test_sql_server_gets_no_function_that_came_after_2017():
    X, y = blocks(1, 2), ["p"] * 9 + ["q"] * 11
    for make in CLASSIFIERS.values():
        query = gw.export(make().set_params(costs={"p": 2}).fit(X, y), "sql", dialect="sqlserver")
        assert not re.search(r"\b(GREATEST|LEAST)\(", query)


def test_snowflake_casts_no_cell_to_a_number_and_gives_patterns_no_collated_text():
    for model in (stump(False, True), stump(0, 1), stump("no", "yes")):
        tree = sqlglot.parse_one(gw.export(model, "sql", dialect="snowflake"), "snowflake")
        cells = [column for column in tree.find_all(sqlglot.exp.Column) if column.table == "t"]
        casts = {cell.parent.parent.sql("snowflake") for cell in cells if cell.parent.key.endswith("cast")}
        assert casts == {"""COLLATE(CAST(t."x" AS VARCHAR), '')"""}


@pytest.mark.parametrize(
    ("dialect", "kind"),
    [
        ("sqlite", "text COLLATE NOCASE"),
        ("duckdb", "text COLLATE NOCASE"),
        ("spark", "string COLLATE UTF8_LCASE"),
    ],
)
def test_a_case_blind_collation(dialect, kind):
    assert said(dialect, stump("a", "A"), ["a", "A"], kind) == "pq"


@in_sql
@pytest.mark.parametrize("values", [(0.1, 0.3), (np.pi, 4.0), (np.e, 3.0), (12345.67, 12345.68)])
def test_a_threshold_on_a_column_of_4_byte_floats(dialect, values):
    if dialect in ("bigquery", "snowflake"):
        pytest.skip("it has no 4-byte floats")
    model = gw.C45Classifier().fit(blocks(*values), LABELS).model_
    assert said(dialect, model, list(values), "real") == "pq"


@in_sql
def test_sql_reads_numbers_stored_as_text(dialect):
    assert said(dialect, stump(1, 30), [" 2 ", "3e1", "NA", "", "?", None]) == "pqrrrr"
    assert said(dialect, stump(0, 1), [False, True]) == "pq"


@in_sql
def test_sql_reads_dates_stored_as_text(dialect):
    model = stump(datetime(2020, 1, 1), datetime(2020, 1, 1, 1))  # parted at half past midnight
    texts = ["2020/01/01", "2020-01-01 01:30+01", "2020-01-01T01:30:01+0100", "2020-01-01 06:00:00.5 +05:30"]
    assert said(dialect, model, [*texts, "2019-12-31 21:00:00-03:30", "2020-01-01T00:31Z", "NA"]) == "ppqqpqr"


def test_sql_reads_a_timestamp_with_a_zone():
    model = stump(datetime(2020, 1, 1), datetime(2020, 1, 1, 1))
    for dialect in ("duckdb", "postgresql"):
        assert (
            said(dialect, model, ["2020-01-01 00:30:00+00", "2020-01-01 00:31:00+00"], "timestamptz") == "pq"
        )


def test_spark_reads_a_zoned_timestamp_only_in_utc():
    model = stump(datetime(2020, 1, 1), datetime(2020, 1, 1, 1))
    cells, kind = ["2020-01-01 00:30:00+00", "2020-01-01 00:31:00+00"], "timestamp_ltz"
    assert said("spark", model, cells, kind) == "pq"
    spark().conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        with pytest.raises(Exception, match="first SET TIME ZONE 'UTC'"):
            said("spark", model, cells, kind)
    finally:
        spark().conf.set("spark.sql.session.timeZone", "UTC")


@pytest.mark.parametrize("dialect", ["duckdb", "postgresql", "spark"])
def test_sql_reads_an_interval_as_seconds(dialect):
    model = stump(timedelta(hours=1), timedelta(hours=49))  # parted at 25 hours
    if dialect == "spark":
        cells, kind = ["1 01:00:00", "1 01:00:01"], "interval day to second"
    else:
        cells, kind = ["1 day 01:00:00", "25:00:01"], "interval"
    assert said(dialect, model, cells, kind) == "pq"


@in_sql
@pytest.mark.parametrize(
    ("known", "cell"),
    [
        ((1, 3000), "2,450"),
        ((1, 3000), "$2450"),
        ((1, 3000), "12 kg"),
        ((datetime(2020, 1, 1), datetime(2020, 6, 1)), "01/02/2020"),
        ((datetime(2020, 1, 1), datetime(2020, 6, 1)), "2020-01-01 soon"),
        (("blue", "red"), 1),
        (("7", "007"), 7),
    ],
)
def test_an_unreadable_cell_gets_no_answer(dialect, known, cell):
    model = stump(*known)
    with pytest.raises(Exception, match=r"cannot read x|JSON path error"):
        said(dialect, model, [cell])
    check = gw.export(model, "sql-check", dialect=dialect)
    assert run_sql(dialect, check, {"x": [cell]})[1] == [("x", 0, 0, 1)]


@in_sql
def test_the_check_counts_each_tested_column(dialect):
    X = pd.DataFrame({"n": [1, 1, 2, 2], "kind": list("abab"), "unused": 0})
    model = gw.ID3Classifier().fit(X, list("pqrs")).model_
    frame = {"n": ["1", None, "NA", "oops", "2"], "kind": ["a", "B", "c", "c", ""]}
    names, rows = run_sql(dialect, gw.export(model, "sql-check", dialect=dialect), frame)
    assert names == ["column", "gaps", "unseen", "unreadable"]
    assert sorted(rows) == [("kind", 1, 2, 0), ("n", 2, 0, 1)]
    leaf = gw.ID3Classifier().fit(X, list("pppp")).model_
    assert run_sql(dialect, gw.export(leaf, "sql-check", dialect=dialect), frame)[1] == []


SPELLINGS = {
    'R&D <"net"> `%s`': lambda x: repr(float(np.exp(x))),
    "order": lambda x: f"${abs(x) * 2000:,.2f}",
    "share": lambda x: f"{abs(x) * 10:.1f}%",
    "größe": lambda x: f"{x:.2f}".replace(".", ","),
    "two words": lambda x: ["o'k", "a,b", "É", "é", "back\\slash", "${x}", 'say "hi"'][int(abs(x) * 3) % 7],
    "member": lambda x: "yes" if x > 0 else "no",
    "zip": lambda x: f"0{int(abs(x) * 2)}000",
    "day": lambda x: f"{datetime(2024, 6, 1) + timedelta(days=60 * x):%d/%m/%Y}",
    "when": lambda x: f"{datetime(2024, 6, 1) + timedelta(hours=9 * x):%Y-%m-%dT%H:%M:%S}+0100",
    "clock": lambda x: f"{datetime(2024, 6, 1, 12) + timedelta(hours=3 * x):%H:%M}",
    "month": lambda x: f"{datetime(2024, 6, 1) + timedelta(days=200 * x):%Y-%m}",
}


@in_engines
@pytest.mark.parametrize("seed", range(len(CLASSIFIERS)))
def test_the_table_that_an_engines_own_loader_makes(dialect, seed, tmp_path):
    rng, path = np.random.default_rng(seed), tmp_path / "t.csv"
    names = [list(SPELLINGS)[(seed + 3 * k) % len(SPELLINGS)] for k in range(4)]
    values = rng.normal(size=(120, 4))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", *names])
        for number, row in enumerate(values.tolist()):
            cells = (SPELLINGS[name](x) for name, x in zip(names, row, strict=True))
            writer.writerow([number, *(["", "NA"][seed % 2] if rng.random() < 0.05 else x for x in cells)])
    table = gw.read_table(path, ignore=["id"], case="keep")
    y = np.where(np.abs(values).sum(axis=1) + values.sum(axis=1) > 3, "p", "q")
    assert_agrees_on_file(dialect, list(CLASSIFIERS.values())[seed]().fit(table, y).model_, table, path)


@in_sql
@pytest.mark.parametrize("estimator", [gw.C50Classifier(), gw.CARTClassifier(max_leaf_nodes=8)])
def test_a_small_tree_is_short(dialect, estimator):
    table = gw.read_table(PENGUINS)
    tree = estimator.fit(table.drop("species"), table["species"])
    query = gw.export(tree, "sql", dialect=dialect)
    assert tree.get_n_leaves() == 8
    assert len(" ".join(query.split())) < 13_000
    assert "RECURSIVE" not in query


@in_sql
@pytest.mark.parametrize("estimator", [gw.C50Classifier(), gw.ID3Classifier()])
def test_node_numbers_are_those_of_apply(dialect, estimator, tmp_path):
    copy = Path(tmp_path, "penguins.csv")
    copy.write_bytes(PENGUINS.read_bytes())
    table = gw.read_table(PENGUINS)
    tree = estimator.fit(table.drop("species"), table["species"])
    names, rows = run_on_file(dialect, gw.export(tree, "sql", dialect=dialect, node=True), copy)
    assert names == ["prediction", "p_Adelie", "p_Chinstrap", "p_Gentoo", "node"]
    assert [row[-1] for row in rows] == tree.apply(table).tolist()


def test_a_schema_and_what_has_no_node():
    model = stump(1, 2)
    assert (
        run_sql("duckdb", gw.export(model, "sql", dialect="duckdb", schema="memory.main"), {"x": [2]})[1][0][
            0
        ]
        == "q"
    )
    assert "FROM [my ]]s].[a.b] AS t" in gw.export(
        model, "sql-check", dialect="sqlserver", schema="my ]s", table="a.b"
    )
    with pytest.raises(gw.GainwoodError, match="node number needs a single tree"):
        gw.export(gw.C50Classifier(rules=True).fit(blocks(1, 2), LABELS), "sql", node=True)


@pytest.mark.parametrize(
    ("dialect", "ran"),
    [
        ("sqlite", "SQLite, on a copy of the rows$"),
        ("duckdb", "DuckDB, on the table that its own loader made"),
        ("snowflake", "SQLite.*; Snowflake is not available, so its own dialect was not run"),
    ],
)
def test_verify_says_what_it_ran(run, dialect, ran):
    run("fit penguins.csv -t species -a c50 -o m.json")
    report = run(f"export m.json -f sql --dialect {dialect} --verify penguins.csv").err
    assert re.search(f"^0 of 344 answers differ from the model's in {ran}", report)


def test_verify_reports_a_cell_that_the_query_cannot_read(run):
    blocks("a", "b").assign(y=LABELS).to_csv("t.csv", index=False)
    run("fit t.csv -t y -o m.json")
    Path("new.csv").write_text("x,y\nｂ,q\nb,q\n", encoding="utf-8")
    assert "cannot read x: ｂ" in run("export m.json -f sql --dialect duckdb --verify new.csv", 1).err
