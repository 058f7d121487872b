"""scikit-learn estimators over the learners. Importing this package loads scikit-learn."""

from gainwood.estimators.classifiers import C45Classifier, ID3Classifier

__all__ = ["C45Classifier", "ID3Classifier"]
