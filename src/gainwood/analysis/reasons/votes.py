"""Why rule sets and ensembles answer a row as they do."""

import math
from functools import cache, lru_cache, singledispatch

import numpy as np
from numpy.typing import NDArray

from gainwood.analysis.reasons.accounts import (
    MAX_PARTS,
    Account,
    Answer,
    Explainer,
    Part,
    Wording,
    answer_of,
)
from gainwood.analysis.reasons.tree import KEPT_WORDINGS, TreeExplainer
from gainwood.arrays import Floats
from gainwood.model.predict.predictor import Predictor, TreePredictor
from gainwood.model.predict.voting import EnsemblePredictor, RulePredictor
from gainwood.model.text.conditions import class_text, meets_all, quote, rule_conditions
from gainwood.model.text.numbers import counted

BLOCK = 4096  # rows whose votes are counted together, so that memory does not grow with rows times voters


@singledispatch
def explainer_for(predictor: Predictor, values: Floats) -> Explainer:
    """Each kind of predictor has its own, registered at the end of this file."""
    raise NotImplementedError(type(predictor))


class RuleExplainer:
    """The conditions are those of all the rules that voted for the winner."""

    def __init__(self, predictor: RulePredictor, values: Floats) -> None:
        self.predictor = predictor
        self.values = values
        self.rules = predictor.rule_set.rules
        self.wordings = [
            Wording(
                rule_conditions(predictor.rule_set, predictor.schema, index),
                f"{predictor.supports[index]}, confidence {rule['vote'] / 1000:.3f}",
            )
            for index, rule in enumerate(self.rules)
        ]
        self._tested: list[int] = np.unique(predictor.rule_set.tests["feature"]).tolist()
        self._block = lru_cache(1)(self._match)
        self._vote = lru_cache(KEPT_WORDINGS)(self._count)

    def account(self, row: int) -> Account:
        applies, labels = self._block(row // BLOCK)
        cells = self.values[row].tolist()
        columns = self.predictor.schema.columns
        notes = tuple(
            f"{quote(columns[feature].name)} is missing, so no rule that tests it applies"
            for feature in self._tested
            if math.isnan(cells[feature])
        )
        matches = tuple(applies[row % BLOCK].nonzero()[0].tolist())
        if not matches:
            return Account((), "the default class", notes, blended=True, otherwise="no rule applies")
        winners, voters = self._vote(matches, int(labels[row % BLOCK]))
        parts = (
            Part(f"rule {rule + 1}", answer, self.wordings[rule].account(cells)) for rule, answer in voters
        )
        merged = winners.account(cells)
        return Account(merged.conditions, merged.support, notes, tuple(parts), blended=True)

    def _match(self, block: int) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
        values = np.asfortranarray(self.values[block * BLOCK : (block + 1) * BLOCK])
        applies = np.ones((len(values), len(self.rules)), bool, order="F")
        for rule, wording in enumerate(self.wordings):
            applies[:, rule] = meets_all(wording.conditions, values)
        return np.ascontiguousarray(applies), self.predictor.decide(values, 1)

    def _count(self, matches: tuple[int, ...], winner: int) -> tuple[Wording, list[tuple[int, Answer]]]:
        """The winner's conditions with the tally, and the voters: the winner's first, the surest first."""
        labels = self.rules["label"]
        votes = self.rules["vote"]
        target = self.predictor.target
        ranked = sorted(matches, key=lambda rule: (labels[rule] != winner, -votes[rule]))
        winning = [rule for rule in ranked if labels[rule] == winner]
        support = f"{counted(len(ranked), 'rule applies', 'rules apply')}"
        if len(winning) < len(ranked):
            totals = np.bincount(labels[ranked], votes[ranked]) / 1000
            voted = dict.fromkeys(labels[ranked].tolist())
            support += ", voting " + ", ".join(
                f"{totals[k]:.3f} for {class_text(target.levels[k])}" for k in voted
            )
        conditions = (condition for rule in winning for condition in self.wordings[rule].conditions)
        voters = [(rule, answer_of(target.levels[labels[rule]], self.predictor)) for rule in ranked]
        return Wording(conditions, support), voters


class EnsembleExplainer:
    """The strongest members back the decision most surely or, in regression, come nearest to it."""

    def __init__(self, predictor: EnsemblePredictor, values: Floats) -> None:
        self.whole = predictor
        self.target = predictor.target
        self.values = values
        self.members = predictor.members
        self.noun = predictor.noun
        self._explainer = cache(lambda member: explainer_for(self.members[member], values))
        self._block = lru_cache(1)(self._poll)

    def account(self, row: int) -> Account:
        polled = self._block(row // BLOCK)
        place = row % BLOCK
        answers = polled[0][place]
        strongest = polled[1][place]
        decision = polled[2][place]
        parts = tuple(
            Part(
                f"{self.noun} {member + 1}",
                self._answer(answers[member], self.members[member]),
                self._explainer(member).account(row),
            )
            for member in strongest.tolist()
            if not self.whole.has_classes or answers[member] == decision or member == strongest[0]
        )
        members = counted(len(self.members), self.noun, f"{self.noun}s")
        if self.whole.has_classes:
            support = f"backed by {np.count_nonzero(answers == decision):,} of {members}"
        else:
            lowest, highest = (
                self._answer(answer, self.whole).text for answer in (answers.min(), answers.max())
            )
            support = f"the mean of {members}, which range from {lowest} to {highest}"
        return Account(parts[0].account.conditions, support, (), parts, blended=True)

    def _answer(self, answer: float, source: Predictor) -> Answer:
        return answer_of(self.target.levels[int(answer)] if self.whole.has_classes else float(answer), source)

    def _poll(self, block: int) -> tuple[Floats, NDArray[np.intp], Floats]:
        """For each row: every member's answer, the strongest members, and the ensemble's answer."""
        values = self.values[block * BLOCK : (block + 1) * BLOCK]
        classes = self.whole.has_classes
        decisions = self.whole.decide(values, 1) if classes else self.whole.estimate(values, 1)[:, 0]
        answers, strengths = np.empty((2, len(values), len(self.members)))
        for index, (answer, strength) in enumerate(self.whole.poll(values, decisions)):
            answers[:, index] = answer
            strengths[:, index] = strength + 2 * (answer == decisions)
        strongest = np.argsort(-strengths, axis=1, kind="stable")[:, :MAX_PARTS]
        return answers, strongest, decisions.astype(np.float64)


explainer_for.register(TreePredictor, TreeExplainer)
explainer_for.register(RulePredictor, RuleExplainer)
explainer_for.register(EnsemblePredictor, EnsembleExplainer)
