"""The kinds of target. Each is one class, which the rest of the library asks.

To add one, subclass `TargetKind`, or `NumberTarget` if a model of it predicts one number, and return it from
`kind_of`.
"""

from gainwood.data.schema import Column
from gainwood.model.roles import Roles
from gainwood.model.targets.base import TargetKind
from gainwood.model.targets.classes import ClassTarget
from gainwood.model.targets.number import NumberTarget
from gainwood.model.targets.rate import RateTarget
from gainwood.model.targets.survival import SurvivalTarget

__all__ = ["TargetKind", "kind_of"]


def kind_of(target: Column, roles: Roles | None = None) -> TargetKind:
    """The kind of a target column in these roles. For a fitted model, use its `target_kind`."""
    if roles is None:
        roles = Roles()
    if target.has_levels:
        return ClassTarget(target, roles)
    if roles.event is not None:
        return SurvivalTarget(target, roles)
    if roles.exposure is not None:
        return RateTarget(target, roles)
    return NumberTarget(target, roles)
