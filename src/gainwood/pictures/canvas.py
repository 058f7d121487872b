"""Measured text and shapes on a figure, and saving it. Lengths are in points, and y runs down the page."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, cast

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, PathPatch, Rectangle
from matplotlib.path import Path as Outline
from matplotlib.textpath import text_to_path

from gainwood.errors import GainwoodError
from gainwood.io.atomic import write_atomically
from gainwood.pictures.fonts import families

Destination = str | PathLike[str] | None
Point = tuple[float, float]

INK = "#1c2430"
MUTED = "#566170"
FAINT = "#b9c1cc"
FORMATS = (".svg", ".png", ".pdf")
SLIDE = (40 / 3, 7.5)  # inches
DPI = 150
MAX_PIXELS = 8000  # along a side; a larger picture gets fewer to the inch
MAX_CHARACTERS = 2000  # in one label
LEADING = 1.35
STYLE = {
    "text.parse_math": False,  # a name may have dollar signs
    "text.hinting": "no_hinting",  # so that text is as wide as it was measured, at any resolution
    "text.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "gainwood",
    "font.size": 12,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlepad": 12,
    "legend.frameon": False,
}


class Picture(Figure):
    """A figure that a notebook shows even though pyplot has never heard of it."""

    def _repr_png_(self) -> bytes:
        return encoded(self, "png")


@contextmanager
def house_style() -> Iterator[None]:
    """Text is measured before it is drawn, so the user's matplotlib settings must not apply."""
    with matplotlib.style.context(["default", STYLE, {"font.family": families()}]):
        yield


def new_figure(inches: Point, **options: Any) -> Picture:
    figure = Picture(inches, dpi=min(DPI, MAX_PIXELS / max(inches)), **options)
    FigureCanvasAgg(figure)
    return figure


def check_destination(path: Destination) -> None:
    if path is not None and Path(path).suffix.lower() not in FORMATS:
        raise GainwoodError(f"{path}: the name of a picture must end in .svg, .png or .pdf")


def saved(figure: Figure, path: Destination) -> Figure:
    check_destination(path)
    if path is not None:
        write_atomically(path, encoded(figure, Path(path).suffix.lower()[1:]))
    return figure


