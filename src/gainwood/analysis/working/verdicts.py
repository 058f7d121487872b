"""The engine's verdicts and pruning's decisions, in words."""

from gainwood.analysis.working.text import amount, figure
from gainwood.engine import params as engine
from gainwood.engine.params import GrowthParams
from gainwood.engine.selectors import SELECTORS
from gainwood.engine.trace import PruningDecision
from gainwood.learners.params import (
    FIRST_SPLIT,
    MAX_DEPTH,
    MAX_FEATURES,
    MIN_IMPURITY_DECREASE,
    MIN_SAMPLES_SPLIT,
)

VERDICTS = {
    engine.NOT_TRIED: "not_tried",
    engine.CONSTANT: "constant",
    engine.TOO_FEW: "too_few",
    engine.PENALISED: "penalised",
    engine.NO_GAIN: "no_gain",
    engine.TOO_WIDE: "too_wide",
    engine.BELOW_AVERAGE: "below_average",
    engine.OUTSCORED: "outscored",
    engine.TIED: "tied",
    engine.CHOSEN: "chosen",
    engine.NOT_SIGNIFICANT: "not_significant",
}
_PLAIN_REASONS = {
    engine.CONSTANT: "no test: its values here are all the same",
    engine.TOO_FEW: "no test: too few cases in the branches",
    engine.TOO_WIDE: "no test: too many branches for a boosted tree",
}


def verdict_reason(verdict: int, settings: GrowthParams, needed: float, forced: bool, penalty: float) -> str:
    """Why a column won or lost. `forced` says that first_split settled this node."""
    if verdict in _PLAIN_REASONS:
        return _PLAIN_REASONS[verdict]
    if verdict == engine.NOT_TRIED:
        drawn = settings.max_features < engine.UNLIMITED
        cause = f"{MAX_FEATURES} did not draw it" if drawn else "left out before growth"
        return f"not tried: {cause}"
    if forced:
        return f"{'chosen: forced by' if verdict == engine.CHOSEN else 'passed over for'} {FIRST_SPLIT}"
    if verdict == engine.PENALISED and penalty:
        return "the MDL penalty for picking a threshold uses up its gain"
    if verdict in (engine.PENALISED, engine.NO_GAIN):
        if settings.min_gain:
            return f"gains less than {MIN_IMPURITY_DECREASE} asks"
        return "gains nothing after its MDL penalty" if penalty else "gains nothing"
    reason = SELECTORS[settings.policies.selector].reason(verdict, settings, needed, penalty)
    return reason.replace("{needed}", figure(needed))


def unscored_reason(settings: GrowthParams, pure: bool, depth: int, weight: float) -> str:
    """Why growth did not look for a test."""
    if pure:
        return (
            "A leaf: the rows all agree, so there is nothing to gain." if weight else "A leaf with no rows."
        )
    if depth >= settings.max_depth:
        return f"A leaf: it is at {MAX_DEPTH}."
    if weight < 2 * settings.min_cases:
        return f"A leaf: too few cases to put {amount(settings.min_cases)} in each of two branches."
    if weight < settings.min_split_weight:
        return f"A leaf: {MIN_SAMPLES_SPLIT} asks for {amount(settings.min_split_weight)} rows in a node."
    if settings.policies.stopping == engine.UNDER_LIMITS:
        limits = "cp, or " if settings.min_risk >= 0 else ""
        return (
            f"A leaf: {limits}a limit on the rows in a node or on the number of leaves, stopped growth here."
        )
    return "A leaf: too little of its weight is in other classes for a test to help."


def decision_reason(decision: PruningDecision) -> str:
    if decision.stage == "local":
        return _pessimistic_reason(decision)
    figures = decision.figures
    if decision.stage == "complexity":
        if "complexity" not in figures:
            return f"Cost-complexity pruning keeps the test that {FIRST_SPLIT} forced."
        verdict = "so the test is kept" if decision.action == "kept" else "so the node becomes a leaf"
        return (
            f"Cost-complexity pruning: this subtree saves {figures['complexity']:.4g} for each extra leaf,"
            f" and must save more than {figures['limit']:.4g}, {verdict}."
        )
    errors = f"{amount(figures['as_leaf'])} as a leaf and {amount(figures['as_tree'])} as a subtree"
    if decision.stage == "collapse":
        return f"Collapsed to a leaf, because the test removes no error. Training errors: {errors}."
    return (
        f"Global pruning made it a leaf. Training errors: {errors}. The rise fits in the"
        f" {amount(figures['budget'])} (one standard error) that the whole tree may add."
    )


def _pessimistic_reason(decision: PruningDecision) -> str:
    figures = decision.figures
    raised = f"node {decision.raised_child}" if decision.raised_child >= 0 else "a regrown branch"
    errors = f"{figures['as_leaf']:.2f} as a leaf, {figures['as_tree']:.2f} as a subtree"
    if "as_raised_child" in figures:
        errors += f", {figures['as_raised_child']:.2f} with {raised} raised into its place"
    verdict = {
        "kept": "The subtree is best by more than 0.1, so it is kept.",
        "leaf": "Nothing beats a leaf by more than 0.1, so it becomes one.",
        "raised": f"So {raised} is raised, and pruned again on all these rows.",
        "regrown": f"So the test of {raised} is raised, and its branches are grown afresh.",
    }[decision.action]
    return f"Pruning estimates the errors on new rows: {errors}. {verdict}"
