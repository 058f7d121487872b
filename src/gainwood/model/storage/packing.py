"""The packed layout of large trees, in model files and pickles.

If a model's trees have over 10,000 nodes in all, each is a `PackedTreeRecord` in the JSON. A zero byte
ends the JSON, and the trees follow in order, at about 30 bytes a node in a regression forest. Rule sets,
and trees with p-values or with linear or overruled leaves, are never packed.
`tests/model/version-3-packed.bin` in the repository is an example.

Such a file is not JSON as a whole, whatever its name. Copy it as binary, since a text editor will damage
it. To read only its JSON::

    json.loads(Path("model.json").read_bytes().partition(b"\\0")[0])

.. rubric:: One array

All numbers are little-endian. Some arrays have a *guess*, worked out from earlier arrays, and need store
only the entries whose bits differ from it. A guess uses only arithmetic that gives the same bits on any
machine, in float64 for real numbers. An array has four parts:

1. The type, as two ASCII characters: the first of NumPy's `i1`, `u1`, `i2`, `u2`, `i4`, `f4` and `f8` that
   holds the stored entries exactly.
2. The number of stored entries, as an unsigned 8-byte integer. With 0, every entry equals the guess.
3. Only if some entries are stored but not all: a bit for each entry, which is 1 if it is stored. The
   highest bit comes first, and the last byte is padded with zeros.
4. The stored entries.

.. rubric:: One tree

A tree is the arrays below, in order, and then the CRC-32 of their bytes, in four bytes. Guesses are in
brackets. The names mean what they do in the JSON records.

1. For each node: `n_children`, `first_child` (1 + the earlier nodes' children; 0 in a leaf), `n_tests`
   (1; 0 in a leaf), `first_test` (the earlier nodes' tests; 0 in a leaf), `missing` (-2), `saw_missing`
   (0) and `impurity` (0).
2. For each node, an entry for each class (one in regression): `weights`, then `counts` (`weights`).
3. For each node: `weight` (its `weights`, added in order).
4. For each node, an entry for each class: `values` (with several classes, `weights` divided by `weight`,
   or by 1 if that is 0; otherwise no guess).
5. For each test: `feature`, `n_levels` (0), `first_level` (the earlier tests' levels; 0 if it lists none),
   `unlisted` (-3), `low_branch` (0), `threshold` (0), `below` (minus infinity; 0 if it lists levels),
   `above` (infinity; 0 if it lists levels), `soft_low` (`threshold`), `soft_high` (`threshold`), `gain` and
   `agreement` (1). After `low_branch`, version 2 has `below` (0), `above` (0) and `threshold`
   (`below / 2 + above / 2`).
6. For each listed level: `level`, then `branch`.

A node's children are the `n_children` nodes from `first_child` on. Its tests, and a test's levels, are
found in the same way. A threshold test lists no levels, and `soft_low` and `soft_high` are its `soft`.
Columns (`feature`) and levels are given by position, from 0. In place of a branch, -1, -2 and -3 stand
for `"share"`, `"stop"` and `"as_missing"`.
"""

import struct
import zlib
from collections.abc import Callable, Iterator
from functools import reduce
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gainwood.data.limits import check_model_size
from gainwood.errors import GainwoodError
from gainwood.model.compact import CompactTree
from gainwood.model.predict.voting import Structure
from gainwood.model.storage.records import VERSION
from gainwood.model.tree import AS_MISSING, LEVEL, NODE, STOP, TEST, Tree
from gainwood.model.usage import members_of

MAX_READABLE_NODES = 10_000  # in a whole model
BLOCK_BYTES = 1 << 20
BLOCK_RECORDS = 1 << 12  # these stay in the cache while each of their fields is copied

Numbers = NDArray[Any]
Sizes = tuple[int, int, int]  # of a tree: its nodes, tests and listed levels

_RECORDS = {"nodes": NODE, "tests": TEST, "levels": LEVEL}
_MATRICES = ("weights", "counts", "values")
_FIELD_TYPES = {name: layout[name] for layout in _RECORDS.values() for name in layout.names or ()}
_FIELD_TYPES |= dict.fromkeys(_MATRICES, np.dtype(np.float64))
_STORED_TYPES = {code.encode(): np.dtype(f"<{code}") for code in ("i1", "u1", "i2", "u2", "i4", "f4", "f8")}
_FIELD_HEAD = struct.Struct("<2sQ")  # the type, and how many numbers are stored
_CHECKSUM = struct.Struct("<I")


def packable_trees(predictor: Structure) -> list[Tree | CompactTree]:
    """The model's trees, unless they have p-values, or linear or overruled leaves."""
    return [
        member
        for member in members_of(predictor)
        if isinstance(member, CompactTree)
        or (
            isinstance(member, Tree)
            and member.formulas is None
            and member.overruled is None
            and member.p_values is None
        )
    ]


