"""CART (Breiman, Friedman, Olshen and Stone, 1984), as scikit-learn has it and as rpart does."""

from gainwood.learners.cart.learner import CART
from gainwood.learners.cart.settings import RPART

__all__ = ["CART", "RPART"]
