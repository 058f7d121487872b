"""Parquet files as partitions, which workers read as one machine does.

Dask's own reader wraps INT96 dates round, and forgets that a category of numbers is ordered.
"""

import posixpath
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import fsspec

from gainwood.data.cells import Cells
from gainwood.errors import GainwoodError
from gainwood.io.formats.parquet import as_sheet, folder_keys, parquet_file, parts_among
from gainwood.io.reading import Reading
from gainwood.io.sheet import Sheet
from gainwood.io.stored import infer_stored

PART_BYTES = 1 << 27  # a larger file is divided between its row groups


@dataclass(frozen=True)
class Part:
    """One file, or some of its row groups."""

    filesystem: Any
    path: str
    keys: dict[str, Any]
    row_groups: list[int] | None = None

    def names(self) -> list[str]:
        with self.filesystem.open(self.path) as stream:
            schema = parquet_file(stream).schema_arrow
        return as_sheet(schema.empty_table(), schema, self.keys, str).names

    def read(
        self, names: list[str], reading: Reading, categorical: Collection[str], numeric: Collection[str]
    ) -> list[Cells]:
        sheet = self._sheet(names)
        for name in names:
            if name not in sheet.names:
                raise GainwoodError(f"the files must have the same columns, but {self.path} lacks {name!r}")
        return [
            infer_stored(sheet, sheet.names.index(name), reading, name in categorical, name in numeric)
            for name in names
        ]

    def _sheet(self, names: list[str]) -> Sheet:
        with self.filesystem.open(self.path) as stream:
            file = parquet_file(stream)
            schema = file.schema_arrow
            stored = [name for name in schema.names if name in names]
            if self.row_groups is None:
                rows = file.read(stored, use_threads=False)
            else:
                rows = file.read_row_groups(self.row_groups, stored, use_threads=False)
        return as_sheet(rows, schema, self.keys, lambda row: f"row {row + 1}")


def parts_of(address: str) -> list[Part]:
    """The parts of a file, a folder or a pattern."""
    try:
        filesystem, pattern = fsspec.url_to_fs(address)
    except ValueError as error:  # an unknown protocol
        raise GainwoodError(str(error)) from None
    found = filesystem.find(pattern, detail=True) or filesystem.glob(pattern, detail=True)
    sizes = {}
    for path, facts in found.items():
        if facts["type"] == "file":
            sizes[path] = facts["size"]
        else:  # a folder that the pattern matches, or a link
            sizes |= {each: filesystem.size(each) for each in filesystem.find(path)}
    if not sizes:
        raise FileNotFoundError
    root = pattern if filesystem.isdir(pattern) else posixpath.commonpath(map(posixpath.dirname, sizes))
    names = [posixpath.relpath(path, root) for path in sizes]
    if pattern not in sizes:
        names = parts_among(names)
    if not names:
        raise FileNotFoundError
    keys = folder_keys(list(map(Path, names)))
    parts = []
    for number, name in enumerate(names):
        path = posixpath.join(root, name)
        whole = Part(filesystem, path, {key: values.take([number]) for key, values in keys.items()})
        parts += [whole] if sizes[path] <= PART_BYTES else _divided(whole)
    return parts


def _divided(whole: Part) -> list[Part]:
    with whole.filesystem.open(whole.path) as stream:
        metadata = parquet_file(stream).metadata
    runs: list[list[int]] = [[]]
    n_bytes = 0
    for group in range(metadata.num_row_groups):
        if n_bytes >= PART_BYTES:
            runs.append([])
            n_bytes = 0
        runs[-1].append(group)
        n_bytes += metadata.row_group(group).total_byte_size
    return [replace(whole, row_groups=run) for run in runs]
