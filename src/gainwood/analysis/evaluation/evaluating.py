"""Cross-validation, or a test table, with a trivial baseline beside the model."""

from dataclasses import replace
from typing import Any

from gainwood.analysis.evaluation.holding_out import Plan, cross_validation, single_test, with_weights_stated
from gainwood.analysis.evaluation.results import Evaluation
from gainwood.analysis.evaluation.scoring import Round, count_warnings, figures_of, round_of
from gainwood.analysis.inputs import Training, training_of
from gainwood.analysis.new_rows import HeldOut, pair_for
from gainwood.data.events import with_exposure
from gainwood.data.target import weights_of
from gainwood.engine.pool import Progress, WorkerPool
from gainwood.errors import warn
from gainwood.learners import Learner
from gainwood.learners.training.folds import Fold, FoldKeys, for_each_fold
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.targets import kind_of


def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    cv: Any = 10,
    *,
    sample_weight: Any = None,
    test: Any = None,
    groups: Any = None,
    time: Any = None,
    weights_are: str = "auto",
    positive: Any = None,
    exposure: Any = None,
) -> Evaluation:
    """Cross-validate an estimator, or test it on another table, and compare it with a baseline.

    Parameters
    ----------
    estimator : gainwood estimator
        Fitted or not. Only its parameters are used, and it is not changed.
    X : array-like or data frame of shape (n_samples, n_features)
        The rows, as for `fit`.
    y : array-like of shape (n_samples,)
        The target. Rows without one are left out.
    cv : int, splitter or list of splits, default=10
        A number of folds, a scikit-learn splitter, or pairs of training and test positions. A number gives
        folds that are shuffled with a fixed seed and stratified by class.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights, for both the fits and the measures.
    test : (X, y), default=None
        Fit on all the rows and test on these, instead of using folds.
    groups : array-like of shape (n_samples,), default=None
        A label for each row, such as its customer. Rows with the same label stay in one fold, also in any
        folds that the estimator makes to choose its size.
    time : array-like of shape (n_samples,), default=None
        A date or number for each row. The later half of the rows is cut into `cv` periods, and each is tested
        on a model of the rows before it. The estimator's own folds keep that order too.
    weights_are : "auto", "counts" or "relative", default="auto"
        With "counts", a row is as many cases as its weight. They are spread over the folds as if the table
        were written out in full, and `n_rows` is their total. With "relative", a row is one case, as in a
        survey, and is held out whole. "auto" also holds rows out whole, but refuses whole-number weights that
        average over 5, unless `test` is given.
    positive : class label, default=None
        The class of interest. None picks the rarer of two classes.
    exposure : array-like of shape (n_samples,), default=None
        For a rate, the exposure in which `y` counts each row's events. `test` is then (X, y, exposure).

    Returns
    -------
    evaluation : Evaluation
        The measures and their 95% intervals, beside those of a baseline that gives every row the same answer.

    Notes
    -----
    **Weights.** Setting `weights_are` on an automatic, C4.5 or C5.0 estimator sets it here too, and the other
    way round. Your own splits always hold out whole rows. Each fold's model treats counts as `fit` does. So
    CART's `min_samples_split`, `min_samples_leaf` and `cp_rule`, bootstraps and boosting still count the
    table's rows, and the result warns of it.

    **Copies.** Oversampling or a join can leave copies of a row. They are kept in one fold, here and in
    `cp_rule` and the automatic trees. Rows count as copies if they are equal in every column and the target,
    and repeat over ten times as often as chance would explain. Chance is estimated from the rows that are
    nearly equal. A table of a few small categories repeats by chance, so its rows are assigned to folds one
    by one.
    """
    y = with_exposure(y, exposure)
    training = training_of(estimator, X, y, sample_weight)
    training = replace(training, weights_are=weights_are, keys=FoldKeys.of(X, groups, time))
    if test is None:
        return evaluation_of(training, cv, positive=positive)
    held_out = pair_for(training.table.schema, training.target, test, training.keys.roles().group)
    return evaluation_of(training, test=held_out, positive=positive)


def evaluation_of(
    training: Training,
    cv: Any = 10,
    test: HeldOut | None = None,
    progress: Progress | None = None,
    positive: Any = None,
) -> Evaluation:
    training = with_weights_stated(training)
    learner = training.learner
    table = training.table
    target = training.target
    given = training.weights
    held_out = test or HeldOut(table, target)
    with WorkerPool(training.n_threads, progress) as pool:
        with pool.stage(0.0, 0.02):
            training_set = training.keys.added_to(learner.training_set(table, target, given, pool))
        # Rows that the learner ignores are still tested, and every learner gets the same folds.
        as_given = replace(training_set, row_weights=weights_of(target, given))
        position = None
        if positive is not None or training_set.n_classes == 2:
            position = kind_of(target.column, training.roles.with_target(target)).find_positive(
                positive, as_given.plain_answer()
            )
        if test is None:
            plan = cross_validation(as_given, cv, training.weights_are)
        else:
            plan = single_test(as_given, test, training.weights_are)
        with pool.stage(0.02, 1.0):
            rounds = _rounds(learner, training_set, plan, held_out, position, pool)
    row_worth = plan.distinct_share / plan.sampling.inflation
    figures = figures_of(rounds, plan.sampling, training.weights_are == "counts", row_worth)
    figures["warnings"][:0] = [*plan.warnings, *count_warnings(training)]
    return Evaluation(learner=learner.name, n_folds=0 if test else len(rounds), **figures)


def _rounds(
    learner: Learner,
    training_set: TrainingSet,
    plan: Plan,
    held_out: HeldOut,
    positive: int | None,
    pool: WorkerPool,
) -> list[Round]:
    """Fit and test in each fold. A warning is given once, and only if every fold raises it."""

    def test_fold(fold: Fold, pool: WorkerPool) -> tuple[Round, list[str]]:
        model = learner.refit(training_set, fold, pool)
        baseline = replace(training_set, row_weights=fold.train).plain_answer()
        tested = round_of(model, baseline, held_out._replace(weights=fold.test), positive, pool.size)
        return tested, list(learner.fit_warnings(training_set, model))

    outcomes = for_each_fold(plan.folds, test_fold, pool)
    for message in outcomes[0][1]:
        if message and all(message in messages for _, messages in outcomes):
            warn(message)
    return [tested for tested, _ in outcomes]
