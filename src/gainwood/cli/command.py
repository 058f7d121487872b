"""Makes a Click command of a function whose parameters are annotated with `Option` or `Argument`.

A parameter that is a dataclass stands for its fields, so that commands can share groups of options.
In the function's docstring, a title underlined with dashes starts a section that follows the options.
Typer does much the same, but loading it takes longer than a small fit.
"""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import click

# What `-h` shows beside a command's own options.
COMMON_FLAGS = {
    "--target",
    "--categorical",
    "--ignore",
    "--weight",
    "--group",
    "--algorithm",
    "--max-depth",
    "--max-leaves",
    "--min-samples-leaf",
    "--cost",
    "--positive",
    "--folds",
    "--test",
    "--curve",
    "--dialect",
    "--table",
    "--key",
    "--plain",
}


class Option:
    """Without flags, it is named after its parameter. A flag sets a bool to `flag_value`, True by default."""

    def __init__(self, *flags: str, help: str, panel: str = "Options", **details: Any) -> None:
        self.flags = flags
        self.help = help
        self.panel = panel
        self.details = details

    def is_common(self, flags: list[str]) -> bool:
        return self.panel == "Options" or not COMMON_FLAGS.isdisjoint(flags)

    def first_sentence(self) -> str:
        return re.split(r"(?<=\.) ", self.help, maxsplit=1)[0]


class Options:
    """Stands for a table of annotations, by name. The function gets a dict of those that were typed."""

    def __init__(self, annotations: Mapping[str, Any]) -> None:
        self.annotations = annotations


class Argument:
    def __init__(self, metavar: str, help: str) -> None:
        self.metavar = metavar
        self.help = help


class Sectioned(click.Command):
    """Prints the titled sections of its docstring last, so that the top of the help stays brief."""

    def __init__(self, name: str, help: str | None, **details: Any) -> None:
        top, *rest = re.split(r"\n\n(.+)\n-{3,}\n", inspect.cleandoc(help or ""))
        self.sections = dict(zip(rest[::2], rest[1::2], strict=True))
        super().__init__(name, help=top, **details)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, text in self.sections.items():
            with formatter.section(title):
                formatter.write_text(text)


class _Command(Sectioned):
    """`--help` prints all of its help. `-h`, or the command's bare name, prints one screen."""

    notes: dict[str | None, Option | Argument]
    is_brief = False

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        self.is_brief = "--help" not in args
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        panels: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            note = self.notes.get(parameter.name)
            record = parameter.get_help_record(ctx)
            if isinstance(note, Argument):
                panels["Arguments"].append((note.metavar, note.help))
            elif record and not self.is_brief:
                panels.setdefault(note.panel if note else "Options", []).append(record)
            elif record and note and note.is_common(parameter.opts):
                panels["Options"].append((record[0], note.first_sentence()))
        for title in filter(panels.get, panels):
            with formatter.section(title):
                formatter.write_dl(panels[title], col_max=26)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.is_brief:
            formatter.write_paragraph()
            formatter.write_text(f"For every option, and the details: {ctx.command_path} --help")
        else:
            super().format_epilog(ctx, formatter)


def command(function: Callable[..., None]) -> click.Command:
    parameters = _flat_parameters(function)

    def call(**given: Any) -> None:
        _call(function, given)

    params = [_click_parameter(parameter) for parameter in parameters]
    made = _Command(
        function.__name__, callback=call, params=params, help=function.__doc__, no_args_is_help=True
    )
    made.notes = {parameter.name: get_args(parameter.annotation)[1] for parameter in parameters}
    return made


def _is_group(parameter: inspect.Parameter) -> bool:
    return isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation)


def _table_of(parameter: inspect.Parameter) -> Mapping[str, Any]:
    notes = get_args(parameter.annotation)
    return notes[1].annotations if notes and isinstance(notes[1], Options) else {}


def _flat_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    flat = []
    for parameter in inspect.signature(function).parameters.values():
        if _is_group(parameter):
            flat += _flat_parameters(parameter.annotation)
        elif table := _table_of(parameter):
            flat += [parameter.replace(name=name, annotation=table[name], default=None) for name in table]
        else:
            flat.append(parameter)
    return flat


def _call(function: Callable[..., Any], given: dict[str, Any]) -> Any:
    values: dict[str, Any] = {}
    source_of = click.get_current_context().get_parameter_source
    for name, parameter in inspect.signature(function).parameters.items():
        if table := _table_of(parameter):
            typed = click.core.ParameterSource.COMMANDLINE
            values[name] = {key: given[key] for key in table if source_of(key) is typed}
            continue
        value = _call(parameter.annotation, given) if _is_group(parameter) else given[name]
        value = (list(value) or None) if isinstance(value, tuple) else value
        values[name] = parameter.default if value is None else value
    return function(**values)


def _click_parameter(parameter: inspect.Parameter) -> click.Parameter:
    kind, note = get_args(parameter.annotation)
    kind = get_args(kind)[0] if isinstance(kind, UnionType) else kind
    required = parameter.default is parameter.empty
    # Reading a file reports what is wrong with it in one line, so Click need not check.
    details: dict[str, Any] = {"type": click.Path(readable=False, path_type=Path) if kind is Path else kind}
    if isinstance(note, Argument):
        return click.Argument([parameter.name], required, metavar=note.metavar, **details)
    if kind is bool:
        details = {"is_flag": True, "flag_value": True, "default": None}
    elif get_origin(kind) is list:
        details = {"type": get_args(kind)[0], "multiple": True}
    flags = note.flags or (f"--{parameter.name.replace('_', '-')}",)
    return click.Option([*flags, parameter.name], help=note.help, required=required, **details | note.details)
