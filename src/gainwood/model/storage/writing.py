"""A model as the bytes of its file."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from gainwood.data.limits import check_model_size
from gainwood.errors import GainwoodError
from gainwood.model.compact import in_full
from gainwood.model.contents import Contents
from gainwood.model.storage.packing import pack, trees_to_pack
from gainwood.model.storage.recording import to_record
from gainwood.model.storage.records import (
    ARRAYS_FOLLOW,
    EnsembleRecord,
    ModelRecord,
    RuleSetRecord,
    TreeRecord,
    as_builtin,
)
from gainwood.model.text.conditions import quote


def to_json(model: Contents) -> bytes:
    """The whole file: JSON and, in a large model, the packed trees after it."""
    return b"".join(file_pieces(model))


def file_pieces(model: Contents) -> Iterator[bytes]:
    """The file, a tree at a time, so that saving takes little memory."""
    trees = trees_to_pack(model.predictor)
    n_bytes = 0
    for piece in chain(
        [_text(model, bool(trees)), ARRAYS_FOLLOW if trees else b""], map(pack, map(in_full, trees))
    ):
        n_bytes += len(piece)
        check_model_size(n_bytes)
        yield piece


def _text(model: Contents, trees_follow: bool) -> bytes:
    for column in (*model.schema.columns, model.target):
        if any(isinstance(level, float) and not math.isfinite(level) for level in column.levels):
            raise GainwoodError(f"cannot save the model: column {quote(column.name)} has an infinite level")
    record = to_record(model, trees_follow)
    try:
        return _laid_out(record, b"") + b"\n"
    except UnicodeEncodeError as error:
        raise GainwoodError(f"cannot save the model: {error.object[:80]!r} is not valid Unicode") from None
    except TypeError as error:
        raise GainwoodError(f"cannot save the model as JSON: {error}") from None


def _laid_out(value: Any, indent: bytes) -> bytes:
    """JSON with a line for each column, node and rule, which reads and compares well."""
    inner = indent + b"  "
    if isinstance(value, ModelRecord | EnsembleRecord | TreeRecord | RuleSetRecord):
        tag = value.__struct_config__.tag
        given = ({"type": tag} if tag else {}) | msgspec.structs.asdict(value)
        given = {name: item for name, item in given.items() if item is not msgspec.UNSET}
        items = [b'"%b": %b' % (name.encode(), _laid_out(item, inner)) for name, item in given.items()]
        return b"{\n%b\n%b}" % (b",\n".join(inner + item for item in items), indent)
    if isinstance(value, list) and value and isinstance(value[0], msgspec.Struct):
        return b"[\n%b\n%b]" % (b",\n".join(inner + _laid_out(item, inner) for item in value), indent)
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=as_builtin), indent=0)
