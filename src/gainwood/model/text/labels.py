"""The words and colours of a tree's parts, for every kind of picture. It needs no drawing library."""

from __future__ import annotations

import colorsys
from collections.abc import Iterable
from dataclasses import dataclass

from gainwood.data.schema import Column
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.predict.predictor import Predictor
from gainwood.model.text.conditions import MAX_LEVELS, Condition, quote

# Okabe and Ito's colours, then some of Paul Tol's. Each set stays distinct under colour blindness.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#999933", "#882255", "#44aa99", "#777777"),
)
SCALE_TOPS = (0.004, 0.01, 0.02, 0.04, 0.08, 0.12, 0.2, 0.4, 0.6, 0.8)
GOLDEN_TURN = 0.381966  # steps of this much never bring a hue back


def class_colours(target: Column) -> list[str]:
    """A colour for each class. No large set is safe for every reader, so pictures also name the class."""
    colours = list(PALETTE[: len(target.levels)])
    for extra in range(len(target.levels) - len(colours)):
        parts = colorsys.hls_to_rgb(extra * GOLDEN_TURN % 1, (0.72, 0.3, 0.55)[extra % 3], 0.55)
        colours.append("#" + "".join(f"{round(255 * part):02x}" for part in parts))
    return colours


def tint(colour: str, strength: float) -> str:
    """A colour, as #rrggbb, mixed with white."""
    return "#" + "".join(f"{round(255 - strength * (255 - part)):02x}" for part in bytes.fromhex(colour[1:]))


@dataclass(frozen=True)
class RateScale:
    """One colour for a class's rate, from pale at 0 to full at the `top`."""

    top: float
    colour: str = PALETTE[5]

    @staticmethod
    def over(rates: Iterable[float]) -> RateScale:
        highest = max(rates)
        return RateScale(next((top for top in SCALE_TOPS if highest <= top), 1.0))

    def __call__(self, rate: float) -> str:
        return tint(self.colour, 0.03 + 0.77 * min(rate / self.top, 1))  # dark text stays legible

    def steps(self) -> list[tuple[str, str]]:
        return [(f"{25 * step * self.top:.3g}%", self(step * self.top / 4)) for step in range(5)]


def member_of(model: Model, member: int | None = None) -> tuple[Predictor, str]:
    """The tree or rule set to draw, and a title that says which it is. Members are counted from 1."""
    members = model.answers.members
    number = 1 if member is None else member
    if number not in range(1, len(members) + 1):
        raise GainwoodError(f"member must be from 1 to {len(members)} in this model, not {member!r}")
    chosen = members[int(number) - 1]
    which = f"{chosen.noun} {number} of {len(members)}, " if len(members) > 1 else ""
    return chosen, f"{quote(model.target.name)}: {which}{chosen.size()}"


def edge_label(edge: Condition, max_levels: int | None = MAX_LEVELS) -> str:
    """A condition without the column's name in front, since the node above has it."""
    text = edge.text(max_levels).removeprefix(f"{quote(edge.column.name)} ")
    if edge.reads_as_flag:
        return text
    # A level that starts with one of these signs is in quotes, so it cannot be mistaken for them.
    return f"≤ {text[3:]}" if text.startswith("<= ") else text.removeprefix("= ")
