"""Runs the Python and the commands in the docs. The comment after a `print` states what it prints."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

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
MAX_WORDS = 14_000
SCRIPT_PAGE = "docs/distributed.md"


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```$", (ROOT / page).read_text("utf-8"), re.M | re.S)


def commands(page):
    return re.findall(r"^(?:\$ )?gainwood ([^|\n]*)", "".join(blocks(page, "sh|console")), re.M)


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
        for stated in re.findall(r"^print\(.*\)  # (.*)$", code, re.M):
            assert stated in lines, output  # the iterator holds them to their order
    for command in commands(page):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(command))
        assert stop.value.code == 0, capsys.readouterr().err
    assert all(shown in "".join(printed) for shown in blocks(page, "output"))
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
    prose = re.sub(r"(?ms)^```.*?^```$", "", (ROOT / page).read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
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


def test_the_lesson_states_its_figures_and_its_notebook_is_up_to_date():
    page = (ROOT / "docs/lesson.md").read_text("utf-8")
    stated = re.findall(r"^print\(.*\)  # (.*)$", page, re.M)
    make_lesson = runpy.run_path(str(ROOT / "scripts/make_lesson.py"))

    assert {"0.0808", "1.0000", "0.811", "0.123", "0.105", "1.609"} <= set(stated)
    assert (ROOT / "docs/lesson.ipynb").read_text("utf-8") == make_lesson["notebook_of"](page)


def test_the_written_pages_stay_short():
    pages = [page for page in (*PAGES, "examples/README.md") if page != "docs/lesson.md"]

    assert sum(len((ROOT / page).read_text("utf-8").split()) for page in pages) < MAX_WORDS
