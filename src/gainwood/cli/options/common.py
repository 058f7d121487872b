"""Arguments that commands share."""

import os
from pathlib import Path
from typing import Annotated

import click

from gainwood.cli.command import Argument, Option

DataFile = Annotated[
    Path,
    Argument(
        "DATA", "A CSV, TSV, Parquet, Excel, ARFF or .data file, a Parquet folder, or - for standard input."
    ),
]
ModelFile = Annotated[Path, Argument("MODEL", "A model file written by gainwood fit.")]
Positive = Annotated[
    str | None,
    Option(
        metavar="CLASS", help="The class of interest; by default the one given to fit, or the rarer of two."
    ),
]
Weight = Annotated[str | None, Option(metavar="COLUMN", help="The column of row weights.")]
Format = Annotated[
    str, Option("--format", type=click.Choice(["text", "json"]), help="The output format; text by default.")
]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", type=click.IntRange(1), metavar="N", help="Threads to use; all cores by default."),
]


def thread_count(jobs: int | None) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(jobs or cores, cores)
