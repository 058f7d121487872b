"""C5.0 release 2.07, a stage a module: winnow, grow and prune, tidy, soften or make rules, and boost."""

from gainwood.learners.c50.learner import C50

__all__ = ["C50"]
