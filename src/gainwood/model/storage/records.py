"""The format of the model file.

`Model.save` and `gainwood fit -o` write UTF-8 JSON, with a line for each column, node and rule. In a model
of over 10,000 nodes the trees are packed after the JSON, as `gainwood.model.storage.packing` describes.
Numbers are exact, so a loaded model predicts as the original does.

The top level is a `ModelRecord`. Each record class is a JSON object with that class's attributes as its
fields, and a field that has its default value is left out. Columns and levels are given by name. A
`threshold`, `below` or `above` that is not finite is the text `"inf"`, `"-inf"` or `"nan"`.

`gainwood.load` runs nothing from the file. It checks every field, index and range, and that the nodes
form a tree. An unknown field, or a truncated, inconsistent or newer file, raises `GainwoodError`.

The file holds column names, the levels of the columns that the model uses, each node's counts or mean, and
the thresholds. Those of C4.5 and C5.0, and the ends of a soft threshold, are training values by definition.

There are examples in the repository's `tests/model` folder: `version-1.json` (a tree with every kind of
test), `version-2-rules.json` (a weighted rule set) and `version-1-boosted.json` (an ensemble).

.. rubric:: Versions

Version 3 is written, and versions 1 and 2 are also read. Version 2 lacks `roles`, and has the position of any
positive class in `findings`. Its `below` and `above` are always the two training values beside the threshold.
Version 1 also lacks `class_weights`, `overruled`, a rule's `weights`, packed trees, and the column fields
from `na` on.

.. rubric:: From nodes to an answer

A row starts at node 0 and follows each node's `tests` and `missing`. It can be shared among branches, so
it ends in one or more nodes, with shares that add up to 1. Over those nodes, weighted by share, let r be
the mean of `values` (or of a linear leaf's `formula`) and M the mean of `weight`.

The answer is r: the class probabilities, or the predicted number. If the tree is `smoothed`, the answer
is `(M * r + the root's values) / (M + 1)`, where a leaf of weight 0 uses its parent's weight.

The label is the class with the lowest expected cost under that answer, or the most probable class if
there are no `costs`. A tie goes to the first. If over half of the row ends in leaves that are `overruled`
with one class, that class is the label.

.. rubric:: How rules vote

The label is the class with the highest sum of `vote` among the rules that apply. A tie goes to `default`
if it is among the tied classes, and otherwise to the first. Costs play no part.

For each class, let a be its sum of votes divided by the number of rules that apply, of any class. Let b
be the vote of its applying rule with the smallest `cover` (the higher vote on a tie), or 0 if it has none.
Divide both by 1000. The label's score is the larger of its a and b, and every other class's score is the
smaller. The probabilities are the scores divided by their total. If no rule applies, the answer is
`default` and `default_rates`.

.. rubric:: How ensembles vote

With `"mean"` voting, the answer is the mean of the trees' answers, and the label follows from it as for
one tree. With `"boosted"` voting, each member votes for one class:

- A tree picks the class with the largest r, and a tie goes to the root's class. With costs, it picks the
  class of lowest expected cost under r, among those with r > 0. Its vote is that class's smoothed
  probability. Shares of a row under 1e-6 are dropped at a threshold.
- A rule set picks its label. Its vote is that label's score, or ½ if no rule applies.

The probabilities are each class's votes divided by the total, so exact zeros are common. The largest wins,
and a tie goes to the first member's root class or default class. `"boosted_costs"` voting, from version 3,
differs only in the label: it is the class of lowest expected cost under those probabilities, as for one tree.
"""

from __future__ import annotations

from typing import Annotated, Any, Literal

import numpy as np
from msgspec import UNSET, Meta, Struct, UnsetType

from gainwood.data.schema import Form, Kind, Level, Withheld
from gainwood.model.roles import WeightsAre

FORMAT = "gainwood-model"
VERSION = 3
ARRAYS_FOLLOW = b"\0"  # ends the JSON of a packed file; JSON itself cannot hold this byte

Index = Annotated[int, Meta(ge=0, lt=2**31)]
Real = float | Literal["inf", "-inf", "nan"]  # JSON has no numbers for those
Route = Index | Literal["share", "stop", "as_missing"]


def as_builtin(value: object) -> object:
    """For msgspec's `enc_hook`. A column's name can be a NumPy string, or another subclass of str."""
    if isinstance(value, str):
        return "".join(value)  # str() would call the subclass's own __str__
    if isinstance(value, np.number | np.bool_):
        return value.item()
    raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")


