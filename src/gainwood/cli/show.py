"""gainwood show"""

from typing import Annotated

from gainwood.cli.command import Option
from gainwood.cli.console import emit
from gainwood.cli.options import ModelFile
from gainwood.cli.pruning import sizes_text
from gainwood.io.files import naming
from gainwood.model.file import load
from gainwood.model.labels import member_of


def show(
    model_file: ModelFile,
    sizes: Annotated[
        bool, Option("--sizes", "--cp-table", help="Print the quality of each size that the fit tried.")
    ] = False,
    member: Annotated[
        int | None, Option(metavar="N", help="Print only this tree or rule set of an ensemble, from 1.")
    ] = None,
) -> None:
    """Print a saved model."""
    model = load(model_file)
    with naming(model_file):
        if sizes:
            text = sizes_text(model)
        elif member is None:
            text = str(model)
        else:
            chosen, title = member_of(model, member)
            text = "\n".join([title, "", *chosen.lines()])
    emit(text)
