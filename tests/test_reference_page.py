"""The reference lists every public name, and its docstring describes every parameter."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

import gainwood

PAGE = (Path(__file__).parents[1] / "docs/reference/python.md").read_text("utf-8")
LISTED = re.findall(r"^   ~(gainwood[\w.]+)$", PAGE, re.M)


def described(function):
    section = re.search(r"(?ms)^Parameters\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)", inspect.getdoc(function) or "")
    entries = re.findall(r"(?m)^([\w*, ]+?)(?: :.*)?\n +\S", section[1]) if section else []
    return {name.strip("* ") for entry in entries for name in entry.split(",")}


def undescribed(function):
    return set(inspect.signature(function).parameters) - described(function) - {"self"}


def public(name):
    if ".distributed." in name:
        pytest.importorskip("distributed", reason="Dask is not installed")
    return resolve_name(name)


def test_every_public_name_is_listed():
    pytest.importorskip("distributed", reason="Dask is not installed")
    from gainwood import distributed

    names = {f"{module.__name__}.{name}" for module in (gainwood, distributed) for name in module.__all__}
    assert names <= set(LISTED)


@pytest.mark.parametrize("name", LISTED)
def test_every_parameter_is_described(name):
    own = public(name)
    calls = {name: own} if inspect.isfunction(own) or hasattr(own, "fit") else {}
    for key, member in inspect.getmembers(own, inspect.isroutine) if inspect.isclass(own) else ():
        if (
            not key.startswith("_")
            and callable(member)
            and getattr(member, "__module__", "").startswith("gainwood")
        ):
            calls[key] = member

    assert inspect.getdoc(own)
    assert {key: undescribed(call) for key, call in calls.items() if undescribed(call)} == {}
