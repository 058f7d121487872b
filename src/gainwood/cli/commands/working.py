"""gainwood working"""

import json
from pathlib import Path
from typing import Annotated

import click

from gainwood.analysis.working.text import NodeWorking, markdown, plain
from gainwood.analysis.working.tree import Working, working_of
from gainwood.cli.command import Option
from gainwood.cli.commands.plot import ignore_backend
from gainwood.cli.options.algorithms import Settings
from gainwood.cli.options.training import TrainingFile, describe
from gainwood.cli.output.console import check_output, emit, note
from gainwood.errors import GainwoodError
from gainwood.io.atomic import write_atomically
from gainwood.io.files import naming

MAX_PRINTED_NODES = 200
TOP_NODES = 15  # four levels of a two-way tree
FORMATS = click.Choice(["text", "markdown", "json"])


def working(
    file: TrainingFile,
    settings: Settings,
    node: Annotated[
        int | None, Option(type=click.IntRange(0), metavar="N", help="Show only this node; the root is 0.")
    ] = None,
    trial: Annotated[
        int,
        Option(
            type=click.IntRange(1),
            metavar="N",
            help="With boosting, which tree, counting from 1; 1 by default.",
        ),
    ] = 1,
    format: Annotated[str, Option(type=FORMATS, help="The output format; text by default.")] = "text",
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help=(
                "Write to this file. Without it, the text for a tree of over 200 nodes stops after"
                " the first 15."
            ),
        ),
    ] = None,
    plot: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Plot gain against threshold for --column, at --node or the root, as SVG, PNG or PDF.",
        ),
    ] = None,
    column: Annotated[str | None, Option(metavar="COLUMN", help="The numeric column for --plot.")] = None,
) -> None:
    """Show why each split was chosen, and what pruning did.

    Example: gainwood working weather.csv --target play --algorithm id3 --node 0

    Node numbers
    ------------
    Nodes are numbered breadth first in the tree before pruning, and the root is 0. A heading also gives
    the node's number in the final tree, if that differs.

    Trying another split
    --------------------
    The data and algorithm options are those of fit. To see the tree that another column at the root would
    give, add --first-split COLUMN.
    """
    if (plot is None) != (column is None):
        raise click.UsageError("--plot and --column go together")
    check_output(output, file.data)
    check_output(plot, file.data)
    if plot and output and plot.resolve() == output.resolve():
        raise GainwoodError(f"{plot}: --plot and --output need different files")
    rows = file.read(settings.positive)
    training = rows.training(rows.with_positive(settings))
    with naming(file.data):
        result = working_of(training, trial=trial)
    if node is not None and node >= len(result.nodes):
        raise GainwoodError(f"there is no node {node}: the last is {len(result.nodes) - 1}")
    if plot is not None and column is not None:
        _plot(result, node or 0, column, plot)
    if node is None and output is None and format != "json" and len(result.nodes) > MAX_PRINTED_NODES:
        top = result._blocks(TOP_NODES, "Give --node N to see another, or -o FILE to write them all.")
        text = markdown(top) if format == "markdown" else plain(top)
    else:
        text = _written(result if node is None else result.nodes[node], format)
    if output is not None:
        write_atomically(output, f"{text}\n".encode())
    describe(rows)
    if output is None:
        emit(text)
    for path in filter(None, (output, plot)):
        note(f"Wrote {path}")


def _written(part: Working | NodeWorking, format: str) -> str:
    if format == "json":
        return json.dumps(part.to_dict(), indent=2)
    return part.markdown() if format == "markdown" else str(part)


def _plot(result: Working, node: int, column: str, path: Path) -> None:
    thresholds, gains = result.gain_curve(node, column)
    best = next(candidate for candidate in result.nodes[node].candidates if candidate.feature == column)
    ignore_backend()
    from gainwood.pictures.curves import plot_gain  # only a plot pays for matplotlib

    plot_gain(thresholds, gains, column, path, chosen=best.threshold)
