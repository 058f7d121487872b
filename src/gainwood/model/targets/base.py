"""What the library asks of a kind of target."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from gainwood.data.schema import Column
from gainwood.model.roles import Roles


@dataclass(frozen=True)
class TargetKind:
    """A target column, with all that depends on what it holds."""

    column: Column
    roles: Roles

    name: ClassVar[str]  # as in a learner's `target_kinds`
    task: ClassVar[Literal["classification", "regression"]]
    has_classes: ClassVar[bool]  # whether a model gives probabilities and a class, and not one number
