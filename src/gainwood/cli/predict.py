"""gainwood predict"""

import csv
import io
import re
from pathlib import Path
from typing import Annotated, Any

from gainwood.analysis.reasons import Reasons
from gainwood.cli.command import Option
from gainwood.cli.console import check_output, emit, note
from gainwood.cli.options import DataFile, Jobs, ModelFile, thread_count
from gainwood.data import Table, read_table, write_atomically
from gainwood.data.matching import NUMBER
from gainwood.data.table import quoted
from gainwood.errors import GainwoodError
from gainwood.model.file import load
from gainwood.model.model import Model
from gainwood.model.text import counted


def predict(
    model_file: ModelFile,
    data: DataFile,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT.csv", help="Write here, not to standard output."),
    ] = None,
    proba: Annotated[
        bool, Option("--proba", help="Add each class's probability, as a column p_CLASS.")
    ] = False,
    reasons: Annotated[bool, Option("--reasons", help="Add why, in words, as a column reason.")] = False,
    jobs: Jobs = None,
) -> None:
    """Predict each row of a table, as CSV in the same order.

    Example: gainwood predict model.json new.csv --proba -o predictions.csv
    """
    check_output(output, model_file, data)
    model = load(model_file)
    if proba and not model.target.has_levels:
        raise GainwoodError(f"--proba needs classes, and {model_file} predicts a number")
    table = read_table(data, schema=model.schema)
    columns = _predictions(model, table, proba, thread_count(jobs))
    if reasons:
        columns["reason"] = [spreadsheet_safe(str(why)) for why in Reasons(model, table, thread_count(jobs))]
    result = _as_csv(columns)
    if output is None:
        emit(result)
    else:
        write_atomically(output, result)
        note(f"Wrote {counted(len(table), 'prediction', 'predictions')} to {output}")
    for index, cells in table.unseen.items():
        levels = quoted([*dict.fromkeys(cells.values())])
        note(
            f"note: column {table.schema.columns[index].name!r} has a level unseen in training in "
            f"{counted(len(cells), 'row', 'rows')}, taken as missing: {levels}"
        )


def _predictions(model: Model, table: Table, proba: bool, n_threads: int) -> dict[str, list[Any]]:
    predictions = model.predict(table, n_threads).tolist()
    written = {level: spreadsheet_safe(level) for level in model.target.levels if isinstance(level, str)}
    columns = {"prediction": [written.get(label, label) for label in predictions]}
    if proba:
        chances = model.predict_proba(table, n_threads).T.tolist()
        columns |= {f"p_{level}": column for level, column in zip(model.target.levels, chances, strict=True)}
    return columns


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. Numbers and bare signs cannot be run."""
    runs = re.match(r"\s*[=+@-]", text) and not re.fullmatch(rf"[=+@-]+|{NUMBER}", text)
    return f"'{text}" if runs else text


def _as_csv(columns: dict[str, list[Any]]) -> bytes:
    # The writer quotes a carriage return only if its own line ends have one.
    has_return = any("\r" in text for text in [*columns, *map(str, set(columns["prediction"]))])
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\r\n" if has_return else "\n")
    writer.writerow(columns)
    writer.writerows(zip(*columns.values(), strict=True))
    return buffer.getvalue().encode()
