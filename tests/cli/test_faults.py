"""Full disks, interrupts, closed pipes and outputs that name an input."""

import csv
import errno
import gc
import io
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from gainwood import GainwoodError, export, load

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices")]

WRITERS = {
    "fit": "fit weather.csv -t play -o {}",
    "predict": "predict model.json weather.csv --proba -o {}",
    "export": "export model.json -f python --verify weather.csv -o {}",
    "working": "working weather.csv -t play -o {}",
    "working --plot": "working penguins.csv -t species --column body_mass_g --plot {}",
    "report": "report weather.csv -t play --no-evaluation -o {}",
    "plot": "plot model.json --data weather.csv -o {}",
}
PRINTERS = [
    "fit weather.csv -t play",
    "predict model.json weather.csv",
    "show model.json",
    "explain model.json weather.csv",
    "evaluate weather.csv -t play --folds 2",
    "working weather.csv -t play",
    "export model.json -f sql",
    "--help",
    "",
]
OUT = Path("out.svg")  # a name that every command accepts
each_writer = pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)


@pytest.fixture(autouse=True)
def _earlier_work(run):
    run("fit weather.csv -t play -o model.json")
    OUT.write_text("earlier")


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


def gainwood(command, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run([sys.executable, "-m", "gainwood", *command.split()], timeout=120, **streams)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@each_writer
def test_a_full_disk_keeps_the_earlier_output(run, writer):
    import resource

    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    run(writer.format("first.svg"))  # so that no import or font cache is written under the limit
    Path("first.svg").unlink()
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, limits[1]))
    try:
        said = run(writer.format(OUT), 1).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert said.splitlines()[-1] == f"error: {OUT}: cannot write the file: {os.strerror(errno.EFBIG)}"
    assert contents() == before


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("n_bytes", [0, 50, 700, 4000])
@pytest.mark.parametrize("name", ["out.xlsx", "out.parquet", "out.csv.gz", "out.tsv"])
@pytest.mark.parametrize("command", ["predict big.json penguins.csv --proba --reasons", "leaves big.json"])
def test_a_full_disk_is_one_line_for_each_kind_of_table(run, command, name, n_bytes):
    import resource

    run("fit penguins.csv -t body_mass_g --task classification -a id3 -o big.json")
    run(f"{command} -o {name}")
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, limits[1]))
    try:
        said = run(f"{command} -o {name}", 1).err
        gc.collect()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert said.splitlines()[-1].startswith(f"error: {name}: cannot write the file: File too large")
    assert contents() == before


@each_writer
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_during_the_write_keeps_the_earlier_output(run, monkeypatch, writer, name):
    before, number = contents(), getattr(signal, name)
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(number))
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        run(writer.format(OUT), 128 + number)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert contents() == before
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@each_writer
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_no_command_writes_over_an_input(run, writer, link):
    before = contents()
    for source in filter(os.path.isfile, writer.split()):
        link(source, "link.svg")
        for output in (source, "link.svg"):
            assert "would replace an input" in run(writer.format(output), 1).err
        Path("link.svg").unlink()
    assert contents() == before


@pytest.mark.parametrize(("given", "other"), [("t.names", "t.data"), ("t.data", "t.names")])
@pytest.mark.parametrize("command", ["fit", "working", "report", "predict model.json"])
def test_the_other_file_of_a_pair_is_an_input(run, command, given, other):
    for name in (given, other):
        Path(name).write_text("kept")
    assert "would replace an input" in run(f"{command} {given} -o {other}", 1).err


def test_a_redirected_file_is_an_input():
    before = contents()
    with Path("weather.csv").open("rb") as file:
        assert b"would replace an input" in gainwood("fit - -t play -o weather.csv", stdin=file).stderr
    with Path("weather.csv").open("ab") as file:
        assert b"goes to this input" in gainwood("predict model.json weather.csv", stdout=file).stderr
    assert contents() == before


@pytest.mark.parametrize("command", PRINTERS)
def test_a_closed_pipe_ends_quietly(run, closed_pipe, command):
    notes = run(command, 0 if command else 2).err
    ended = gainwood(command, stdout=closed_pipe)
    assert ended.returncode == 1 and notes.startswith(ended.stderr.decode())


@pytest.mark.parametrize("command", ["show model.json", "predict model.json weather.csv", "--help"])
def test_a_full_standard_output_gives_one_line(command):
    with Path("/dev/full").open("wb") as full:
        ended = gainwood(command, stdout=full)
    (line,) = ended.stderr.decode().splitlines()
    assert ended.returncode == 1 and line.startswith("error: ") and os.strerror(errno.ENOSPC) in line


def test_notes_that_nobody_reads_do_not_cost_the_result(run, closed_pipe):
    ended = gainwood("fit weather.csv -t play", stderr=closed_pipe)
    assert (ended.returncode, ended.stdout.decode()) == (0, run("show model.json").out)


def test_no_predicted_cell_is_a_formula(run):
    kept, formulas = ["+", "-", "-1.5", "+3", "a=b"], ["=1+1", "@SUM(A1)", "-A1", "+cmd|x", '=T("a,b")']
    labels = (kept + formulas) * 2
    with Path("t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("=x", "y"), *((f"={k % 10}a", label) for k, label in enumerate(labels))])
    run("fit t.csv -t y --algorithm id3 -o t.json")
    rows = list(csv.reader(io.StringIO(run("predict t.json t.csv --proba --reasons").out)))
    assert [row[0] for row in rows[1:]] == (kept + [f"'{text}" for text in formulas]) * 2
    assert {cell for row in rows for cell in row if cell.lstrip()[0] in "=+-@"} == set(kept[:4])


@pytest.mark.parametrize("form", ["onnx", "sql", None])
def test_half_a_surrogate_pair_is_refused_by_name(form):
    pytest.importorskip("onnx")
    model = load("model.json")
    model = replace(model, target=replace(model.target, levels=("no\udc80", "yes")))
    with pytest.raises(GainwoodError, match=r"'no.udc80'"):
        export(model, form) if form else model.save(OUT)
