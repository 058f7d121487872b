"""gainwood show"""

from gainwood.cli.console import emit
from gainwood.cli.options import ModelFile
from gainwood.model.file import load


def show(model_file: ModelFile) -> None:
    """Print a saved model."""
    emit(str(load(model_file)))
