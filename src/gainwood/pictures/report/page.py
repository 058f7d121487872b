"""Puts the report's parts into its template."""

import base64
import hashlib
import re
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from gainwood import __version__
from gainwood.analysis.evaluation.results import grids_of
from gainwood.analysis.leaves.segments import Segments
from gainwood.analysis.leaves.table import Leaves
from gainwood.analysis.leaves.tabulating import FEW_ROWS
from gainwood.analysis.sizes import Sizes
from gainwood.analysis.working.tree import Working
from gainwood.model.model import Model
from gainwood.model.text.conditions import bracketed, quote
from gainwood.model.text.numbers import counted, percent
from gainwood.pictures.report.charts import performance_charts, survival_chart
from gainwood.pictures.report.subject import Subject
from gainwood.pictures.report.summary import how_it_decides, summary
from gainwood.pictures.report.tree import LongGroups, tree_data

MAX_GROUPS = 300  # rows of the leaf table
SHORT_TABLE = 20  # a longer one opens without its small groups, whose rates are mostly chance
MAX_IMPORTANCES = 30
RUNNING_TOTALS = "The columns “so far” add up all the groups in the order that the page opens with."
# Each comes after those that it imports from, so that they can be joined into one.
SCRIPTS = ("table", "nodes", "layout", "drawing", "outline", "panel", "view", "main")


def page_of(subject: Subject, working: Working | None) -> str:
    model = subject.model
    alone = subject.shown.only_tree
    groups = LongGroups()
    sizes = Sizes.of(model)
    leaves = subject.leaves and _leaves(subject.leaves, subject, groups)
    return _render(
        title=f"A model of {quote(model.target.name)}",
        about=model.headline(),
        summary=list(summary(subject)),
        decides=list(how_it_decides(subject)),
        measured=[(each, *grids_of(each.evaluation)) for each in subject.measured[::-1]],
        charts=performance_charts(subject.measured[-1].evaluation) if subject.measured else [],
        sizes=sizes and sizes.grid(brief=True),
        leaves=leaves,
        survival=subject.leaves and survival_chart(subject.leaves),
        tree=alone and tree_data(alone, subject.positive, working, groups),
        member=subject.member_title,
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
    script = re.sub(r"(?m)^import .*\n|^export ", "", modules)
    style = (folder / "templates" / "report.css").read_text(encoding="utf-8")
    return environment.get_template("report.html").render(
        style=style, script=script, version=__version__, **parts
    )


def _digest(source: str) -> str:
    """How a Content-Security-Policy names the one script or style that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _leaves(table: Leaves, subject: Subject, groups: LongGroups) -> dict[str, Any]:
    """Of too many, the largest."""
    columns = _columns(table, subject)
    numbers = table.columns["node"].tolist()
    sizes = table.columns["rows"]
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MAX_GROUPS]).tolist()
    few = {numbers[place] for place in largest if sizes[place] < FEW_ROWS}
    # That note asks for rows, which the reader cannot give.
    notes = [note for note in table.notes if not note.startswith("The model alone")]
    if "rows so far" in columns:
        notes.append(RUNNING_TOTALS)
    return {
        "heading": table.heading,
        "notes": notes,
        "titles": list(columns),
        "rows": [
            (
                numbers[place],
                _rule(table.segments, place, groups),
                [cells[place] for cells in columns.values()],
            )
            for place in largest
        ],
        "few": few if len(few) < len(largest) else set(),
        "hides_few": len(largest) > SHORT_TABLE and len(largest) - len(few) > 1,
        "few_rows": FEW_ROWS,
        "total": len(table),
    }


def _columns(table: Leaves, subject: Subject) -> dict[str, list[str]]:
    """Quantiles are left out, since those of a small leaf are its rows' own targets."""
    columns = table.cells()
    numbers = table.columns["node"].tolist()
    alone = subject.shown.only_tree
    for title in ("node", "rule", *table.kind.private_titles):
        columns.pop(title, None)
    # What a narrow screen must show goes first.
    leading = ["predicts"]
    if subject.positive is not None or not table.kind.has_classes:
        leading.insert(0, table.kind.figure_column)
    first = {title: columns.pop(title) for title in leading if title in columns}
    if alone and alone.tree.formulas:
        first.setdefault("mean", first["predicts"])
        del first["predicts"]
        first["formula"] = [alone.figures.summary(node).outcome for node in numbers]
    for rule_set in subject.shown.rule_sets:
        votes = dict(enumerate(rule_set.rules["vote"].tolist(), 1))
        first["confidence"] = [f"{votes[number] / 1000:.3f}" if number in votes else "" for number in numbers]
    return first | columns


def _rule(segments: Segments, place: int, groups: LongGroups) -> list[tuple[str, int | None]]:
    """Each condition's text, and the number of its long group if it has one."""
    parts = [
        *map(groups.refer, segments.conditions[place]),
        *((text, None) for text in segments.remarks[place]),
    ]
    return list(zip(bracketed([text for text, _ in parts]), (group for _, group in parts), strict=True))


def _importances(model: Model) -> dict[str, Any]:
    shares = model.importances
    used = [index for index in np.argsort(-shares, kind="stable") if shares[index] > 0]
    return {
        "rows": [(quote(model.schema.names[index]), shares[index]) for index in used[:MAX_IMPORTANCES]],
        "n_used": len(used),
        "n_columns": len(shares),
    }
