"""A target of classes."""

from gainwood.model.targets.base import TargetKind


class ClassTarget(TargetKind):
    name = "classes"
    task = "classification"
    has_classes = True
