"""Loads the model file: versioned JSON, and after it a large model's packed trees. Neither runs code."""

from __future__ import annotations

import codecs
import os
import re
from io import BufferedReader, BytesIO
from os import PathLike
from typing import IO, Any

import msgspec

from gainwood.data.limits import check_classes, check_model_size, check_shape
from gainwood.errors import GainwoodError
from gainwood.io.paths import local_path
from gainwood.model.model import Model
from gainwood.model.storage.finding_checks import with_nan_for_null
from gainwood.model.storage.packing import BLOCK_BYTES, unpack
from gainwood.model.storage.recording import from_record
from gainwood.model.storage.records import (
    ARRAYS_FOLLOW,
    FORMAT,
    VERSION,
    ModelRecord,
    PackedTreeRecord,
)
from gainwood.model.storage.writing import to_json
from gainwood.model.tree import Tree

__all__ = ["from_json", "load", "to_json"]

_JSON_START = re.compile(rb"(?:%b)?\s*\{" % codecs.BOM_UTF8)


class _Header(msgspec.Struct):
    """Read first and alone, so that a newer file is called newer rather than damaged."""

    format: Any = None
    version: Any = None


def load(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` or `gainwood fit` wrote.

    The whole file is checked, and nothing in it is run. Loading does not import scikit-learn.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    model : Model
        The model, ready to predict.

    Raises
    ------
    GainwoodError
        If the file is unreadable, damaged or in a newer format.
    """
    local = local_path(path)
    try:
        with local.open("rb") as file:
            check_model_size(os.fstat(file.fileno()).st_size)
            return _read(file)
    except OSError as error:
        problem = f"cannot read the model: {error.strerror}"
    except UnicodeDecodeError:
        problem = "not a gainwood model file: it is not UTF-8 text"
    except GainwoodError as error:
        problem = str(error)
    raise GainwoodError(" ".join(f"{path}: {problem}".splitlines()))


def from_json(text: str | bytes | bytearray) -> Model:
    """The model in a whole file's contents."""
    return _read(BufferedReader(BytesIO(text.encode() if isinstance(text, str) else text)))


def _read_text(file: BufferedReader[Any]) -> bytearray:
    """Read the JSON, and stop at any packed trees.

    A pipe or a device states no size and may never end, so the size is checked block by block.
    """
    text = bytearray()
    is_object = False
    while block := file.peek():
        part, end, _ = block.partition(ARRAYS_FOLLOW)
        text += file.read(len(part) + len(end)).removesuffix(end)
        check_model_size(len(text))
        is_object = is_object or bool(_JSON_START.match(text))
        if end or (len(text) >= BLOCK_BYTES and not is_object):
            break
    if not is_object:
        raise GainwoodError("not a gainwood model file, which is a JSON object in UTF-8")
    return text.removeprefix(codecs.BOM_UTF8)


def _read(file: BufferedReader[Any]) -> Model:
    text = _read_text(file)
    try:
        _check_header(msgspec.json.decode(text, type=_Header))
    except msgspec.ValidationError:
        raise GainwoodError("not a gainwood model file") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise GainwoodError(f"not a whole gainwood model file: {error}") from None
    try:
        return _model(msgspec.json.decode(text, type=ModelRecord), file)
    except (msgspec.DecodeError, RecursionError, GainwoodError) as error:
        raise GainwoodError(f"the model file is damaged: {error}") from None


def _check_header(header: _Header) -> None:
    if header.format != FORMAT:
        raise GainwoodError("not a gainwood model file")
    if isinstance(header.version, int) and header.version > VERSION:
        raise GainwoodError(
            f"the model file has version {header.version}, and this gainwood reads up to version {VERSION}; "
            "upgrade gainwood"
        )


def _model(record: ModelRecord, packed: IO[bytes]) -> Model:
    def next_tree(tree: PackedTreeRecord, n_outputs: int) -> Tree:
        return unpack(packed, tree.sizes, n_outputs, tree.smoothed, record.version)

    check_shape(0, sum(column.formula is None for column in record.columns))
    check_classes(record.target.name, len(record.target.levels))  # prediction takes memory for each class
    record.findings = with_nan_for_null(record.findings)
    contents = from_record(record, next_tree)
    if packed.read(1):
        raise GainwoodError("it goes on after the model's end")
    return Model(**vars(contents))
