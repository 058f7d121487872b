"""Every parameter of the learners, declared once: name, default, values, documentation and flags.

A learner takes one as a field, `trials: int = params.TRIALS.field`. Its check, the command's option and
the estimator's documentation follow. Where a learner has its own range or default, that stands beside it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gainwood.learners.params.param import Flag, Param
from gainwood.learners.params.ranges import Number, Objects, Share, Whole

PARAMS: dict[str, Param] = {}  # in the order of the command's help


def _declare(panel: str, name: str, default: Any, values: Any, doc: str, *flags: Flag, **more: Any) -> Param:
    PARAMS[name] = Param(name, default, values, doc, flags, panel, **more)
    return PARAMS[name]


_tree, _c50, _cart = (partial(_declare, panel) for panel in ("Tree", "C5.0", "CART"))
_beyond, _cluster = (partial(_declare, panel) for panel in ("Beyond one greedy tree", "Cluster"))
_ctree = partial(_declare, "Conditional inference")
_SWITCH = (True, False)


def _dict(description: str) -> Objects:
    return Objects("dict", description, lambda value: isinstance(value, Mapping))


def _are_splits(value: Any) -> bool:
    return not isinstance(value, str) and (hasattr(value, "split") or isinstance(value, Iterable))


def _is_generator(value: Any) -> bool:
    return isinstance(value, np.random.RandomState | np.random.Generator)


MAX_DEPTH = _tree(
    "max_depth",
    None,
    (Whole(1), None),
    "The most splits on any path. None sets no limit.",
    Flag("The most splits from the root to a leaf; no limit by default, or 3 for optimal."),
)
OPTIMAL_MAX_DEPTH = replace(
    MAX_DEPTH,
    default=3,
    values=(Whole(1, 10),),
    doc="The most splits on any path. The time grows steeply with it.",
)
FIRST_SPLIT = _tree(
    "first_split",
    None,
    (Objects("str or int"), None),
    """The name or position of a feature to split on at the root. The rest of the tree is learned. With
    boosting, it applies to the first trial.""",
    Flag("Split on this column at the root, and learn the rest.", metavar="COLUMN"),
)
COSTS = _tree(
    "costs",
    None,
    (_dict("a dict, such as {'bad': 5} or {'bad': {'good': 5}} (true class first)"), None),
    """``{"bad": 5}`` says that getting a true "bad" wrong costs 5, and any other error 1. ``{"bad": {"good":
    5}}`` gives the true class, then the predicted class. `predict` chooses the class of least expected cost.
    A single tree's probabilities stay the true class rates.""",
    Flag(
        "bad=5: getting a true 'bad' wrong costs 5, and other errors 1. "
        "bad:good=5: calling a true 'bad' 'good' costs 5; it overrides bad= for that pair.",
        "--cost",
        "CLASS=COST",
        repeats=True,
    ),
)
CLASS_WEIGHT = _tree(
    "class_weight",
    None,
    (_dict("a dict from class to weight"), "balanced", None),
    """Multiplies the weight of each class's rows, as ``{label: factor}``. "balanced" gives every class the
    same total weight. It changes the probabilities; to change only the decisions, use `costs`. It cannot
    change a pure leaf, so limit or prune the tree.""",
    Flag("Give every class the same total weight.", "--balanced", ""),
    Flag("Multiply the weight of a class's rows.", metavar="CLASS=FACTOR", repeats=True),
)
FOREST_CLASS_WEIGHT = replace(
    CLASS_WEIGHT,
    values=(*CLASS_WEIGHT.values, "balanced_subsample"),
    doc="""Multiplies the chance that a class's rows are drawn for a tree, as ``{label: factor}``. "balanced"
    and "balanced_subsample" both give every class the same total.""",
)
CONFIDENCE = _tree(
    "confidence",
    0.25,
    (Number(0, 1, open_below=True),),
    "The confidence level of the error estimate. Smaller values prune more.",
    Flag("The confidence level for pruning. Lower prunes more; {default} by default."),
)
C45_CONFIDENCE = replace(CONFIDENCE, values=(Number(1e-9, 0.5),))
MIN_CASES = _tree(
    "min_cases",
    2,
    (Number(0, open_below=True),),
    "A split needs at least two branches with this many rows, counted by weight.",
    Flag("At least two branches of a split need this many rows; {default} by default.", metavar="N"),
)
WEIGHTS_ARE = _tree(
    "weights_are",
    "auto",
    ("auto", "counts", "relative"),
    """With "counts", a row of weight 2 is that row twice. "relative" scales the weights to average 1, as
    survey weights need. "auto" takes whole numbers as counts, and any others as relative.""",
    Flag(
        "Whether --weight holds counts of rows or relative (survey) weights. By default a fit"
        " takes whole numbers as counts. Evaluation uses it with any algorithm."
    ),
)
PRUNE = _tree("prune", True, _SWITCH, "Whether to prune the grown tree.", Flag("Keep the tree as grown."))
SUBTREE_RAISING = _tree(
    "subtree_raising",
    True,
    _SWITCH,
    "Whether pruning may replace a node by its largest branch, as well as by a leaf.",
    Flag("When pruning, never replace a node by its largest branch."),
)

