"""The ways of choosing among a node's columns. Each is a class, and is registered here."""

from gainwood.engine.selectors._best_gain import BestGain
from gainwood.engine.selectors._gain_ratio import RatioAboveAverage, RatioAboveFloor
from gainwood.engine.selectors._least_p_value import LeastPValue
from gainwood.engine.selectors._selector import Selector

SELECTORS: dict[str, type[Selector]] = {
    selector.name: selector for selector in (BestGain, RatioAboveAverage, RatioAboveFloor, LeastPValue)
}
