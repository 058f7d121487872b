"""A fitted model: what every learner returns, and what everything else reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.caching import cached_property
from gainwood.data.derived import credit_inputs
from gainwood.errors import GainwoodError
from gainwood.io.atomic import write_atomically
from gainwood.model.contents import Contents
from gainwood.model.findings import Findings
from gainwood.model.nodes import Node, Nodes
from gainwood.model.predict.lazy import is_lazy, predict_lazily
from gainwood.model.predict.predictor import Predictor, TreePredictor
from gainwood.model.predict.rows import RowReader
from gainwood.model.predict.voting import predictor_for
from gainwood.model.storage.pickling import from_state, to_state
from gainwood.model.storage.writing import file_pieces
from gainwood.model.survival import as_times
from gainwood.model.targets import TargetKind, kind_of
from gainwood.model.targets.survival import SurvivalTarget
from gainwood.model.text.conditions import quote
from gainwood.model.text.listing import tree_lines
from gainwood.model.usage import used_features

MAX_PRINTED_NODES = 100
TOP_NODES = 40


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(Contents):
    """A fitted tree, rule set or ensemble. It predicts, prints and saves without scikit-learn.

    Get one from `gainwood.load` or from a fitted estimator's `model_`; do not construct it yourself. `str()`
    gives the printed tree. Models and estimators can be pickled, but `save` is the way to keep or share one:
    its file runs no code, and later versions can read it.

    Attributes
    ----------
    schema : Schema
        The columns and their types. `schema.names` lists them, and `read_table` takes it as `schema`.
    target : Column
        The target. `target.name` is its name.
    learner : str
        The algorithm, such as "c45" or "forest".
    settings : dict
        The parameters that it was fitted with.
    findings : dict
        What the fit recorded beside the tree, such as the pruning table.
    roles : Roles
        The names of the `weight`, `group`, `time`, `exposure` and `event` columns of the fit, what
        `weights_are`, and the `positive` class.
        `validate`, `leaf_table`, `edit`, `report` and `plot` weigh rows by that `weight`
        column, unless they are given other weights.
    costs : ndarray of shape (n_classes, n_classes) or None
        The cost of each error, by true class and then predicted class.
    class_weights : ndarray of shape (n_classes,) or None
        The factor on each class's weight in training. NaN if unknown.
    predictor : object
        The arrays that hold the trees or rules. They are internal; use `nodes`.
    """

    def predict(self, X: Any, n_threads: int = 1) -> NDArray[Any]:
        """Predict the class or number of each row.

        A tree gives the class of least expected cost; without costs, the most probable. A tie, within a
        relative 1e-9, goes to the first of `classes`. Rule sets and boosted models vote.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows. Columns are matched by name if both `X` and the training data have names, and otherwise
            by position. A table with names needs only the columns that the model uses.
        n_threads : int, default=1
            The number of threads.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            The predictions. For a Dask frame or array they are lazy; a frame gives a series on its index.
        """
        if is_lazy(X):
            return cast(NDArray[Any], predict_lazily(self.predict, X, self.reader, self.classes, proba=False))
        values = self.reader.read(X).values
        if self.has_classes:
            return self.classes.take(self.answers.decide(values, n_threads))
        return self.answers.estimate(values, n_threads)[:, 0]

    def predict_proba(self, X: Any, n_threads: int = 1) -> Floats:
        """Predict the class probabilities of each row.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, as for `predict`.
        n_threads : int, default=1
            The number of threads.

        Returns
        -------
        proba : ndarray of shape (n_samples, n_classes)
            In the order of `classes`. A rule set or boosted model gives shares of its vote. For a Dask frame
            or array they are lazy; a frame gives a frame with a column for each class.
        """
        if not self.has_classes:
            raise GainwoodError("this model predicts a number, so it has no class probabilities")
        if is_lazy(X):
            return cast(Floats, predict_lazily(self.predict_proba, X, self.reader, self.classes, proba=True))
        return self.answers.estimate(self.reader.read(X).values, n_threads)

    def predict_survival(self, X: Any, times: Any, n_threads: int = 1) -> Floats:
        """Predict each row's chance of outlasting each time. It needs a model of survival times.

        A tree gives the Kaplan-Meier curve of the training rows in the row's leaf. A forest raises the curve
        of all the training rows to the power of the row's hazard, which assumes proportional hazards.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, as for `predict`.
        times : array-like of shape (n_times,)
            In the unit of the training times. A curve stays flat after its last training row.
        n_threads : int, default=1
            The number of threads.

        Returns
        -------
        survival : ndarray of shape (n_samples, n_times)
        """
        kind = self.target_kind
        if not isinstance(kind, SurvivalTarget):
            raise GainwoodError("this model was not fitted on survival times, so it has no survival curves")
        times = as_times(times)
        values = self.reader.read(X).values
        if not kind.has_leaf_curves:
            return np.asarray(kind.life_table.overall.at(times) ** self.answers.estimate(values, n_threads))
        alone = require_single_tree(self, "a curve for each leaf")
        nodes, places = np.unique(alone.router.apply(values, n_threads), return_inverse=True)
        curves = [kind.life_table.passing(alone.tree, node).at(times) for node in nodes.tolist()]
        return np.array(curves).reshape(len(nodes), len(times))[places]

    def apply(self, X: Any, n_threads: int = 1) -> NDArray[np.intp]:
        """Return the number of the node where each row ends. It needs a single tree.

        That node is a leaf, unless a split has no branch for the row. A row that is shared among branches
        gets the node with its largest share.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, as for `predict`.
        n_threads : int, default=1
            The number of threads.

        Returns
        -------
        nodes : ndarray of shape (n_samples,)
            Positions in `nodes`.
        """
        return require_single_tree(self, "apply").router.apply(self.reader.read(X).values, n_threads)

    @cached_property
    def nodes(self) -> Sequence[Node]:
        """A single tree's nodes, as a read-only sequence of `Node`.

        The root is 0. Pictures, exported rules, reasons and the leaf table use the same numbers.
        """
        return Nodes(require_single_tree(self, "nodes"))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file for `gainwood.load`.

        The file is JSON, with a large model's trees packed after it.

        Parameters
        ----------
        path : str or path
            The file to write. If writing fails, an existing file is left as it was.
        """
        write_atomically(path, file_pieces(self))

    @cached_property
    def classes(self) -> NDArray[Any]:
        """The class labels; empty in regression."""
        levels = self.target.levels
        mixed = len({type(level) for level in levels}) > 1
        # NumPy pads every string to the longest, in every row of a prediction.
        long = any(isinstance(level, str) and len(level) > 256 for level in levels)
        return np.array(levels, dtype=object if mixed or long else None)

    @property
    def n_leaves(self) -> int:
        """The number of leaves, over all the members of an ensemble. A rule counts as one."""
        return self.answers.n_leaves

    @property
    def n_rules(self) -> int:
        """The number of rules; a tree has one for each leaf."""
        return self.answers.n_leaves

    @property
    def depth(self) -> int:
        """The most splits on any path, or conditions in any rule; 0 for a single leaf."""
        return self.answers.depth

    @property
    def importances(self) -> Floats:
        """Each column's share of the impurity that the splits remove; all 0 if there is no split.

        Surrogates count too. In a rule set, the training weight that a rule gets right is divided equally
        among its columns. A projection's component passes its share to its input columns, by their
        standardised loadings.
        """
        gains = credit_inputs(np.maximum(self.answers.gains(), 0), self.schema)
        total = float(gains.sum())
        return gains / total if total > 0 else gains

    # The members from here on are for the rest of the library. The reference leaves them out.

    @cached_property
    def target_kind(self) -> TargetKind:
        """What the rest of the library asks, whatever the kind of target."""
        return kind_of(self.target, self.roles).fitted(self.training_record)

    @property
    def has_classes(self) -> bool:
        """Whether it predicts a class, and not a number."""
        return self.target_kind.has_classes

    @cached_property
    def answers(self) -> Predictor:
        """One interface to a tree, a rule set or an ensemble.

        :meta private:
        """
        extras = self.target_kind.extras(self.predictor, self.settings, self.training_record)
        return predictor_for(self.predictor, self.schema, self.target, self.costs, self.class_weights, extras)

    @cached_property
    def tree_models(self) -> list[Model]:
        """A forest's trees, each as a model of its own.

        :meta private:
        """
        findings: Findings = {}
        if self.roles.event is not None:
            findings["training"] = self.training_record  # for the curve of all the rows
        return [
            replace(self, predictor=each.tree, learner="cart", findings=findings.copy())
            for each in self.answers.trees
        ]

    @cached_property
    def reader(self) -> RowReader:
        return RowReader(self.schema, self.predictor)

    @property
    def used_features(self) -> list[int]:
        return used_features(self.predictor, self.schema)

    @property
    def unused_names(self) -> frozenset[str]:
        """The columns that a table with names may lack.

        :meta private:
        """
        return self.reader.unused_names

    def headline(self) -> str:
        edited = ", edited" if self.findings.get("edited") else ""
        return f"{quote(self.learner)} model of {quote(self.target.name)}: {self.answers.size()}{edited}"

    def __str__(self) -> str:
        return "\n".join([self.headline(), "", *self.answers.lines()])

    def top_levels(self) -> str | None:
        """The first few levels of a tree that is too long to print; None for any other model.

        :meta private:
        """
        alone = self.answers.only_tree
        if alone is None or len(alone.tree.nodes) <= MAX_PRINTED_NODES:
            return None
        depth = max(1, int(np.partition(alone.tree.depths, TOP_NODES)[TOP_NODES]) - 1)
        return "\n".join([self.headline(), "", *tree_lines(alone.figures, depth)])

    def __repr__(self) -> str:
        return f"<{self.headline()}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What a notebook shows."""
        printer.text(str(self))

    def __getstate__(self) -> dict[str, Any]:
        return to_state(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(vars(from_state(state)))


Model.__module__ = "gainwood"  # a pickle names a class by its module, and only this one is sure to stay


def require_single_tree(model: Model, purpose: str) -> TreePredictor:
    """The model's tree, for a purpose that a rule set or an ensemble cannot serve."""
    if (alone := model.answers.only_tree) is None:
        raise GainwoodError(f"{purpose} needs a single tree, but this model has {model.answers.size()}")
    return alone