RULES = _c50(
    "rules",
    False,
    _SWITCH,
    """Whether to turn the tree into simplified rules that vote. Each path becomes a rule and loses the
    conditions that do not help. A subset of the rules with a short description length is kept. A missing
    value fails a condition.""",
    Flag("Turn the tree into simplified rules that vote."),
)
TRIALS = _c50(
    "trials",
    1,
    (Whole(1, 1000),),
    """The most trees or rule sets to boost; 1 is no boosting. Each trial gives more weight to the rows that
    the last one got wrong, and the trials vote.""",
    Flag("Boost up to this many trees or rule sets; 1 (no boosting) by default."),
)
WINNOW = _c50(
    "winnow",
    False,
    _SWITCH,
    """Whether to drop unhelpful features first. A trial tree is grown on half the rows. A feature is dropped
    if that tree does not use it, or does better without it on the other half. The result depends on row
    order. `predict` still expects the dropped features.""",
    Flag("First drop the columns that do not help."),
)
SOFT_THRESHOLDS = _c50(
    "soft_thresholds",
    False,
    _SWITCH,
    """Whether a value near a threshold is shared between both sides, so that probabilities change gradually.
    Rules ignore it.""",
    Flag("Send a value near a threshold partly down each branch. Rules ignore it."),
)
GROUP_LEVELS = _c50(
    "group_levels",
    True,
    _SWITCH,
    "Whether a branch may take several levels of a category, instead of one each.",
    Flag("Give each level of a category its own branch."),
)
GLOBAL_PRUNING = _c50(
    "global_pruning",
    True,
    _SWITCH,
    """Whether a second pass prunes the weakest subtrees, within one standard error of the training errors.
    `costs` turn it off.""",
    Flag("Skip the second stage of pruning."),
)
EARLY_STOPPING = _c50(
    "early_stopping",
    True,
    _SWITCH,
    """Whether boosting stops once a trial is almost perfect or too inaccurate. If fewer than three trials are
    kept, the model is the first trial alone.""",
    Flag("Run and keep every boosting trial."),
)

