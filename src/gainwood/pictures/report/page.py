"""Puts the report's parts into its template."""

import base64
import hashlib
import re
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from gainwood import __version__
from gainwood.analysis.sizes import Sizes
from gainwood.analysis.working.tree import Working
from gainwood.model.model import Model
from gainwood.model.text.conditions import quote
from gainwood.model.text.numbers import counted, percent
from gainwood.model.text.tables import Grid
from gainwood.pictures.report.charts import Drawn, performance_charts, survival_chart
from gainwood.pictures.report.glossary import Term, terms_in
from gainwood.pictures.report.groups import groups_of
from gainwood.pictures.report.subject import Subject
from gainwood.pictures.report.summary import how_it_decides, summary
from gainwood.pictures.report.tree import LongGroups, tree_data

MAX_IMPORTANCES = 30
# Each comes after those that it imports from, so that they can be joined into one.
SCRIPTS = ("nodes", "search", "table", "layout", "drawing", "outline", "panel", "view", "main")


def page_of(subject: Subject, working: Working | None) -> str:
    model = subject.model
    alone = subject.shown.only_tree
    long_groups = LongGroups()
    sizes = Sizes.of(model)
    size_changes = sizes.changes() if sizes else []
    charts = performance_charts(subject.measured[-1].evaluation) if subject.measured else []
    leaves = None if subject.leaves is None else groups_of(subject.leaves, subject, long_groups)
    tree = None if alone is None else tree_data(alone, subject.positive, working, long_groups)
    return _render(
        title=f"A model of {quote(model.target.name)}",
        about=model.headline(),
        summary=list(summary(subject)),
        decides=list(how_it_decides(subject)),
        measured=subject.measured[::-1],
        is_tested=not all(measured.flatters for measured in subject.measured),
        charts=charts,
        sizes=size_changes,
        leaves=leaves,
        survival=subject.leaves and survival_chart(subject.leaves),
        tree=tree,
        member=subject.member_title,
        importances=_importances(model),
        terms=_terms(subject, charts, size_changes, leaves, tree),
        long_groups=long_groups,
    )


def _render(**parts: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"digest": _digest, "counted": counted, "percent": percent}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    folder = files(__package__)
    modules = "".join((folder / "script" / f"{name}.js").read_text(encoding="utf-8") for name in SCRIPTS)
    script = re.sub(r"(?m)^import .*\n|^export ", "", modules)
    style = (folder / "templates" / "report.css").read_text(encoding="utf-8")
    return environment.get_template("report.html").render(
        style=style, script=script, version=__version__, **parts
    )


def _digest(source: str) -> str:
    """How a Content-Security-Policy names the one script or style that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _terms(
    subject: Subject,
    charts: list[Drawn],
    sizes: Grid,
    leaves: dict[str, Any] | None,
    tree: dict[str, Any] | None,
) -> list[Term]:
    """Those that the page's headings, notes and leaves use."""
    texts = [chart.title for chart in charts]
    grids = [sizes]
    for measured in subject.measured:
        texts += [measured.title, *measured.notes]
        grids += measured.grids
    for grid in filter(None, grids):
        texts += [*grid[0], *(row[0] for row in grid)]
    if leaves:
        texts += [*leaves["leading"], *leaves["others"]]
    if tree:
        texts += [node["answer"] for node in tree["nodes"]]
    return terms_in("\n".join(texts))


def _importances(model: Model) -> dict[str, Any]:
    shares = model.importances
    used = [index for index in np.argsort(-shares, kind="stable") if shares[index] > 0]
    return {
        "rows": [(quote(model.schema.names[index]), shares[index]) for index in used[:MAX_IMPORTANCES]],
        "n_used": len(used),
        "n_columns": len(shares),
    }