def encoded(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
    with house_style():
        figure.savefig(buffer, format=kind, metadata=undated.get(kind))
    return buffer.getvalue()


def inline_svg(figure: Figure) -> str:
    """The picture as HTML, which shrinks to fit its page."""
    picture = encoded(figure, "svg").decode()
    return picture[picture.index("<svg") :].replace("<svg", '<svg style="max-width: 100%; height: auto"', 1)


def inches_of(size: str | Point | None) -> Point | None:
    if size is None:
        return None
    if isinstance(size, str) and size == "16:9":
        return SLIDE
    try:
        width, height = map(float, size.split("x") if isinstance(size, str) else size)
        if 1 <= width <= 200 and 1 <= height <= 200:
            return width, height
    except (TypeError, ValueError):
        pass
    raise GainwoodError(
        f"size must be 16:9, or a width and height of 1 to 200 inches as in 8x5, not {size!r}"
    )


@lru_cache(maxsize=4096)
def _width(text: str, size: float, bold: bool) -> float:
    font = FontProperties(size=size, weight="bold" if bold else "normal")
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


@dataclass(frozen=True)
class Line:
    """One line of text."""

    text: str
    size: float = 11
    bold: bool = False
    colour: str = INK

    @property
    def width(self) -> float:
        return _width(self.text, self.size, self.bold)

    @property
    def height(self) -> float:
        return self.size * LEADING


def wrapped(text: str, room: float, size: float = 11, bold: bool = False, colour: str = INK) -> list[Line]:
    """Text as lines no wider than `room`, broken between words where that is possible."""
    text = text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]}…"
    lines = []
    while text:
        end = len(text)
        while end > 1 and (width := _width(text[:end], size, bold)) > room:
            end = max(1, int(end * room / width))
        if end < len(text):
            after_comma = text.rfind(", ", end // 3, end + 1) + 1
            after_word = max(text.rfind(" ", 1, end + 1), *(text.rfind(mark, 1, end) for mark in "_-/")) + 1
            end = after_comma or after_word or end
        lines.append(Line(text[:end].rstrip(), size, bold, colour))
        text = text[end:].lstrip()
    return lines


def extent(lines: Sequence[Line]) -> Point:
    return max((line.width for line in lines), default=0), sum(line.height for line in lines)


def fitting_scale(content: Point, inches: Point) -> float:
    return min(72 * inches[0] / content[0], 72 * inches[1] / content[1])


class Frame(NamedTuple):
    """Where a picture must fit: in the user's `axes`, or at a size. With neither, it is free to grow."""

    inches: Point | None = None
    axes: Axes | None = None

    @staticmethod
    def of(size: str | Point | None, ax: Any) -> Frame:
        if ax is None:
            return Frame(inches_of(size))
        if not isinstance(ax, Axes) or size is not None:
            raise GainwoodError("ax must be a matplotlib Axes, which then sets the size")
        box = ax.get_window_extent()
        return Frame((box.width / ax.figure.dpi, box.height / ax.figure.dpi), ax)


def figure_of(axes: Axes) -> Figure:
    return cast(Figure, axes.get_figure(root=True))


class Canvas:
    """A figure as large as its content or, in a frame, with the content scaled and centred to fit."""

    def __init__(self, content: Point, frame: Frame) -> None:
        inches = frame.inches or (content[0] / 72, content[1] / 72)
        self.scale = min(fitting_scale(content, inches), 2)
        if self.scale < 0.2:
            raise GainwoodError("the text would be too small to read; ask for a larger size or less depth")
        self.axes = frame.axes or new_figure(inches).add_axes((0, 0, 1, 1))
        self.figure = figure_of(self.axes)
        self.axes.set_axis_off()
        half_width, half_height = (36 * side / self.scale for side in inches)
        self.axes.set_xlim(content[0] / 2 - half_width, content[0] / 2 + half_width)
        self.axes.set_ylim(content[1] / 2 + half_height, content[1] / 2 - half_height)

    def write(self, lines: Sequence[Line], x: float, top: float, align: str = "center") -> float:
        """Draw the lines from `top` down, and return where they end."""
        for line in lines:
            font = {"size": line.size * self.scale, "weight": "bold" if line.bold else "normal"}
            self.axes.text(x, top + line.size * 0.97, line.text, font, color=line.colour, ha=align, zorder=4)
            top += line.height
        return top

    def box(
        self, corner: Point, size: Point, fill: str, edge: str, line: float = 1, radius: float = 0
    ) -> Any:
        style = f"round,pad=0,rounding_size={radius}" if radius else "square,pad=0"
        patch = FancyBboxPatch(corner, *size, style, fc=fill, ec=edge, lw=line * self.scale, zorder=2)
        return self.axes.add_artist(patch)

    def block(self, corner: Point, size: Point, fill: str) -> None:
        self.axes.add_artist(Rectangle(corner, *size, fc=fill, lw=0, zorder=3))

    def stroke(self, points: Sequence[Point], colour: str, line: float, **options: Any) -> None:
        """A line between two points or, given six, a curve by the middle four with straight ends."""
        steps = [Outline.MOVETO, Outline.LINETO]
        if len(points) == 6:
            steps += [Outline.CURVE4, Outline.CURVE4, Outline.CURVE4, Outline.LINETO]
        outline = Outline(np.array(points), steps)
        self.axes.add_artist(PathPatch(outline, fill=False, ec=colour, lw=line * self.scale, **options))


def short(name: str) -> str:
    """A name that fits beside an axis. Long names often differ only at the end, so the middle goes."""
    return name if len(name) <= 36 else f"{name[:22]}…{name[-13:]}"
