import numpy as np
import pytest
from naive.id3 import fit_id3
from naive.trees import assert_same
from tables import data_of, random_data

from gainwood import GainwoodError
from gainwood.data import Column, Target
from gainwood.learners import ID3


def check(data, **settings):
    model = data.fit(ID3(**settings))
    assert_same(model, fit_id3(data, **settings), data.shuffled_cells(0))
    return model


@pytest.mark.parametrize("seed", range(40))
def test_small_trees_are_the_naive_ones(seed):
    check(random_data(seed, 10 + 3 * seed))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 112))
def test_large_trees_are_the_naive_ones(seed):
    check(random_data(seed, 400 if seed % 4 else 2500))


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_an_id3_tree_stops_at_max_depth(depth):
    assert check(random_data(depth, 150, "ntc"), max_depth=depth).depth == depth


@pytest.mark.parametrize("column", range(3))
def test_an_id3_tree_starts_with_the_first_split(column):
    model = check(random_data(5, 80, "ntc"), first_split=column)
    assert model.predictor.tests["feature"][0] == column


def test_the_column_of_higher_gain_wins():
    tree = data_of([[1, 0, 1, 1], [0, 0, 0, 1]], [2, 2], [0, 0, 0, 1]).fit(ID3()).predictor
    assert tree.tests["feature"].tolist() == [1]
    assert tree.tests["gain"][0] / 4 == pytest.approx(0.8112781)


def test_a_tie_goes_to_the_first_column():
    column = np.array([0, 0, 1, 1])
    tree = data_of([1 - column, column], [2, 0], column).fit(ID3()).predictor
    assert tree.tests["feature"].tolist() == [0]


def test_a_balanced_xor_is_one_leaf_unless_a_first_split_is_forced():
    data = data_of([[0, 0, 1, 1], [0, 1, 0, 1]], [2, 2], [0, 1, 1, 0])
    assert data.fit(ID3()).n_leaves == 1
    assert data.fit(ID3(first_split="x0")).n_leaves == 4


@pytest.mark.parametrize("n_levels", [0, 2])
def test_gaps_alone_can_tell_the_class(n_levels):
    data = data_of([[1, 1, np.nan, np.nan]], [n_levels], [0, 0, 1, 1])
    assert check(data).predict(data.table).tolist() == ["c0", "c0", "c1", "c1"]


def test_a_number_is_no_target():
    data = random_data(0, 10)
    with pytest.raises(GainwoodError, match="ID3 predicts classes"):
        ID3().fit(data.table, Target(Column("price"), np.arange(10.0)))
