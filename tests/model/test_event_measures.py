"""The measures of rates and hazards, and the scale and curves of survival times, and their plain forms."""

import numpy as np
import pytest
from sklearn.metrics import d2_tweedie_score

from gainwood.model.survival import Curve, TimeScale
from gainwood.model.targets.event_measures import concordance, deviance_explained, lorenz_gini


def tied_rows(seed):
    rng = np.random.default_rng(seed)
    times = rng.integers(1, 9, 60).astype(float)
    return times, 1.0 * (rng.random(60) < 0.6), 1.0 + rng.integers(0, 1 + 5 * seed, 60), rng.random(60) + 0.1


@pytest.mark.parametrize("seed", range(6))
def test_concordance_is_that_of_all_pairs(seed):
    times, events, hazards, weights = tied_rows(seed)
    outlasts = (times[:, None] < times) | ((times[:, None] == times) & (events == 0))
    pairs = outlasts * np.outer(events * weights, weights)
    right = (hazards[:, None] > hazards) + 0.5 * (hazards[:, None] == hazards)
    assert concordance(times, events, hazards, weights).figure == pytest.approx(
        np.average(right, weights=pairs)
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_gini_is_twice_the_area_over_the_lorenz_curve(seed):
    exposures, counts, rates, weights = tied_rows(seed)
    cuts = [0, *np.unique(rates)]
    across = np.array([np.average(rates <= cut, weights=weights * exposures) for cut in cuts])
    up = np.array([np.average(rates <= cut, weights=weights * counts) for cut in cuts])
    area = np.sum(np.diff(across) * (up[1:] + up[:-1]) / 2)
    assert lorenz_gini(counts, exposures, rates, weights).figure == pytest.approx(1 - 2 * area)


@pytest.mark.parametrize("measure", [concordance, lorenz_gini])
def test_a_rows_influence_is_the_slope_in_its_weight(measure):
    *columns, weights = tied_rows(2)
    ranked = measure(*columns, weights)
    raised = weights * (1 + 1e-6 * np.eye(len(weights)))
    slopes = [(measure(*columns, own).figure - ranked.figure) / 1e-6 for own in raised]
    np.testing.assert_allclose(ranked.influences, slopes, atol=1e-7)


def test_the_deviance_explained_is_scikit_learns():
    exposures, counts, rates, weights = tied_rows(1)
    expected = d2_tweedie_score(counts / exposures, rates, sample_weight=weights * exposures, power=1)
    assert deviance_explained(counts, exposures, rates, weights) == pytest.approx(expected)


def test_rescaled_times_follow_each_intervals_hazard_and_sum_to_the_events():
    times = np.array([1.0, 2, 2, 2, 3, 5, 7, 10])
    scale = TimeScale.of(times, np.array([0.0, 1, 1, 0, 0, 1, 1, 0]))
    assert scale.times.tolist() == [0, 2, 5, 10]
    np.testing.assert_allclose(np.diff(scale.hazards) / np.diff(scale.times), [2 / 15, 1 / 10, 1 / 7])
    assert scale.exposures(times).sum() == pytest.approx(4)
    assert np.diff(scale.exposures(np.array([10.0, 17.0]))) == pytest.approx(1)


def test_a_row_censored_at_an_events_time_is_at_risk():
    curve = Curve.of(np.array([2.0, 2, 3, 5]), np.array([1.0, 0, 1, 0]), np.ones(4))
    assert curve.at(np.array([1, 2, 3, 99])).tolist() == [1, 0.75, 0.375, 0.375]
    assert curve.median == 3
