"""The editor: steps on a tree, each of which can be undone, and the recipe that repeats them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from numbers import Integral
from typing import Any

from msgspec.structs import replace as with_fields

from gainwood.analysis.new_rows import HeldOut, pair_for, positive_of
from gainwood.data import as_weights
from gainwood.data.events import with_exposure
from gainwood.data.matching import class_position
from gainwood.data.table import find_column
from gainwood.editing import recipes, reshaping, splitting
from gainwood.editing.candidates import MAX_CLASSES, Candidates, candidates_at
from gainwood.editing.context import Revision
from gainwood.editing.metrics import Measures, metrics_grid, scores_on, warn_of_small_leaves
from gainwood.editing.opening import Origin
from gainwood.editing.recipes import are_alike, branch_of, branch_text
from gainwood.errors import GainwoodError
from gainwood.model.model import Model, require_single_tree
from gainwood.model.nodes import Node
from gainwood.model.roles import column_named
from gainwood.model.targets import kind_of
from gainwood.model.targets.scores import Scores
from gainwood.model.text.listing import tree_lines
from gainwood.model.text.tables import Grid, as_data, as_html, as_text


def edit(
    model_or_estimator: Any,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    test: Any = None,
    exposure: Any = None,
) -> Editor:
    """Open a tree for editing. What is passed in is never altered.

    Parameters
    ----------
    model_or_estimator : Model or estimator
        A single tree, loaded or fitted; or an unfitted estimator, to start from one leaf. Its criterion,
        class weights, costs and treatment of missing values carry over.
    X, y : table and array-like
        The rows from which every count and probability is made. Any column of `X` can be split on.
    sample_weight : array-like, default=None
        How much each row counts. None takes the column of `X` that the model was weighted by.
    test : (X, y), default=None
        Other rows, with the columns of `X`, on which to measure each step. They are weighted if they have the
        weights' column.
    exposure : array-like of shape (n_samples,), default=None
        For a rate, the exposure in which `y` counts each row's events. `test` is then (X, y, exposure).

    Returns
    -------
    editor : Editor
    """
    y = with_exposure(y, exposure)
    origin = Origin(model_or_estimator, X, y, sample_weight, None)
    if test is None:
        return Editor(origin, None)
    rows = pair_for(origin.table.schema, origin.target, test)
    weights = column_named(test[0], origin.roles.weight) if origin.roles.weight else None
    return Editor(origin, rows._replace(weights=as_weights(weights, len(rows.table))))


@dataclass(eq=False)
class _State:
    revision: Revision
    step: recipes.Step | None = None
    model: Model | None = None
    scores: dict[str, Scores] = field(default_factory=dict)


class Editor:
    """A tree and its rows. After each step, all counts and probabilities are those of the rows.

    The root is node 0, and a node keeps its number through edits elsewhere. `model` numbers its nodes afresh.
    A bad step raises GainwoodError and changes nothing.
    """

    def __init__(self, origin: Origin, test: HeldOut | None) -> None:
        self._origin = origin
        self._context = origin.context
        self._history = [_State(origin.first)]
        self._rows = {"training": HeldOut(origin.table.inputs(), origin.target, origin.weights)}
        if test:
            self._rows["test"] = test

    def candidates(self, node: int) -> Candidates:
        """List every column's best test at a node, best first.

        Parameters
        ----------
        node : int
            Any node.

        Returns
        -------
        candidates : list
            Each has `feature`, `gain` and `branches`. A branch has its `condition`, its `rows` (without any
            that would be shared) and its `value`: the mean, or each class's rate.
        """
        classes = self._context.target.levels
        if not 2 < len(classes) <= MAX_CLASSES:
            positive = positive_of(self._model_at(0), None)
            classes = () if positive is None else (classes[positive],)
        return candidates_at(self._context, self._revision, self._find_node(node, None), classes)

    def split(
        self,
        node: int,
        column: str | int,
        threshold: Any = None,
        groups: Any = None,
        missing: int | None = None,
    ) -> list[int]:
        """Give a node a test on a column, and return the numbers of its branches.

        A test on the node's own column, with as many branches, only moves: the subtrees stay.

        Parameters
        ----------
        node : int
            Any node.
        column : str or int
            Its name or position. With no threshold or groups, it gets its best test.
        threshold : number, date, level or list of them, default=None
            A value up to it goes low. Several rising ones make a chain of tests, whose ends are returned.
        groups : list of lists of levels, default=None
            A branch for each. One group stands against all other levels. Beside several, any other level
            goes as a missing value does.
        missing : int, default=None
            The position of the branch that missing values take. None sends them as the learner does.
        """
        branches: list[int] = self._do(
            "split", node=node, column=column, threshold=threshold, groups=groups, missing=missing
        )
        return branches

    def grow(self, node: int, max_leaves: int | None = None, max_depth: int | None = None) -> None:
        """Replace a node by the tree that the learner fits to its rows.

        Parameters
        ----------
        node : int
            Any node.
        max_leaves, max_depth : int, default=None
            Limits on the new subtree. None keeps the learner's. With neither, the learner's depth counts
            from the root of the whole tree.
        """
        self._do("grow", node=node, max_leaves=max_leaves, max_depth=max_depth)

    def prune(self, node: int) -> None:
        """Make a node a leaf.

        Parameters
        ----------
        node : int
            Any node. All that is under it goes.
        """
        self._do("prune", node=node)

    def merge(self, nodes: Sequence[int]) -> int:
        """Join branches in one leaf, and return its number.

        Parameters
        ----------
        nodes : list of int
            Branches of one test, or neighbouring ranges of one number. All that is under them goes.
        """
        leaf: int = self._do("merge", nodes=nodes)
        return leaf

    def decide(self, node: int, label: Any) -> None:
        """Overrule a leaf's decision. The leaf keeps its true rates.

        A shared row is overruled if over half of it ends in leaves with that label.

        Parameters
        ----------
        node : int
            A leaf.
        label : class or None
            What it is to predict. None gives the decision back to the rows.
        """
        self._do("decide", node=node, label=label)

    def round_thresholds(self, digits: int = 2) -> None:
        """Round every threshold on a number.

        Parameters
        ----------
        digits : int, default=2
            Significant digits. A threshold keeps more where so few would leave a branch empty.
        """
        self._do("round_thresholds", digits=digits)

    def settle_gaps(self) -> None:
        """Send every missing value down the one branch that suits the rows best. Then no row is shared."""
        self._do("settle_gaps")

    def undo(self) -> None:
        """Take back the last step."""
        if len(self._history) == 1:
            raise GainwoodError("there is no step to undo")
        self._history.pop()

    def replay(self, recipe: Any) -> None:
        """Take a recipe's steps. If one does not apply, it is named, and none is taken.

        A recorded step has its node's "path": each test's column, and the position of the branch taken. The
        path overrides the number, because on other rows an earlier step may make other branches.

        Its "conditions" are those tests' thresholds and levels, and it does not apply if they have changed. A
        test that the recipe itself made may differ, as when `split` finds a column's best threshold; under
        such a test, only `decide` is refused. Delete a step's "conditions" to take it anyway.

        Parameters
        ----------
        recipe : list of dict
            As `recipe` gives it. In each step, "do" names a method, and the other keys are its arguments.
        """
        if not isinstance(recipe, list | tuple):
            raise GainwoodError("a recipe is a list of steps")
        length = len(self._history)
        for number, data in enumerate(recipe, 1):
            try:
                self._take(recipes.read_step(data))
            except BaseException as error:
                del self._history[length:]
                if not isinstance(error, GainwoodError):
                    raise
                name = recipes.name_of(data)
                step = f"step {number} ({name})" if name else f"step {number}"
                raise GainwoodError(f"{step} does not apply: {error}") from None

    @property
    def model(self) -> Model:
        """The tree now, as an ordinary Model."""
        return self._model_at(-1)

    @property
    def recipe(self) -> list[dict[str, Any]]:
        """The steps so far, as data that `json.dumps` takes."""
        return [recipes.written(state.step) for state in self._history if state.step]

    @property
    def nodes(self) -> dict[int, Node]:
        """The nodes as `Model.nodes` has them, but by the editor's numbers."""
        numbers = self._revision.editable.below(0)
        return {
            number: replace(
                node,
                number=number,
                parent=None if node.parent is None else numbers[node.parent],
                children=self._revision.editable[number].children,
            )
            for number, node in zip(numbers, self.model.nodes, strict=True)
        }

    @property
    def measures(self) -> Measures:
        """The measures at the "start", "before" the last step and "now", on "training" and "test" rows."""
        moments = {"start": 0, "before": max(len(self._history) - 2, 0), "now": len(self._history) - 1}
        for place in set(moments.values()):
            state = self._history[place]
            state.scores = state.scores or {
                name: scores_on(self._model_at(place), rows, self._context.n_threads)
                for name, rows in self._rows.items()
            }
        return {name: self._history[place].scores for name, place in moments.items()}

    def to_dict(self) -> dict[str, Any]:
        """Return the recipe and the measures."""
        return {"recipe": self.recipe, "measures": as_data(self.measures)}

    def __repr__(self) -> str:
        figures = require_single_tree(self.model, "the editor").figures
        lines = tree_lines(figures, numbers=self._revision.editable.below(0))
        return as_text("\n".join([self.model.headline(), "", *lines]), [self._metrics()], [])

    def _repr_html_(self) -> str:
        from gainwood.pictures.plotting import numbered_svg  # only a notebook waits for matplotlib

        return numbered_svg(self.model, self._revision.editable.below(0)) + as_html("", [self._metrics()], [])

    def _metrics(self) -> Grid:
        # With under two steps, the earlier moments would repeat a later one.
        shown = dict(list(self.measures.items())[-len(self._history) :])
        return metrics_grid(shown, self._context.given.costs is not None)

    @property
    def _revision(self) -> Revision:
        return self._history[-1].revision

    def _model_at(self, place: int) -> Model:
        state = self._history[place]
        state.model = state.model or self._origin.model_of(state.revision, state.step is not None)
        return state.model

    def _do(self, name: str, **arguments: Any) -> Any:
        return self._take(recipes.read_step({"do": name} | arguments))

    def _take(self, step: recipes.Step) -> Any:
        context = self._context
        revision = self._revision
        result: Any = None
        if isinstance(step, recipes.RoundStep):
            revision = reshaping.round_thresholds(context, revision, step.digits)
        elif isinstance(step, recipes.SettleStep):
            revision = reshaping.settle_missing(context, revision)
        elif isinstance(step, recipes.MergeStep):
            if step.paths is not None and len(step.paths) != len(step.nodes):
                raise GainwoodError("it needs a path for each node, or none")
            nodes = [
                self._find_node(node, step.paths[place] if step.paths else None)
                for place, node in enumerate(step.nodes)
            ]
            if step.conditions is not None and len(step.conditions) != len(nodes):
                raise GainwoodError("it needs conditions for each node, or none")
            for node, conditions in zip(nodes, step.conditions or (), strict=False):
                self._check_conditions(node, conditions, step)
            paths = list(map(self._path, nodes))
            found = list(map(self._conditions, nodes))
            step = with_fields(step, nodes=nodes, paths=paths, conditions=found)
            revision, result = reshaping.merge(context, revision, nodes)
        else:
            node = self._find_node(step.node, step.path)
            if step.conditions is not None:
                self._check_conditions(node, step.conditions, step)
            step = with_fields(step, node=node, path=self._path(node), conditions=self._conditions(node))
            if isinstance(step, recipes.SplitStep):
                step = with_fields(step, column=self._name_of(step.column))
            revision, result = self._take_at(node, step)
        if isinstance(step, recipes.SplitStep | recipes.RoundStep | recipes.SettleStep):
            warn_of_small_leaves(context, self._revision.editable, revision.editable)
        self._history.append(_State(revision, step))
        return result

    def _take_at(self, node: int, step: recipes.Step) -> tuple[Revision, Any]:
        context = self._context
        revision = self._revision
        part = self._revision.editable[node]
        if isinstance(step, recipes.DecideStep):
            if not kind_of(context.target).has_classes:
                raise GainwoodError(
                    f"{context.target.name!r} is a number, so there is no decision to overrule"
                )
            if part.children:
                raise GainwoodError(f"node {node} is no leaf; prune it first")
            label = -1 if step.label is None else class_position(step.label, context.target, "label")
            editable = revision.editable.changed({node: replace(part, overruled=label)})
            return replace(revision, editable=editable), None
        if not isinstance(step, recipes.SplitStep | recipes.GrowStep):
            return reshaping.prune(revision, node), None
        if not part.weight:
            raise GainwoodError(f"no row reaches node {node}")
        if isinstance(step, recipes.GrowStep):
            return reshaping.grow(context, revision, node, step.max_leaves, step.max_depth), None
        feature = context.schema.names.index(str(step.column))
        return splitting.split(context, revision, node, feature, step.threshold, step.groups, step.missing)

    def _name_of(self, column: str | int) -> str:
        """A recipe holds the name, since other rows may have other columns."""
        names = self._context.schema.names
        is_position = isinstance(column, int) and 0 <= column < len(names)
        return names[int(column) if is_position else find_column(str(column), names)]

    def _path(self, node: int) -> recipes.Path:
        editable = self._revision.editable
        return [
            (self._context.schema.names[editable[parent].feature], editable[parent].children.index(child))
            for parent, child in pairwise(editable.path(node))
        ]

    def _conditions(self, node: int) -> recipes.Conditions:
        editable = self._revision.editable
        columns = self._context.schema.columns
        return [
            branch_of(
                editable[parent], editable[parent].children.index(child), columns[editable[parent].feature]
            )
            for parent, child in pairwise(editable.path(node))
        ]

    def _check_conditions(self, node: int, recorded: recipes.Conditions, step: recipes.Step) -> None:
        """Refuse a step that was recorded for other rows than this node's.

        A test that an earlier step left to the rows may well differ, and the steps that shape the tree under
        it still apply. A person's decision is only for the rows that they saw described.
        """
        editable = self._revision.editable
        found = self._conditions(node)
        if len(recorded) != len(found):
            raise GainwoodError(f"it needs a condition for each of the {len(found)} tests above node {node}")
        for parent, then, now in zip(editable.path(node), recorded, found, strict=False):
            if self._is_made_by_a_step(parent) and not isinstance(step, recipes.DecideStep):
                continue
            column = self._context.described.columns[editable[parent].feature]
            if not are_alike(then, now, column):
                raise GainwoodError(
                    f"it was recorded under `{branch_text(then, column)}`, and node {node} is under"
                    f' `{branch_text(now, column)}`; to take it there anyway, delete its "conditions"'
                )

    def _is_made_by_a_step(self, node: int) -> bool:
        """Whether a node's test is not that of the tree that was opened."""
        steps = (state.step for state in self._history)
        return node not in self._origin.first.editable.parts or any(
            isinstance(step, recipes.SplitStep | recipes.GrowStep) and step.node == node for step in steps
        )

    def _find_node(self, node: Any, path: recipes.Path | None) -> int:
        editable = self._revision.editable
        if path is None:
            if not isinstance(node, Integral) or int(node) not in editable.parts:
                raise GainwoodError(f"there is no node {node!r}")
            return int(node)
        found = 0
        for name, branch in path:
            part = editable[found]
            if not 0 <= branch < len(part.children) or self._context.schema.names[part.feature] != name:
                raise GainwoodError(
                    f"the path to node {node} takes branch {branch} of a test on {name!r},"
                    f" which node {found} does not have"
                )
            found = part.children[branch]
        return found
