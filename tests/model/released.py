"""Files and pickles of formats 1 and 2, with what the last release of format 2 answered for each.

    PYTHONPATH=THAT_RELEASE/src python tests/model/released.py

wrote the record, and also the files and packed pickles in it, at commit 239e909. Never remake it with a
later gainwood.
"""

import gzip
import pickle
import warnings
from pathlib import Path

import numpy as np

from gainwood.model.storage import packing
from gainwood.model.storage.file import from_json, to_json
from gainwood.model.usage import members_of

FOLDER = Path(__file__).parent
RECORD = FOLDER / "released-answers.gz"
N_ROWS = 40


def model_of(kind, data):
    if kind == "file":
        return from_json(data)
    loaded = pickle.loads(data)
    return getattr(loaded, "model_", loaded)


def answers(model, rows):
    """Predictions, with numbers in two widths, and what a reader is told of the model."""
    found = {"settings": model.settings, "importances": model.importances.round(12).tolist()}
    for width in (float, np.float32):
        X = [[width(cell) if isinstance(cell, float) else cell for cell in row] for row in rows]
        with warnings.catch_warnings(action="ignore"):
            numbers = model.predict_proba(X) if len(model.classes) else model.predict(X)
            labels = model.predict(X).tolist() if len(model.classes) else None
        found[width.__name__] = labels, numbers.round(12).tolist()
    if model.answers.only_tree:
        found["nodes"] = [(node.condition, node.rows) for node in model.nodes]
    return found


def _rows_for(model):
    """Levels, missing values, and numbers on and beside each threshold."""
    tests = np.concatenate([member.tests for member in members_of(model.predictor)])
    random, columns = np.random.default_rng(0), []
    for feature, column in enumerate(model.schema.inputs.columns):
        own = tests[tests["feature"] == feature]
        numbers = np.concatenate([own["threshold"], own["below"], own["above"], [0.0, 1.5]])
        values = list(column.levels) if column.has_levels else numbers[np.isfinite(numbers)].tolist()
        if column.kind == "date":
            values = [str(np.datetime64(int(seconds), "s")) for seconds in values]
        values.append(None)
        columns.append([values[place] for place in random.integers(len(values), size=N_ROWS)])
    return list(zip(*columns, strict=True))


def _record():
    files = [*FOLDER.glob("version-[12]*.json"), FOLDER / "version-2-packed.bin"]
    saved = {path.name: ("file", path.read_bytes()) for path in sorted(files)}
    for version in (1, 2):
        pickles = pickle.loads(gzip.decompress((FOLDER / f"version-{version}.pickles.gz").read_bytes()))
        saved |= {
            f"pickle {version} of {name}": ("pickle", each["estimator"]) for name, each in pickles.items()
        }
    models = {name: model_of("pickle", each["estimator"]) for name, each in pickles.items()}
    saved |= {f"file 2 of {name}": ("file", to_json(model)) for name, model in models.items()}
    packing.MAX_READABLE_NODES = 0
    for name in ("forest", "surrogates"):
        saved[f"packed file 2 of {name}"] = "file", to_json(models[name])
        saved[f"packed pickle 2 of {name}"] = "pickle", pickle.dumps(models[name], 4)
    record = {}
    for name, (kind, data) in saved.items():
        model = model_of(kind, data)
        rows = _rows_for(model)
        record[name] = {"kind": kind, "data": data, "rows": rows, "answers": answers(model, rows)}
    RECORD.write_bytes(gzip.compress(pickle.dumps(record, 4), mtime=0))


if __name__ == "__main__":
    _record()
