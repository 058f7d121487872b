"""gainwood fit --scheduler: CART on Parquet files that a Dask cluster reads."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, fields, replace
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from warnings import catch_warnings

from gainwood.cli.algorithms import CART_EXTRAS, CART_PRUNING, CART_SIZES, Settings
from gainwood.cli.command import Option, Options
from gainwood.cli.console import note, progress_bar
from gainwood.cli.overview import Overview
from gainwood.cli.param_options import annotation_of
from gainwood.cli.training import TrainingFile, check_inputs, few_values, look_like_classes
from gainwood.data import Column, Table, as_table
from gainwood.data.cells import Cells, Floats
from gainwood.data.matching import without_gaps
from gainwood.data.schema import Kind
from gainwood.data.sources import column_cells
from gainwood.data.table import find_column
from gainwood.data.target import target_cells
from gainwood.errors import GainwoodError, warn
from gainwood.io.files import naming
from gainwood.io.reading import Reading
from gainwood.learners.params import MAX_BINS
from gainwood.model.model import Model

if TYPE_CHECKING:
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
    if file.ordered:
        raise GainwoodError("--scheduler cannot be used with --ordered")
    if settings.algorithm not in (None, "cart"):
        raise GainwoodError(f"--scheduler grows only cart, not --algorithm {settings.algorithm}")
    settings = _with_a_size(replace(settings, algorithm="cart"))
    max_bins = DistributedCART(**options.given).max_bins

    def learner_for(settings: Settings, target: Column) -> DistributedCART:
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
    except (OSError, ArrowException, ImportError, KeyError) as error:
        cause = first_line(error.__cause__ or error)
        raise GainwoodError(f"--scheduler reads Parquet files with the same columns: {cause}") from None


def _frame_of(data: Path, columns: list[str] | None = None) -> Any:
    import dask.dataframe as dd

    try:  # a path loses the // of s3://
        return dd.read_parquet(str(data).replace(":/", "://", 1), columns=columns, index=False)
    except ValueError as error:
        if "No files satisfy" in str(error):
            raise FileNotFoundError from None
        raise


def _rows_of(file: TrainingFile, client: Any) -> tuple["Rows", bool]:
    """Return the lazy rows, and whether a numeric target was taken as classes."""
    import dask

    from gainwood.distributed.partitions import Rows, lazy_pieces
    from gainwood.io.formats import warn_of_idle_options
    from gainwood.io.formats.parquet import ROW_LABELS

    reading = file.options.reading()
    warn_of_idle_options("parquet", reading)
    if reading.case or file.numeric:
        warn(f"{'--case' if reading.case else '--numeric'} has no effect with --scheduler")
    names = [name for name in _frame_of(file.data).columns if not name.startswith(ROW_LABELS)]
    if not names:
        raise FileNotFoundError
    target, weight = file.roles(names)
    roles, declared = [target, *filter(None, [weight])], file.categorical or []
    for name in (*roles, *(file.ignore or ()), *declared):
        find_column(name, names)
    inputs = [name for name in names if name not in (*roles, *(file.ignore or ()))]
    check_inputs(len(inputs), target)
    head = client.compute(_frame_of(file.data, inputs).to_delayed()[0].head(FIRST_ROWS)).result()
    if len(head):
        with catch_warnings(action="ignore"):  # the survey of all the rows will give them
            first_rows = as_table(head)
        left_out = file.identifiers(first_rows, [])
        inputs = [name for name in inputs if name not in left_out]
    frame = _frame_of(file.data, inputs + roles)
    numbers = []
    if file.task is None and target not in declared:
        parts = [
            dask.delayed(_few_numbers)(dask.delayed(_cells)(part, reading))
            for part in frame[target].to_delayed()
        ]
        numbers = [part for part in client.gather(client.compute(parts)) if part and part[1]]
    guessed = bool(numbers) and look_like_classes(numbers)
    categorical = [name for name in declared if name in inputs]
    pieces = lazy_pieces(frame[inputs], frame[target], None if weight is None else frame[weight])
    if reading.na:
        table, cells = dask.delayed(_table), dask.delayed(_cells)
        pieces = [
            (
                table(X, reading, categorical),
                cells(y, reading),
                weights if weight is None else cells(weights, reading),
            )
            for X, y, weights in pieces
        ]
    if file.task == "regression" or (numbers and not guessed):
        return Rows(pieces, "regression", categorical), guessed
    pieces = [(X, dask.delayed(_as_classes)(y), weights) for X, y, weights in pieces]
    return Rows(pieces, "classification", categorical), guessed


def _cells(series: Any, reading: Reading) -> Cells:
    from gainwood.io.stored import given_gaps

    return without_gaps(column_cells(series, series.name), given_gaps(reading, series.name))


def _table(frame: Any, reading: Reading, categorical: list[str]) -> Table | Any:
    """A partition without the cells that --na names. An empty one is passed over later."""
    if len(frame) == 0:
        return frame
    table = as_table({name: _cells(series, reading) for name, series in frame.items()}, categorical)
    return replace(table, schema=reading.remembered_by(table.schema))


def _as_classes(labels: Any) -> Cells:
    return target_cells(labels).as_category()


def _few_numbers(labels: Any) -> tuple[Floats, int] | None:
    cells = target_cells(labels)
    return few_values(cells) if cells.column.kind == "number" else None
