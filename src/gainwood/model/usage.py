"""What a model's structure is made of, and which columns it reads."""

import numpy as np

from gainwood.data.schema import Schema
from gainwood.model.compact import CompactTree
from gainwood.model.ensemble import Ensemble
from gainwood.model.formulas import CONSTANT
from gainwood.model.rule_set import RuleSet
from gainwood.model.tree import Tree


def members_of(structure: Tree | RuleSet | Ensemble) -> tuple[Tree | CompactTree | RuleSet, ...]:
    return structure.members if isinstance(structure, Ensemble) else (structure,)


def used_features(structure: Tree | RuleSet | Ensemble, schema: Schema) -> list[int]:
    """The columns that tests and formulas read, with the inputs of those that are derived."""
    used = np.zeros(len(schema.columns), bool)
    for member in members_of(structure):
        if used.all():
            break
        used |= np.bincount(member.tests["feature"], minlength=len(used)) > 0
        if isinstance(member, Tree) and member.formulas:
            features = member.formulas.terms["feature"]
            used[features[features != CONSTANT]] = True
    for feature, formula in enumerate(schema.formulas, len(used) - len(schema.formulas)):
        used[[term.feature for term in formula.terms]] |= used[feature]
    return used.nonzero()[0].tolist()
