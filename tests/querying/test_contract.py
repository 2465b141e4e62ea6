import numpy as np
import pytest
import torch
from numpy.random import default_rng

from tests.support import LABELS, random_features, random_network
from viraal_pipeline.models.labels import LabelSet
from viraal_pipeline.querying.cover import cover
from viraal_pipeline.querying.query import query
from viraal_pipeline.querying.registry import STRATEGIES, load_strategy

SIZES = [(1, 1), (5, 5), (20, 20), (21, 20)]


@pytest.mark.parametrize("name", STRATEGIES)
@pytest.mark.parametrize(("k", "expected"), SIZES)
@pytest.mark.parametrize("probs", [[0.5, 0.5], [1.0, 0.0]], ids=["unsure", "sure"])
def test_picks_among_ties_are_distinct_and_repeatable(name, k, expected, probs, make_chunk):
    chunks = [make_chunk([probs], [[probs] * 3], [2])] * 20

    picked = load_strategy(name)(iter(chunks), k, default_rng(7))

    assert len(picked) == len(set(picked)) == expected
    assert set(picked) <= set(range(20))
    assert picked == load_strategy(name)(iter(chunks), k, default_rng(7))


@pytest.mark.parametrize("name", STRATEGIES)
@pytest.mark.parametrize("kind", ["fast", "paper"])
@pytest.mark.parametrize("labels", [LABELS, LabelSet((), LABELS.tags), LabelSet(("a", "b"), ())])
def test_a_query_picks_candidates_and_leaves_the_model_alone(name, kind, labels):
    pool = random_features(default_rng(0).integers(1, 30, 400))
    network, candidates = random_network(kind, pool, labels), np.arange(100, 400, 2)
    before = {key: value.clone() for key, value in network.state_dict().items()}

    picked = query(network, pool, candidates, name, 10, default_rng(0))

    assert len(set(picked) & set(candidates)) == 10
    assert query(network, pool, candidates[:0], name, 10, default_rng(0)) == []
    torch.testing.assert_close(network.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize(("k", "expected"), SIZES)
def test_the_cold_start_copes_with_repeated_texts(k, expected):
    assert len(set(cover(np.ones((20, 4)), k, default_rng(0)))) == expected


def test_the_cold_start_finds_small_groups():
    groups = np.repeat(np.arange(5), [500, 200, 20, 10, 5])
    sentences = np.eye(5)[groups] + default_rng(0).normal(0, 0.01, (len(groups), 5))

    assert sorted(groups[cover(sentences, 5, default_rng(0))]) == [0, 1, 2, 3, 4]
