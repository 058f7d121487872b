"""Cached properties take no lock, since a fork would copy one that another thread holds."""

import ast
import multiprocessing
import threading
from pathlib import Path

import pytest
from everyone import LABELS, blocks

import gainwood
from gainwood.caching import cached_property
from gainwood.model import model as model_module


def test_a_value_is_computed_once_for_each_instance():
    class Holder:
        @cached_property
        def value(self):
            return object()

    first, second = Holder(), Holder()
    assert first.value is first.value
    assert first.value is not second.value


def test_no_module_uses_the_cached_property_of_the_standard_library():
    users = []
    for path in Path(gainwood.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module == "functools":
                users += [path.name for alias in node.names if alias.name == "cached_property"]
            elif isinstance(node, ast.Attribute) and node.attr == "cached_property":
                users.append(path.name)
    assert users == []


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork here")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_a_child_can_predict_though_it_was_forked_while_a_thread_filled_a_cache(monkeypatch, tmp_path):
    X = blocks(1, 2)
    gainwood.CARTClassifier().fit(X, LABELS).model_.save(tmp_path / "model.json")
    model = gainwood.load(tmp_path / "model.json")
    is_inside, may_leave = threading.Event(), threading.Event()
    predictor_for = model_module.predictor_for

    def stalled(*parts):
        if not is_inside.is_set():
            is_inside.set()
            may_leave.wait()
        return predictor_for(*parts)

    monkeypatch.setattr(model_module, "predictor_for", stalled)
    thread = threading.Thread(target=model.predict, args=(X,))
    thread.start()
    is_inside.wait()
    child = multiprocessing.get_context("fork").Process(target=model.predict, args=(X,))
    child.start()
    may_leave.set()
    thread.join()
    child.join(60)
    status = child.exitcode
    child.kill()
    assert status == 0
