"""A target of numbers."""

from gainwood.model.targets.base import TargetKind


class NumberTarget(TargetKind):
    name = "number"
    task = "regression"
    has_classes = False
