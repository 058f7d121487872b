"""Small text files that the readers' tests share."""

from pathlib import Path

import numpy as np

import gainwood


def column_file(cells):
    return "x,y\n" + "".join(f"{cell},0\n" for cell in cells)


DAY = 86400


def write(lines, name="t.csv"):
    Path(name).write_text(lines.replace(" / ", "\n") + "\n", encoding="utf-8")
    return name


def cells(lines, **options):
    return np.asarray(gainwood.read_table(write(lines), **options), object).tolist()


def column(texts):
    return "x,y / " + " / ".join(f'"{text}",{"pq"[2 * row >= len(texts)]}' for row, text in enumerate(texts))
