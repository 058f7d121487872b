"""What the report's terms mean, for a reader who has only that file."""

import re
from typing import NamedTuple


class Term(NamedTuple):
    name: str
    meaning: str
    pattern: str = ""  # what calls for it on the page, if that is not its name


TERMS = (
    Term("Baseline", "Giving every row one answer: the best that can be done without the columns."),
    Term(
        "Cross-validation",
        "The rows are cut into folds. Each fold is predicted by a model that was fitted in the same way to"
        " the others, so the figures are those to expect on new rows.",
        "cross-validated",
    ),
    Term("95% interval", "Where the figure would probably lie on many more rows like these."),
    Term("Spread over folds", "The standard deviation of the folds' own figures."),
    Term(
        "Balanced accuracy", "The share of a class's rows that are called right, averaged over the classes."
    ),
    Term("Cross-entropy", "How surprised the model is by the true classes. 0 is perfect."),
    Term(
        "AUC",
        "The area under the ROC curve: how often a row of a class gets a higher probability of it than"
        " another row does. 1 is perfect, and 0.5 is chance.",
    ),
    Term("KS", "The widest gap between the ROC curve and its dashed line. 1 is perfect, and 0 is chance."),
    Term("Precision", "Of the rows that are flagged as a class, the share that truly are."),
    Term("Recall", "Of the rows of a class, the share that are flagged."),
    Term("F1", "A mean of precision and recall that is low if either is."),
    Term("Average precision", "The precision, averaged over every level of recall. 1 is perfect."),
    Term("Brier score", "The mean squared error of the probabilities. 0 is perfect."),
    Term("Brier skill", "The share of the baseline's Brier score that the model removes."),
    Term("Lift", "A group's rate over that of all the rows. At 2, it has twice its share of the events."),
    Term("Gains", "How much of the total is captured by taking the rows in the model's order."),
    Term("Calibration", "Whether what is predicted is what happens, on average."),
    Term(
        "PSI",
        "The population stability index: how differently new rows spread over the groups than the training"
        " rows did. Under 0.1 is little, and over 0.25 much.",
    ),
    Term(
        "Smoothing",
        "A leaf's probability is its own rate, drawn a little toward that of all the rows, since few rows"
        " prove little. So the two can differ.",
        r"(?<=; )probability",
    ),
    Term("RMSE", "The root of the mean squared error, in the target's units. Large errors count most."),
    Term("MAE", "The mean size of an error, in the target's units."),
    Term("R²", "The share of the squared error about the mean that the model removes. 1 is perfect."),
    Term("Deviance", "How far counts of events are from those predicted. 0 is perfect."),
    Term("Gini", "How much of the events the highest predicted rates capture. 0 is chance."),
    Term("Relativity", "A group's predicted rate over that of all the training rows."),
    Term(
        "Hazard ratio", "How fast events come in a group, against all the training rows. 2 is twice as fast."
    ),
    Term("Concordance", "How often the row with the higher hazard has its event first. 0.5 is chance."),
    Term(
        "Shrinkage",
        "A group predicts its own figure, drawn a little toward that of all the rows, since few events prove"
        " little. So the two can differ.",
        "relativity|hazard ratio",
    ),
)


def terms_in(text: str) -> list[Term]:
    found = []
    for term in TERMS:
        if re.search(rf"(?<!\w)({term.pattern or re.escape(term.name)})(?![a-z])", text, re.IGNORECASE):
            found.append(term)
    return sorted(found, key=lambda term: term.name.lower())
