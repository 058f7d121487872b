"""gainwood predict"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import numpy as np

from gainwood.analysis.new_rows import positive_if_any
from gainwood.analysis.reasons.explaining import Reasons
from gainwood.analysis.shapley import contributing
from gainwood.cli.command import Option
from gainwood.cli.options.common import DataFile, Jobs, ModelFile, Positive, thread_count
from gainwood.cli.options.files import FileOptions
from gainwood.cli.output.console import check_output, emit, note
from gainwood.data import Table
from gainwood.data.cells import Array
from gainwood.data.schema import Level
from gainwood.data.table import quoted
from gainwood.errors import GainwoodError
from gainwood.io.files import read_batches
from gainwood.io.writing import as_text, encoder_for, write_table
from gainwood.model.model import Model, require_single_tree
from gainwood.model.storage.file import load
from gainwood.model.text.conditions import quote
from gainwood.model.text.numbers import counted

Keyed = tuple[Table, dict[str, Array]]

MAX_UNSEEN_LEVELS = 100_000  # of a column, that are remembered for the note
MAX_CELLS = 1 << 22  # rows times classes, predicted at once


def predict(
    model_file: ModelFile,
    data: DataFile,
    options: FileOptions,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="OUT", help="Write to a .csv, .tsv, .csv.gz, .parquet or .xlsx file."
        ),
    ] = None,
    proba: Annotated[
        bool, Option("--proba", help="Add each class's probability, as a column p_CLASS.")
    ] = False,
    reasons: Annotated[
        bool, Option("--reasons", help="Add a column 'reason' that explains each prediction.")
    ] = False,
    node: Annotated[bool, Option("--node", help="Add the number of the node where each row ends.")] = False,
    contributions: Annotated[
        bool,
        Option(
            "--contributions",
            help=(
                "Add each column's SHAP value. It explains the predicted number, or the probability of the"
                " positive class; with three or more classes and no positive one, of the predicted class."
            ),
        ),
    ] = False,
    positive: Positive = None,
    key: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Copy this column, such as an ID, to the output. Repeatable."),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Predict each row of a table, in the same order.

    Example: gainwood predict model.json new.csv --proba -o predictions.csv

    Output
    ------
    UTF-8 CSV with a column "prediction", and one row for each row of DATA. DATA needs only the columns
    that the model uses. They are found by name, and read as they were in training. A level unseen in
    training is treated as missing, and listed in a note.

    File formats
    ------------
    The suffix of -o picks the format.

    .parquet or .pq: classes keep their exact value and type. Classes of mixed types become text.

    .xlsx: up to 1,048,575 rows. Text stays text, and never becomes a formula, link or number. A whole
    number of over 15 digits becomes text, as does a time with a zone or with part of a second.

    .tsv or .tab: tab-separated text. An unknown suffix gives CSV. Add .gz to compress either. Other known
    formats, such as .xls, .ods, .arff, .data, .json and .zip, are refused before the work starts.

    In CSV and TSV, text that a spreadsheet would run, such as =1+1, @SUM(A1) or -2+3, gets a leading
    apostrophe, and a note counts such cells. Other text, such as -ve, @ann or +44 20 7946 0000, is as typed.
    """
    check_output(output, model_file, data)
    if output is not None:
        encoder_for(output)
    model = load(model_file)
    if proba and not model.has_classes:
        raise GainwoodError(f"--proba needs classes, and {model_file} predicts a number")
    if node:
        require_single_tree(model, "--node")
    if contributions:
        contributing.check_exact(model)
    toward = positive_if_any(model, positive)
    totals = _Totals()
    if contributions and toward is not None:
        note(f"note: the contributions are to the probability of {quote(model.target.levels[toward])}")
    n_cells = max(len(model.target.levels), 1) * (len(model.schema.columns) if contributions else 1)

    def answers() -> Iterator[dict[str, Array]]:
        batches = read_batches(data, options.reading(), model.schema, key or (), model.unused_names)
        for table, keys in _in_parts(batches, max(1, MAX_CELLS // n_cells)):
            table = model.reader.read(table, warns=False)  # the notes below count the whole file
            columns = _predictions(model, table, proba, thread_count(jobs))
            if node:
                columns["node"] = model.apply(table, thread_count(jobs))
            if contributions:
                columns |= _contributions(model, table, toward, thread_count(jobs))
            if reasons:
                whys = Reasons(model, table, thread_count(jobs))
                columns["reason"] = np.array([str(why) for why in whys], object)
            if clashes := keys.keys() & columns.keys():
                raise GainwoodError(f"--key {min(clashes)}: the output has a column of that name already")
            totals.add(table)
            yield keys | columns

    if output is None:
        for piece in as_text(answers()):
            emit(piece)
    else:
        write_table(output, answers())
        note(f"Wrote {counted(totals.n_rows, 'prediction', 'predictions')} to {output}")
    if totals.n_blank and model.depth:
        note(
            f"note: {counted(totals.n_blank)} had every input missing, and got the model's"
            " prediction for missing values"
        )
    for name, count in totals.n_unseen.items():
        commonest = [level for level, _ in totals.unseen[name].most_common()]
        note(
            f"note: column {name!r} has a level unseen in training in {counted(count, 'row', 'rows')}, "
            f"taken as missing: {quoted(commonest)}"
        )


@dataclass
class _Totals:
    n_rows: int = 0
    n_blank: int = 0
    n_unseen: Counter[str] = field(default_factory=Counter)
    unseen: dict[str, Counter[Level]] = field(default_factory=dict)

    def add(self, table: Table) -> None:
        self.n_rows += len(table)
        is_blank = np.asarray(np.isnan(table.values).all(axis=1))
        is_blank[[row for cells in table.unseen.values() for row in cells]] = False
        self.n_blank += int(is_blank.sum())
        for index, cells in table.unseen.items():
            name = table.schema.columns[index].name
            self.n_unseen[name] += len(cells)
            if len(self.unseen.setdefault(name, Counter())) < MAX_UNSEEN_LEVELS:
                self.unseen[name].update(cells.values())


def _in_parts(batches: Iterator[Keyed], n_rows: int) -> Iterator[Keyed]:
    for table, keys in batches:
        if len(table) <= n_rows:
            yield table, keys
            continue
        for rows in (slice(start, start + n_rows) for start in range(0, len(table), n_rows)):
            yield table[rows], {name: cells[rows] for name, cells in keys.items()}


def _predictions(model: Model, table: Table, proba: bool, n_threads: int) -> dict[str, Array]:
    columns = {"prediction": model.predict(table, n_threads)}
    if proba:
        chances = model.predict_proba(table, n_threads).T
        columns |= {f"p_{level}": column for level, column in zip(model.target.levels, chances, strict=True)}
    return columns


def _contributions(model: Model, table: Table, toward: int | None, n_threads: int) -> dict[str, Array]:
    found = contributing.contributions(model, table, n_threads=n_threads)
    values = found.values
    bases = found.base_values
    rows = np.arange(len(table))
    if model.has_classes:
        labels = model.answers.decide(table.values, n_threads) if toward is None else toward
        values = values[rows, :, labels]
        bases = bases[rows, labels]
    return {"base_value": bases} | {
        f"contribution_{name}": own for name, own in zip(found.feature_names, values.T, strict=True)
    }
