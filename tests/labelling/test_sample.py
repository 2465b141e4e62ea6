from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from viraal_pipeline.labelling.round.sample import draw_sample, reserve_of
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.records import text_key


def draw(texts, batch=1, taken=(), **settings):
    return draw_sample(texts, {text_key(t) for t in taken}, Labelling(**settings), batch)


POOL = [f"message {number}" for number in range(5000)]


def test_candidates_are_bounded_and_renewed_by_a_tenth_with_each_batch():
    first, second, eleventh = ({*draw(POOL, n, candidates=400).candidates} for n in (1, 2, 11))

    assert len(first) == len(second) == 400
    assert 20 < len(second - first) < 60
    assert len(first & eleventh) < 80  # 40 by chance


@pytest.mark.parametrize("n_pool", [0, 3, 130, 5000])
def test_the_reserve_is_the_same_from_keys_as_from_texts(n_pool):
    keys = np.array([int(text_key(text), 16) for text in POOL[:n_pool]], np.uint64)

    positions = reserve_of(keys, Labelling(held_out_share=0.3))

    reserve = draw(POOL[:n_pool], held_out_share=0.3).reserve
    assert [POOL[position] for position in positions] == [row.text for row in reserve]


def test_the_order_of_the_pool_does_not_matter():
    assert draw(POOL, candidates=200) == draw(POOL[::-1], candidates=200)


def test_long_texts_make_a_smaller_sample():
    long = [f"{text} {'word ' * 198}" for text in POOL]
    assert len(draw(long, candidates=2000).candidates) == 2000 * 20 // 200


def test_every_text_is_as_likely_to_be_held_out():
    counts = Counter(
        row.text
        for seed in range(400)
        for row in draw(POOL[:50], query_size=25, seed=seed).held_out
    )
    assert len(counts) == 50 and chisquare(list(counts.values())).pvalue > 0.01


@pytest.mark.parametrize("n_pool", [0, 1, 2, 3, 7, 99, 100, 101, 130])
@pytest.mark.parametrize("share", [0, 0.2, 0.9])
def test_a_batch_is_as_large_as_asked_or_the_rest_of_the_pool(n_pool, share):
    sample = draw(POOL[: n_pool + 5], taken=POOL[:5], held_out_share=share, candidates=1)

    assert len(sample.held_out) + sample.n_queried == min(100, n_pool)
    assert len(sample.candidates) >= sample.n_queried
    assert not {*sample.candidates} & {*sample.held_out}
