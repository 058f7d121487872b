"""Runs the Python and the commands in the docs. The comment after a `print` states what it prints."""

import ast
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from gainwood.cli import main

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = [
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    *sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md")),
]
MAX_WORDS = 13_000
SCRIPT_PAGE = "docs/distributed.md"


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```$", (ROOT / page).read_text("utf-8"), re.M | re.S)


def commands(page):
    return re.findall(r"^(?:\$ )?gainwood ([^|\n]*)", "".join(blocks(page, "sh|console")), re.M)


def stated_lines(code):
    """The comments that follow a `print`, however it is wrapped or indented."""
    lines = code.splitlines()
    calls = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)]
    ends = sorted(call.end_lineno for call in calls if getattr(call.func, "id", "") == "print")
    return [lines[end - 1].partition("  # ")[2] for end in ends if "  # " in lines[end - 1]]


def shown_output(page, code):
    """The block of output that follows the code, if any."""
    after = (ROOT / page).read_text("utf-8").partition(f"```python\n{code}```\n")[2]
    found = re.match(r"\n```output\n(.*?)^```$", after, re.M | re.S)
    return found[1] if found else ""


def prose(page):
    return " ".join(re.sub(r"(?ms)^```.*?^```$", "", (ROOT / page).read_text("utf-8")).split())


@pytest.fixture
def run_page(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def run_page(page):
        namespace, printed = {}, []
        for number, code in enumerate(blocks(page, "python"), 1):
            exec(compile(code, f"{page}, block {number}", "exec"), namespace)
            printed.append(capsys.readouterr().out)
        return namespace, printed

    yield run_page
    pyplot.close("all")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if (blocks(page, "python") or commands(page)) and page != SCRIPT_PAGE]
)
def test_code_and_commands_run_and_print_what_the_page_shows(page, run_page, capsys):
    _, printed = run_page(page)
    for code, output in zip(blocks(page, "python"), printed, strict=True):
        lines = iter(output.splitlines())
        for stated in stated_lines(code):
            assert stated in lines, output  # the iterator holds them to their order
        assert f"\n{shown_output(page, code)}" in f"\n{output}"
        comments = re.findall(r"  # (.*\d.*)$", code, re.M)
        assert set(comments) <= set(stated_lines(code)), "a figure in a comment is not checked"
    for command in commands(page):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(command))
        assert stop.value.code == 0, capsys.readouterr().err
    assert set(blocks(page, "output")) <= {shown_output(page, code) for code in blocks(page, "python")}
    printed = capsys.readouterr().out
    for shown in blocks(page, "console"):
        assert shown.partition("\n")[2].removesuffix("...\n") in printed


def test_the_cluster_example_runs_as_a_script(run_page):
    pytest.importorskip("distributed", reason="Dask is not installed")
    Path("example.py").write_text(blocks(SCRIPT_PAGE, "python")[0])
    done = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True, timeout=300)
    assert "Gentoo" in done.stdout, done.stderr


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)$", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_readme_shows_what_the_fit_prints(run):
    printed = run("fit penguins.csv --target species")
    tree, _, figures = blocks("README.md", "text")[0].rpartition("\n\n")

    assert printed.out == f"{tree}\n"
    assert figures in printed.err


def test_the_figures_in_the_lessons_prose(run_page):
    lesson, _ = run_page("docs/lesson.md")
    gw = lesson["gw"]
    play = lesson["play"]
    fraud = lesson["is_fraud"].mean()
    noise = gw.CTreeClassifier(**lesson["stump"])
    n_split = sum(lesson["first_column"](noise, seed) is not None for seed in range(300))
    claims = [
        f"has exactly {gw.binary_entropy(0.5):g} bit",
        f"Entropy is {gw.binary_entropy(0):g} at each end, and {gw.binary_entropy(0.5):g} bit",
        f"the entropy of y is {gw.label_entropy(lesson['y']):.3f} bits",
        f"table of {len(play)} days, on {play.count('yes')} of which",
        f"on {len(lesson['tumours'])} tumours",
        f"when x moves by {lesson['fine'][1, 0]:g}.",
        f"At x = 20 the truth here is {3 * abs(20 - 5)}.",
        f'If {fraud:.0%} of rows are fraud, always saying "fine" is {1 - fraud:.0%} right',
        f"its default of {noise.alpha}, the tree splits at most about one such table in twenty",
    ]
    assert [claim for claim in claims if claim not in prose("docs/lesson.md")] == []
    assert 0 < n_split / 300 < 0.06


def test_the_lesson_tells_how_to_get_the_textbooks_tree(run):
    Path("t.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in enumerate("ppqpqpqqpq")))
    assert run("fit t.csv -t y").out.startswith("c50 model of y: 1 leaf")
    assert "\nx <= 1 -> p" in run("fit t.csv -t y -a id3").out
    assert "2 leaves" in run("fit t.csv -t y -a cart").out
    assert "8 leaves" in run("fit t.csv -t y -a cart --no-prune").out


def test_the_figures_in_the_prose_about_the_loans(run_page):
    page, _ = run_page("docs/segments.md")
    gw, tree, old, new = (page[name] for name in ("gw", "tree", "old", "new"))
    bad = tree.predict_proba(old)[:, 0]
    top = sorted(set(tree.apply(old)), key=lambda leaf: -bad[tree.apply(old) == leaf][0])[:4]
    is_top = np.isin(tree.apply(new), top)
    is_bad = pd.read_csv("examples/loans-new.csv")["status"] == "bad"
    went_bad = f"{(pd.read_csv('examples/loans.csv')['status'] == 'bad').mean():.0%} went bad"
    top_four = f"hold {is_top.mean():.0%} of the new applicants and {is_top[is_bad].mean():.0%} of their bad"

    assert went_bad in prose("docs/segments.md")
    assert went_bad in prose("examples/README.md")
    assert f"the first four leaves {top_four}" in prose("docs/segments.md")
    for line in re.findall(r"^\| (`.*?) \| ([\d, and]+) \|", (ROOT / "examples/README.md").read_text(), re.M):
        sizes = [len(gw.read_table(f"examples/{name}")) for name in re.findall(r"`(.*?)`", line[0])]
        assert line[1] == " and ".join(f"{size:,}" for size in sizes)


def test_the_lessons_notebook_is_up_to_date():
    page = (ROOT / "docs/lesson.md").read_text("utf-8")
    make_lesson = runpy.run_path(str(ROOT / "scripts/make_lesson.py"))

    assert (ROOT / "docs/lesson.ipynb").read_text("utf-8") == make_lesson["notebook_of"](page)


def test_the_written_pages_stay_short():
    aside = ("docs/lesson.md", "docs/reference/")
    pages = [page for page in (*PAGES, "examples/README.md") if not page.startswith(aside)]

    assert sum(len((ROOT / page).read_text("utf-8").split()) for page in pages) < MAX_WORDS
