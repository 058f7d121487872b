"""What a split reduces. Each criterion is a class in a file of its own, and is registered here."""

from gainwood.engine.criteria._absolute_error import AbsoluteError
from gainwood.engine.criteria._chi_square import ChiSquare
from gainwood.engine.criteria._criterion import Criterion
from gainwood.engine.criteria._entropy import Entropy
from gainwood.engine.criteria._gini import Gini
from gainwood.engine.criteria._poisson import Poisson
from gainwood.engine.criteria._rate import Rate
from gainwood.engine.criteria._squared_error import SquaredError

__all__ = ["CRITERIA", "Criterion", "Gini", "SquaredError"]

CRITERIA: dict[str, type[Criterion]] = {
    criterion.name: criterion
    for criterion in (Entropy, Gini, SquaredError, Poisson, Rate, AbsoluteError, ChiSquare)
}
