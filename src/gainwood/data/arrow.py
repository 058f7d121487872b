"""Arrow columns as cells.

Arrays cross between Arrow and NumPy as raw buffers here, because pyarrow's own conversions
(`pa.array`, `to_numpy`, Python scalars as arguments) import pandas, which takes longer than most fits.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gainwood.data.cells import (
    LARGEST_EXACT_INTEGER,
    Array,
    Cells,
    as_builtin,
    from_distinct,
    from_levels,
    from_numpy,
    unusable,
)
from gainwood.data.periods import from_periods
from gainwood.data.schema import Column


def text_array(texts: Sequence[str]) -> Any:
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def int_array(numbers: Array) -> Any:
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, pa.py_buffer(numbers.astype(np.int64))])


def matches(texts: Any, pattern: str) -> Array:
    """Mark the texts that the pattern matches whole."""
    return flags(in_one_piece(pc.match_substring_regex(texts, f"^({pattern})$")))


def view(array: Any, dtype: Any) -> Array:
    """The data buffer of a fixed-width array. What it holds under a null is arbitrary."""
    if len(array) == 0:
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def flags(array: Any) -> Array:
    return view(array.cast(pa.uint8()), np.bool_)


def codes_of(encoded: Any) -> Array:
    """The indices of a dictionary array, with -1 for a null."""
    codes = view(encoded.indices.cast(pa.int64()), np.int64)
    return np.where(flags(encoded.indices.is_null()), -1, codes) if encoded.null_count else codes


def distinct_texts(array: Any) -> tuple[list[str], Array]:
    encoded = pc.dictionary_encode(array)
    return encoded.dictionary.to_pylist(), codes_of(encoded)


def in_one_piece(array: Any) -> Any:
    if not isinstance(array, pa.ChunkedArray):
        return array
    if array.num_chunks == 0:
        return pa.nulls(0, array.type)
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def from_arrow(name: str, array: Any) -> Cells:
    """Type an Arrow array by its declared type."""
    array = in_one_piece(array)
    kind = array.type
    types = pa.types
    if frequency := period_frequency(pa.field(name, kind)):
        return from_periods(name, from_arrow(name, array.storage), frequency)
    if types.is_dictionary(kind):
        return _from_dictionary(name, array)
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return from_distinct(name, *distinct_texts(array.cast(pa.large_string())))
    if types.is_binary(kind) or types.is_large_binary(kind) or types.is_time(kind):
        return from_distinct(name, *distinct_texts(array))
    if types.is_null(kind):
        return Cells(Column(name), np.full(len(array), np.nan))
    is_missing = flags(array.is_null()) if array.null_count else None
    cells = replace(from_numpy(name, _fixed_width(name, array)), is_missing=is_missing)
    if types.is_decimal(kind) and (np.abs(cells.floats()) >= LARGEST_EXACT_INTEGER).any():
        return from_distinct(name, *distinct_texts(array))
    return cells


def period_frequency(field: Any) -> str | None:
    """That of pandas' periods. It is in the field's type if pandas is loaded, and else in its metadata."""
    metadata = field.metadata or {}
    if getattr(field.type, "extension_name", None) == "pandas.period":
        details = field.type.__arrow_ext_serialize__()
    elif metadata.get(b"ARROW:extension:name") == b"pandas.period":
        details = metadata.get(b"ARROW:extension:metadata", b"")
    else:
        return None
    found = re.search(r'"freq": *"([^"]+)"', details.decode(errors="replace"))
    return found[1] if found else "no frequency"


def _fixed_width(name: str, array: Any) -> Array:
    kind = array.type
    types = pa.types
    if types.is_boolean(kind):
        return flags(array)
    if types.is_integer(kind):
        return view(array, f"{'i' if types.is_signed_integer(kind) else 'u'}{kind.bit_width // 8}")
    if types.is_floating(kind):
        return view(array, f"f{kind.bit_width // 8}")
    if types.is_decimal(kind):  # through text, since the direct cast is not correctly rounded
        return view(array.cast(pa.large_string()).cast(pa.float64()), np.float64)
    if types.is_date(kind):
        return view(array.cast(pa.date64()), "datetime64[ms]")
    if types.is_timestamp(kind):
        return view(array, f"datetime64[{kind.unit}]")
    if types.is_duration(kind):
        return view(array, f"timedelta64[{kind.unit}]")
    raise unusable(name, str(kind))


def _from_dictionary(name: str, array: Any) -> Cells:
    values, order = from_arrow(name, array.dictionary).distinct()
    declared = [None if position < 0 else as_builtin(values[position], name) for position in order.tolist()]
    return from_levels(name, declared, codes_of(array), "ordered" if array.type.ordered else "category")
