"""Principal and discriminant components, which let a tree cut across the axes."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gainwood.arrays import Floats
from gainwood.data import Column, Schema, Table, Target
from gainwood.data.derived import with_derived
from gainwood.data.schema import Formula, Term
from gainwood.errors import GainwoodError
from gainwood.learners import params
from gainwood.model.findings import Findings

MAX_COMPONENTS = 4
MAX_MISSING = 0.2  # the share of the weight that may lack one input
MIN_COMPLETE = 0.5  # the share of the weight that must have every input
MIN_LOADING = 1e-3  # of a component's largest
NEGLIGIBLE = 1e-10  # a variance, where each column has 1
MIN_RIDGE = 1e-6  # added to such a variance
MIN_SPREAD = 1e-12  # of a column's largest value: less is rounding
MIN_SIZE = 1e-300  # the inverse of less could overflow
DIGITS = 4  # coefficients are rounded, so a printed term is exact and the last bits of LAPACK do not count
TERMS_SHOWN = 2


def project(table: Table, target: Target, weights: Floats, method: str) -> Table:
    """Return the table with components after its own columns. They are fitted on the rows with weight."""
    if method == "lda" and not target.has_classes:
        raise GainwoodError(
            f"{params.PROJECTION} 'lda' needs classes, and {target.column.name!r} is a number: use 'pca'"
        )
    table = table.inputs()
    columns = list(table.schema.columns)
    for number, formula in enumerate(_formulas(table, target, weights, method), 1):
        name = f"{method}{number} ({_leading_terms(formula, table.schema)})"
        while name in table.schema.names:
            name += "'"
        columns.append(Column(name, formula=formula))
    return with_derived(table, replace(table.schema, columns=tuple(columns)))


def findings_by_input(findings: Findings, schema: Schema) -> Findings:
    """Restate what a learner found about columns in terms of the user's own."""
    if not schema.formulas:
        return findings
    names = schema.names
    restated = findings.copy()
    readers = {name: [name] for name in schema.inputs.names}
    for name, formula in zip(names[len(readers) :], schema.formulas, strict=True):
        for term in formula.terms:
            readers[names[term.feature]].append(name)
    if "usage" in findings:
        restated["usage"] = {
            name: max(findings["usage"][each] for each in own) for name, own in readers.items()
        }
    if "winnowed" in findings:
        dropped = set(findings["winnowed"])
        restated["winnowed"] = [name for name, own in readers.items() if dropped.issuperset(own)]
    return restated


def _formulas(table: Table, target: Target, weights: Floats, method: str) -> list[Formula]:
    features, rows = _usable(table, weights)
    if len(features) < 2:
        return []
    shares = weights[rows] / weights[rows].sum()
    scores = table.values[np.ix_(np.flatnonzero(rows), np.array(features))]
    means, spreads = _standardise(scores, shares)
    variances, axes = _principal_axes(scores * np.sqrt(shares)[:, None])
    if method == "lda" and len(axes):
        # With few rows for each column, a discriminant would fit noise along the axes of least variance.
        ridge = MIN_RIDGE + (np.isfinite(spreads).sum() / max(weights[rows].sum(), len(shares))) ** 2
        whitening = axes / np.sqrt(variances + ridge)[:, None]
        axes = _discriminants(scores, target.values[rows].astype(np.intp), shares, whitening)
    formulas = (_formula(axis, features, means, spreads) for axis in axes[:MAX_COMPONENTS])
    return [formula for formula in formulas if len(formula.terms) > 1]


def _usable(table: Table, weights: Floats) -> tuple[list[int], NDArray[np.bool_]]:
    """The columns to combine and the rows that have them all, since a component needs every input."""
    rows = weights > 0
    total = weights.sum()
    features = []
    for feature in _fullest_first(table, weights):
        complete = rows & ~np.isnan(table.values[:, feature])
        if weights[complete].sum() >= MIN_COMPLETE * total:
            features.append(feature)
            rows = complete
    return sorted(features), rows


def _fullest_first(table: Table, weights: Floats) -> list[int]:
    """The number columns that vary and are seldom missing."""
    rows = weights > 0
    max_missing = MAX_MISSING * weights.sum()
    missing_weights = {}
    for feature, column in enumerate(table.schema.columns):
        values = table.values[:, feature]
        missing = np.isnan(values)
        if column.kind == "number" and (lacking := weights[missing].sum()) <= max_missing:
            known = values[rows & ~missing]
            if known.min() < known.max():
                missing_weights[feature] = lacking
    return sorted(missing_weights, key=missing_weights.__getitem__)


def _standardise(values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Work in place, and return the means and spreads. A column with no usable spread gets infinity."""
    sizes = np.maximum(np.maximum(values.max(axis=0), -values.min(axis=0)), MIN_SIZE)
    values /= sizes  # so that no square overflows
    means = shares @ values
    values -= means
    spreads = np.sqrt(np.einsum("i,ij,ij->j", shares, values, values))
    spreads[(spreads < MIN_SPREAD) | (spreads * sizes < MIN_SIZE)] = np.inf
    values /= spreads
    return means * sizes, spreads * sizes


def _principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """The sums of squares along the principal axes, largest first, and the axes, one in each row."""
    if len(rows) > rows.shape[1]:
        squares, vectors = np.linalg.eigh(np.round(rows.T @ rows, 12))
        squares = squares[::-1]
        axes = vectors.T[::-1]
    else:
        _, lengths, axes = np.linalg.svd(rows, full_matrices=False)
        squares = lengths**2
    return squares[squares > NEGLIGIBLE], axes[squares > NEGLIGIBLE]


def _discriminants(scores: Floats, classes: NDArray[np.intp], shares: Floats, whitening: Floats) -> Floats:
    """Fisher's directions, which are the principal axes of the class means once the rows are whitened."""
    totals = np.bincount(classes, shares)
    sums = np.column_stack([np.bincount(classes, shares * column) for column in scores.T])
    means = sums[totals > 0] / np.sqrt(totals[totals > 0, None])
    return _principal_axes(means @ whitening.T)[1] @ whitening


def _formula(axis: Floats, features: list[int], means: Floats, spreads: Floats) -> Formula:
    """The axis in the user's units, with its largest loading first and positive."""
    axis = axis / np.linalg.norm(axis)
    sizes = np.round(np.abs(axis), 6)
    order = np.argsort(-sizes, kind="stable")
    order = order[sizes[order] >= MIN_LOADING * sizes.max()]
    axis = axis * np.sign(axis[order[0]])
    terms = [Term(features[at], _rounded(axis[at] / spreads[at]), _rounded(axis[at])) for at in order]
    centre = sum(term.coefficient * float(means[at]) for term, at in zip(terms, order, strict=True))
    return Formula(tuple(terms), round(-centre, 2) + 0.0)  # adding 0.0 drops the sign of -0.0


def _rounded(number: float) -> float:
    return float(f"{number:.{DIGITS}g}")


def _leading_terms(formula: Formula, schema: Schema) -> str:
    """The whole formula if it is short, and otherwise its start."""
    parts = [
        (term.coefficient, f"{abs(term.coefficient):g}*{schema.columns[term.feature].name}")
        for term in formula.terms[:TERMS_SHOWN]
    ]
    if len(formula.terms) > TERMS_SHOWN:
        parts.append((1.0, "..."))
    elif formula.intercept:
        parts.append((formula.intercept, f"{abs(formula.intercept):.15g}"))
    return " ".join(f"{'-' if sign < 0 else '+'} {text}" for sign, text in parts).removeprefix("+ ")
