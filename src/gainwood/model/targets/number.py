"""A target of numbers."""

from gainwood.model.targets.base import TargetKind


class NumberTarget(TargetKind):
    task = "regression"
    has_classes = False