def trees_to_pack(predictor: Structure) -> list[Tree | CompactTree]:
    """All the trees of a large model, and none of a small one."""
    trees = packable_trees(predictor)
    return trees if sum(sizes_of(tree)[0] for tree in trees) > MAX_READABLE_NODES else []


def tree_arrays(tree: Tree) -> dict[str, Numbers]:
    """The arrays that `pack` would encode, as they are."""
    return {name: getattr(tree, name) for name in (*_RECORDS, *_MATRICES)}


def tree_from_arrays(stored: dict[str, Any], smoothed: bool) -> Tree:
    """The inverse of `tree_arrays`. The tree still needs `check_model`."""
    arrays: dict[str, Any] = {name: in_layout(stored[name], layout) for name, layout in _RECORDS.items()}
    arrays |= {name: stored[name] for name in _MATRICES}
    return Tree(**arrays, smoothed=smoothed)


def in_layout(records: Numbers, layout: np.dtype[Any]) -> Numbers:
    """Take the fields by name, so that layouts may change. `check_model` refuses an array that lacks one."""
    names = list(layout.names or ())
    if records.dtype == layout or not set(names) <= set(records.dtype.names or ()):
        return records
    return records[names].astype(layout)


def sizes_of(tree: Tree | CompactTree) -> Sizes:
    return len(tree.weights), len(tree.tests), len(tree.levels)


def pack(tree: Tree) -> bytes:
    fields: dict[str, Numbers] = {name: getattr(tree, name).ravel() for name in _MATRICES}
    for part, layout in _RECORDS.items():
        records = getattr(tree, part)
        fields |= {name: np.empty(len(records), layout[name]) for name in layout.names or ()}
        _copy_fields(records, fields, layout, len(records))
    pieces: list[Any] = []

    def write(name: str, size: int, guess: ArrayLike | None) -> Numbers:
        pieces.extend(_field_pieces(fields[name], guess))
        return fields[name]

    _visit_fields(write, sizes_of(tree), tree.values.shape[1], VERSION)
    checksum = reduce(lambda so_far, piece: zlib.crc32(piece, so_far), pieces, 0)
    return b"".join([*pieces, _CHECKSUM.pack(checksum)])


def unpack(source: IO[bytes], sizes: Sizes, n_outputs: int, smoothed: bool, version: int) -> Tree:
    """Read one tree, which still needs `check_model`."""
    reader = _Reader(source)
    _visit_fields(reader.read_field, sizes, n_outputs, version)
    if _CHECKSUM.pack(reader.checksum) != reader.read(_CHECKSUM.size):
        raise GainwoodError("its arrays do not match their checksum")
    arrays: dict[str, Any] = {name: reader.fields[name].reshape(-1, n_outputs) for name in _MATRICES}
    for (part, layout), size in zip(_RECORDS.items(), sizes, strict=True):
        arrays[part] = np.empty(size, layout)
        _copy_fields(reader.fields, arrays[part], layout, size)
    arrays |= {name: np.require(arrays[name], requirements=["C", "W", "A"]) for name in _MATRICES}
    return Tree(**arrays, smoothed=smoothed)


def _copy_fields(source: Any, target: Any, layout: np.dtype[Any], size: int) -> None:
    """Between an array of records and a dictionary of plain arrays, either way."""
    pairs = [(source[name], target[name]) for name in layout.names or ()]
    for start in range(0, size, BLOCK_RECORDS):
        block = slice(start, start + BLOCK_RECORDS)
        for given, copy in pairs:
            copy[block] = given[block]


@np.errstate(all="ignore")  # a guess may be anything, and so may a number cast to a type too narrow
def _visit_fields(
    field: Callable[[str, int, ArrayLike | None], Numbers], sizes: Sizes, n_outputs: int, version: int
) -> None:
    """Call `field` with each name, size and guess, in the file's order. It returns the true numbers.

    The first field of each size has no guess, so a file cannot claim more entries than it has bytes.
    """
    n_nodes, n_tests, n_levels = sizes
    n_children = field("n_children", n_nodes, None)
    field("first_child", n_nodes, _starts(n_children, 1))
    field("first_test", n_nodes, _starts(field("n_tests", n_nodes, n_children > 0), 0))
    field("missing", n_nodes, STOP)
    field("saw_missing", n_nodes, 0)
    field("impurity", n_nodes, 0)

    weights = field("weights", n_nodes * n_outputs, None).reshape(-1, n_outputs)
    field("counts", weights.size, weights.ravel())
    weight = field("weight", n_nodes, reduce(np.add, weights.T))
    rates = (weights / np.where(weight > 0, weight, 1)[:, None]).ravel() if n_outputs > 1 else None
    field("values", weights.size, rates)

    field("feature", n_tests, None)
    n_listed = field("n_levels", n_tests, 0)
    field("first_level", n_tests, _starts(n_listed, 0))
    field("unlisted", n_tests, AS_MISSING)
    field("low_branch", n_tests, 0)
    if version < 3:
        below = field("below", n_tests, 0)
        above = field("above", n_tests, 0)
        threshold = field("threshold", n_tests, below / 2 + above / 2)
    else:
        threshold = field("threshold", n_tests, 0)
        field("below", n_tests, np.where(n_listed, 0, -np.inf))
        field("above", n_tests, np.where(n_listed, 0, np.inf))
    field("soft_low", n_tests, threshold)
    field("soft_high", n_tests, threshold)
    field("gain", n_tests, None)
    field("agreement", n_tests, 1)

    field("level", n_levels, None)
    field("branch", n_levels, None)


