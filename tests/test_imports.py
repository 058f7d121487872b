"""Imports run one way. Those inside a function or for type checking alone count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import gainwood

ROOT = Path(gainwood.__file__).parent
# A package imports only from those before it.
LAYERS = [
    "errors",
    "_compiled",
    "arrays",
    "caching",
    "data",
    "measures",
    "io",
    "model",
    "engine",
    "learners",
    "estimators",
    "analysis",
    "exporters",
    "pictures",
    "editing",
    "distributed",
    "cli",
    "__main__",
]


def module_name(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(path): path for path in ROOT.rglob("*.py")}


def imported_by(module):
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            source = node.module.removeprefix("cython.cimports.")
            parts = (f"{source}.{alias.name}" for alias in node.names if alias.name != "__version__")
            names |= {part if part in MODULES else source for part in parts}
    return names & MODULES.keys() - {module}


GRAPH = {module: imported_by(module) for module in MODULES if module != "gainwood"}


def layer(module):
    return len(LAYERS) if module == "gainwood" else LAYERS.index(module.split(".")[1])


def test_a_package_imports_only_from_those_before_it():
    backward = [
        (module, other) for module in GRAPH for other in GRAPH[module] if layer(other) > layer(module)
    ]
    assert backward == []


def test_no_modules_import_each_other_in_a_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(GRAPH)
