"""gainwood fit --scheduler: CART on Parquet files that a Dask cluster reads."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import partial
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from gainwood.arrays import Floats
from gainwood.cli.command import Option, Options
from gainwood.cli.options.algorithms import CART_EXTRAS, CART_PRUNING, CART_SIZES, Settings
from gainwood.cli.options.identifying import row_identifiers
from gainwood.cli.options.params import annotation_of
from gainwood.cli.options.training import TrainingFile, check_inputs, few_values, look_like_classes
from gainwood.cli.output.console import note, progress_bar
from gainwood.cli.output.overview import Overview
from gainwood.data import Column, Table
from gainwood.data.cells import Cells
from gainwood.data.convert import assemble
from gainwood.data.schema import Kind
from gainwood.data.spellings import differ_in_case, merge_key
from gainwood.data.table import find_column
from gainwood.data.target import target_cells
from gainwood.errors import GainwoodError
from gainwood.io.files import naming
from gainwood.io.reading import Reading
from gainwood.learners.params import MAX_BINS
from gainwood.model.model import Model

if TYPE_CHECKING:
    from gainwood.distributed.parquet import Part
    from gainwood.distributed.partitions import Rows

USUAL_DEPTH = 10
NAME_CLASSES = ("costs", "class_weight")
SECONDS_TO_CONNECT = 10
FIRST_ROWS = 100_000  # of the first file, which tell whether a column names the rows


@dataclass(frozen=True)
class ClusterOptions:
    scheduler: Annotated[
        str | None,
        Option(
            help=(
                "Grow CART on the Dask cluster at this address, such as tcp://HOST:8786. 'local'"
                " starts one on this machine's loopback, with a worker for each core or --jobs."
            ),
            metavar="ADDRESS",
            panel="Cluster",
        ),
    ] = None
    given: Annotated[Mapping[str, Any], Options({"max_bins": annotation_of(MAX_BINS, MAX_BINS.flags[0])})] = (
        field(default_factory=dict)
    )

    def __post_init__(self) -> None:
        if self.given and self.scheduler is None:
            raise GainwoodError("--max-bins needs --scheduler: on one machine no column is binned")


def local_files(data: Path) -> list[Path]:
    """Those that a pattern or a folder stands for."""
    pattern = str(data / "**" if data.is_dir() else data)
    return [Path(name) for name in glob(pattern, recursive=True)]  # noqa: PTH207


def fit_on_cluster(
    file: TrainingFile, settings: Settings, options: ClusterOptions, n_workers: int
) -> tuple[Model, Overview]:
    try:
        from gainwood.distributed.cluster import survey_rows
        from gainwood.distributed.learner import DistributedCART
    except ImportError as error:
        raise GainwoodError(f"--scheduler: {error}") from None
    file.check_target()
    for flag, value in (
        ("--ordered", file.ordered),
        ("--group", file.group),
        ("--time", file.time),
        ("--exposure", file.exposure),
        ("--event", file.event),
    ):
        if value:
            raise GainwoodError(f"--scheduler cannot be used with {flag}")
    if settings.algorithm not in (None, "cart"):
        raise GainwoodError(f"--scheduler grows only cart, not --algorithm {settings.algorithm}")
    settings = _with_a_size(replace(settings, algorithm="cart"))
    max_bins = DistributedCART(**options.given).max_bins

    def learner_for(settings: Settings, target: Column) -> DistributedCART:
        if settings.needs_positive(target):
            raise GainwoodError("--scheduler needs --positive, to name the class whose rate rises or falls")
        cart = settings.learner(target)
        return DistributedCART(
            max_bins=max_bins, **{each.name: getattr(cart, each.name) for each in fields(cart)}
        )

    with _connected(str(options.scheduler), n_workers) as client, naming(file.data), _reading_parquet():
        rows, guessed = _rows_of(file, client)
        # Refuse an option before every file is read, and so before the classes are known.
        kind: Kind = "number" if rows.task == "regression" else "category"
        given = {name: value for name, value in settings.given.items() if name not in NAME_CLASSES}
        learner_for(replace(settings, given=given), Column(str(file.target), kind))
        survey = survey_rows(client, rows, max_bins)
        for column in (*survey.schema.columns, survey.target):
            _check_spellings(column, file.options.case)
        learner = learner_for(settings, survey.target)
        with progress_bar("Fitting") as progress:
            model = learner.fit_rows(client, rows, survey, progress)
    n_weightless = survey.n_rows - survey.n_unlabelled - sum(count for count, _ in survey.groups.values())
    columns = [(each.column, each.n_known) for each in survey.columns]
    return model, Overview(
        survey.n_rows, columns, survey.target, file.weight, guessed, survey.n_unlabelled, n_weightless
    )


def _with_a_size(settings: Settings) -> Settings:
    """There is no cross-validation to choose the size, and a level's counts double with each depth."""
    if settings.given.keys() & (CART_SIZES | CART_PRUNING | CART_EXTRAS):
        return settings
    note(f"note: no option limits the tree, so it stops at --max-depth {USUAL_DEPTH}")
    return replace(settings, given={**settings.given, "max_depth": USUAL_DEPTH})


