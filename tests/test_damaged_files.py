"""A damaged file is refused in one line, or gives a model or a table that works in every way.

GAINWOOD_FUZZ_ROUNDS sets the rounds for each file, and GAINWOOD_FUZZ_SEED the first round's seed. A failure
names its seed. AddressSanitizer needs GCC on Linux, and a spare clone, whose extensions then need it too:

    CFLAGS="-fsanitize=address -fno-omit-frame-pointer" LDFLAGS=-fsanitize=address \\
        python setup.py build_ext --inplace --force
    nm -D src/gainwood/model/predict/_walk.*.so | grep __asan_report  # must print something
    LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" \\
        ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc PYTHONPATH=src \\
        GAINWOOD_FUZZ_SEED=1000 GAINWOOD_FUZZ_ROUNDS=600 pytest --capture=sys tests/test_damaged_files.py

NumPy reuses small buffers, which hides their use after release from the sanitizer.
"""

import copy
import faulthandler
import json
import os
import random
import re
import sys
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from gainwood import GainwoodError, explain, export, load, plot, read_table
from gainwood.cli import main
from gainwood.data import Table
from gainwood.exporters import FORMATS
from gainwood.model.storage.file import from_json, to_json

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::gainwood.GainwoodWarning"),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]

N_ROUNDS = int(os.environ.get("GAINWOOD_FUZZ_ROUNDS", 100))
FIRST_SEED = int(os.environ.get("GAINWOOD_FUZZ_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + N_ROUNDS)
SECONDS_TO_A_HANG = 120
MODELS = sorted(Path(__file__).with_name("model").glob("*.json"))

NUMBERS = [-1, 0, 1, 2, 3, 0.5, -0.0, 5e-324, 1e-300, 1e15, 1e200, 1.7e308, -1.7e308]
NUMBERS += [2**31 - 1, 2**31, 2**63, 10**400]
WORDS = [
    "",
    " ",
    "inf",
    "-inf",
    "nan",
    "share",
    "stop",
    "as_missing",
    "number",
    "date",
    "category",
    "ordered",
]
WORDS += ["mean", "boosted", "a\nb", "\0", "\ud800", "'\"\\", "$x^$", "=A1", "é" * 300]
OTHERS = [None, True, False, [], {}, [[]], [0, 0], {"type": "tree"}]
TOKENS = [*"{}[],:.|\\'\"%?\n\r\0 ", ":=", "N/A", "-1", "0", "1e308", "-1e308", "1e999", "nan", "9" * 400]
TOKENS += ["continuous", "ignore", "label", "date", "discrete 0", "[ordered]", "case weight", "class"]
TOKENS += ["@data", "@attribute", "string", "numeric", "{}", "yyyy", "Z", "0001/01/01", "9999/12/31", "é"]

NAMES = """verdict. | the target
id: label.
size: [ordered] small, medium, large.
age: continuous.
seen: date. at: time.
town: discrete 20.
colour: red, blue.
old: continuous.
case weight: continuous.
verdict: yes, no\\, never.
attributes excluded: old.
"""
CASES = "".join(
    f"r{k},{['small', 'large', '?'][k % 3]},{k * 1.5},2020/01/{k + 1:02},10:{k:02}:00,t{k % 4},"
    f"{['red', 'blue', 'N/A', 'red'][k % 4]},1,{1 + k % 2},{verdict}\n"
    for k, verdict in enumerate(["yes"] * 6 + ["no\\, never"] * 6)
)
OLD_NAMES = "yes, no.\nage: continuous.\ncolour: red, blue.\n"
OLD_CASES = "".join(f"{k},{['red', 'blue', '?'][k % 3]},{['yes', 'no'][k > 5]}.\n" for k in range(12))
ARFF = """% a comment
@relation r
@attribute 'the size' {small, 'very, large'}
@attribute n numeric
@attribute seen date "yyyy/MM/dd"
@attribute note string
@attribute class {a,b}
@data
{1 2, 3 x}
""" + "".join(f"{['small', '?'][k % 2]},{k},2020/01/{k + 1:02},w{k % 3},{'ab'[k > 5]}\n" for k in range(12))
TABLES = {
    "c50": {"t.names": NAMES, "t.data": CASES},
    "c45": {"t.names": OLD_NAMES, "t.data": OLD_CASES},
    "arff": {"t.arff": ARFF},
}
LEARNERS = ["id3", "c45", "c50", "c50 --rules", "c50 --trials 3", "cart", "forest --trees 3"]


@contextmanager
def round_of(seed):
    """Name the seed in any failure, and end the run with a traceback if a kernel never returns."""
    faulthandler.dump_traceback_later(SECONDS_TO_A_HANG, exit=True, file=sys.__stderr__)
    try:
        yield random.Random(seed)
    except Exception as error:
        error.add_note(f"Repeat with GAINWOOD_FUZZ_SEED={seed} GAINWOOD_FUZZ_ROUNDS=1")
        raise
    finally:
        faulthandler.cancel_dump_traceback_later()


def unless_refused(action, *arguments):
    try:
        return action(*arguments)
    except GainwoodError as error:
        assert len(str(error).splitlines()) == 1
        return None


def damaged_text(text, rng):
    lines, words = text.splitlines(keepends=True), re.split(r"([\w./-]+)", text)
    data = text.encode()
    place = rng.randrange(len(data))
    match rng.randrange(8):
        case 0:
            return data[:place]
        case 1:
            return data[:place] + rng.randbytes(1) + data[place + 1 :]
        case 2:
            return data[:place] + rng.choice(TOKENS).encode() + data[place + rng.randrange(3) :]
        case 3:
            lines[rng.randrange(len(lines))] = rng.choice(["", rng.choice(lines), rng.choice(lines) * 2])
            return "".join(lines).encode()
    for _ in range(rng.randint(1, 2)):
        words[rng.randrange(1, len(words), 2)] = rng.choice(rng.choice([TOKENS, words[1::2]]))
    return "".join(words).encode()


def slots(part):
    """Every (container, key) in a JSON document."""
    for key in part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ():
        yield part, key
        yield from slots(part[key])


def edit(document, rng):
    everywhere = list(slots(document))
    part, key = rng.choice(everywhere)
    old = part[key]
    match rng.randrange(8):
        case 0:
            del part[key]
        case 1 if isinstance(part, list):
            part.insert(key, copy.deepcopy(old))
        case 2:
            part[key] = copy.deepcopy(rng.choice(NUMBERS + WORDS + OTHERS))
        case 3 | 4:  # the same field of another node makes cycles and shared subtrees
            part[key] = copy.deepcopy(rng.choice([other[key] for other, name in everywhere if name == key]))
        case 5:  # a name that changes everywhere passes the checks, and so reaches the exports
            new = rng.choice(WORDS + NUMBERS)
            for other, name in everywhere:
                if type(other[name]) is type(old) and other[name] == old:
                    other[name] = new
        case _:
            part[key] = rng.choice(WORDS if isinstance(old, str) else NUMBERS)


def damaged_model(text, rng):
    if rng.random() < 0.2:
        return damaged_text(text, rng)
    document = json.loads(text)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        edit(document, rng)
    return json.dumps(document).encode()


def rows_for(schema, rng):
    def cell(column):
        if column.has_levels:
            return rng.choice([*range(len(column.levels)), np.nan])
        return rng.choice([np.nan, rng.gauss(0, 1), rng.gauss(0, 1), rng.uniform(0, 70), rng.uniform(0, 2e9)])

    return Table(schema, np.array([[cell(column) for column in schema.columns] for _ in range(8)], float))


def use(model, rng):
    table = rows_for(model.schema.inputs, rng)
    assert "->" in str(model) or model.n_leaves == 0
    assert len(model.predict(table)) == len(table)
    if model.target.has_levels:
        np.testing.assert_allclose(model.predict_proba(table).sum(axis=1), 1, atol=1e-5)
    assert len(model.importances) == len(table.schema.columns)
    for reason in explain(model, table):
        assert str(reason) and json.dumps(reason.to_dict())
    for form in FORMATS:
        written = unless_refused(export, model, form)
        if form == "python" and written:
            compile(written, "export", "exec")
    unless_refused(partial(export, reason=True, dialect=rng.choice(["duckdb", "postgresql"])), model, "sql")
    if saved := unless_refused(to_json, model):
        assert str(from_json(saved)) == str(model)


@pytest.mark.parametrize("source", MODELS, ids=lambda path: path.stem)
def test_a_damaged_model_is_refused_or_works(tmp_path, source):
    pytest.importorskip("onnx")
    text, path, outcomes = source.read_text(), tmp_path / "model.json", Counter()
    for seed in SEEDS:
        with round_of(seed) as rng:
            path.write_bytes(damaged_model(text, rng))
            model = unless_refused(load, path)
            outcomes[model is None] += 1
            if model is not None:
                use(model, rng)
                if rng.random() < 0.03:  # a picture costs as much as dozens of rounds
                    unless_refused(plot, model, tmp_path / "tree.svg")
    assert len(outcomes) == 2 or N_ROUNDS < 100


def status_of(command, capsys):
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    said = capsys.readouterr().err.splitlines()
    assert sum(line.startswith("error: ") for line in said) == (stop.value.code != 0), said
    assert not any("encountered in" in line for line in said), said  # NumPy's warnings
    return stop.value.code


@pytest.mark.parametrize("kind", TABLES)
def test_a_damaged_table_is_refused_or_fits(tmp_path, monkeypatch, capsys, kind):
    monkeypatch.chdir(tmp_path)
    files, outcomes = TABLES[kind], Counter()
    for seed in SEEDS:
        with round_of(seed) as rng:
            victim = rng.choice(list(files))
            for name, text in files.items():
                Path(name).write_bytes(damaged_text(text, rng) if name == victim else text.encode())
            table = unless_refused(read_table, victim)
            fits = (
                table and status_of(f"fit {victim} -o m.json --algorithm {rng.choice(LEARNERS)}", capsys) == 0
            )
            outcomes[bool(fits)] += 1
            if fits:
                model = load("m.json")
                assert len(model.predict(read_table(victim, schema=model.schema))) == len(table)
    assert len(outcomes) == 2 or N_ROUNDS < 100
