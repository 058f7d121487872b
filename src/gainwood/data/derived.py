"""Columns that a model computes from the user's: their values, and the credit that they pass back."""

from dataclasses import replace

import numpy as np

from gainwood.arrays import Floats
from gainwood.data.schema import Formula, Schema
from gainwood.data.table import Table


def with_derived(inputs: Table, schema: Schema) -> Table:
    """Append the schema's derived columns to a table of its inputs."""
    if not schema.formulas:
        return replace(inputs, schema=schema)
    first = len(inputs.schema.columns)
    values = np.empty((len(inputs), len(schema.columns)), order="F")
    values[:, :first] = inputs.values
    for index, formula in enumerate(schema.formulas, first):
        values[:, index] = _evaluate(formula, values)
    return Table(schema, values, inputs.unseen, inputs.spelling, narrow=inputs.narrow)


def _evaluate(formula: Formula, values: Floats) -> Floats:
    # A matrix product adds in an order that varies, which could move a row across a threshold.
    total = np.zeros(len(values))
    with np.errstate(over="ignore", invalid="ignore"):
        for term in formula.terms:
            total += term.coefficient * values[:, term.feature]
        return total + formula.intercept


def credit_inputs(amounts: Floats, schema: Schema) -> Floats:
    """Turn an amount for each column into one for each input, sharing a derived column's by loading."""
    first = len(schema.inputs.columns)
    credited = amounts[:first].astype(np.float64)
    for amount, formula in zip(amounts[first:], schema.formulas, strict=True):
        sizes = np.abs([term.loading for term in formula.terms])
        credited[[term.feature for term in formula.terms]] += amount * sizes / sizes.sum()
    return credited