_CLASS_CRITERIA = ("gini", "entropy", "log_loss")
_NUMBER_CRITERIA = ("squared_error", "friedman_mse", "absolute_error", "poisson")
CRITERION = _cart(
    "criterion",
    None,
    (*_CLASS_CRITERIA, *_NUMBER_CRITERIA, None),
    "What splits reduce. None takes the task's own default.",
    Flag(
        "For classes, gini (the default) or entropy. For a number, squared_error (the default),"
        " absolute_error or poisson.",
        metavar="NAME",
    ),
    for_classes={
        "default": "gini",
        "values": _CLASS_CRITERIA,
        "doc": "The impurity that splits reduce. The last two are the same, in bits.",
    },
    for_numbers={
        "default": "squared_error",
        "values": _NUMBER_CRITERIA,
        "doc": """The error that splits reduce. A leaf predicts its median under "absolute_error", and
        otherwise its mean. "friedman_mse" is taken as "squared_error".""",
    },
)
SPLITTER = _cart("splitter", "best", ("best",), "Only the best split is offered.")
MAX_LEAF_NODES = _cart(
    "max_leaf_nodes",
    None,
    (Whole(2), None),
    "Grow to this many leaves, always splitting the leaf that gains most.",
    Flag("Grow up to this many leaves, best split first."),
)
MIN_SAMPLES_SPLIT = _cart(
    "min_samples_split",
    2,
    (Whole(2), Share()),
    "The fewest rows in a node that may be split. A float is a fraction of all the rows.",
    Flag(
        "Split only nodes with at least this many rows, or this fraction of the rows; {default} by default."
        " For ctree it is a count, 20 by default."
    ),
)
MIN_SAMPLES_LEAF = _tree(
    "min_samples_leaf",
    1,
    (Whole(1), Share()),
    "The fewest rows on each side of a split. A float is a fraction of all the rows.",
    Flag(
        "The fewest rows in a leaf, or a fraction of the rows. The default is {default}, 3 for auto (1 under"
        " 9 rows a class), or 7 for ctree, which takes only a count. For c45 and c50 it sets --min-cases."
    ),
)
MIN_WEIGHT_FRACTION_LEAF = _cart(
    "min_weight_fraction_leaf",
    0.0,
    (Number(0, 0.5),),
    "The smallest share of the total weight on each side of a split.",
    Flag("The smallest fraction of the total weight in a leaf; 0 by default."),
)
MIN_IMPURITY_DECREASE = _cart(
    "min_impurity_decrease",
    0.0,
    (Number(0),),
    "The least impurity that a split must remove, weighted by its node's share of the total weight.",
    Flag("Split only if impurity falls by at least this much; 0 by default."),
)
CCP_ALPHA = _cart(
    "ccp_alpha",
    0.0,
    (Number(0),),
    "Prune as scikit-learn does: a split must remove more than this impurity. 0 does not prune.",
    Flag("Cost-complexity pruning, as in scikit-learn. Higher prunes more."),
)
CP = _cart(
    "cp",
    None,
    (Number(0), None),
    """Prune as rpart does: a split must save more than this share of the root's errors, costs or
    squared error. It cannot be used with `ccp_alpha`.""",
    Flag("The complexity parameter of R's rpart. Higher prunes more."),
)
SHRINK = _cart(
    "shrink",
    None,
    (Number(0), None),
    """Draw each leaf's rate toward the overall one, as if the leaf had 1 / shrink² more events at that rate;
    0 does not. None is 1 with an exposure or survival times, and otherwise a leaf keeps its mean.""",
    Flag("With --exposure or --event: lower draws each rate harder to the overall one; 0 does not."),
)
CP_RULE = _cart(
    "cp_rule",
    None,
    (None, "min", "1se"),
    """Prune further by cross-validation. "min" keeps the size with the lowest error. "1se" keeps the smallest
    size within one standard error of that. The standard error takes whole weights as counts, and scales any
    others to average 1.""",
    Flag(
        "Prune by cross-validation, to the lowest error (min) or the smallest tree within one"
        " standard error of it (1se). The default is 1se, unless another option sets the size."
    ),
)
CV = _cart(
    "cv",
    10,
    (Whole(2), Objects("splitter or iterable of splits", "a splitter or a list of splits", _are_splits)),
    """The cross-validation folds for `cp_rule`. A number gives shuffled folds, stratified by class, that are
    the same on every run.""",
    Flag("Cross-validation folds for choosing the size; 5 by default for auto, {default} for cart."),
)
AUTO_MIN_SAMPLES_LEAF = replace(
    MIN_SAMPLES_LEAF,
    default=None,
    values=(*MIN_SAMPLES_LEAF.values, None),
    doc=(
        "The fewest rows in a leaf. A float is a fraction of all the rows. None is 3; it is 1"
        " below 9 rows a class, or where weights are stated to be counts."
    ),
)
AUTO_CV = replace(
    CV,
    default=5,
    doc="""The cross-validation folds that choose the size. A number gives shuffled folds, stratified by
    class, that are the same on every run; a large table uses only enough of them to test 5,000 rows. If you
    give your own splits, all are used.""",
)
MISSING = _cart(
    "missing",
    "learn",
    ("learn", "surrogate"),
    """Where a split sends missing values. "learn" picks the side that scores best, as in scikit-learn.
    "surrogate" uses the other features that best mimic the split, as in rpart.""",
    Flag(
        "Send missing values down the branch that scores best (learn, the default), or by"
        " surrogate splits on other columns."
    ),
)
MAX_SURROGATES = _cart(
    "max_surrogates",
    5,
    (Whole(0),),
    "The most surrogates kept for a split.",
    Flag("The most surrogates kept for each split; {default} by default."),
)
AT_THRESHOLD = _cart(
    "at_threshold",
    "left",
    ("left", "right"),
    """The side for a value that equals a threshold: "left" as in scikit-learn, or "right" as in rpart.""",
    Flag("The branch for a value equal to a threshold; {default} by default."),
)
MAX_EXHAUSTIVE_LEVELS = _cart(
    "max_exhaustive_levels",
    12,
    (Whole(2, 24),),
    """With three or more classes, a category with up to this many levels has every two-way grouping tried.
    With more levels, a bounded search finds a good grouping, which is nearly always the best.""",
    Flag("Try every grouping of a category with up to this many levels; {default} by default."),
)
MONOTONIC_CST = _cart(
    "monotonic_cst",
    None,
    (Objects("array-like of int or dict"), None),
    """For each feature, 1 if the prediction may only rise with it, -1 if it may only fall, or 0. A dict gives
    them by feature name. A classifier needs two classes, and the constraint is on the second one's
    probability. It cannot be used with surrogates or `projection`.""",
    Flag(
        "The prediction may only rise with this column. With two classes, this applies to the"
        " probability of the --positive (or else second) class.",
        "--increasing",
        "COLUMN",
        repeats=True,
    ),
    Flag("The prediction may only fall with this column.", "--decreasing", "COLUMN", repeats=True),
)