def _starts(lengths: Numbers, first: int) -> Numbers:
    """Where ranges start if they follow one another; 0 for an empty one."""
    starts: Numbers = lengths.cumsum(dtype=np.int32) - lengths + first
    starts *= lengths > 0  # twice as quick as assigning through a mask
    return starts


def _field_pieces(numbers: Numbers, guess: ArrayLike | None) -> Iterator[Any]:
    marks = b""
    if guess is not None:
        differs = _bits(numbers) != _bits(np.asarray(guess, numbers.dtype))
        n_different = np.count_nonzero(differs)
        if n_different == 0:
            numbers = numbers[:0]
        elif n_different < len(numbers) * (0.75 if numbers.itemsize == 8 else 0.25):  # else little is saved
            marks = np.packbits(differs).tobytes()
            numbers = numbers.take(np.flatnonzero(differs))
    code, narrow = _narrowest(numbers)
    yield from (_FIELD_HEAD.pack(code, len(narrow)), marks, narrow)


def _narrowest(numbers: Numbers) -> tuple[bytes, Numbers]:
    first = numbers[:32]  # these rule out most types at little cost
    for code, stored in _STORED_TYPES.items():
        if _are_same(first.astype(stored), first):
            narrow = numbers.astype(stored, copy=False)
            if narrow is numbers or _are_same(narrow, numbers):
                return code, narrow
    raise GainwoodError("cannot save the model: its tree has an unknown layout")


def _are_same(narrow: Numbers, numbers: Numbers) -> bool:
    return narrow.astype(numbers.dtype).tobytes() == numbers.tobytes()


def _bits(numbers: Numbers) -> Numbers:
    """Compared as these, -0.0 differs from 0.0 and NaN equals itself."""
    return numbers.view(f"u{numbers.itemsize}")


class _Reader:
    def __init__(self, source: IO[bytes]) -> None:
        self.source = source
        self.fields: dict[str, Numbers] = {}
        self.checksum = 0

    def read(self, n_bytes: int) -> bytes:
        """In blocks, so that a false length takes no more memory than the file has bytes."""
        check_model_size(n_bytes)
        blocks = []
        while n_bytes:
            blocks.append(self.source.read(min(n_bytes, BLOCK_BYTES)))
            if not blocks[-1]:
                raise GainwoodError("its arrays are cut short")
            n_bytes -= len(blocks[-1])
            self.checksum = zlib.crc32(blocks[-1], self.checksum)
        return b"".join(blocks)

    def read_field(self, name: str, size: int, guess: ArrayLike | None) -> Numbers:
        code, n_stored = _FIELD_HEAD.unpack(self.read(_FIELD_HEAD.size))
        stored = _STORED_TYPES.get(code)
        wanted = _FIELD_TYPES[name]
        if stored is None or not np.can_cast(stored, wanted):
            raise GainwoodError(f"its array {name} has the wrong type")
        if n_stored > size or (guess is None and n_stored < size):
            raise GainwoodError(f"its array {name} has {n_stored:,} numbers, and should have {size:,}")
        if n_stored == size:
            numbers = np.frombuffer(self.read(size * stored.itemsize), stored).astype(wanted)
        elif n_stored == 0:
            numbers = np.broadcast_to(np.asarray(guess, wanted), size)
        else:
            marks = np.unpackbits(np.frombuffer(self.read((size + 7) // 8), np.uint8), count=size)
            places = np.flatnonzero(marks.view(bool))
            if len(places) != n_stored:
                raise GainwoodError(f"its array {name} has {n_stored:,} numbers for {len(places):,} places")
            numbers = np.full(size, guess, wanted)
            numbers[places] = np.frombuffer(self.read(n_stored * stored.itemsize), stored)
        self.fields[name] = numbers
        return numbers
