"""What a fit found out, beyond its model."""

from gainwood.cli.output.console import note
from gainwood.data.table import quoted
from gainwood.errors import warn
from gainwood.model.model import Model
from gainwood.model.targets.scores import MEASURES
from gainwood.model.text.numbers import counted, percent

MAX_COLUMNS = 20  # named in a note; the model file has them all


def describe_findings(model: Model) -> None:
    """Report the findings of a model just fitted."""
    findings = model.findings
    if "winnowed" in findings:
        dropped = findings["winnowed"]
        total = counted(len(model.schema.inputs.columns), "column", "columns")
        names = f": {quoted(dropped, MAX_COLUMNS)}" if dropped else ""
        note(f"note: winnowing dropped {len(dropped):,} of {total}{names}")
    if "stopped" in findings:
        trials = counted(model.settings["trials"], "trial", "trials")
        note(
            f"note: boosting stopped early and kept {findings['trials']:,} of {trials}: {findings['stopped']}"
        )
    if "proven_optimal" in findings:
        note(
            f"note: proven optimal: no tree of depth {model.settings['max_depth']} does better on these rows"
            if findings["proven_optimal"]
            else (
                "note: time ran out, so this is the best tree so far and may not be optimal; raise"
                " --time-limit"
            )
        )
    if binned := findings.get("binned"):
        note(
            f"note: thresholds were limited to {model.settings['max_bins']:,} bins (--max-bins) for"
            f" {quoted(binned, MAX_COLUMNS)}, so one machine may grow a slightly different tree"
        )
    if "oob_score" in findings:
        note(f"Out-of-bag {MEASURES[model.target_kind.score_measure].title}: {findings['oob_score']:.3f}")
    _describe_usage(findings.get("usage", {}))


def describe_balance(model: Model, weight_name: str) -> None:
    """The learners differ here, as their reference programs do."""
    if model.learner in ("cart", "forest"):
        note(
            "note: --balanced equalised the classes by row count, before applying the weights"
            f" in {weight_name!r}"
        )
    else:
        note(
            f"note: --balanced equalised the classes by their total weights in {weight_name!r},"
            " not by row count"
        )


def describe_small_leaves(model: Model) -> None:
    """C4.5 and C5.0 hold only two branches of each test to the least size."""
    if "min_cases" not in model.settings or model.settings.get("rules"):
        return
    least = model.settings["min_cases"]
    leaves = [node for tree in model.tree_models for node in tree.nodes if not node.children]
    n_small = sum(0 < round(leaf.rows) < least for leaf in leaves)
    if n_small:
        warn(
            f"{counted(n_small, 'leaf has', 'leaves have')} under {counted(least)}, since"
            f" {model.learner} asks for that many in only two branches of a test; --algorithm auto or cart"
            " asks it of every leaf"
        )


def _describe_usage(usage: dict[str, float]) -> None:
    used = sorted((name for name in usage if usage[name] > 0), key=lambda name: -usage[name])
    if used:
        note("Column usage (share of training rows whose prediction uses it):")
    for name in used[:MAX_COLUMNS]:
        note(f"  {percent(usage[name]):>4}  {name}")
    if len(used) > MAX_COLUMNS:
        note(f"  and {len(used) - MAX_COLUMNS:,} more")