MAX_LEAVES = _tree(
    "max_leaves",
    None,
    (Whole(2), None),
    """The most leaves; the size that does best on held-out rows wins. None allows 32, or three a class, and
    keeps only the leaves that add a clear part of the gain.""",
    Flag(
        "The most leaves. auto finds the best tree within this limit, and without it keeps the tree small."
        " For cart and forest it sets --max-leaf-nodes."
    ),
)
OBJECTIVE = _beyond(
    "objective",
    "auto",
    ("auto", "decisions", "probabilities"),
    """What the search minimises, and what picks the size. "probabilities" uses the Brier score for both.
    "auto" adds the errors, or their cost, in the search. "decisions" searches as "auto" does, and picks the
    size by the errors or their cost alone.""",
    Flag("Aim for the fewest errors (decisions), the best probabilities, or both (auto, the default)."),
)
PROJECTION = _beyond(
    "projection",
    None,
    (None, "pca", "lda"),
    """Add up to four linear combinations of the numeric features, so that splits can be oblique. "pca" takes
    the directions of most variance. "lda" needs classes, and takes the directions that best separate them.
    The components are fitted on the training rows and saved with the model, so you pass only your own
    features, and importances are given for those. A component prints as its leading terms, and is missing if
    any of its features is. Categories, dates and features with over 20% missing values are left out of the
    components, but can still be split on. `evaluate`, `cp_rule` and the automatic trees refit LDA in each
    training fold. Winnowing does not, so it tends to keep the components. `monotonic_cst` cannot be used with
    a projection, nor `oob_score` with "lda".""",
    Flag("Also allow splits on PCA or LDA components of the numeric columns."),
)
LEAF = _beyond(
    "leaf",
    "constant",
    ("constant", "linear"),
    """With "linear", each leaf holds a ridge regression, so the tree can follow a trend beyond the training
    values. See the notes of `CARTRegressor`.""",
    Flag(
        "What a regression leaf predicts: a constant (the default) or a linear formula. A tree"
        " with linear leaves prunes itself."
    ),
)
TIME_LIMIT = _beyond(
    "time_limit",
    60,
    (Number(0), None),
    "Stop after this many seconds and return the best tree so far, without proof. None sets no limit.",
    Flag(
        "After this long, return the best tree so far, which may not be optimal; {default} by default.",
        metavar="SECONDS",
    ),
)
N_ESTIMATORS = _beyond(
    "n_estimators",
    100,
    (Whole(1, 100_000),),
    "The number of trees.",
    Flag("How many trees; {default} by default.", "--trees"),
)
MAX_FEATURES = _beyond(
    "max_features",
    None,
    (Whole(1), Share(), "sqrt", "log2", None),
    "How many features are drawn at random for each node. A float is a fraction of them; None is all.",
    Flag(
        "How many random columns each node tries: a count, a fraction, sqrt or log2. All by"
        " default, or sqrt in a classification forest."
    ),
)
FOREST_MAX_FEATURES = replace(
    MAX_FEATURES,
    default="default",
    values=(*MAX_FEATURES.values, "default"),
    for_classes={"default": "sqrt", "values": MAX_FEATURES.values},
    for_numbers={"default": 1.0, "values": MAX_FEATURES.values},
)
BOOTSTRAP = _beyond(
    "bootstrap",
    True,
    _SWITCH,
    "Whether each tree learns from rows drawn with replacement. `sample_weight` multiplies the draws.",
    Flag("Give every tree all the rows."),
)
MAX_SAMPLES = _beyond(
    "max_samples",
    None,
    (Whole(1, 1 << 31), Share(most=100), None),
    "How many rows are drawn for each tree. A float is a fraction of them; None is as many as there are.",
    Flag("How many rows to sample for each tree, or a fraction of the rows."),
)
OOB_SCORE = _beyond(
    "oob_score",
    False,
    _SWITCH,
    "Whether to score each row by the trees that saw neither it nor a copy of it (out-of-bag).",
    Flag("Report the out-of-bag score, which tests each row on the trees that did not see it."),
)
RANDOM_STATE = _beyond(
    "random_state",
    None,
    (Whole(0), Objects("RandomState or Generator", "a NumPy generator", _is_generator), None),
    "Seeds the draws of `max_features`, and nothing else: ties go to the first feature.",
    Flag("The random seed; 0 by default.", "--seed"),
)
FOREST_RANDOM_STATE = replace(
    RANDOM_STATE,
    default=0,
    doc="Seeds the draws of rows and of features.",
    for_classes={"default": None},
    for_numbers={"default": None},
)

