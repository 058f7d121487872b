"""What cross-validation found out about size and error."""

from gainwood.analysis.sizes import Sizes
from gainwood.cli.output.console import note
from gainwood.errors import GainwoodError
from gainwood.model.model import Model
from gainwood.model.text.numbers import counted
from gainwood.model.text.tables import aligned, aligned_lines

READABLE_LEAVES = 50
HEADINGS = {
    "nsplit": "leaves",
    "cp": "cp",
    "rel_error": "training error",
    "xerror": "held-out error",
    "xstd": "standard error",
}
RULES = {"min": "the size of least error", "1se": "the smallest size within one standard error of the best"}


def describe_pruning(model: Model) -> None:
    """Say what cross-validation chose for a model just fitted, if it chose anything."""
    if sizes := Sizes.of(model):
        for line in ("", *aligned(sizes.grid(brief=True)).splitlines(), ""):
            note(line)
        if sizes.larger:
            n_leaves = int(sizes.larger["max_leaves"])
            note(f"note: a larger tree would {sizes.gain_text(sizes.larger)}; give --max-leaves {n_leaves}")
        elif model.n_leaves > 1 and sizes.shows_a_higher_score:
            note("note: no other size is clearly better than the chosen one")
        if sizes.forest:
            note(f"note: a forest would {sizes.gain_text(sizes.forest)}; give --algorithm forest")
    table = model.findings.get("cp_table", {})
    if "xerror" not in table:
        return
    grown = counted(table["nsplit"][-1] + 1, "leaf", "leaves")
    note(
        f"note: cross-validation kept {model.n_leaves:,} of {grown},"
        f" {RULES[model.settings['cp_rule']]}; `gainwood show --sizes` compares a saved model's sizes"
    )
    if model.n_leaves > READABLE_LEAVES:
        note("note: for a tree that is shorter to read but less accurate, try --max-leaf-nodes 20")


def sizes_text(model: Model) -> str:
    """The quality of each size that was tried, with a mark on the one that was kept."""
    if sizes := Sizes.of(model):
        return aligned(sizes.grid())
    if "cp_table" not in model.findings:
        raise GainwoodError(
            "the model has no table of sizes: only auto makes one, or cart with --cp or cross-validation"
        )
    table = model.findings["cp_table"]
    columns = [
        [heading, *(f"{value + 1:,}" if name == "nsplit" else f"{value:.4g}" for value in table[name])]
        for name, heading in HEADINGS.items()
        if name in table
    ]
    lines = aligned_lines([list(row) for row in zip(*columns, strict=True)], left=())
    lines[model.findings["cp_row"] + 1] += "  <- kept"
    return "\n".join([*lines, "", "Errors are relative to the training error of a single leaf."])
