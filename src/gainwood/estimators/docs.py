"""The parts of docstrings that several estimators share."""

import inspect
import math
import textwrap
from dataclasses import fields
from typing import Any, TypeVar

from gainwood.estimators.base import Classifier
from gainwood.learners.param import Param, either, params_of
from gainwood.learners.ranges import Whole

_Class = TypeVar("_Class", bound=type)

WIDTH = 106
# Those that are no learner's.
_OWN_PARAMETERS = {
    "client": """\
client : distributed.Client, default=None
    The cluster. None takes Dask's current client.""",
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
    "small_tree": """\
Up to 512 leaves, a search weighs whole trees against each other, taught by a forest. A larger tree is
the greedy one, cut back. A rare level counts for little, thresholds are round, and no row is shared among
branches. Each leaf's answer is smoothed toward its parent's.

The same data gives the same tree.""",
    "cluster_attributes": """\
model_ : Model
    An ordinary model. Its ``findings["binned"]`` names the columns that had more values than bins.""",
    "attributes": """\
model_ : gainwood.Model
    The fitted tree, which prints, saves and predicts without scikit-learn.
feature_importances_ : ndarray of shape (n_features,)
    Each feature's share of the impurity that the tree's tests remove.
n_features_in_ : int
    The number of features seen during `fit`.
feature_names_in_ : ndarray of shape (n_features_in_,)
    The names of the features seen during `fit`. Defined only when `X` has names.""",
    "class_attributes": """\
classes_ : ndarray of shape (n_classes,)
    The class labels, sorted.""",
    "cart_attributes": """\
cp_table_ : structured ndarray
    A row for each pruning, smallest first: `cp`, `nsplit`, `rel_error` and, with `cp_rule`, `xerror`
    and `xstd`. Defined only when `cp` or `cp_rule` is given.
max_features_ : int
    The number of features that each node looks at.
n_outputs_ : int
    Always 1.""",
    "cart_references": """\
.. [1] L. Breiman, J. Friedman, R. Olshen and C. Stone, "Classification and Regression Trees", 1984.""",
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
    declared, for_classes = params_of(estimator._learner), issubclass(estimator, Classifier)
    common = {item.name for item in fields(Classifier)}
    return "\n".join(
        _entry(declared[name].for_task(for_classes)) if name in declared else _OWN_PARAMETERS[name]
        for name in sorted((item.name for item in fields(estimator)), key=common.__contains__)
    )


def _entry(param: Param) -> str:
    kinds = [each.type_name for each in param.ranges] + [f'"{word}"' for word in param.words]
    default = f'"{param.default}"' if isinstance(param.default, str) else param.default
    text = " ".join(param.doc.split())
    for each in param.ranges:
        if isinstance(each, Whole) and len(kinds) == 1 and each.most < math.inf:
            text += f" At most {each.most:,}."
    body = textwrap.fill(text, WIDTH, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)
    return f"{param.name} : {either(kinds) or 'bool'}, default={default}\n{body}"
