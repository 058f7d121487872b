"""A model's pickle: the record of its file, as builtins, so that it names none of our classes.

Trees are kept beside the record, since a record for each node would make a forest far slower to pickle. Those
of a large model are packed, as in its file. Those of a small one stay NumPy arrays, which is quicker.
"""

from io import BytesIO
from typing import Any

import msgspec

from gainwood.errors import GainwoodError
from gainwood.model.compact import in_full
from gainwood.model.contents import Contents
from gainwood.model.storage.older import from_older_pickle
from gainwood.model.storage.packing import (
    pack,
    packable_trees,
    tree_arrays,
    tree_from_arrays,
    trees_to_pack,
    unpack,
)
from gainwood.model.storage.recording import checked_contents, from_record, to_record
from gainwood.model.storage.records import VERSION, ModelRecord, PackedTreeRecord, as_builtin
from gainwood.model.tree import Tree


def to_state(model: Contents) -> dict[str, Any]:
    trees = packable_trees(model.predictor)
    encode = pack if trees_to_pack(model.predictor) else tree_arrays
    record = to_record(model, trees_follow=bool(trees))
    # These two go in as they are, since a pickle can hold values that JSON cannot.
    as_given = {"settings": record.settings, "findings": record.findings}
    fields = msgspec.to_builtins(
        msgspec.structs.replace(record, settings={}, findings={}), enc_hook=as_builtin
    )
    return {
        "version": VERSION,
        "record": fields | as_given,
        "trees": [encode(in_full(tree)) for tree in trees],
    }


def from_state(state: dict[str, Any]) -> Contents:
    """Rebuild what was pickled, and check it as a file is checked."""
    version = state.get("version", 1)
    if version > VERSION:
        raise GainwoodError(
            f"the model was pickled by a newer gainwood, in version {version}, and this one reads"
            f" up to version {VERSION}; upgrade gainwood"
        )
    if version < 3:
        return checked_contents(from_older_pickle(state), version)
    trees = iter(state["trees"])

    def next_tree(record: PackedTreeRecord, n_outputs: int) -> Tree:
        stored = next(trees)
        if isinstance(stored, bytes):
            return unpack(BytesIO(stored), record.sizes, n_outputs, record.smoothed, version)
        return tree_from_arrays(stored, record.smoothed)

    try:
        return from_record(msgspec.convert(state["record"], ModelRecord), next_tree)
    except msgspec.ValidationError as error:
        raise GainwoodError(f"the pickled model is damaged: {error}") from None
