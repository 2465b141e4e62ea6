from collections import Counter

import pytest
from scipy.stats import chisquare

from viraal_pipeline.labelling.round.sample import draw_sample
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.records import text_key


class Texts(list):
    def __init__(self, texts):
        super().__init__(texts)
        self.notices = Counter()


def draw(texts, batch=1, taken=(), **settings):
    return draw_sample(Texts(texts), {text_key(t) for t in taken}, Labelling(**settings), batch)


POOL = [f"message {number}" for number in range(5000)]


def test_candidates_are_bounded_and_fresh_each_round():
    first, second = ({row.text for row in draw(POOL, n, candidates=400).candidates} for n in (1, 2))

    assert len(first) == len(second) == 400
    assert len(first & second) < 80  # 40 by chance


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
