"""The parts of docstrings that several estimators share."""

import inspect
import math
import textwrap
from dataclasses import fields
from typing import Any, TypeVar

from gainwood.estimators.base import Classifier
from gainwood.learners.params.param import Param, either, params_of
from gainwood.learners.params.ranges import Whole

_Class = TypeVar("_Class", bound=type)

WIDTH = 106
# Those that are no learner's.
_OWN_PARAMETERS = {
    "client": """\
client : distributed.Client, default=None
    The cluster. None uses Dask's current client.""",
    "warm_start": """\
warm_start : bool, default=False
    True is refused: fit again with more `n_estimators`.""",
    "verbose": """\
verbose : int, default=0
    It has no effect.""",
    "categorical_features": """\
categorical_features : "from_dtype" or array-like of str, int or bool, default="from_dtype"
    Text, boolean and categorical columns are always categories. Names, positions or a mask make
    further columns, such as numeric codes, categories too.""",
    "n_jobs": """\
n_jobs : int, default=None
    The number of threads. None is one and -1 is all. The model does not depend on it.""",
}
_PARTS = {
    "survival": """\
`y` is scikit-survival's structured array, or a table of the time and a boolean or 0/1 event. Times are
rescaled by the training rows' cumulative hazard, and splits then reduce the Poisson deviance of the events.
`predict` gives the hazard relative to all the training rows: higher means earlier events. The model keeps its
rows' times and events, for the curves.""",
    "small_tree": """\
Every leaf must earn its place on held-out rows, and with no evidence there is one leaf. The result is one
ordinary tree with binary splits and round thresholds. Missing values go to the better side, and rare levels
count for little. The same data gives the same tree.""",
    "small_tree_notes": """\
Each node looks ahead: it grows a greedy subtree under each of up to 8 tests, and keeps the best. The search
uses the 48 features that a small forest gains most from, and up to 64 bins for each numeric one. It narrows
on large tables. Each fold fits that forest and searches, so a fit takes much longer than one greedy tree.""",
    "ctree": """\
Each node tests every feature for dependence on the target, adjusts the p-values for their number, and splits
the most significant feature in two. Growth stops where none is significant, and features with many values
are not favoured. Missing values take the heavier branch. The trees are those of `ctree` in R's partykit.""",
    "ctree_notes": """\
`model_.nodes[k].p_value` is the adjusted p-value. It tests the feature at that node, and not the threshold,
and it takes no account of the splits above. It rests on the chi-square approximation, so it is rough where
classes or levels have few rows. A number is tested for a shift in its mean, so a U-shaped effect can be
missed. An ordered category is tested as a number: its position among the levels in training.

After an edit, each split's feature is tested again on the rows that then reach it.""",
    "ctree_references": """\
- T. Hothorn, K. Hornik and A. Zeileis, "Unbiased Recursive Partitioning: A Conditional Inference Framework",
  Journal of Computational and Graphical Statistics 15, 2006.""",
    "cluster_attributes": """\
model_ : gainwood.Model
    An ordinary model. Its `findings["binned"]` names the columns that had more values than bins.""",
    "cluster_notes": """\
Limit the tree's size. Each level of the tree costs time in proportion to its nodes, and by default CART
splits until every leaf is pure.

**Input.** `X`, `y` and `sample_weight` are Dask frames, series or arrays with the same partitions. They are
computed twice, so seed any random step. Pass `columns` to `read_parquet`, or every column is read. In an
error message, partitions count from 0, and rows from the start of their partition.

`dask.dataframe.from_pandas` turns Python's `date` and `Decimal` objects into text, which becomes a category,
and `fit` warns of it. Convert them first, with `pandas.to_datetime` or `astype(float)`. Columns from
`read_parquet` keep their types.

**Prediction.** Any model or estimator returns a lazy result for a Dask frame or array. For a frame, `predict`
gives a series on its index, and `predict_proba` a frame with a column for each class. `score` also leaves the
rows on the cluster. `apply`, `decision_path` and `explain` need the rows in memory. `working`, `evaluate` and
`cost_complexity_pruning_path` fit again, so give them a `CARTClassifier` or `CARTRegressor` and a sample.

**Network traffic.** A level of the tree with N open nodes sends at most T × N × B × b bytes. T is the number
of tasks. B is the number of bins in all columns, plus one per column for missing values. b is the size of a
bin in bytes:

- With K classes and no sample weights, b = 4K, and a task counts up to 16 partitions.
- With sample weights, b = 8(K + 1). In regression, b = 24. In both cases each partition is a task, so that
  sums are reproducible, and larger partitions send less.

The client receives one array of counts, not T. Sending the splits back to a worker takes about a byte for
each bin of a column that is split on.""",
    "forest_attributes": """\
model_ : gainwood.Model
    The fitted forest, which prints, saves and predicts without scikit-learn.
estimators_ : list of estimators
    The fitted trees.
estimators_samples_ : list of ndarray
    For each tree, the positions of the rows that were drawn for it.
feature_importances_ : ndarray of shape (n_features,)
    Each feature's share of the impurity that the trees' splits remove.""",
    "attributes": """\
model_ : gainwood.Model
    The fitted tree, which prints, saves and predicts without scikit-learn. In a notebook, the estimator shows
    it.
feature_importances_ : ndarray of shape (n_features,)
    Each feature's share of the impurity that the splits remove, including surrogates.
n_features_in_ : int
    The number of features seen during `fit`.
feature_names_in_ : ndarray of shape (n_features,)
    The names of the features seen during `fit`. Defined only when `X` has names.""",
    "class_attributes": """\
classes_ : ndarray of shape (n_classes,)
    The class labels, sorted.""",
    "cart_attributes": """\
cp_table_ : structured ndarray
    A row for each pruning, smallest first: `cp`, `nsplit`, `rel_error` and, if `cp_rule` had a split
    to cross-validate, `xerror` and `xstd`. Defined only when `cp` or `cp_rule` is given.
max_features_ : int
    The number of features that each node looks at.
n_outputs_ : int
    Always 1.""",
    "cart_references": """\
- L. Breiman, J. Friedman, R. Olshen and C. Stone, "Classification and Regression Trees", 1984.""",
}


