"""A model in other languages. An export that runs gives the model's own answers, or is refused."""

import inspect
from importlib import import_module
from typing import Any, Literal, overload

from gainwood.data.table import quoted
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.unwrapping import model_of

# A format such as "sql-check" is written by `to_sql_check` in the module `sql.check`. Only "text" has none.
FORMATS = ("text", "rules", "dot", "sql", "sql-check", "python", "onnx")


@overload
def export(model: Any, format: Literal["onnx"], **options: Any) -> bytes: ...
@overload
def export(
    model: Any, format: Literal["text", "rules", "dot", "sql", "sql-check", "python"], **options: Any
) -> str: ...
@overload
def export(model: Any, format: str, **options: Any) -> str | bytes: ...
def export(model: Any, format: str, **options: Any) -> str | bytes:
    """Write a model as text, rules, Graphviz, SQL, Python or ONNX.

    SQL, Python and ONNX give the model's own labels, and its probabilities within 1e-9. If a format cannot do
    that, the export is refused with the reason.

    Parameters
    ----------
    model : Model or fitted estimator
        What to export.
    format : str
        "text" (the printed model), "rules", "dot", "sql", "sql-check", "python" or "onnx".
    **options
        The format's own options, listed in the notes. Only "dot", "sql" and "sql-check" have any.

    Returns
    -------
    exported : str or bytes
        Bytes for ONNX, and otherwise a string.

    Notes
    -----
    **Rules.** Each leaf becomes a rule in words, and so does an inner node where rows stop. Conditions on one
    column are merged, and sets of levels are written in full. Rules are for reading: thresholds are rounded
    as in the printed tree. Notes at the end say if the model also uses surrogates, shared rows or soft
    thresholds.

    **Dot.** A Graphviz graph with the words and colours of `plot`, so an edge names at most 8 levels. Draw it
    with `dot -Tsvg`. For an ensemble, `member` picks the tree, counting from 1. A rule set is refused.

    **SQL.** One `SELECT`, with a row for each row of your table. Its columns are `prediction` and, for each
    class, `p_CLASS`. The options are:

    - `dialect="sqlite"`: or "duckdb", "postgresql", "mysql", "spark", "bigquery", "snowflake" or "sqlserver".
    - `table="data"` and `schema=None`: the table or view to read. The schema may be `catalog.schema`.
    - `keys=()`: columns to copy to the output. SQL does not keep the order of rows, so match them by a key.
    - `node=False`: add a `node` column, with the number that `apply` gives. It needs a single tree.
    - `reason=False`: add a `reason` column. It needs a single tree or rule set. A reason is the path to the
      row's leaf, or the narrowest rule for its class, followed by the row's missing values. A row that is
      shared among branches gets the path with its largest share.
    - `plain=False`: take each column as it is, which makes a tree one short `CASE`. Numbers and dates must be
      stored as such, missing values as NULL, and levels as they were spelt in training. A column of times is
      still read in full.

    "sql-check" takes `dialect`, `table`, `schema` and `plain`. Its query counts the missing values, unseen
    levels and unreadable cells in that table. With `plain`, the table qualifies if `not_plain` is 0 too.

    **Python.** A module that needs only the standard library. Its `predict(row)` and `predict_proba(row)`
    take a dict by column name. A missing value is None, and a date is a `date`, a `datetime` or ISO text.
    Probabilities are in the order of the module's `CLASSES`. A tree that never shares a row becomes nested
    `if` statements, up to depth 40. Any other model becomes a table and a loop.

    **ONNX.** It needs the `onnx` extra, and a tree or a forest. It covers multiway splits, groups of levels,
    unseen levels, every way of handling missing values, smoothing, costs and regression, at any depth. It
    refuses rule sets, boosted models, soft thresholds, linear leaves and splits on projected columns; export
    those as SQL or Python.

    Each column is an input of the same name, with shape `[rows]`. A column named `prediction` or
    `probabilities` gets an underscore after its name. The input types are:

    - Numbers: double. Missing is NaN, or a number given as `na` in training.
    - Dates: double, in seconds since 1970-01-01 UTC. Missing is NaN, or a date given as `na`.
    - Text levels: string, in any case and spacing that `predict` matches. Any other text is missing, such as
      the empty string. If a text might be a level in rare characters, such as full-width letters, the graph
      fails with `cannot read COLUMN`.
    - Levels that are all numbers or booleans: double, with 1 for true. Missing is NaN.
    - Mixed levels, or integers beyond 2⁵³: string, as Python's `str` writes them. Any text that is not a
      level is missing.

    The output `prediction` has shape `[rows]`, and holds the label in its own type, or the number. A
    classifier also has `probabilities`: doubles of shape `[rows, classes]`, in the order of the JSON list
    `classes` in the metadata.

    The graph uses opset 20, and opset 4 of `ai.onnx.ml`. A forest is one `TreeEnsembleRegressor`. A single
    tree uses plain operators, because ONNX's tree operators cannot share a row among branches. It evaluates
    every split for every row, so send it batches that keep rows times nodes to a few million.

    Examples
    --------
    >>> tree = gainwood.CARTClassifier().fit([[0.1], [0.3]], ["p", "q"])
    >>> module = {}
    >>> exec(gainwood.export(tree, "python"), module)  # or write it to a file, and import that
    >>> module["predict"]({"x0": 0.3})
    'q'
    >>> import numpy, onnxruntime
    >>> session = onnxruntime.InferenceSession(gainwood.export(tree, "onnx"))
    >>> labels, probabilities = session.run(None, {"x0": numpy.array([0.1, 0.3])})
    >>> labels.tolist()
    ['p', 'q']
    """
    model = model_of(model)
    if format not in FORMATS:
        raise GainwoodError(f"there is no export format {format!r}; the formats are {quoted(FORMATS)}")
    module = f"{__name__}.{format.replace('-', '.')}"
    function = f"to_{format.replace('-', '_')}"
    write = _to_text if format == "text" else getattr(import_module(module), function)
    _, *known = inspect.signature(write).parameters
    if unknown := [name for name in options if name not in known]:
        choices = f"its options are {quoted(known)}" if known else "it takes none"
        raise GainwoodError(f"the {format} export has no option {unknown[0]!r}; {choices}")
    try:
        result: str | bytes = write(model, **options)
    except UnicodeEncodeError as error:  # half of a surrogate pair, which only Python's strings can hold
        raise GainwoodError(
            f"{format} cannot hold {error.object[:80]!r}, which is not valid Unicode"
        ) from None
    return result


def _to_text(model: Model) -> str:
    return str(model)
