"""Quality against size, as cross-validation found it for a small tree."""

from collections.abc import Mapping
from dataclasses import dataclass

from gainwood.analysis.grids import Grid
from gainwood.errors import GainwoodError
from gainwood.model.model import Model

PATTERNS = {"cost": "{:.3f}", "accuracy": "{:.1%}", "brier_skill": "{:z.3f}", "r2": "{:z.3f}"}
TITLES = {"cost": "cost a row", "accuracy": "accuracy", "brier_skill": "Brier skill", "r2": "R²"}
LANDMARKS = (4, 8, 16, 32)  # leaves

Figures = Mapping[str, float]


@dataclass(frozen=True)
class Sizes:
    """Held-out figures under "max_leaves" and the `measures`."""

    measures: list[str]
    main_measure: str
    tried: list[Figures]
    chosen: int
    baseline: Figures
    forest: Figures | None

    @staticmethod
    def of(model: Model) -> "Sizes | None":
        findings = model.findings
        if "baseline" not in findings:
            return None
        names = ["cost"] * (model.costs is not None) + ["accuracy", "brier_skill"]
        names = names if model.target.has_levels else ["r2"]
        try:
            baseline, *tried = (
                {name: float(each[name]) for name in ("max_leaves", *names)}
                for each in (findings["baseline"], *findings["tried"])
            )
            forest = (
                {name: float(findings["forest"][name]) for name in names} if "forest" in findings else None
            )
            main = names[0 if model.settings["objective"] == "decisions" or "cost" in names else -1]
            return Sizes(names, main, list(tried), range(len(tried))[findings["chosen"]], baseline, forest)
        except (
            LookupError,
            TypeError,
            ValueError,
            OverflowError,
        ):  # loading does not look inside the findings
            raise GainwoodError("the model's table of sizes is damaged") from None

    def grid(self, brief: bool = False) -> Grid:
        rows = [("baseline: 1 leaf", self.baseline)]
        for place, figures in enumerate(self.tried):
            size, is_chosen = figures["max_leaves"], place == self.chosen
            if size > 1 and (is_chosen or not brief or size in LANDMARKS):
                rows.append((f"{'chosen: ' * is_chosen}{size:,.0f} leaves", figures))
        rows += [("a forest", self.forest)] if self.forest else []
        return [
            ["held out", *(TITLES[name] for name in self.measures)],
            *([title, *(PATTERNS[name].format(own[name]) for name in self.measures)] for title, own in rows),
        ]
