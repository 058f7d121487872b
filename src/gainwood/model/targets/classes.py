"""A target of classes."""

from gainwood.model.targets.base import TargetKind


class ClassTarget(TargetKind):
    task = "classification"
    has_classes = True
