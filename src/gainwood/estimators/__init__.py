"""scikit-learn estimators over the learners. Importing this package loads scikit-learn."""

from gainwood.estimators.c50 import C50Classifier
from gainwood.estimators.cart import CARTClassifier, CARTRegressor
from gainwood.estimators.classifiers import C45Classifier, ID3Classifier

__all__ = ["C45Classifier", "C50Classifier", "CARTClassifier", "CARTRegressor", "ID3Classifier"]
