"""A model in other languages. An export that runs gives the model's own answers, or is refused."""

import inspect
from importlib import import_module
from typing import Any, Literal, overload

from gainwood.data.table import quoted
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.unwrapping import model_of

# But for text, the module of a format such as a-b is a.b, and its function is to_a_b.
FORMATS = ("text", "rules", "dot", "sql", "sql-check", "python", "onnx")


@overload
def export(model: Any, format: Literal["onnx"], **options: Any) -> bytes: ...
@overload
def export(
    model: Any, format: Literal["text", "rules", "dot", "sql", "sql-check", "python"], **options: Any
) -> str: ...
@overload
def export(model: Any, format: str, **options: Any) -> str | bytes: ...
def export(model: Any, format: str, **options: Any) -> str | bytes:
    """Write a Model or a fitted estimator as "text", "rules", "dot", "sql" or "python", or as "onnx" bytes.

    SQL takes `dialect="sqlite"`, `table="data"`, `schema=None`, `keys=()`, `node=False` and `reason=False`.
    "sql-check" takes the first three, and counts the gaps, unseen levels and unreadable cells in that table.
    For dot, `member` picks a tree of an ensemble, counting from 1.
    """
    model = model_of(model)
    if format not in FORMATS:
        raise GainwoodError(f"there is no export format {format!r}; the formats are {quoted(FORMATS)}")
    module, function = f"{__name__}.{format.replace('-', '.')}", f"to_{format.replace('-', '_')}"
    write = _to_text if format == "text" else getattr(import_module(module), function)
    _, *known = inspect.signature(write).parameters
    if unknown := [name for name in options if name not in known]:
        offered = f"its options are {quoted(known)}" if known else "it takes none"
        raise GainwoodError(f"the {format} export has no option {unknown[0]!r}; {offered}")
    try:
        result: str | bytes = write(model, **options)
    except UnicodeEncodeError as error:  # half of a surrogate pair, which only Python's strings can hold
        raise GainwoodError(
            f"{format} cannot hold {error.object[:80]!r}, which is not valid Unicode"
        ) from None
    return result


def _to_text(model: Model) -> str:
    return str(model)
