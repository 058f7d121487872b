"""The `Dialect` of each SQL engine."""

import re

from gainwood.data.table import quoted
from gainwood.errors import GainwoodError
from gainwood.exporters.spellings import Ranges, regex_class
from gainwood.exporters.sql.dialect import Dialect, doubled_quotes, groups, without_misreading

NUMBER = "^[[:space:]]*[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?[[:space:]]*$"
DAY = "[0-9]{{4}}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
MOMENT = f"^{DAY}( [0-2]?[0-9]:[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?)?$"
ESCAPES = {"\n": r"\n", "\r": r"\r", "$": r"\u0024"}


def _backslashed(text: str) -> str:
    """Spark would also replace `${name}`, even in a literal."""
    return (
        "'" + re.sub(r"[\\'\n\r]|\$(?=\{)", lambda match: ESCAPES.get(match[0], rf"\{match[0]}"), text) + "'"
    )


def _for_postgresql(text: str) -> str:
    """A literal that means the same whatever standard_conforming_strings is."""
    return "E" + doubled_quotes(text).replace("\\", "\\\\") if "\\" in text else doubled_quotes(text)


def _for_mysql(text: str) -> str:
    """A literal that means the same with NO_BACKSLASH_ESCAPES and without."""
    return f"_utf8mb4 X'{text.encode().hex()}'" if "\\" in text else doubled_quotes(text)


def _for_sql_server(text: str) -> str:
    """A backslash at the end of a line would join it to the next."""
    parts = ["N" + doubled_quotes(part) for part in re.split(r"(?<=\\)(?=[\r\n])", text)]
    return f"CONCAT({', '.join(parts)})" if parts[1:] else parts[0]


def _pattern(dialect: str, ranges: Ranges) -> str:
    return DIALECTS[dialect].long_text(regex_class(ranges))


def _has_any_in_sqlite(text: str, ranges: Ranges) -> str:
    points = [str(ord(character)) for ends in ranges for character in "-".join(dict.fromkeys(ends))]
    characters = " || ".join(f"char({', '.join(part)})" for part in groups(points))
    return f"{text} GLOB '*[' || {characters} || ']*'"


def _has_any_in_postgresql(text: str, ranges: Ranges) -> str:
    pattern = regex_class(ranges, r"\U{:08x}")
    return f"{text} ~ {DIALECTS['postgresql'].long_text(pattern)}"


def _has_any_in_mysql(text: str, ranges: Ranges) -> str:
    """The column's collation may ignore case. The backslashes are the same with NO_BACKSLASH_ESCAPES."""
    pattern = regex_class(ranges, "/x{{{:x}}}")
    literal = DIALECTS["mysql"].long_text(f"(?-i){pattern}")
    return f"{text} REGEXP REPLACE({literal}, '/', CHAR(92 USING utf8mb4))"


def _has_any_in_snowflake(text: str, ranges: Ranges) -> str:
    """Snowflake's patterns have no escapes for characters."""
    parts = (" || '-' || ".join(f"CHR({ord(end)})" for end in dict.fromkeys(ends)) for ends in ranges)
    return f"REGEXP_LIKE({text}, '.*[' || {' || '.join(parts)} || '].*')"


def _has_any_in_sql_server(text: str, ranges: Ranges) -> str:
    """LIKE sees UTF-16, so a character of two units goes by its first."""
    units = dict.fromkeys(
        tuple(int.from_bytes(end.encode("utf-16-be")[:2]) for end in ends) for ends in ranges
    )
    parts = [", '-', ".join(f"NCHAR({end})" for end in dict.fromkeys(ends)) for ends in units]
    characters = ", ".join(f"CONCAT('', {', '.join(part)})" for part in groups(parts))
    return f"{text} LIKE CONCAT('%[', {characters}, ']%')"


def _single_spaced(text: str, pair: str) -> str:
    """For an engine without patterns: each space becomes two marks, and those within a run cancel."""
    marks = pair.format(1, 2)
    within = pair.format(2, 1)
    return f"TRIM(REPLACE(REPLACE(REPLACE({text}, ' ', {marks}), {within}, ''), {marks}, ' '))"


