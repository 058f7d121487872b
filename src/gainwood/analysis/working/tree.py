"""Why a tree is as it is: every column's score at every node, and what pruning then did."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

from gainwood.analysis.inputs import Training, training_of
from gainwood.analysis.working.nodes import Nodes
from gainwood.analysis.working.text import Block, NodeWorking, markdown, node_blocks, plain
from gainwood.arrays import Floats
from gainwood.data import Schema
from gainwood.data.events import with_exposure
from gainwood.engine.trace import FitTrace, TreeTrace
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.text.conditions import quote
from gainwood.model.text.numbers import counted

NOTEBOOK_NODES = 10


def working(
    estimator: Any, X: Any, y: Any, sample_weight: Any = None, *, trial: int = 1, exposure: Any = None
) -> Working:
    """Fit a tree and show the calculation: each column's best split at each node, and the pruning.

    The learner records the figures as it fits, and the model is the one that `fit` gives.

    Parameters
    ----------
    estimator : gainwood estimator
        An ID3, C4.5, C5.0, CART, conditional inference or automatic tree. Optimal trees and forests have no
        working. Only its parameters are used, and it is not changed.
    X : array-like or data frame of shape (n_samples, n_features)
        The rows, as for `fit`.
    y : array-like of shape (n_samples,)
        The target.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights.
    trial : int, default=1
        With boosting, which tree to show, counted from 1.
    exposure : array-like of shape (n_samples,), default=None
        For a rate, the exposure in which `y` counts each row's events.

    Returns
    -------
    working : Working
        The model, and the calculation at each node.

    Notes
    -----
    For a rule set, the working is that of the tree that the rules came from.

    For an automatic tree, it is that of the finished tree, so it shows no pruning. The search compares whole
    trees, so a node may not take the split with the highest gain; the candidate's `reason` says when. The
    gains are unsmoothed, and of the real rows. For a textbook's greedy steps, use ID3, C4.5, C5.0 or CART.

    Recording uses one thread, and keeps every node's rows and every column's split in memory.
    """
    y = with_exposure(y, exposure)
    return working_of(training_of(estimator, X, y, sample_weight), trial=trial)


def working_of(training: Training, *, trial: int = 1) -> Working:
    trace = FitTrace()
    model = training.fit(trace)
    if not trace:
        raise GainwoodError(
            f"the {model.learner} learner has no working to show:"
            " only auto, id3, c45, c50, cart and ctree keep one"
        )
    _check_between("trial", trial, 1, len(model.answers.members))
    return Working(model, trace[trial - 1], int(trial), trace.schema)


class Working:
    """The result of `working`. `str()` gives it as text, and it displays in a notebook.

    Attributes
    ----------
    model : Model
        The fitted model.
    nodes : sequence of NodeWorking
        The nodes of the tree as grown, before pruning. They are numbered breadth first, and the root is 0.
        Each is calculated when you ask for it.
    trial : int
        With boosting, which tree this is, counted from 1.
    """

    def __init__(self, model: Model, tree_trace: TreeTrace, trial: int, schema: Schema) -> None:
        self.model = model
        self.trial = trial
        trees = model.answers.trees
        self._origins = tree_trace.origins(trees[trial - 1].tree) if trees else []
        self._nodes = Nodes(tree_trace, schema, model.target, self._origins)
        self.nodes: Sequence[NodeWorking] = self._nodes
        self._tree_trace = tree_trace

    def gain_curve(self, node: int, column: str | int) -> tuple[Floats, Floats]:
        """Return the gain at each threshold of a numeric column, at one node.

        Missing values are treated as the learner treats them. Limits on a branch's size are ignored.

        Parameters
        ----------
        node : int
            A position in `nodes`.
        column : str or int
            The column's name or position.

        Returns
        -------
        thresholds : ndarray
            At most 400. The column's best split is among them.
        gains : ndarray
            The gain of each, before any penalty.
        """
        _check_between("node", node, 0, len(self.nodes) - 1)
        names = list(self.model.schema.names)
        if not isinstance(column, str):
            _check_between("column", column, 0, len(names) - 1)
        elif column not in names:
            raise GainwoodError(f"there is no column {column!r} to split on")
        feature = names.index(column) if isinstance(column, str) else column
        if self.model.schema.columns[feature].has_levels:
            raise GainwoodError(f"column {names[feature]!r} is a category, so it has no thresholds")
        if node not in self._tree_trace.scorings:
            raise GainwoodError(f"node {node} is a leaf at which no test was tried")
        thresholds, gains = self._nodes.gain_curve(node, feature)
        if not len(thresholds):
            raise GainwoodError(f"column {names[feature]!r} has fewer than two values at node {node}")
        return thresholds, gains

    def node_for(self, model_node: int) -> NodeWorking | None:
        """Find the grown node that became a given node of the final tree.

        Parameters
        ----------
        model_node : int
            A position in `model.nodes`.

        Returns
        -------
        node : NodeWorking or None
            None where pruning regrew, added or merged branches.
        """
        if not self._origins:
            raise GainwoodError("a rule set has no nodes; the working is that of the tree it was made from")
        _check_between("node", model_node, 0, len(self._origins) - 1)
        origin = self._origins[model_node]
        return self.nodes[origin] if origin >= 0 else None

    def to_dict(self) -> dict[str, Any]:
        """Return every node in a form that JSON can hold."""
        about = {"learner": self.model.learner, "target": self.model.target.name, "trial": self.trial}
        return {**about, "nodes": [node.to_dict() for node in self.nodes]}

    def markdown(self) -> str:
        """Return the working of every node as Markdown."""
        return markdown(self._blocks(len(self.nodes)))

    def __str__(self) -> str:
        return plain(self._blocks(len(self.nodes)))

    def __repr__(self) -> str:
        return f"<working of {self._subject()}>"

    def _repr_markdown_(self) -> str:
        return markdown(self._blocks(NOTEBOOK_NODES))

    def _subject(self) -> str:
        members = self.model.answers.members
        tree = "tree" if len(members) == 1 else f"tree {self.trial} of {len(members)}"
        source = "" if self.model.answers.trees else " behind the rules"
        size = counted(len(self.nodes), "node", "nodes")
        grown = "" if self._tree_trace.is_searched else " as grown"
        return f"the {self.model.learner} {tree}{source} for {quote(self.model.target.name)}: {size}{grown}"

    def _remarks(self) -> Iterator[str]:
        """What holds at every node."""
        if self._tree_trace.is_searched:
            yield "A search weighs whole trees, so a node need not take the test that gains most."
        if self.model.findings.get("grown_on", "target") != "target":
            yield "For its linear leaves, this tree was grown on what a single formula leaves unexplained."
            yield "The means and gains below are of that, and not of the target."

    def _blocks(self, limit: int, way_on: str = "Print the working to see them all.") -> Iterator[Block]:
        yield f"The working of {self._subject()}."
        yield from self._remarks()
        for node in self.nodes[:limit]:
            yield from node_blocks(node)
        if limit < len(self.nodes):
            yield f"These are the first {limit} nodes. {way_on}"


def _check_between(name: str, value: Any, first: int, last: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not first <= int(value) <= last:
        choice = f"from {first} to {last}" if first < last else f"{first}, the only one"
        raise GainwoodError(f"{name} must be {choice}, not {value!r}")
