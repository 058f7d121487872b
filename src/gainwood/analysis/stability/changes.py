"""What `alternatives` returns, and how it reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

from gainwood.model.model import Model
from gainwood.model.text.numbers import counted
from gainwood.model.text.tables import Grid, as_html, as_text

STANDARD_ERRORS = 2.0  # that put a loss of skill beyond chance
ROUNDING = 1e-12


@dataclass(frozen=True)
class Change:
    """One change to a tree, and its price.

    Attributes
    ----------
    change : str
        Such as "without income" or "starting with job".
    difference : float
        Its held-out skill less that of the tree itself, on the same folds. Below 0, it is worse.
    standard_error : float
        That of the difference.
    """

    change: str
    difference: float
    standard_error: float

    @property
    def as_good(self) -> bool:
        """Whether it is better, or worse by no more than two standard errors."""
        return self.difference >= -STANDARD_ERRORS * self.standard_error - ROUNDING

    def to_dict(self) -> dict[str, Any]:
        """Return the change and its figures as plain values."""
        return {name: getattr(self, name) for name in ("change", "difference", "standard_error", "as_good")}


@dataclass(frozen=True)
class Alternative(Change):
    """A `Change`, with its tree.

    Attributes
    ----------
    model : Model
        Fitted on all the rows. It takes the same tables as the tree itself.
    """

    model: Model

    def to_dict(self) -> dict[str, Any]:
        """Return the change, its figures and the tree's number of leaves as plain values."""
        return super().to_dict() | {"n_leaves": self.model.n_leaves}


class Alternatives(Sequence[Alternative]):
    """Other trees, best first, as a sequence of `Alternative`.

    Attributes
    ----------
    tried : list of Change
        Every change, best first, with those that were too far down to get a tree.
    skill : float
        The held-out skill of the tree itself.
    """

    def __init__(
        self, best: list[Alternative], tried: list[Change], skill: float, n_folds: int, model: Model
    ) -> None:
        self._best = best
        self.tried = tried
        self.skill = skill
        self._n_folds = n_folds
        self._headline = model.headline()

    def __len__(self) -> int:
        return len(self._best)

    @overload
    def __getitem__(self, index: int) -> Alternative: ...
    @overload
    def __getitem__(self, index: slice) -> list[Alternative]: ...
    def __getitem__(self, index: int | slice) -> Alternative | list[Alternative]:
        return self._best[index]

    def to_dict(self) -> dict[str, Any]:
        """Return the figures as plain values that JSON can hold."""
        return {
            "skill": self.skill,
            "alternatives": [each.to_dict() for each in self],
            "tried": [each.to_dict() for each in self.tried],
        }

    def __repr__(self) -> str:
        return as_text(self._heading(), [self._grid()], self._sentences())

    def _repr_html_(self) -> str:
        return as_html(self._heading(), [self._grid()], self._sentences())

    def _heading(self) -> str:
        folds = counted(self._n_folds, "fold", "folds")
        return f"Alternatives to the {self._headline}; its skill in {folds} is {self.skill:.3f}"

    def _grid(self) -> Grid:
        grid = [["change", "difference", "standard error", "as good"]]
        for each in self.tried:
            figures = [f"{each.difference:+z.3f}", f"{each.standard_error:.3f}"]
            grid.append([each.change, *figures, "yes" if each.as_good else "no"])
        return grid if self.tried else []

    def _sentences(self) -> Iterator[str]:
        if not self.tried:
            yield "No column offers a test, so there is no other tree."
            return
        yield "Skill is the share of a single leaf's error that a tree removes on held-out rows."
        yield "A tree is as good unless it loses more than two standard errors. Each change is made alone."
