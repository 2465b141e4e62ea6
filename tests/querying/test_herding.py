from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.random import default_rng
from torch.nn.functional import normalize

from viraal_pipeline.querying import herding as module
from viraal_pipeline.querying.cover import cover
from viraal_pipeline.querying.herding import herding


def test_a_common_doubt_comes_before_a_greater_odd_one_and_is_asked_once(make_chunk):
    best = [0.7, 0.7, 0.7, 0.5, 1.0]
    chunk = make_chunk([[p, 1 - p] for p in best], [[[1.0]]] * 5, [1] * 5)
    chunk = replace(chunk, sentence_state=torch.eye(3)[[0, 0, 0, 1, 2]])

    first, second = herding([chunk], 2, default_rng(0))

    assert first in (0, 1, 2) and second == 3


def test_herding_is_greedy_on_the_doubt_that_is_left(make_chunk):
    rng, lengths = default_rng(0), [3, 1, 2, 3, 2, 1]
    chunks = [
        make_chunk(rng.dirichlet([3, 1], 6), rng.dirichlet([1] * 3, (6, 3)), lengths, 3, seed)
        for seed in range(2)
    ]
    intents, words = [], []
    for chunk in chunks:
        for row, n in enumerate(lengths):
            size = 1 - chunk.intent_probs[row].max()
            intents.append((size[None], normalize(chunk.sentence_state[row, None])))
            sizes = 1 - chunk.slot_probs[row, :n].amax(1)
            words.append((sizes, normalize(chunk.word_states[row, :n])))

    def left(picks, intents_weight):
        total = 0
        for weight, task in (intents_weight, intents), (1, words):
            sizes, states = map(torch.cat, zip(*task, strict=True))
            for pick in picks:
                nearest = (states @ task[pick][1].T).amax(1)
                sizes = sizes * (1 - (module._SHARPNESS * (nearest - 1)).exp())
            total += weight * sizes.sum()
        return total

    def greedy(weights):
        picks = []
        for weight in weights * 3:
            picks.append(min(set(range(12)) - set(picks), key=lambda i: left([*picks, i], weight)))
        return picks

    shares = torch.cat([chunk.intent_probs for chunk in chunks]).mean(0)
    weights = [each * (2 * (shares**shares).prod()) ** 0.5 for each in module._INTENTS_WEIGHTS]
    assert herding(chunks, 6, rng) in (greedy(weights), greedy(weights[::-1]))


@pytest.mark.parametrize("n_known", [0, 4])
def test_cover_is_greedy_on_the_weighed_cosine_to_the_nearest_chosen_text(n_known):
    rng = default_rng(1)
    vectors, weights = rng.normal(size=(60 + n_known, 5)), rng.uniform(0.1, 1, 60)
    points = normalize(torch.tensor(vectors - vectors[:60].mean(0))).numpy()

    def covered(picks):
        chosen = points[[*range(60, 60 + n_known), *picks]]
        return weights @ (points[:60] @ chosen.T).max(1).clip(0)

    expected = []
    for _ in range(6):
        expected.append(max(range(60), key=lambda i: covered([*expected, i])))

    assert cover(vectors[:60], 6, rng, vectors[60:], weights) == expected


def test_a_cover_of_more_than_fit_at_once_repeats_nothing():
    assert len(np.unique(cover(default_rng(0).normal(size=(400, 4)), 350, default_rng(0)))) == 350
