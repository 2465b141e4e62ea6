import numpy as np
import pytest
from scipy.stats import binomtest

from viraal_pipeline.evaluation.intervals import gain_interval, score_interval


@pytest.mark.parametrize(("hits", "n"), [(0, 20), (7, 20), (20, 20), (95, 100), (1, 1)])
def test_an_accuracy_gets_wilsons_interval(hits, n):
    tallies = np.array([[i < hits, 1] for i in range(n)] + [[0, 0]])
    expected = binomtest(hits, n).proportion_ci(method="wilson")

    assert score_interval(tallies) == pytest.approx((hits / n, *expected), abs=1e-6)


def slot_tallies(rng, skill):
    """Errors come in clusters, as they do in utterances."""
    n_slots = rng.integers(0, 6, 5000)
    right = rng.binomial(n_slots, np.where(rng.random(5000) < skill, 0.98, 0.3))
    return np.stack([2 * right, 2 * n_slots], 1)


@pytest.mark.parametrize("n", [20, 80, 300])
@pytest.mark.parametrize("skill", [0.5, 0.9])
def test_intervals_cover_the_truth_as_often_as_they_claim(n, skill):
    rng = np.random.default_rng(0)
    before = slot_tallies(rng, skill)
    after = np.where(rng.random((5000, 1)) < 0.3, before[:, 1:], before)
    old, new = (each[:, 0].sum() / each[:, 1].sum() for each in (before, after))
    samples = rng.integers(5000, size=(1000, n))

    scores = [score_interval(before[rows]) for rows in samples]
    gains = [gain_interval(before[rows], after[rows]) for rows in samples]

    assert 0.9 <= np.mean([each.low <= old <= each.high for each in scores]) <= 0.99
    assert np.mean([each.low <= new - old <= each.high for each in gains]) >= 0.93


def test_no_rows_give_no_interval():
    assert score_interval(np.zeros((3, 2))) is None
    assert gain_interval(np.zeros((3, 2)), np.ones((3, 2))) is None
