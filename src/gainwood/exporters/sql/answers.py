"""Combines the members' answers into the model's, in the same steps as the predictors."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from gainwood.exporters.flow import trees_of
from gainwood.exporters.sql.members import is_plain_mean, prefixes
from gainwood.exporters.sql.query import Query, case, lookup, one_each, total
from gainwood.model.model import Model
from gainwood.model.predict.predictor import MAJORITY, TIE
from gainwood.model.predict.voting import TreeVoter
from gainwood.model.rule_set import VOTE_TIE, RuleSet


class Choice(NamedTuple):
    """A class's position, as the arms of a CASE over columns that some stages must add first."""

    stages: list[dict[str, str]]
    arms: list[tuple[str, int]]

    def among(self, values: Sequence[object]) -> str:
        return case(((when, values[k]) for when, k in self.arms[:-1]), values[self.arms[-1][1]])


class AnswerWriter:
    def __init__(self, model: Model, query: Query) -> None:
        self.model = model
        self.query = query
        self.dialect = query.dialect
        self.classes = range(len(model.target.levels))
        self.prefixes = prefixes(model)

    def add(self) -> tuple[Choice | None, list[str]]:
        """Return the class, if there are classes, and the probabilities or the number."""
        if self.model.answers.is_boosted:
            return self._boosted()
        if rule_sets := self.model.answers.rule_sets:
            return self._rule_answer(rule_sets[0])
        estimates = self._names("", "r")
        if not is_plain_mean(self.model):
            by_class = zip(*self._probabilities(), strict=True)
            estimates = self._add_columns(
                "p", "pK: the probability of class K", [_mean(each) for each in by_class]
            )
        if not self.classes:
            return None, estimates
        (choice,) = self._chosen("choice", [self._cheapest("", estimates)])
        majority = self.dialect.rate(MAJORITY)
        choice.arms[:0] = [
            (f"overruled{k} > {majority}", k) for k in trees_of(self.model)[0].overruling_classes
        ]
        return choice, estimates

    def _names(self, prefix: str, letter: str) -> list[str]:
        return [f"{prefix}{letter}{k}" for k in self.classes or [0]]

    def _add_columns(self, letter: str, remark: str, values: Sequence[str]) -> list[str]:
        names = self._names("", letter)
        self.query.add(letter, remark, one_each(dict(zip(names, values, strict=True))))
        return names

    def _chosen(self, stage: str, choices: list[Choice]) -> list[Choice]:
        for number, parts in enumerate(zip(*(choice.stages for choice in choices), strict=True), 1):
            self.query.add(f"{stage}{number}", "", one_each(reduce(or_, parts)))
        return choices

    def _probabilities(self) -> list[list[str]]:
        """For each tree. Smoothing adds one row with the root's rates."""
        return [
            [
                f"({prefix}support * {rate} + {self.dialect.rate(root)}) / ({prefix}support + 1)"
                if tree.smoothed
                else rate
                for rate, root in zip(self._names(prefix, "r"), tree.values[0], strict=True)
            ]
            for prefix, tree in zip(self.prefixes, trees_of(self.model), strict=True)
        ]

    def _best(self, prefix: str, scores: list[str], favourite: int = 0, tie: float = VOTE_TIE) -> Choice:
        """The highest score. Ties, within rounding, go to the favourite and then to the first."""
        tie_floor = f"{prefix}best_{scores[0].removeprefix(prefix)[0]}"
        order = sorted(self.classes, key=lambda k: k != favourite)
        best = f"{self.dialect.extreme(scores)} * {self.dialect.rate(1 - tie)}"
        return Choice([{tie_floor: best}], [(f"{scores[k]} >= {tie_floor}", k) for k in order])

    def _cheapest(self, prefix: str, rates: list[str], only_positive: bool = False) -> Choice:
        """The least expected cost. Ties go to the first."""
        if (costs := self.model.costs) is None:
            return self._best(prefix, rates, tie=TIE)
        double = self.dialect.double
        losses = {}
        for k, name in enumerate(self._names(prefix, "cost")):
            loss = total(
                [f"{rate} * {double(cost)}" for rate, cost in zip(rates, costs[:, k], strict=True) if cost],
                double(0),
            )
            losses[name] = case([(f"{rates[k]} > 0", loss)], double(1e300)) if only_positive else loss
        least = f"{self.dialect.extreme([*losses], greatest=False)} * {self.dialect.rate(1 + TIE)}"
        return Choice(
            [losses, {f"{prefix}least_cost": least}],
            [(f"{name} <= {prefix}least_cost", k) for k, name in enumerate(losses)],
        )

    def _add_rule_scores(self, rule_sets: Sequence[RuleSet]) -> None:
        """Each rule set's `label`, and each class's score by its mean vote and its narrowest rule's."""
        pairs = list(zip(self.prefixes, rule_sets, strict=True))
        choices = self._chosen(
            "tally", [self._best(p, self._names(p, "v"), int(each.default)) for p, each in pairs]
        )
        labels = {}
        scores = {}
        rate = self.dialect.rate
        for (prefix, rule_set), choice in zip(pairs, choices, strict=True):
            labels[f"{prefix}label"] = choice.among(self.classes)
            for k in self.classes:
                own = (rule_set.rules["label"] == k).nonzero()[0].tolist()
                votes = {rule: rate(rule_set.rules["vote"][rule] / 1000) for rule in own}
                labels[f"{prefix}sure{k}"] = lookup(f"{prefix}n{k}", votes | {-1: rate(0)})
                pair = [f"{prefix}v{k} / ({rate(1000)} * {prefix}matches)", f"{prefix}sure{k}"]
                arms = [(f"{prefix}v{k} = 0", rate(0)), (f"{prefix}label = {k}", self.dialect.extreme(pair))]
                scores[f"{prefix}score{k}"] = case(arms, self.dialect.extreme(pair, greatest=False))
        self.query.add(
            "labels", "the class with most votes; sureK: the confidence of rule nK", one_each(labels)
        )
        self.query.add("scores", "", one_each(scores))

    def _rule_answer(self, rule_set: RuleSet) -> tuple[Choice, list[str]]:
        self._add_rule_scores([rule_set])
        scores = self._names("", "score")
        self.query.add("totals", "", [{"all_scores": total(scores)}])
        defaults = map(self.dialect.rate, rule_set.default_rates)
        shares = [
            case([("all_scores > 0", f"{own} / all_scores")], rate)
            for own, rate in zip(scores, defaults, strict=True)
        ]
        return Choice([], [(f"label = {k}", k) for k in self.classes]), shares

    def _boosted(self) -> tuple[Choice, list[str]]:
        """Each member votes for one class, with its confidence in that class."""
        model = self.model
        rate = self.dialect.rate
        if rule_sets := model.answers.rule_sets:
            self._add_rule_scores(rule_sets)
            favourite = int(rule_sets[0].default)
            votes = [
                [f"COALESCE(NULLIF({own}, 0), {rate(0.5)})" for own in self._names(p, "score")]
                for p in self.prefixes
            ]
        else:
            favourites = [
                TreeVoter(tree, model.schema, model.target, model.costs).favourite for tree in trees_of(model)
            ]
            choices = [
                self._best(p, self._names(p, "r"), own)
                if model.costs is None
                else self._cheapest(p, self._names(p, "r"), True)
                for p, own in zip(self.prefixes, favourites, strict=True)
            ]
            labels = zip(self.prefixes, self._chosen("vote", choices), strict=True)
            self.query.add(
                "labels",
                "the class that each tree votes for",
                [{f"{p}label": own.among(self.classes)} for p, own in labels],
            )
            favourite = favourites[0]
            votes = self._probabilities()
        by_class = [
            [
                case([(f"{p}label = {k}", own[k])], rate(0))
                for p, own in zip(self.prefixes, votes, strict=True)
            ]
            for k in self.classes
        ]
        totals = self._add_columns("total", "totalK: the votes for class K", list(map(total, by_class)))
        choice = (
            self._best("", totals, favourite) if model.answers.costs is None else self._cheapest("", totals)
        )
        choice.stages[0]["all_votes"] = total(totals)
        return self._chosen("choice", [choice])[0], [f"{own} / all_votes" for own in totals]


def _mean(values: Sequence[str]) -> str:
    return f"({total(values)}) / {len(values)}" if values[1:] else values[0]
