"""The best small tree: a search that a forest teaches, and a size that held-out rows choose."""

from gainwood.learners.auto.learner import Auto

__all__ = ["Auto"]
