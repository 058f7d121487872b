"""BigQuery's dialect in ZetaSQL, the analyser and reference engine that BigQuery is built on."""

from datetime import datetime, time, timedelta

import numpy as np
import pytest
from everyone import LABELS, blocks, every_classifier

import gainwood as gw

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("zetasql")]  # which is slow to load
TYPES = [
    "BOOL",
    "INT64",
    "FLOAT64",
    "NUMERIC",
    "BIGNUMERIC",
    "STRING",
    "DATE",
    "DATETIME",
    "TIME",
    "TIMESTAMP",
]
KINDS = {
    "number": (0.1, 0.3),
    "flag": (0, 1),
    "boolean": (False, True),
    "word": ("no", "Straße"),
    "code": ("01000", "02000"),
    "date": (datetime(2020, 1, 1), datetime(2020, 6, 1)),
    "time": (time(9), time(17)),
    "duration": (timedelta(hours=1), timedelta(hours=49)),
}


@pytest.fixture(scope="module")
def prepare():
    """A function that analyses a query on a table with one column `x`, given as a list of expressions."""
    api = pytest.importorskip("zetasql.api", reason="zetasql is not installed")
    types = pytest.importorskip("zetasql.types")
    language = types.LanguageOptions.maximum_features()
    language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
    feature = types.LanguageFeature
    language.enabled_language_features += [
        feature.FEATURE_ANNOTATION_FRAMEWORK,
        feature.FEATURE_COLLATION_SUPPORT,
    ]
    functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
    catalog = api.CatalogBuilder("tests").with_builtin_functions(functions).build()
    options = types.AnalyzerOptions(language_options=language)

    def prepare(query, cells):
        rows = " UNION ALL ".join(f"SELECT {row} AS id, {cell} AS x" for row, cell in enumerate(cells))
        query = f"WITH data AS ({rows}), {query.removeprefix('WITH ')}"
        builder = api.PreparedQuery.builder().set_sql(query).set_analyzer_options(options)
        return builder.set_catalog(catalog).prepare()

    return prepare


def said(prepare, model, cells):
    with prepare(gw.export(model, "sql", dialect="bigquery", keys=["id"]) + " ORDER BY id", cells) as query:
        return "".join(row.cell[1].string_value for row in query.execute().content.table_data.row)


def stump(kind):
    return gw.C45Classifier().fit(blocks(*KINDS[kind], dtype=object), LABELS)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_column_passes_the_analyser_under_each_type(prepare, kind):
    query = gw.export(stump(kind), "sql", dialect="bigquery", reason=True)
    check = gw.export(stump(kind), "sql-check", dialect="bigquery")
    for cell in [*(f"CAST(NULL AS {name})" for name in TYPES), "COLLATE('a', 'und:ci')"]:
        with prepare(query, [cell]) as prepared:
            assert [column.name for column in prepared.columns] == ["prediction", "p_p", "p_q", "reason"]
        with prepare(check, [cell]) as prepared:
            assert len(prepared.columns) == 4


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("number", ["0.1", repr(float(np.nextafter(0.1, 1)))]),
        ("number", ["NUMERIC '0.1'", "NUMERIC '0.3'"]),
        ("flag", ["FALSE", "TRUE"]),
        ("boolean", ["0", "1"]),
        ("word", ["' NO'", "'STRASSE'"]),
        ("code", ["1000", "2000"]),
        ("date", ["DATE '2020-01-01'", "DATE '2020-01-02'"]),
        ("date", ["TIMESTAMP '2020-01-01 01:00:00+01'", "TIMESTAMP '2020-01-01 00:00:01+00'"]),
        ("time", ["TIME '09:00:00'", "TIME '17:00:00'"]),
    ],
)
def test_the_reference_engine_gives_the_models_answers(prepare, kind, cells):
    assert said(prepare, stump(kind), cells) == "pq"


@every_classifier
def test_every_learner_on_booleans(prepare, make):
    assert said(prepare, make().fit(blocks(False, True), LABELS), ["FALSE", "TRUE"]) == "pq"


def test_a_query_over_the_limit_of_1_mb_is_refused():
    rng = np.random.default_rng(0)
    forest = gw.ForestRegressor(n_estimators=20, random_state=0).fit(rng.random((1500, 2)), rng.random(1500))
    with pytest.raises(gw.GainwoodError, match=r"BigQuery allows a query 1,024,000 bytes.*fit a smaller"):
        gw.export(forest, "sql", dialect="bigquery")
