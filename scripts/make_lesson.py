"""Runs docs/lesson.md, and makes its pictures, its printed output and its notebook from it."""

import io
import json
import re
from contextlib import chdir, redirect_stdout
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
CODE = re.compile(r"^```python\n(.*?)^```\n(\n```output\n.*?^```\n)?", re.M | re.S)


def notebook_of(page: str) -> str:
    """Its cells print and draw for themselves, so the page's output and pictures are left out."""
    page = re.sub(r", or open the same lesson as \[.*?\)|^!\[.*\n+", "", page, flags=re.M)
    cells = []
    for place, text in enumerate(CODE.split(page)):
        cell = {
            "id": f"cell-{place}",
            "metadata": {},
            "source": (text or "").strip().splitlines(keepends=True),
        }
        if place % 3 == 1:
            cells.append({"cell_type": "code", **cell, "execution_count": None, "outputs": []})
        elif place % 3 == 0 and cell["source"]:
            cells.append({"cell_type": "markdown", **cell})
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def main() -> None:
    namespace: dict[str, object] = {}

    def run(block: re.Match[str]) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            exec(block[1], namespace)
        return f"```python\n{block[1]}```\n" + (f"\n```output\n{printed.getvalue()}```\n" if block[2] else "")

    with chdir(DOCS / "images" / "lesson"):
        page = CODE.sub(run, (DOCS / "lesson.md").read_text("utf-8"))
    (DOCS / "lesson.md").write_text(page, "utf-8")
    (DOCS / "lesson.ipynb").write_text(notebook_of(page), "utf-8")


if __name__ == "__main__":
    main()