class Record(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A misspelt field is an error, since ignoring it would change predictions without a word."""


class ComponentTermRecord(Record):
    """One input of a PCA or LDA component.

    Attributes
    ----------
    column : str
        The name of a number column.
    coefficient : float
        Its multiplier, in the column's own units.
    loading : float
        The coefficient on the standardised column. Prediction does not use it.
    """

    column: str
    coefficient: float
    loading: float


class ComponentRecord(Record):
    """The formula of a PCA or LDA component. Its value is missing if any input is.

    Attributes
    ----------
    terms : list of ComponentTermRecord
        Each adds `coefficient` times its `column`, in order.
    intercept : float
        Added last.
    """

    terms: tuple[ComponentTermRecord, ...]
    intercept: float


class ColumnRecord(Record):
    """A feature or the target. Only `name` and `kind` are required.

    Attributes
    ----------
    name : str
        The column's name.
    kind : str
        `"number"`, `"date"`, `"category"` or `"ordered"`.
    levels : list
        The values of a category or ordered column. Each keeps its JSON type: `1`, `1.0`, `"1"` or `true`.
        An infinite level cannot be saved.
    formula : ComponentRecord
        Present if the column is a PCA or LDA component. These come after the other columns.
    na : list of str
        Extra texts that were read as missing values in the training file.
    notation : str
        The decimal mark (`"."` or `","`) or date order (`"dmy"`, `"mdy"` or `"ymd"`) that the training
        file was read with.
    first_year : int
        The earliest year that a two-digit year meant in the training file, if that was given.
    form : str
        `"time"` for seconds that print as a time of day, or `"month"` for a date that prints as a month.
    step : float
        Every training value was a multiple of this, such as 1, 0.01 or a day's 86400 seconds. Thresholds
        print at this precision.
    written : str
        How the training file wrote the cells, for the SQL export: a date order, `"interval"`, or the
        decimal mark followed by the other signs in its numbers.
    is_flag : bool
        True if the training values were 0 and 1.
    withheld : str
        `"text"` or `"numbers"`: the type of the levels of a column that no test or formula uses. Such a
        column's `levels` are not saved.
    """

    name: str
    kind: Kind
    levels: tuple[Level, ...] = ()
    formula: ComponentRecord | None = None
    na: tuple[str, ...] = ()
    notation: Literal["", ".", ",", "dmy", "mdy", "ymd"] = ""
    first_year: Annotated[int, Meta(ge=1, le=9900)] | None = None
    form: Form = ""
    step: Annotated[float, Meta(gt=0)] | None = None
    written: Annotated[str, Meta(max_length=40)] = ""
    is_flag: bool = False
    withheld: Withheld = ""


class ThresholdRecord(Record, tag="threshold", kw_only=True):
    """A test of a number, date or ordered column. Its `type` is `"threshold"`.

    Attributes
    ----------
    column : str
        The name of the column. The test has no branch for a missing value.
    threshold : float
        A value up to and including this takes `low_branch`, and a greater one takes the other of branches
        0 and 1. A date is in seconds since 1970, and an ordered level is its position from 0. `"inf"`
        separates known values from missing ones.
    below : float
        If present, no training value on the low side was greater. With `above`, it decides how the threshold
        prints, and which side a float32 or float16 that is the threshold's nearest takes. It is a training
        value only if it is the threshold, agrees with it to about seven digits, or differs from a multiple
        of the column's `step` by rounding.
    above : float
        Likewise, no training value on the high side was less.
    low_branch : int
        0 by default; 1 in a reversed surrogate, or for `x > t` in a rule.
    soft : list of float
        `[from, to]`, for a soft threshold. The low branch's share of a row falls linearly from 1 at
        `from` to ½ at the threshold, and then to 0 at `to`.
    gain : float
        The impurity that the test removes. A surrogate gets its adjusted share.
    agreement : float
        The share of the weight that it sends the same way as the primary test.
    """

    column: str
    threshold: Real
    below: Real = "-inf"
    above: Real = "inf"
    low_branch: Literal[0, 1] = 0
    soft: tuple[float, float] | None = None
    gain: float
    agreement: float


class LevelsRecord(Record, tag="levels", kw_only=True):
    """A test of a category. Its `type` is `"levels"`.

    Attributes
    ----------
    column : str
        The name of the column. A value that is not among the column's levels is always missing.
    levels : list
        `[level, branch]` pairs.
    unlisted : int or str
        Where the column's other levels go: a branch, `"stop"` (the row ends at this node) or
        `"as_missing"`.
    gain : float
        The impurity that the test removes. A surrogate gets its adjusted share.
    agreement : float
        The share of the weight that it sends the same way as the primary test.
    """

    column: str
    levels: Annotated[list[tuple[Level, Route]], Meta(min_length=1)]
    unlisted: Route
    gain: float
    agreement: float


class TermRecord(Record, kw_only=True):
    """One term of a linear leaf's formula.

    Attributes
    ----------
    column : str
        The name of the column.
    level : str, number or bool
        If present, the term is `coefficient` when the column has this level, and otherwise 0.
    coefficient : float
        Without `level`, the term is `coefficient * (value - origin)`. A missing value is replaced by the
        column's entry in the tree's `stand_ins`.
    origin : float
        0 by default.
    gain : float
        The weighted sum of squares that the term explains. Prediction does not use it.
    """

    column: str
    level: Level | None = None
    coefficient: float
    origin: float = 0.0
    gain: float


class FormulaRecord(Record):
    """What a linear leaf predicts.

    Attributes
    ----------
    constant : float
        The start of the sum.
    terms : list of TermRecord
        Added to it in order.
    """

    constant: float
    terms: tuple[TermRecord, ...] = ()


class NodeRecord(Record, kw_only=True):
    """A node of a tree. A leaf has no `children`, `tests`, `missing` or `saw_missing`.

    Attributes
    ----------
    id : int
        The node's position in the tree's `nodes`.
    children : list of int
        Their ids, which are consecutive and greater than this node's. A *branch* is a position in this
        list.
    tests : list of ThresholdRecord or LevelsRecord
        The primary test, then any surrogates. The first that has a branch for a row sends it on.
    missing : int or str
        Where a row goes if no test sends it on: a branch, `"share"` (every branch, in proportion to the
        children's `weight`) or `"stop"` (the row ends at this node).
    saw_missing : bool
        True if some training row here had no value for the primary test.
    counts : list of float
        The training rows by class, without weights. In regression this list and the next two have one
        entry.
    values : list of float
        The class rates, or the predicted number.
    weights : list of float
        The training rows by class, with sample and class weights.
    weight : float
        The total of `weights`.
    impurity : float
        The impurity by the learner's criterion, times the weight used in growing the tree.
    formula : FormulaRecord
        In a linear leaf, what it predicts instead of `values`.
    overruled : str, number or bool
        The class that a person assigned to this leaf in the editor.
    p_value : float
        In a conditional inference tree, the adjusted p-value of the column tested. It is new in version 3.
    """

    id: Index
    children: tuple[Index, ...] = ()
    tests: tuple[ThresholdRecord | LevelsRecord, ...] = ()
    missing: Route | None = None
    saw_missing: bool = False
    counts: list[float]
    values: list[float]
    weights: list[float]
    weight: float
    impurity: float
    formula: FormulaRecord | None = None
    overruled: Level | None = None
    p_value: float | None = None


class TreeRecord(Record, tag="tree"):
    """A tree. Its `type` is `"tree"`.

    Attributes
    ----------
    smoothed : bool
        Whether probabilities are smoothed toward the root's class rates.
    nodes : list of NodeRecord
        Node 0 is the root.
    stand_ins : dict
        With linear leaves: for each number column in a formula, the value that replaces a missing one.
    """

    smoothed: bool
    nodes: list[NodeRecord]
    stand_ins: dict[str, float] | UnsetType = UNSET


class PackedTreeRecord(Record, tag="packed_tree"):
    """A tree whose arrays follow the JSON. Its `type` is `"packed_tree"`.

    Attributes
    ----------
    smoothed : bool
        As in `TreeRecord`.
    n_nodes : int
        The number of nodes.
    n_tests : int
        The number of tests, including surrogates.
    n_levels : int
        The number of `[level, branch]` pairs in all the tests.
    """

    smoothed: bool
    n_nodes: Index
    n_tests: Index
    n_levels: Index

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.n_nodes, self.n_tests, self.n_levels


class RuleRecord(Record, kw_only=True):
    """One rule of a rule set.

    Attributes
    ----------
    label : str, number or bool
        The class that it votes for.
    tests : list of ThresholdRecord or LevelsRecord
        The rule applies to a row if every test sends the row to branch 0. A missing value fails the test.
        No threshold is soft.
    vote : int
        Its confidence, `(correct + 1) / (cover + 2)`, in thousandths.
    cover : float
        The training weight that it applies to.
    correct : float
        The part of `cover` that has its label.
    lift : float
        Its confidence divided by its class's share of all the weight.
    rows : float
        `cover` as unweighted rows, for printing.
    correct_rows : float
        `correct` as unweighted rows, for printing.
    weights : list of float
        `cover` by class.
    """

    label: Level
    tests: tuple[ThresholdRecord | LevelsRecord, ...]
    vote: Index
    cover: float
    correct: float
    lift: float
    rows: float
    correct_rows: float
    weights: list[float] | None = None


class RuleSetRecord(Record, tag="rules"):
    """A set of rules that vote. Its `type` is `"rules"`.

    Attributes
    ----------
    default : str, number or bool
        The class when no rule applies.
    default_rates : list of float
        The probabilities when no rule applies.
    rules : list of RuleRecord
        The rules.
    """

    default: Level
    default_rates: list[float]
    rules: list[RuleRecord]


MemberRecord = TreeRecord | PackedTreeRecord | RuleSetRecord


class EnsembleRecord(Record, tag="ensemble"):
    """A boosted model or a forest. Its `type` is `"ensemble"`.

    Attributes
    ----------
    voting : str
        `"boosted"` or `"boosted_costs"` if each member votes for one class, or `"mean"` if the members are
        trees whose answers are averaged.
    members : list of TreeRecord, PackedTreeRecord or RuleSetRecord
        All trees, or all rule sets.
    """

    voting: Literal["boosted", "boosted_costs", "mean"]
    members: list[MemberRecord]


PredictorRecord = MemberRecord | EnsembleRecord


class RolesRecord(Record, kw_only=True):
    """How the model was fitted. Prediction does not use it.

    Attributes
    ----------
    weight : str
        The name of the column of row weights; `"sample_weight"` if they had no column of their own.
    weights_are : str
        `"counts"` or `"relative"`, if that was stated.
    group : str
        The name of the column whose rows were kept together in the folds.
    time : str
        The name of the column that ordered the folds.
    positive : str, number or bool
        The class of interest, if one was named; or the value of `event` that marks an event.
    exposure : str
        The name of the column of exposures. The model predicts a rate.
    event : str
        The name of the column of events. The model predicts a relative hazard.
    """

    weight: str | None = None
    weights_are: WeightsAre = "auto"
    group: str | None = None
    time: str | None = None
    positive: Level | None = None
    exposure: str | None = None
    event: str | None = None


class ModelRecord(Record, kw_only=True):
    """The top-level object of the file.

    Attributes
    ----------
    format : str
        `"gainwood-model"`.
    version : int
        3, or less in an older file.
    learner : str
        The algorithm that made the model. Prediction does not use it, `settings` or `findings`.
    settings : dict
        The learner's parameters.
    findings : dict
        What the fit found, such as CART's complexity table or C5.0's column usage. Its `training`, if
        present, has the number of `rows`, their class rates or mean as `answer`, and the share of missing
        values in each used column that has any as `gaps`. Where the nodes or rules cannot tell them, it also
        lists, for the rows that end at each: `design_effects` (their number over that of the equally weighted
        rows that they are worth), `means` and `variances`. `edited` is true if a person changed the tree.
        A number that is not finite is `null`. Loading checks the keys that it knows, and keeps any others.
    roles : RolesRecord
        The special columns of the fit, and the class of interest.
    target : ColumnRecord
        Its levels are the classes, in the order of every list by class. It has none in regression.
    costs : list of list of float, or null
        A row for each true class, and a column for each predicted class.
    class_weights : list of float
        If present, each class's factor in the `weights` of nodes and rules. Printed shares leave it out.
        The factors are `"nan"` if a version 1 model did not record them, and shares are then of
        unweighted rows.
    named : bool
        False if the training columns had no names, so that columns are matched by position.
    columns : list of ColumnRecord
        The features.
    predictor : TreeRecord, PackedTreeRecord, RuleSetRecord or EnsembleRecord
        Its `type` field says which.
    """

    format: str
    version: Annotated[int, Meta(ge=1)]
    learner: str
    settings: dict[str, Any]
    findings: dict[str, Any]
    roles: RolesRecord | UnsetType = UNSET
    target: ColumnRecord
    costs: list[list[float]] | None
    class_weights: list[float | Literal["nan"]] | UnsetType = UNSET
    named: bool
    columns: list[ColumnRecord]
    predictor: PredictorRecord
