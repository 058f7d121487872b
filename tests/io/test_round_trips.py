"""Random tables that other libraries write come back with every row and the same values, or are refused."""

import random
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest
from table_rows import rows_of

import gainwood
from gainwood import GainwoodError
from gainwood.io.reading import FILE_MISSING_TEXTS

N_TABLES = 60
NAMES = [
    "name",
    "kind",
    "size",
    "price",
    "region",
    "Total",
    "unit price",
    "a,b",
    "#id",
    "a;b",
    "net\nweight",
    "Name of the firm",
]
PLAIN = ["red", "green", "blue"]
AWKWARD = [
    *[
        "Total",
        "Average",
        "Sum",
        "Mean",
        "Mary Ann Lee",
        "Note: see above",
        "NA",
        "None",
        "a,b",
        "a;b",
        "a|b",
    ],
    *["a\tb", 'say "hi"', '"', "it's", "two\nlines", "#x", "007", "-ve", "(kg)", "class", "string", "é"],
    "one two three four five six",
]
WRITERS = {
    "pandas.csv": lambda frame, path: frame.to_pandas().to_csv(path, index=False),
    "pandas.parquet": lambda frame, path: frame.to_pandas().to_parquet(path),
    "pandas.xlsx": lambda frame, path: frame.to_pandas().to_excel(path, index=False),
    "polars.csv": pl.DataFrame.write_csv,
    "polars.parquet": pl.DataFrame.write_parquet,
    "polars.xlsx": pl.DataFrame.write_excel,
    # DuckDB writes workbooks only with an extension that it must download.
    "duckdb.csv": lambda frame, path: duckdb.from_arrow(frame.to_arrow()).write_csv(path),
    "duckdb.parquet": lambda frame, path: duckdb.from_arrow(frame.to_arrow()).write_parquet(path),
}


def random_column(rng, name, n_rows):
    """The first cell is plain, so that a column of text is never one of numbers such as 007."""
    kind = rng.choice([pl.String, pl.String, pl.Int64, pl.Float64])
    levels = [*PLAIN[: rng.choice([0, 3])], *rng.sample([*AWKWARD, name], rng.choice([1, 3]))]
    if kind == pl.String:
        cells = [rng.choice(PLAIN), *rng.choices(levels, k=n_rows - 2), rng.choice([*AWKWARD, name])]
    else:
        cells = [
            rng.randrange(-50, 5000) / 4 if kind == pl.Float64 else rng.randrange(99) for _ in range(n_rows)
        ]
    return kind, cells


def random_table(seed):
    rng = random.Random(seed)
    n_rows, gap_share = rng.choice([2, 3, 5, 12, 80]), rng.choice([0, 0.1, 0.4, 0.8])
    columns = {name: random_column(rng, name, n_rows) for name in rng.sample(NAMES, rng.randint(1, 5))}
    first, *rest = zip(*(cells for _, cells in columns.values()), strict=True)
    rows = [[None if rng.random() < gap_share else cell for cell in row] for row in rest]
    rows.insert(rng.randrange(len(rows)), list(first))
    for _ in range(rng.choice([0, 1, 3])):
        rows.insert(rng.randint(0, len(rows)), [None] * len(columns))
    return pl.DataFrame(rows, {name: kind for name, (kind, _) in columns.items()}, orient="row")


def expected_rows(frame, path):
    rows = [list(row) for row in frame.rows()]
    if path.endswith(".parquet"):
        return rows
    # Blank rows at the end are no rows. Only pandas marks a lone gap, as "".
    while all(cell is None for cell in rows[-1]) and not (path == "pandas.csv" and frame.width == 1):
        rows.pop()
    rows = [row for row in rows if row != frame.columns or frame.width == 1]  # a repeat of the header
    return [[None if cell in FILE_MISSING_TEXTS else cell for cell in row] for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("path", WRITERS)
def test_a_table_comes_back_whole_or_is_refused(run, path):
    n_read = 0
    for seed in range(N_TABLES):
        frame = random_table(seed)
        WRITERS[path](frame, path)
        try:
            table = gainwood.read_table(path)
        except GainwoodError:
            assert not path.endswith(".parquet"), seed
            continue
        rows = rows_of(table)
        assert (list(table.schema.names), rows) == (frame.columns, expected_rows(frame, path)), seed
        fitted = gainwood.CARTRegressor().fit(table, np.arange(len(rows)))
        fitted.model_.save("m.json")
        run(f"predict m.json {path} -o answers.csv")
        answers = [float(line) for line in Path("answers.csv").read_text().split()[1:]]
        assert answers == fitted.predict(table).tolist(), seed
        n_read += 1
    assert n_read >= 0.8 * N_TABLES
