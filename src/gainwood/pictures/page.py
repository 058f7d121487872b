"""What surrounds a tree or a table of rules: the title, the one legend and the footnotes."""

from __future__ import annotations

from collections.abc import Sequence

from gainwood.pictures.canvas import MUTED, Canvas, Frame, Line, Point, extent, wrapped

MARGIN = 18.0
MIN_WIDTH = 300.0
SWATCH = 11.0


class Page:
    """`legend` has a name and a colour for each entry."""

    def __init__(
        self, body: Point, title: str, legend: Sequence[tuple[str, str]], notes: Sequence[str]
    ) -> None:
        width = max(body[0], MIN_WIDTH)
        self.title = wrapped(title, width, 15, bold=True)
        self.notes = [line for note in notes for line in wrapped(note, width, 9, colour=MUTED)]
        self.entries: list[tuple[Point, list[Line], str]] = []
        x = 0.0
        top = MARGIN + extent(self.title)[1] + 6
        bottom = top
        for name, colour in legend:
            lines = wrapped(name, MIN_WIDTH - 2 * SWATCH, 10)
            entry_width, entry_height = extent(lines)
            if x + SWATCH + 5 + entry_width > width:
                x = 0
                top = bottom + 3
            self.entries.append(((MARGIN + x, top), lines, colour))
            x = x + entry_width + SWATCH + 19
            bottom = max(bottom, top + entry_height)
        self.origin = (MARGIN + (width - body[0]) / 2, bottom + 14)
        self.notes_top = self.origin[1] + body[1] + (14 if notes else 0)
        self.size = (width + 2 * MARGIN, self.notes_top + extent(self.notes)[1] + MARGIN)

    def canvas(self, frame: Frame) -> Canvas:
        """A canvas with everything on it but the body, whose corner is at `origin`."""
        canvas = Canvas(self.size, frame)
        canvas.write(self.title, MARGIN, MARGIN, "left")
        for (x, top), lines, colour in self.entries:
            canvas.block((x, top + 0.5), (SWATCH, SWATCH), colour)
            canvas.write(lines, x + SWATCH + 5, top, "left")
        canvas.write(self.notes, MARGIN, self.notes_top, "left")
        return canvas
