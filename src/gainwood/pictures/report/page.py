"""Puts the report's parts into its template."""

import base64
import hashlib
import re
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from gainwood import __version__
from gainwood.analysis.evaluation.results import Evaluation
from gainwood.analysis.leaves.segments import Segments
from gainwood.analysis.leaves.table import LeafTable
from gainwood.analysis.sizes import Sizes
from gainwood.analysis.working.tree import Working
from gainwood.model.conditions import bracketed, class_text, quote
from gainwood.model.model import Model
from gainwood.model.text import counted, percent
from gainwood.pictures.performance import Chart, chart_of
from gainwood.pictures.report.subject import Subject
from gainwood.pictures.report.summary import how_it_decides, summary
from gainwood.pictures.report.tree import LongGroups, tree_data

MOST_GROUPS = 300  # rows of the leaf table
MOST_IMPORTANCES = 30
CURVES = ("gains", "calibration", "roc", "precision_recall", "lift")
# Each comes after those that it imports from, so that they can be joined into one.
SCRIPTS = ("table", "nodes", "layout", "drawing", "outline", "panel", "view", "main")


def page_of(subject: Subject, working: Working | None) -> str:
    model, groups, alone, sizes = (
        subject.model,
        LongGroups(),
        subject.shown.only_tree,
        Sizes.of(subject.model),
    )
    leaves = subject.leaves and _leaves(subject.leaves, groups)
    return _render(
        title=f"A model of {quote(model.target.name)}",
        about=model._summary(),
        summary=list(summary(subject)),
        decides=list(how_it_decides(subject)),
        measured=[(each, *each.evaluation._grids()) for each in subject.measured[::-1]],
        charts=_charts(subject.measured[-1].evaluation) if subject.measured else [],
        sizes=sizes and sizes.grid(brief=True),
        leaves=leaves,
        tree=alone and tree_data(alone, subject.positive, working, groups),
        member=subject.member_title if subject.is_ensemble else None,
        importances=_importances(model),
        long_groups=groups,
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
    script, style = (
        re.sub(r"(?m)^import .*\n|^export ", "", modules),
        (folder / "templates" / "report.css").read_text(encoding="utf-8"),
    )
    return environment.get_template("report.html").render(
        style=style, script=script, version=__version__, **parts
    )


def _digest(source: str) -> str:
    """How a Content-Security-Policy names the one script or style that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _leaves(table: LeafTable, groups: LongGroups) -> dict[str, Any]:
    """Of too many, the largest. Quantiles are left out, since those of a small leaf are its rows' own
    targets."""
    titles, *rows = table._grid()
    kept = [k for k, title in enumerate(titles) if title not in ("node", "rule", "q05", "median", "q95")]
    kept.sort(key=lambda k: titles[k] not in ("rate", "mean"))  # what a narrow screen must show
    largest = np.sort(np.argsort(-table._columns["rows"], kind="stable")[:MOST_GROUPS]).tolist()
    return {
        "heading": table.heading,
        "notes": [note for note in table.notes if "q05" not in note],
        "titles": [titles[k] for k in kept],
        "rows": [
            (
                int(table._columns["node"][place]),
                _rule(table._segments, place, groups),
                [rows[place][k] for k in kept],
            )
            for place in largest
        ],
        "total": len(table),
    }


def _rule(segments: Segments, place: int, groups: LongGroups) -> list[tuple[str, int | None]]:
    """Each condition's text, and the number of its long group if it has one."""
    parts = [
        *map(groups.refer, segments.conditions[place]),
        *((text, None) for text in segments.remarks[place]),
    ]
    return list(zip(bracketed([text for text, _ in parts]), (group for _, group in parts), strict=True))


def _charts(evaluation: Evaluation) -> list[dict[str, Any]]:
    if evaluation._ranking is None or evaluation.positive is None:
        return []
    return [_drawn(chart_of(name, evaluation._ranking, class_text(evaluation.positive))) for name in CURVES]


def _drawn(chart: Chart) -> dict[str, Any]:
    """In a square of 200, with y running down."""
    top = 1.0 if chart.up_is_share else 2 * np.ceil(chart.y.max() / 2)
    points = np.column_stack([200 * chart.x, 200 * (1 - chart.y / top)]).round(1).tolist()
    return {
        "chart": chart,
        "line": " ".join(f"{x},{y}" for x, y in points),
        "dots": []
        if chart.sizes is None
        else [
            (*point, round(2 + 12 * size**0.5, 1))
            for point, size in zip(points, chart.sizes.tolist(), strict=True)
        ],
        "reference": [round(200 * (1 - height / top), 1) for height in chart.reference],
        "ticks": [percent(share) if chart.up_is_share else f"{share * top:g}" for share in (0, 0.5, 1)],
    }


def _importances(model: Model) -> dict[str, Any]:
    shares = model.importances
    used = [index for index in np.argsort(-shares, kind="stable") if shares[index] > 0]
    return {
        "rows": [(quote(model.schema.names[index]), shares[index]) for index in used[:MOST_IMPORTANCES]],
        "n_used": len(used),
        "n_columns": len(shares),
    }