MAX_CODES = (1 << 16) - 1  # bins or levels on a cluster; codes have 16 bits, and one is for missing
MAX_BINS = _cluster(
    "max_bins",
    255,
    (Whole(2, MAX_CODES),),
    """The most bins for a column of numbers or dates. If no column has more distinct values than this, the
    tree is the same as on one machine. Each level of a category is its own bin.""",
    Flag("The most bins for a column; {default} by default."),
)

ALPHA = _ctree(
    "alpha",
    0.05,
    (Number(0, 1, open_below=True),),
    "A node is split only if some feature's p-value, adjusted for the number of features, is below this.",
    Flag("Split only where a column's adjusted p-value is below this; {default} by default."),
)
CTREE_MIN_SAMPLES_SPLIT = replace(
    MIN_SAMPLES_SPLIT,
    default=20,
    values=(Whole(2),),
    doc="The fewest rows, counted by weight, in a node that may be split.",
)
CTREE_MIN_SAMPLES_LEAF = replace(
    MIN_SAMPLES_LEAF,
    default=7,
    values=(Whole(1),),
    doc="The fewest rows with a value, counted by weight, on each side of a split.",
)
MIN_WEIGHT_FRACTION_NODE = _ctree(
    "min_weight_fraction_node",
    0.01,
    (Number(0, 0.5),),
    "The smallest share of a node's own weight on each side of its split. It is rounded up to whole rows.",
    Flag("The smallest fraction of a node's weight on each side of its split; {default} by default."),
)
