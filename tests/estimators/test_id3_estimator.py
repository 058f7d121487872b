"""ID3's choice of a column, and its branch for missing values."""

import pandas as pd
from small_fits import branches, two_blocks

from gainwood import ID3Classifier


def test_id3_splits_on_the_column_of_highest_gain():
    X = pd.DataFrame({"x2": ["yes", "no", "yes", "yes"], "x1": ["no", "no", "no", "yes"]})
    assert branches(ID3Classifier().fit(X, [0, 0, 0, 1])) == ["x1 = no -> 0", "x1 = yes -> 1"]


def test_id3_gives_gaps_a_branch():
    X, y = two_blocks(None, "z")
    tree = ID3Classifier().fit(X, y)
    assert tree.score(X, y) == 1
    assert "x is missing -> p" in branches(tree)


def test_id3_gives_gaps_in_a_number_a_branch():
    X = pd.DataFrame({"x": [1, 1, 2, 2, None, None]})
    tree = ID3Classifier().fit(X, list("ppqqrr"))
    assert branches(tree) == ["x <= 1 -> p", "x > 1 -> q", "x is missing -> r"]
    assert tree.predict(X).tolist() == list("ppqqrr")
    assert tree.decision_path(X).toarray()[-1].tolist() == [1, 0, 0, 1]
