"""Commands and tables that the tests of the command line share."""

import csv
import io
import json
from pathlib import Path

FIT = "fit weather.csv --target play"


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def write_steps(low, high, spread):
    """The target steps from low to high half way along x, and rises by up to `spread` in a short cycle."""
    cells = (f"{x},{(low if x < 30 else high) + x * 7 % 11 * spread}\n" for x in range(60))
    Path("steps.csv").write_text("x,y\n" + "".join(cells))


def data_of(run, command):
    return json.loads(run(f"{command} --format json").out)
