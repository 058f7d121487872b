"""scikit-learn estimators over the learners. Importing this package loads scikit-learn."""

from gainwood.estimators.auto import AutoTreeClassifier, AutoTreeRegressor
from gainwood.estimators.c50 import C50Classifier
from gainwood.estimators.cart import CARTClassifier, CARTRegressor
from gainwood.estimators.classifiers import C45Classifier, ID3Classifier
from gainwood.estimators.ctree import CTreeClassifier, CTreeRegressor
from gainwood.estimators.forest import ForestClassifier, ForestRegressor
from gainwood.estimators.optimal import OptimalTreeClassifier
from gainwood.estimators.survival import AutoTreeSurvival, CARTSurvival, ForestSurvival

__all__ = [
    "AutoTreeClassifier",
    "AutoTreeRegressor",
    "AutoTreeSurvival",
    "C45Classifier",
    "C50Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "CARTSurvival",
    "CTreeClassifier",
    "CTreeRegressor",
    "ForestClassifier",
    "ForestRegressor",
    "ForestSurvival",
    "ID3Classifier",
    "OptimalTreeClassifier",
]
