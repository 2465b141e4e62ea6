from math import log

import numpy as np
import pytest

from viraal_pipeline.querying.entropy import entropies, entropy, entropy_scores

SURE, EVEN, SKEWED = [1.0, 0.0], [0.5, 0.5], [0.75, 0.25]
SKEWED_ENTROPY = 0.562335


def test_worked_values(make_chunk):
    chunk = make_chunk([EVEN, SKEWED], [[SURE, EVEN, EVEN], [SKEWED, EVEN, SURE]], [2, 3])

    np.testing.assert_allclose(
        entropies(chunk),
        [[log(2), log(2) / 2], [SKEWED_ENTROPY, (SKEWED_ENTROPY + log(2)) / 3]],
        rtol=1e-5,
    )


def test_the_joint_score_divides_by_percentiles_of_the_pool_not_of_a_chunk(make_chunk):
    common = make_chunk([SKEWED] * 200, [[SKEWED, SURE]] * 200, [2] * 200)
    outlier = make_chunk([EVEN], [[EVEN]], [1])

    scores = entropy_scores([common, outlier])

    assert scores[0] == pytest.approx(2)
    assert scores[-1] == pytest.approx(3 * log(2) / SKEWED_ENTROPY, rel=1e-5)


def test_a_model_of_one_task_is_ranked_by_that_task(make_chunk):
    probs, rng = [SKEWED, SURE, EVEN], np.random.default_rng(0)

    assert entropy([make_chunk(probs, [[[1.0]]] * 3, [1] * 3)], 3, rng) == [2, 0, 1]
    assert entropy([make_chunk([[1.0]] * 3, [[p] for p in probs], [1] * 3)], 3, rng) == [2, 0, 1]
