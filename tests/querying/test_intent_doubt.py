"""Where a text may have several intents, every strategy reads each name as a choice of its own."""

from dataclasses import replace
from itertools import product

import pytest
import torch
from numpy.random import default_rng

from viraal_pipeline.querying import Chunks
from viraal_pipeline.querying.intent_doubt import intent_entropy, intent_lead, intent_sureness
from viraal_pipeline.querying.registry import STRATEGIES, load_strategy


def test_doubts_are_those_of_the_distribution_over_sets(make_chunk):
    probs = torch.tensor([0.9, 0.6, 0.2])
    chunk = replace(make_chunk(probs[None], [[[1.0]]], [1]), multi_intent=True)
    sets = torch.tensor(list(product([False, True], repeat=3)))
    chances = torch.where(sets, probs, 1 - probs).prod(1)

    assert intent_sureness(chunk).item() == pytest.approx(chances.max().item())
    assert intent_entropy(chunk).item() == pytest.approx(-(chances * chances.log()).sum().item())
    assert intent_lead(chunk).item() == pytest.approx(0.2)


@pytest.mark.parametrize("name", sorted(STRATEGIES.keys() - {"random", "coreset"}))
def test_two_sure_names_or_none_are_no_doubt(name, make_chunk):
    intents = [[1.0, 1.0, 0.0], [0.0, 0.0, 0.0], [1.0, 0.4, 0.0], [0.0, 1.0, 0.0]]
    chunk = replace(make_chunk(intents, [[[1.0]]] * 4, [1] * 4), multi_intent=True)

    assert load_strategy(name)(Chunks(4, [chunk]), 1, default_rng(0)) == [2]