def with_shared_docs(estimator: _Class) -> _Class:
    """Replace each line `{name}` of a class's docstring by the shared part of that name."""
    if estimator.__doc__:  # python -OO drops docstrings
        parts = _PARTS | {"parameters": _parameters(estimator)}
        lines = inspect.cleandoc(estimator.__doc__).splitlines()
        estimator.__doc__ = "\n".join(parts[line[1:-1]] if line.startswith("{") else line for line in lines)
    return estimator


def _parameters(estimator: Any) -> str:
    """The algorithm's own come first, and then those that every estimator has."""
    declared = params_of(estimator._learner)
    for_classes = issubclass(estimator, Classifier)
    common = {item.name for item in fields(Classifier)}
    return "\n".join(
        _entry(declared[name].for_task(for_classes), getattr(estimator, name))
        if name in declared
        else _OWN_PARAMETERS[name]
        for name in sorted((item.name for item in fields(estimator)), key=common.__contains__)
    )


def _entry(param: Param, own_default: Any) -> str:
    kinds = [each.type_name for each in param.ranges] + [f'"{word}"' for word in param.words]
    default = f'"{own_default}"' if isinstance(own_default, str) else own_default
    text = " ".join(param.doc.split())
    for each in param.ranges:
        if isinstance(each, Whole) and len(kinds) == 1 and each.most < math.inf:
            text += f" At most {each.most:,}."
    body = textwrap.fill(text, WIDTH, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)
    return f"{param.name} : {either(kinds) or 'bool'}, default={default}\n{body}"
