"""Learners: settings that turn a Table and a Target into a Model."""

from typing import Any

from gainwood.learners.auto import Auto
from gainwood.learners.base import Learner
from gainwood.learners.c45 import C45
from gainwood.learners.c50 import C50
from gainwood.learners.cart import CART, RPART
from gainwood.learners.ctree import CTree
from gainwood.learners.forest import Forest
from gainwood.learners.id3 import ID3
from gainwood.learners.optimal import Optimal

LEARNERS: dict[str, Any] = {each.name: each for each in (ID3, C45, C50, CART, CTree, Optimal, Forest, Auto)}

__all__ = ["C45", "C50", "CART", "ID3", "LEARNERS", "RPART", "Auto", "CTree", "Forest", "Learner", "Optimal"]
