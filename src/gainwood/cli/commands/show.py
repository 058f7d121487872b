"""gainwood show"""

from typing import Annotated

from gainwood.cli.command import Option
from gainwood.cli.options.common import ModelFile
from gainwood.cli.output.console import emit
from gainwood.cli.output.sizes import sizes_text
from gainwood.io.files import naming
from gainwood.model.model import require_single_tree
from gainwood.model.storage.file import load
from gainwood.model.text.labels import member_of
from gainwood.model.text.listing import tree_lines


def show(
    model_file: ModelFile,
    sizes: Annotated[
        bool,
        Option(
            "--sizes",
            "--cp-table",
            help=(
                "Instead, print the score of each tree size that fit tried, and mark the one it"
                " kept. Needs an auto tree, or a cart tree pruned by --cp or cross-validation."
            ),
        ),
    ] = False,
    nodes: Annotated[
        bool, Option("--nodes", help="Start each line of a tree with its node's number.")
    ] = False,
    member: Annotated[
        int | None,
        Option(metavar="N", help="Print only this tree or rule set of an ensemble, counting from 1."),
    ] = None,
) -> None:
    """Print a saved model.

    Example: gainwood show model.json --nodes
    """
    model = load(model_file)
    with naming(model_file):
        if sizes:
            text = sizes_text(model)
        elif nodes:
            chosen, title = member_of(model, member)
            alone = chosen.only_tree or require_single_tree(model, "--nodes")
            text = "\n".join([title, "", *tree_lines(alone.figures, numbers=range(len(alone.tree.nodes)))])
        elif member is None:
            text = str(model)
        else:
            chosen, title = member_of(model, member)
            text = "\n".join([title, "", *chosen.lines()])
    emit(text)