DIALECTS = {
    "sqlite": Dialect(
        title="SQLite",
        as_text="CAST({x} AS TEXT)",
        number="CASE WHEN CAST({x} AS NUMERIC) = {x} THEN CAST({x} AS REAL) END",
        # The fraction is read apart, since the date functions keep only milliseconds.
        epoch="CASE WHEN substr({text}, 20) NOT GLOB '*[^.0-9]*' THEN (strftime('%s', substr({text}, 1, 19))"
        " * 1000000 + round(substr({text}, 20) * 1000000)) / 1000000.0 END",
        fail="json_extract('0', {text})",
        is_text="typeof({x}) = 'text'",
        tidy=_single_spaced(
            "REPLACE(REPLACE(REPLACE(REPLACE({text}, char(9), ' '), char(10), ' '), char(13), ' '),"
            " char(160), ' ')",
            "char({}, {})",
        ),
        has_any=_has_any_in_sqlite,
        day="{text}",
        finite=without_misreading,
        infinity="9e999",
        extremes=("MIN({})", "MAX({})"),
        barrier="LIMIT -1 OFFSET 0",
        bad_name="(?!)",
        max_name_bytes=10**6,
        max_columns=2000,
        max_nodes=50_000,
        max_sharing_nodes=150,  # each costs every row, where a recursive query follows only its paths
    ),
    "duckdb": Dialect(
        title="DuckDB",
        as_text="CAST({x} AS TEXT)",
        number="NULLIF(TRY_CAST({text} AS DOUBLE), 'NaN')",
        quick_number=(
            "typeof({x}) SIMILAR TO 'DOUBLE|.*INT(EGER)?'",
            "NULLIF(TRY_CAST({x} AS DOUBLE), 'NaN')",
        ),
        epoch="epoch_us(TRY_CAST({text} AS TIMESTAMP)) / 1e6",
        fail="error({text})",
        is_text="typeof({x}) SIMILAR TO '(?s)VARCHAR.*|ENUM.*|UUID'",
        tidy=r"trim(regexp_replace({text}, '[\s\pZ]+', ' ', 'g'))",
        has_any=lambda text, ranges: f"regexp_matches({text}, {_pattern('duckdb', ranges)})",
        exact='{text} COLLATE "C"',
        interval="epoch(TRY_CAST({text} AS INTERVAL))",
        is_real="typeof({x}) = 'FLOAT'",
        reads_decimal=True,
        orders_nan=True,
        max_name_bytes=10**6,
        max_nodes=20_000,
        max_sharing_nodes=500,  # each takes a column, and planning 3,000 columns takes a minute
    ),
    "postgresql": Dialect(
        title="PostgreSQL",
        as_text="CAST({x} AS text)",
        number=f"CASE WHEN {{text}} ~ '{NUMBER}|^-?Infinity$' THEN CAST({{text}} AS float8) END",
        epoch=f"CASE WHEN {{text}} ~ '{MOMENT}'"
        " THEN CAST(EXTRACT(EPOCH FROM CAST({text} AS timestamp)) AS float8) END",
        fail="CAST({text} AS float8)",
        is_text="CAST(pg_typeof({x}) AS text)"
        " !~ '^(smallint|integer|bigint|numeric|real|double |boolean|date$|time)'",
        tidy=r"trim(regexp_replace({text}, E'[\\s\\u00a0]+', ' ', 'g'))",
        exact='{text} COLLATE "C"',
        interval="CASE WHEN {text} ~ '^([+-]?[0-9]+ (day|mon|year)s? ?)*([+-]?[0-9]+:[0-5][0-9][0-9:.]*)?$'"
        " THEN CAST(EXTRACT(EPOCH FROM CAST({text} AS interval)) AS float8) END",
        is_real="pg_typeof({x}) = CAST('real' AS regtype)",
        reads_decimal=True,
        orders_nan=True,
        has_any=_has_any_in_postgresql,
        literal=_for_postgresql,
        finite=lambda value: f"{repr(value).removesuffix('.0')}::float8",
        infinity="'Infinity'::float8",
        barrier="OFFSET 0",
        max_name_bytes=63,
        names_have_case=True,
        max_columns=1600,
        max_nodes=5000,
    ),
    "mysql": Dialect(
        title="MySQL",
        # Only in a BIT column are the bytes the number itself, and not its digits.
        as_text="CONVERT(IF(CHARSET({x}) = 'binary' AND LENGTH({x}) <= 8"
        " AND CONV(HEX(CONCAT({x})), 16, 10) = {x} + 0, {x} + 0, CONCAT({x})) USING utf8mb4)",
        number=f"CASE WHEN {{text}} REGEXP '{NUMBER}' THEN {{x}} + 0e0 END",
        epoch=f"CASE WHEN {{text}} REGEXP '{MOMENT}'"
        " THEN TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {text}) / 1e6 END",
        fail="EXP(1000 + LENGTH({text}))",  # the overflow's message quotes this
        is_text="CHARSET({x}) <> 'binary'",
        tidy="TRIM(REGEXP_REPLACE({text}, '[[:space:]]+', ' '))",
        has_any=_has_any_in_mysql,
        exact="CAST({text} AS BINARY)",
        plain_text="CAST(CONVERT({x} USING utf8mb4) AS BINARY)",
        is_real="CHARSET({x}) = 'binary' AND {x} = CAST({x} AS FLOAT)",
        quotes="``",
        literal=_for_mysql,
        infinity="1.7976931348623157e308",
        concatenation=("CONCAT({})", ", "),
        values=("SELECT {}", "\nUNION ALL SELECT "),
        barrier="LIMIT 18446744073709551615",
        bad_name=r"^$|^ | $|[\U00010000-\U0010ffff]",
        max_name_bytes=192,
        max_columns=1000,
        max_nodes=50_000,
    ),
    "spark": Dialect(
        title="Spark",
        as_text="CAST({x} AS STRING)",
        number="NULLIF(TRY_CAST({text} AS DOUBLE), DOUBLE('NaN'))",
        epoch="timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01',"
        " TRY_CAST({text} AS TIMESTAMP_NTZ)) / 1e6",
        fail="raise_error({text})",
        is_text="typeof({x}) RLIKE 'string|char'",
        tidy=r"trim(regexp_replace({text}, '[\\s\\p{{Z}}]+', ' '))",
        has_any=lambda text, ranges: f"{text} RLIKE {_pattern('spark', ranges)}",
        # Only the zone in which the table was loaded could tell what such a cell first said.
        zone_guard="CASE WHEN typeof({x}) = 'timestamp'"
        " AND current_timezone() NOT RLIKE '^((Etc/)?(UTC|GMT)|Z|[+]00:00)$'"
        " THEN raise_error('to read a TIMESTAMP, first SET TIME ZONE \\'UTC\\'') ELSE {text} END",
        interval="CAST(CAST(TRY_CAST({text} AS INTERVAL DAY TO SECOND) AS DECIMAL(24, 6)) AS DOUBLE)",
        is_real="typeof({x}) = 'float'",
        reads_decimal=True,
        orders_nan=True,
        quotes="``",
        literal=_backslashed,
        has_escapes=True,
        bad_name=r"^$|\$\{",
    ),
    "bigquery": Dialect(
        title="BigQuery",
        as_text="COLLATE(CAST({x} AS STRING), '')",
        # By its text, since even SAFE_CAST refuses a query that would cast a BOOL or a DATE to a number.
        number="IF(IS_NAN(SAFE_CAST({text} AS FLOAT64)), NULL, SAFE_CAST({text} AS FLOAT64))",
        epoch="UNIX_MICROS(SAFE_CAST({text} || '+00' AS TIMESTAMP)) / 1e6",
        fail="ERROR({text})",
        is_text="TYPEOF({x}) IN ('STRING', 'VARCHAR')",
        tidy=r"TRIM(REGEXP_REPLACE({text}, r'[\s\pZ]+', ' '))",
        has_any=lambda text, ranges: f"REGEXP_CONTAINS({text}, {_pattern('bigquery', ranges)})",
        quotes="``",
        literal=_backslashed,
        has_escapes=True,
        infinity="CAST('inf' AS FLOAT64)",
        bad_name=r'^$|[!"$()*,./;?@\[\\\]^`{}~\n\r]',
        max_name_bytes=300,
        max_query_bytes=1_024_000,
    ),
    "snowflake": Dialect(
        title="Snowflake",
        as_text="COLLATE(CAST({x} AS VARCHAR), '')",  # its patterns refuse a collated text
        # A BOOLEAN or a DATE cannot be cast to a number, and a FLOAT's text lacks digits.
        number="NULLIF(COALESCE(AS_DOUBLE(TO_VARIANT({x})), TRY_CAST({text} AS DOUBLE)), 'NaN')",
        epoch="DATE_PART(EPOCH_MICROSECOND, TRY_CAST({text} AS TIMESTAMP_NTZ)) / CAST(1000000 AS DOUBLE)",
        fail="CAST({text} AS DOUBLE)",
        tidy=r"TRIM(REGEXP_REPLACE(REPLACE({text}, CHR(160), ' '), '\\s+', ' '))",
        is_text="SYSTEM$TYPEOF({x}) LIKE 'VARCHAR%'",
        has_any=_has_any_in_snowflake,
        literal=_backslashed,
        has_escapes=True,
        finite=lambda value: f"'{value!r}'::DOUBLE",
        infinity="'inf'::DOUBLE",
        orders_nan=True,
        names_have_case=True,
    ),
    "sqlserver": Dialect(
        title="SQL Server",
        as_text="CAST({x} AS NVARCHAR(4000)) COLLATE Latin1_General_100_BIN2",
        number="CASE WHEN TRIM({text}) NOT IN ('', '+', '-', '.', 'NaN', 'nan')"
        " THEN TRY_CAST({x} AS DOUBLE PRECISION) END",
        epoch="DATEDIFF_BIG(MICROSECOND, CAST('1970-01-01' AS DATETIME2),"
        " TRY_CAST({text} AS DATETIME2)) / 1e6",
        fail="CAST({text} AS INT)",
        tidy=_single_spaced(
            "TRANSLATE({text}, CONCAT(CHAR(9), CHAR(10), CHAR(13), NCHAR(160)), '    ')",
            "CONCAT(CHAR({}), CHAR({}))",
        ),
        # Only a text has the same bytes as its text. SQL_VARIANT_PROPERTY refuses a VARCHAR(MAX).
        is_text="CAST({x} AS VARBINARY(16)) IN (CAST(CAST({x} AS VARCHAR(99)) AS VARBINARY(16)),"
        " CAST(CAST({x} AS NVARCHAR(99)) AS VARBINARY(16)))",
        has_any=_has_any_in_sql_server,
        is_real="TRY_CAST({x} AS DOUBLE PRECISION) = TRY_CAST({x} AS REAL)",
        plain_text="{x} COLLATE Latin1_General_100_BIN2",
        day="CAST({text} AS DATE)",
        quotes="[]",
        literal=_for_sql_server,
        infinity="1.7976931348623157e308",
        truths=("0", "1"),
        concatenation=("CONCAT({})", ", "),
        extremes=(  # LEAST and GREATEST came only in 2022
            "(SELECT MIN(v) FROM (VALUES {}) AS operands(v))",
            "(SELECT MAX(v) FROM (VALUES {}) AS operands(v))",
        ),
        operand="({})",
        length="LEN",
        max_name_bytes=128,
        max_columns=4096,
        max_case_depth=10,
    ),
}
ALIASES = {"postgres": "postgresql", "mariadb": "mysql"}


def dialect_named(name: str) -> Dialect:
    if ALIASES.get(name, name) not in DIALECTS:
        raise GainwoodError(f"dialect must be one of {quoted([*DIALECTS])}, not {name!r}")
    return DIALECTS[ALIASES.get(name, name)]
