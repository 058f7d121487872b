"""gainwood edit"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from gainwood.cli.command import Option
from gainwood.cli.options.common import DataFile, Jobs, ModelFile, Weight, thread_count
from gainwood.cli.options.files import FileOptions
from gainwood.cli.options.new_rows import check_weight, read_held_out
from gainwood.cli.output.console import check_output, emit, note
from gainwood.data import Table
from gainwood.data.spellings import folded
from gainwood.editing.editor import Editor
from gainwood.editing.metrics import metrics_grid
from gainwood.editing.opening import Origin
from gainwood.errors import GainwoodError, warn
from gainwood.io.files import naming, read_whole
from gainwood.io.paths import local_path
from gainwood.model.model import Model, require_single_tree
from gainwood.model.roles import column_named
from gainwood.model.storage.file import load
from gainwood.model.text.tables import aligned


def edit(
    model_file: ModelFile,
    data: DataFile,
    options: FileOptions,
    output: Annotated[Path, Option("--output", "-o", metavar="NEW.json", help="Save the new model here.")],
    recipe: Annotated[
        Path | None,
        Option(metavar="STEPS.json", help="The steps to take. Without it, only the figures change."),
    ] = None,
    test: Annotated[Path | None, Option(metavar="FILE", help="Also measure the steps on this table.")] = None,
    weight: Weight = None,
    jobs: Jobs = None,
) -> None:
    """Recount a tree on new rows, and repeat a recipe of edits.

    Example: gainwood edit model.json new.csv --recipe steps.json -o edited.json

    Rows are weighted by the column that the fit was weighted by, unless --weight names another.
    """
    check_output(output, model_file, data, *filter(None, (recipe, test)))
    model = load(model_file)
    steps = [] if recipe is None else _read_recipe(recipe)
    require_single_tree(model, "edit")
    # A column that the fit left out may give the answer away, so only a step that names one brings it in.
    splits = [step for step in steps if isinstance(step, dict) and "column" in step]
    named = [str(step["column"]) for step in splits]
    grouped = [str(step["column"]) for step in splits if step.get("groups")]
    special = replace(model.roles, weight=weight or model.roles.weight).columns
    table = _read_rows(data, options, model, [*named, *special], grouped)
    with naming(data):
        target = table[model.target.name]
        weights = table[weight] if weight else None
        check_weight(weight, model.schema, model.target)
        set_aside = [each.column.name for each in (target, weights) if each is not None]
        second = model.roles.exposure or model.roles.event
        if second and second not in model.schema.names and (cells := column_named(table, second)) is not None:
            set_aside.append(cells.column.name)
        truth = model.target_kind.read_target(table, target)
        origin = Origin(
            model, table.drop(set_aside), target if truth is None else truth, weights, thread_count(jobs)
        )
    held_out = None
    if test is not None:
        held_out = read_held_out(
            test, options, origin.table.schema, origin.target, weight, origin.roles.weight
        )
    editor = Editor(origin, held_out)
    with naming(recipe or data):
        editor.replay(steps)
    editor.model.save(output)
    emit(editor.model.top_levels() or str(editor.model))
    measures = editor.measures
    shown = {"recounted": measures["start"]} | ({"edited": measures["now"]} if steps else {})
    note("")
    for line in aligned(metrics_grid(shown, model.costs is not None)).splitlines():
        note(line)
    note("")
    if n_empty := sum(not node.children and not node.rows for node in editor.model.nodes):
        warn(f"no row reaches {n_empty:,} of the leaves, so they answer as the nodes above them do")
    note(f"Saved the model to {output}")


def _read_recipe(path: Path) -> list[Any]:
    with naming(path):
        try:
            steps = json.loads(local_path(path).read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise GainwoodError(
                f"cannot read the recipe: {getattr(error, 'strerror', None) or error}"
            ) from None
        if not isinstance(steps, list):
            raise GainwoodError("a recipe is a list of steps")
    return steps


def _read_rows(
    path: Path, options: FileOptions, model: Model, others: list[str], grouped: list[str]
) -> Table:
    """The columns are typed afresh, since the model holds no levels of those that it does not use."""
    reading = options.reading().following(model.schema)
    columns = (*model.schema.inputs.columns, model.target)
    notations = {column.kind: column.notation for column in reversed(columns) if column.notation}
    reading = replace(
        reading,
        decimal=reading.decimal or notations.get("number"),
        date_order=reading.date_order or notations.get("date"),
    )
    known = {folded(column.name) for column in columns}
    wanted = known | set(map(folded, others))
    categories = {folded(column.name) for column in columns if column.has_levels}
    categories |= set(map(folded, grouped)) - known  # their levels may be codes
    table = read_whole(
        path,
        reading,
        categorical=lambda name: folded(name) in categories,
        ignore=lambda name: folded(name) not in wanted,
    )
    # As in the other commands, a header may differ from the model's in case or spacing.
    spelt = {folded(column.name): column.name for column in columns if column.name not in table.schema.names}
    renamed = (replace(each, name=spelt.pop(folded(each.name), each.name)) for each in table.schema.columns)
    return replace(table, schema=replace(table.schema, columns=tuple(renamed)))
