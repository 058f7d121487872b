"""One call for the best small tree: cross-validation chooses the learner, the size and the shrinkage."""

from gainwood.learners.auto.learner import Auto

__all__ = ["Auto"]