@contextmanager
def _connected(address: str, n_workers: int) -> Iterator[Any]:
    from distributed import Client, KilledWorker

    from gainwood.distributed.cluster import local_cluster

    with ExitStack() as stack:
        cluster: Any = address
        if address == "local":
            cluster = stack.enter_context(local_cluster(n_workers, silence_logs=logging.CRITICAL))
        try:
            client = stack.enter_context(Client(cluster, timeout=SECONDS_TO_CONNECT))
        except (OSError, ValueError) as error:
            raise GainwoodError(f"--scheduler {address}: cannot connect: {error}") from None
        try:
            yield client
        except KilledWorker:
            raise GainwoodError(
                "the workers kept crashing: give them more memory, or smaller files"
            ) from None


@contextmanager
def _reading_parquet() -> Iterator[None]:
    from pyarrow import ArrowException

    from gainwood.io.formats import first_line

    try:
        yield
    except FileNotFoundError:
        raise GainwoodError("there is no Parquet file there, or the workers cannot see it") from None
    except (OSError, ArrowException, ImportError) as error:
        cause = first_line(error.__cause__ or error)
        raise GainwoodError(f"--scheduler reads Parquet files: {cause}") from None


def _rows_of(file: TrainingFile, client: Any) -> tuple["Rows", bool]:
    """Return the lazy rows, and whether a numeric target was taken as classes."""
    from dask import delayed

    from gainwood.distributed.parquet import parts_of
    from gainwood.distributed.partitions import Rows
    from gainwood.io.formats import warn_of_idle_options

    reading = file.options.reading()
    warn_of_idle_options("parquet", reading)
    parts = parts_of(str(file.data).replace(":/", "://", 1))  # a path loses the // of s3://
    names = parts[0].names()
    target, weight = file.roles(names)
    ignored, categorical, numeric = (
        {names[find_column(name, names)] for name in given or ()}
        for given in (file.ignore, file.categorical, file.numeric)
    )
    if both := categorical & numeric:
        raise GainwoodError(f"column {min(both)!r} cannot be both categorical and numeric")
    # A worker sees too few rows to judge spellings, so they are checked after the survey.
    reader = _Reader(replace(reading, case=reading.case or "keep"), categorical, numeric)
    inputs = [name for name in names if name not in (target, weight, *ignored)]
    check_inputs(len(inputs), target)
    first_rows = client.submit(reader.first_rows, parts[0], inputs, pure=False).result()
    if len(first_rows):
        left_out = row_identifiers(first_rows, inputs, file.kept(names), None)
        inputs = [name for name in inputs if name not in left_out]
    numbers = []
    if file.task is None and target not in categorical:
        found = client.gather(client.map(partial(reader.few_numbers, target=target), parts, pure=False))
        numbers = [each for each in found if each and each[1]]
    guessed = bool(numbers) and look_like_classes(numbers)
    has_classes = file.task != "regression" and (guessed or not numbers)
    read = delayed(partial(reader.piece, inputs, target, weight, has_classes), nout=3)
    pieces = [tuple(read(delayed(part, traverse=False))) for part in parts]
    return Rows(pieces, "classification" if has_classes else "regression"), guessed


@dataclass(frozen=True)
class _Reader:
    """What a worker does with a part of the files."""

    reading: Reading
    categorical: set[str]
    numeric: set[str]

    def piece(
        self, inputs: list[str], target: str, weight: str | None, has_classes: bool, part: "Part"
    ) -> tuple[Table, Cells, Cells | None]:
        labels = self._read(part, [target])[0]
        weights = None if weight is None else self._read(part, [weight])[0]
        return self._table(part, inputs), labels.as_category() if has_classes else labels, weights

    def first_rows(self, part: "Part", inputs: list[str]) -> Table:
        return self._table(part, inputs)[:FIRST_ROWS]

    def few_numbers(self, part: "Part", target: str) -> tuple[Floats, int] | None:
        cells = target_cells(self._read(part, [target])[0])
        return few_values(cells) if cells.column.kind == "number" else None

    def _read(self, part: "Part", names: list[str]) -> list[Cells]:
        return part.read(names, self.reading, self.categorical, self.numeric)

    def _table(self, part: "Part", inputs: list[str]) -> Table:
        columns = self._read(part, inputs)
        table = assemble(columns, (len(columns[0]), len(columns)))
        return replace(table, schema=self.reading.remembered_by(table.schema))


def _check_spellings(column: Column, case: str | None) -> None:
    """Refuse two spellings of a level. One machine would merge them, but separate partitions cannot."""
    if column.kind != "category":
        return
    seen: dict[str, str] = {}
    for level in column.levels:
        if not isinstance(level, str):
            continue
        other = seen.setdefault(merge_key(level, keep_case=case == "keep"), level)
        if other != level:
            keeping = ", or give --case keep" if differ_in_case(level, other) else ""
            raise GainwoodError(
                f"column {column.name!r} has both {other[:60]!r} and {level[:60]!r}: spell them alike in"
                f" every file{keeping}"
            )
