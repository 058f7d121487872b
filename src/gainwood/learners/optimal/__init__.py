"""The tree of bounded depth with the fewest training errors, or the least cost."""

from gainwood.learners.optimal.learner import Optimal

__all__ = ["Optimal"]
