"""Small fitted estimators of every class and kind of model, pickled with their model files and answers.

    PYTHONPATH=src:tests python tests/model/pickles.py

remakes the examples of the current format: `version-N.pickles.gz` and `version-N-packed.bin`.
Run it when that format grows. Those of a released format never change, and lack the model files.
"""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pandas as pd

import gainwood
from gainwood.model.storage import packing
from gainwood.model.storage.file import to_json
from gainwood.model.storage.records import VERSION

# A public class, and its parameters.
ESTIMATORS = {
    "id3": ("ID3Classifier", {"max_depth": 2}),
    "c45": ("C45Classifier", {"costs": {"p": {"q": 3}}}),
    "c50": ("C50Classifier", {"winnow": True}),
    "rules": ("C50Classifier", {"rules": True}),
    "boosted": ("C50Classifier", {"trials": 3, "early_stopping": False}),
    "boosted rules": ("C50Classifier", {"trials": 3, "early_stopping": False, "rules": True}),
    "weighted": ("CARTClassifier", {"max_depth": 2, "class_weight": {"p": 5}}),
    "surrogates": ("CARTClassifier", {"max_depth": 2, "missing": "surrogate", "cp": 0.01}),
    "projected": ("CARTClassifier", {"max_depth": 2, "projection": "lda"}),
    "regression": ("CARTRegressor", {"max_depth": 2}),
    "linear": ("CARTRegressor", {"max_depth": 1, "leaf": "linear"}),
    "forest": ("ForestClassifier", {"n_estimators": 3, "max_depth": 2, "oob_score": True, "random_state": 0}),
    "regression forest": ("ForestRegressor", {"n_estimators": 2, "max_depth": 2, "random_state": 0}),
    "ctree": ("CTreeClassifier", {"alpha": 0.1}),
    "ctree regression": ("CTreeRegressor", {"max_depth": 2}),
    "optimal": ("OptimalTreeClassifier", {"max_depth": 2}),
    "auto": ("AutoTreeClassifier", {"cv": 2, "max_leaves": 3}),
    "auto regression": ("AutoTreeRegressor", {"cv": 2, "max_leaves": 3}),
}
ON_A_CLUSTER = {
    "dask": ("DaskCARTClassifier", {"max_depth": 2}),
    "dask regression": ("DaskCARTRegressor", {"max_depth": 2}),
}


def rows(class_name):
    """Numbers with missing values and a category, and a target that suits the class."""
    index = np.arange(90)
    a, b, colour = index * 7 % 19 / 2, index * 5 % 13 / 4, np.array(["red", "green", "blue"])[index % 3]
    number = a + 2 * b + 3 * (colour == "red")
    X = pd.DataFrame({"a": np.where(index % 17 == 0, np.nan, a), "b": b, "colour": colour})
    return X, pd.Series(number if "Regressor" in class_name else np.where(number > 8, "p", "q"), name="y")


def fitted(class_name, parameters):
    return getattr(gainwood, class_name)(**parameters).fit(*rows(class_name))


def answers(model, X):
    return model.predict(X).tolist(), model.predict_proba(X).tolist() if len(model.classes) else None


def _fitted_on_a_cluster():
    import dask.dataframe as dd
    from distributed import Client

    from gainwood import distributed

    with Client(processes=False, dashboard_address=None):
        return {
            name: getattr(distributed, class_name)(**parameters).fit(
                *(dd.from_pandas(part, npartitions=2) for part in rows(class_name))
            )
            for name, (class_name, parameters) in ON_A_CLUSTER.items()
        }


def _remake():
    from model.storage.test_packing import small_forest

    folder = Path(__file__).parent
    estimators = {name: fitted(*recipe) for name, recipe in ESTIMATORS.items()} | _fitted_on_a_cluster()
    X, y = rows("")
    estimators["row weights"] = gainwood.C45Classifier().fit(X, y, 1 + np.arange(len(y)) % 3)
    saved = {}
    for name, estimator in estimators.items():
        given = answers(estimator.model_, rows("")[0])  # first, so that any caches are full
        saved[name] = {
            "estimator": pickle.dumps(estimator, 4),
            "file": to_json(estimator.model_),
            "answers": given,
        }
    (folder / f"version-{VERSION}.pickles.gz").write_bytes(gzip.compress(pickle.dumps(saved, 4), mtime=0))
    packing.MAX_READABLE_NODES = 0
    small_forest().save(folder / f"version-{VERSION}-packed.bin")


if __name__ == "__main__":
    _remake()
