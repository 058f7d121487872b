"""gainwood plot"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import click

from gainwood.cli.command import Argument, Option
from gainwood.cli.options.files import FileOptions
from gainwood.cli.output.console import check_output, note
from gainwood.data import Column, Schema, Table
from gainwood.errors import GainwoodError
from gainwood.io.files import read_whole
from gainwood.model.model import Model
from gainwood.model.storage.file import load

TREES = "Trees"
CURVES = "Curves"


@dataclass(frozen=True)
class TreeOptions:
    max_depth: Annotated[
        int | None,
        Option(type=click.IntRange(0), metavar="N", help="Collapse the tree below depth N.", panel=TREES),
    ] = None
    histograms: Annotated[bool, Option(help="Keep the histograms when --row is given.", panel=TREES)] = False
    row: Annotated[
        int | None,
        Option(type=click.IntRange(1), metavar="N", help="Highlight row N of --data, from 1.", panel=TREES),
    ] = None
    member: Annotated[
        int | None, Option(metavar="N", help="Draw member N of an ensemble; 1 by default.", panel=TREES)
    ] = None


def plot(
    output: Annotated[Path, Option("--output", "-o", metavar="OUT", help="A .svg, .png or .pdf file.")],
    tree: TreeOptions,
    options: FileOptions,
    model_file: Annotated[Path | None, Argument("[MODEL]", "A model file written by gainwood fit.")] = None,
    data: Annotated[
        Path | None, Option(metavar="DATA", help="A table for histograms or a curve, or to take --row from.")
    ] = None,
    colour: Annotated[
        list[str] | None, Option(metavar="CLASS=COLOUR", help="Colour a class, as in bad=red. Repeatable.")
    ] = None,
    size: Annotated[
        str | None, Option(metavar="SIZE", help="16:9 for a slide, or inches, as in 8x5.")
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="Show this class's rate in every node, or its curve.")
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="Replace the default title.")] = None,
    curve: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help=(
                "Draw a curve instead of the tree. From a model: pruning, importances or survival."
                " With --data too: roc, precision_recall, gains, lift,"
                " calibration, response or regions. With no model: entropy or cross_entropy."
            ),
            panel=CURVES,
        ),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A column to plot against: give one for response, or two for regions.",
            panel=CURVES,
        ),
    ] = None,
) -> None:
    """Draw a saved model, or a curve.

    Example: gainwood plot model.json -o tree.svg
    """
    ignore_backend()
    from gainwood.pictures import curves, plotting  # matplotlib is slow to import, and --help needs none

    check_output(output, *filter(None, (model_file, data)))
    model = None if model_file is None else load(model_file)
    shared: dict[str, Any] = {"colours": _colours(colour), "size": size, "positive": positive, "title": title}
    if curve is not None:
        if tree != TreeOptions():
            raise click.UsageError("--max-depth, --histograms, --row and --member do not apply to a curve")
        rows = _labelled(model, data, options) if model and data else None
        curves.plot_curve(curve, output, model=model, data=rows, columns=column, **shared)
    elif model is None or column:
        raise click.UsageError(
            "--column needs --curve regions or response" if column else "give a MODEL, or --curve"
        )
    else:
        shared |= _from_data(model, data, tree, options)
        plotting.plot(model, output, max_depth=tree.max_depth, member=tree.member, **shared)
    note(f"Wrote {output}")


def ignore_backend() -> None:
    """A command draws only to files. Importing matplotlib fails if a notebook's shell names its back end."""
    os.environ.pop("MPLBACKEND", None)


def _from_data(model: Model, data: Path | None, tree: TreeOptions, options: FileOptions) -> dict[str, Any]:
    if data is None:
        if tree.histograms or tree.row:
            raise click.UsageError("--histograms and --row need --data")
        return {}
    if tree.row is None:
        return {"data": _labelled(model, data, options)}
    if tree.histograms:
        table = _labelled(model, data, options)
    else:
        table = read_whole(data, options.reading(), model.schema.inputs, optional=model.unused_names)
    if tree.row > len(table):
        raise GainwoodError(f"{data}: there is no row {tree.row:,}; the last is {len(table):,}")
    return {"row": table.take([tree.row - 1]), "data": table if tree.histograms else None}


def _labelled(model: Model, data: Path, options: FileOptions) -> Table:
    """The model's columns and its target, with the weights and exposures if the file has them."""
    schema = Schema((*model.schema.inputs.columns, model.target))
    others = [
        name for name in (model.roles.weight, model.roles.exposure) if name and name not in schema.names
    ]
    schema = Schema((*schema.columns, *map(Column, others)))
    return read_whole(data, options.reading(), schema, optional=[*model.unused_names, *others])


def _colours(pairs: list[str] | None) -> dict[str, str] | None:
    if pairs is None:
        return None
    if not all("=" in pair for pair in pairs):
        raise click.UsageError("--colour takes CLASS=COLOUR, as in bad=red")
    return dict(pair.rsplit("=", 1) for pair in pairs)
