"""A message names a parameter in Python, and its flag on the command line."""

import ast
import re
from pathlib import Path

import pytest

import gainwood
from gainwood.cli import COMMANDS, app
from gainwood.errors import command_wording, option
from gainwood.learners import params

SOURCE = Path(gainwood.__file__).parent
WORDING = {"advice", "option", "Flag"}  # the calls that know both interfaces
FLAG = re.compile(r"(?<![\w-])--[a-z]{2}")
# By how they start. No command can give these.
PYTHON_ONLY = (
    "weights_are is ",
    "this needs the rows in memory",
    "y and sample_weight describe new rows",
    "refit with class_weight",
    "take editor = ",
)


def python_names():
    """Names with an underscore are no English words. Others show by a value, as in `leaf=`."""
    options = {each.name for name in COMMANDS for each in app.get_command(None, name).params}
    names = options | {*params.PARAMS, "categorical_features", "sample_weight", "n_jobs"}
    patterns = [name if "_" in name else f"{name}=" for name in names]
    return re.compile(rf"(?<![\w`])({'|'.join(patterns)})(?![a-z_`])|\w+(Classifier|Regressor)\b")


def sentences(node):
    """The texts in a piece of source, but for docstrings and those that are worded for each interface."""
    if isinstance(node, ast.Call) and getattr(node.func, "id", None) in WORDING:
        return
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value:
        yield node.value
    for child in ast.iter_child_nodes(node):
        yield from sentences(child)


def texts(is_wanted):
    for path in sorted(SOURCE.rglob("*.py")):
        if is_wanted(path.relative_to(SOURCE).as_posix()):
            yield from ((path.name, text) for text in sentences(ast.parse(path.read_text("utf-8"))))


def test_the_library_names_no_flag_to_a_python_user():
    assert [each for each in texts(lambda path: not path.startswith("cli/")) if FLAG.search(each[1])] == []


def test_no_python_name_reaches_a_user_of_the_command():
    names = python_names()
    shared = texts(
        lambda path: "estimators" not in path and path not in ("__init__.py", "learners/params/__init__.py")
    )
    assert [each for each in shared if names.search(each[1]) and not each[1].startswith(PYTHON_ONLY)] == []


def test_the_search_finds_both_kinds_of_slip():
    source = 'warn(f"{x}: give --min-cases", advice("use max_depth", "use --max-depth"), "lower max_depth")'
    found = list(sentences(ast.parse(source)))
    assert [bool(FLAG.search(text)) for text in found] == [True, False]
    assert [bool(python_names().search(text)) for text in found] == [False, True]


@pytest.mark.parametrize(
    ("say", "in_python", "in_command"),
    [
        (lambda: option("header_line"), "header_line", "--header-line"),
        (lambda: option("na", ["?", "-"]), "na=['?', '-']", "--na '?' --na -"),
        (lambda: option("not_na", {"a": ["NA"]}), "not_na={'a': ['NA']}", "--not-na a=NA"),
        (lambda: f"{params.N_ESTIMATORS}", "n_estimators", "--trees"),
        (lambda: f"{params.MONOTONIC_CST}", "monotonic_cst", "--increasing or --decreasing"),
        (lambda: params.LEAF.given("linear"), "leaf='linear'", "--leaf linear"),
    ],
)
def test_a_parameter_reads_as_its_user_types_it(say, in_python, in_command):
    assert say() == in_python
    with command_wording():
        assert say() == in_command
