"""gainwood stability"""

import json
from pathlib import Path
from typing import Annotated, Any

import click

from gainwood.analysis.stability.changes import Alternatives
from gainwood.analysis.stability.comparing import alternatives_of
from gainwood.analysis.stability.resampling import stability_of
from gainwood.analysis.stability.results import Stability
from gainwood.analysis.stability.subject import prepared
from gainwood.cli.command import Option
from gainwood.cli.options.algorithms import Settings
from gainwood.cli.options.common import Format, Jobs, thread_count
from gainwood.cli.options.training import TrainingFile, describe
from gainwood.cli.output.console import check_output, emit, note, progress_bar
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError
from gainwood.io.atomic import write_atomically
from gainwood.io.files import naming

ENDINGS = (".html", ".json", ".txt", ".svg", ".png", ".pdf")
N_ALTERNATIVES = 5


def stability(
    file: TrainingFile,
    settings: Settings,
    alternatives: Annotated[
        bool, Option(help="Also price the tree without each of its columns, and with other first splits.")
    ] = False,
    resamples: Annotated[
        int, Option(type=click.IntRange(2), metavar="N", help="How many refits; 20 by default.")
    ] = 20,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help=(
                "Also write a file: .html for the figures with both pictures, .json or .txt for the figures,"
                " or .svg, .png or .pdf for the tree with each test's support."
            ),
        ),
    ] = None,
    form: Format = "text",
    jobs: Jobs = None,
) -> None:
    """Show how far a tree would change with other rows.

    Example: gainwood stability loans.csv --target status --alternatives -o stability.html

    What is measured
    ----------------
    The tree is the one that fit gives with the same options, and has the same node numbers. It is refitted on
    random halves of the rows, or of the groups. The default algorithm keeps its number of leaves in them.

    A test's support is the share of the halves in which its column gives the best test at its node. The
    threshold's range holds 90% of that column's best thresholds. Decisions are compared on the rows that
    neither of two refits saw.

    Alternatives
    ------------
    Each is compared with the tree itself on the same 5 folds, or periods with --time. To save one, run fit
    with --ignore or --first-split.
    """
    if output is not None and output.suffix.lower() not in ENDINGS:
        raise GainwoodError(f"{output}: the name must end in {', '.join(ENDINGS[:-1])} or {ENDINGS[-1]}")
    check_output(output, file.data)
    rows = file.read(settings.positive)
    training = rows.training(rows.with_positive(settings), thread_count(jobs))
    others = None
    end = 0.4 if alternatives else 1.0
    with (
        naming(file.data),
        progress_bar("Refitting") as progress,
        WorkerPool(training.n_threads, progress) as pool,
    ):
        with pool.stage(0.0, end / 4):
            subject = prepared(training, None, pool)
        with pool.stage(end / 4, end):
            result = stability_of(subject, resamples, 0, pool)
        if alternatives:
            with pool.stage(end, 1.0):
                others = alternatives_of(subject, N_ALTERNATIVES, pool)
    if output is not None:
        _write(output, result, others)
    describe(rows)
    emit(_as_json(result, others) if form == "json" else _as_text(result, others))
    if output is not None:
        note(f"Wrote {output}")


def _as_text(result: Stability, others: Alternatives | None) -> str:
    return str(result) if others is None else f"{result}\n\n{others}"


def _as_json(result: Stability, others: Alternatives | None) -> str:
    data: dict[str, Any] = result.to_dict()
    if others is not None:
        data |= others.to_dict()
    return json.dumps(data, indent=2)


def _write(output: Path, result: Stability, others: Alternatives | None) -> None:
    ending = output.suffix.lower()
    if ending in (".json", ".txt"):
        text = _as_json(result, others) if ending == ".json" else _as_text(result, others)
        write_atomically(output, f"{text}\n".encode())
        return
    # matplotlib is slow to import, and only pictures need it.
    from gainwood.pictures.plotting import plot
    from gainwood.pictures.stability_page import stability_page

    if ending == ".html":
        write_atomically(output, stability_page(result, others).encode())
    else:
        plot(result, output)
