"""Quality against size, as cross-validation found it for a small tree."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gainwood.model.model import Model
from gainwood.model.targets.scores import MEASURES, figure_text
from gainwood.model.text.numbers import counted
from gainwood.model.text.tables import Grid

LANDMARKS = (4, 8, 16, 32)  # leaves

Figures = Mapping[str, float]


@dataclass(frozen=True)
class Sizes:
    """Held-out figures under "max_leaves" and the `measures`, and the standard "error" of the main one."""

    measures: list[str]
    main_measure: str
    tried: list[Figures]
    chosen: int
    n_leaves: int  # that the model has, which may be fewer than the chosen size allows
    baseline: Figures
    larger: Figures | None  # a tree that would clearly do better
    forest: Figures | None  # likewise

    @staticmethod
    def of(model: Model) -> "Sizes | None":
        if "baseline" not in model.findings:
            return None
        findings = model.findings
        measures = model.target_kind.size_measures(model.costs is not None)
        is_for_decisions = model.settings.get("objective") == "decisions" or model.costs is not None
        main = measures[0] if is_for_decisions else measures[-1]

        def figures(recorded: Mapping[str, Any]) -> Figures:
            error = recorded.get("standard_error" if main in ("cost", "accuracy") else "skill_error", 0.0)
            return {name: float(recorded[name]) for name in ("max_leaves", *measures)} | {
                "error": float(error)
            }

        tried = [figures(each) for each in findings["tried"]]
        chosen = findings["chosen"]
        larger = figures(findings["larger"]) if "larger" in findings else None
        forest = None
        if "forest" in findings:
            forest = figures(findings["forest"] | {"max_leaves": findings["forest"]["leaves"]})
            if not _is_better(forest, tried[chosen], main):  # formats 1 and 2 hold a forest in any case
                forest = None
        baseline = figures(findings["baseline"])
        return Sizes(measures, main, tried, chosen, model.n_leaves, baseline, larger, forest)

    def grid(self, brief: bool = False) -> Grid:
        return [
            ["held out", *(MEASURES[name].title for name in self.measures)],
            *(
                [title, *(figure_text(name, own[name]) for name in self.measures)]
                for title, own in self._rows(brief)
            ),
        ]

    def changes(self) -> Grid:
        """What each of a few other sizes would add to the chosen one's figures."""
        chosen = self.tried[self.chosen]
        grid = [["instead", *(f"change in {MEASURES[name].title}" for name in self.measures)]]
        for title, own in self._rows(brief=True):
            if own["max_leaves"] not in (1, chosen["max_leaves"]):
                grid.append(
                    [title, *(_change_text(name, own[name] - chosen[name]) for name in self.measures)]
                )
        return grid if grid[1:] else []

    def _rows(self, brief: bool) -> list[tuple[str, Figures]]:
        chosen = self.tried[self.chosen]
        rows = [("chosen: 1 leaf" if chosen["max_leaves"] == 1 else "baseline: 1 leaf", self.baseline)]
        for figures in self.tried:
            size = figures["max_leaves"]
            if size == 1:
                continue
            if figures is chosen:
                rows.append((f"chosen: {counted(self.n_leaves, 'leaf', 'leaves')}", figures))
            elif self.n_leaves <= size < chosen["max_leaves"]:
                continue  # the chosen tree has come down to this size
            elif not brief or size in LANDMARKS or figures == self.larger:
                rows.append((f"{size:,.0f} leaves", figures))
        if self.larger and self.larger not in self.tried:
            rows.append((f"{self.larger['max_leaves']:,.0f} leaves", self.larger))
        if self.forest:
            rows.append(("a forest", self.forest))
        return rows

    @property
    def shows_a_higher_score(self) -> bool:
        """Whether a size in the brief table looks better than the chosen one."""
        chosen = self.tried[self.chosen]
        shown = [figures for figures in self.tried if figures["max_leaves"] in LANDMARKS]
        return any(_is_better(figures, chosen, self.main_measure) for figures in shown)

    def gain_text(self, better: Figures) -> str:
        """Such as "raise the accuracy from 72.6% to 78.0%", in the first measure that shows the gain."""
        chosen = self.tried[self.chosen]
        for name in self.measures:
            before = figure_text(name, chosen[name])
            after = figure_text(name, better[name])
            if before != after and _is_better(better, chosen, name):
                measure = MEASURES[name]
                verb = "raise" if measure.higher_is_better else "lower"
                return f"{verb} the {measure.title} from {before} to {after}"
        return "do a little better"


def _change_text(measure: str, change: float) -> str:
    if MEASURES[measure].pattern.endswith("%}"):
        return f"{100 * change:+z.1f} points"
    return f"{change:+z.3f}"


def _is_better(one: Figures, other: Figures, measure: str) -> bool:
    if MEASURES[measure].higher_is_better:
        return one[measure] > other[measure]
    return one[measure] < other[measure]
