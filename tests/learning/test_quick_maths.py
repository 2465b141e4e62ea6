"""The quick learner's closed forms against brute force."""

from itertools import pairwise, product

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.kernel_ridge import KernelRidge

from tests.support import random_features
from viraal_pipeline.learning.quick import ridge, tagger, text_space
from viraal_pipeline.learning.quick.chain import best_paths, marginals, may_follow
from viraal_pipeline.learning.quick.prior import Prior
from viraal_pipeline.learning.quick.ridge import Ridge, kernel, unit
from viraal_pipeline.learning.quick.text_space import TextSpace
from viraal_pipeline.learning.quick.word_space import WordSpace
from viraal_pipeline.models.fast_network import FastNetwork
from viraal_pipeline.models.inference import view
from viraal_pipeline.models.labels import Example, LabelSet
from viraal_pipeline.runtime.spelling import spellings

TAGS = "O", "B-x", "I-x", "B-y", "I-y"
POOL = random_features([3, 1, 4, 2] * 5)
SHAPES = [("B-x", "I-x", "O", "B-y"), ("O", "B-y", "I-y", "O"), ("B-y", "O", "O", "B-x")]
TAGGED = [Example(i, None, SHAPES[i % 3][: POOL.lengths[i]]) for i in range(12)]


def regression(n=40):
    rng = np.random.default_rng(0)
    return unit(rng.normal(size=(n, 6))), np.eye(3)[rng.integers(3, size=n)]


def test_the_ridge_and_its_leave_one_out_are_those_of_scikit_learn():
    points, targets = regression()
    peer = KernelRidge(alpha=0.1, kernel="rbf", gamma=1.2 / 2)

    fit = Ridge(points[:30], targets[:30], 1.2, 0.1)

    expected = peer.fit(points[:30], targets[:30]).predict(points)
    np.testing.assert_allclose(fit(points), expected, atol=1e-9)
    for row in range(30):
        others = np.delete(np.arange(30), row)
        expected = peer.fit(points[others], targets[others]).predict(points[[row]])
        np.testing.assert_allclose(fit.left_out[[row]], expected, atol=1e-9)


def test_many_rows_are_learnt_through_centres_that_miss_no_class(monkeypatch):
    monkeypatch.setattr(ridge, "MOST_EXACT", 10)
    monkeypatch.setattr(ridge, "_CENTRES", 8)
    points, targets = regression()
    targets = np.hstack([targets, np.zeros((40, 1))])
    targets[33] = [0, 0, 0, 1]
    chosen = ridge.rare_first(targets)[:8]
    inputs = kernel(points, points[chosen], 1.2)
    penalty = 0.1 * (inputs[chosen] + ridge.JITTER * np.eye(8))

    def brute(rows):
        gram = inputs[rows].T @ inputs[rows] + penalty
        return inputs @ np.linalg.solve(gram, inputs[rows].T @ targets[rows])

    fit = Ridge(points, targets, 1.2, 0.1)

    assert 33 in chosen
    np.testing.assert_allclose(fit(points), brute(np.arange(40)), atol=1e-9)
    left_out = [brute(np.delete(np.arange(40), row))[row] for row in range(40)]
    np.testing.assert_allclose(fit.left_out, left_out, atol=1e-9)


@pytest.mark.parametrize("length", [1, 2, 4])
def test_the_chain_sums_and_searches_every_valid_path_and_ignores_padding(length):
    rng, mask = np.random.default_rng(length), np.arange(5)[None] < length
    scores, moves = rng.normal(size=(1, 5, 5)), may_follow(5) * rng.uniform(0.2, 2, (6, 5))
    words, expected, chances = np.arange(length), np.zeros((length, 5)), {}

    probs = marginals(scores, mask, moves)
    (best,), (log_prob,) = best_paths(probs, mask)

    for path in product(range(5), repeat=length):
        names = ["O", *(TAGS[tag] for tag in path)]
        if all(b[0] != "I" or a[2:] == b[2:] for a, b in pairwise(names)):
            weight = np.exp(scores[0, words, path].sum()) * moves[(-1, *path[:-1]), path].prod()
            expected[words, path] += weight
            chances[path] = probs[0, words, path].prod()
    np.testing.assert_allclose(probs[mask], expected / expected[0].sum(), atol=1e-9)
    assert tuple(best[:length]) == max(chances, key=chances.get)
    assert np.exp(log_prob) == pytest.approx(max(chances.values()) / sum(chances.values()))


def test_a_very_long_and_sure_text_does_not_underflow():
    scores = np.random.default_rng(0).normal(0, 60, (1, 2000, 5)).astype(np.float32)
    mask = np.ones((1, 2000), bool)

    probs = marginals(scores, mask, may_follow(5).astype(np.float32))

    np.testing.assert_allclose(probs.sum(2), 1, atol=1e-4)
    assert np.isfinite(best_paths(probs, mask)[1]).all()


def brute_weights(space, examples, targets):
    inputs = space.likeness(space.points(POOL, np.array([e.index for e in examples])))
    inputs = inputs.astype(float)
    return np.linalg.solve(inputs.T @ inputs + tagger._RIDGE * space.penalty, inputs.T @ targets)


def one_hot(examples):
    return np.eye(5)[[TAGS.index(tag) for each in examples for tag in each.tags]]


def test_the_taggers_running_sums_give_the_fit_of_what_a_network_leaves_unexplained():
    space, network = WordSpace(POOL), FastNetwork(LabelSet((), TAGS[:3]), 6, 4, 0)
    prior, fit = Prior(network, TAGGED[:4]), None
    mended = [Example(0, None, ("O", "O", "B-y")), *TAGGED[1:4], *TAGGED[6:]]
    for examples in TAGGED[:6], TAGGED, mended:
        fit = tagger.Tagger(space, POOL, examples, prior, fit)

    def answer(example):
        if example in TAGGED[:4]:
            return one_hot([example])[:, :3]
        return view(network, POOL, np.array([example.index])).slot_probs[0].numpy()

    answers = np.pad(np.concatenate([answer(each) for each in mended]), [(0, 0), (0, 2)])
    say = tagger._NETWORKS_SAY * 2 * 4 / len(mended)  # it learnt under half of the labels
    expected = brute_weights(space, mended, one_hot(mended) - say * answers)
    np.testing.assert_allclose(fit._weights, expected, atol=1e-3)


def test_a_left_out_text_is_tagged_by_a_fit_without_any_of_its_words():
    space = WordSpace(POOL)
    fit = tagger.Tagger(space, POOL, TAGGED)

    left_out = dict(fit.left_out())

    assert left_out.keys() == set(TAGGED)
    for example, probs in left_out.items():
        others = [each for each in TAGGED if each != example]
        inputs = space.likeness(space.points(POOL, np.array([example.index])))
        scores = inputs @ brute_weights(space, others, one_hot(others))
        expected = fit._chained(scores, np.ones((1, len(scores)), bool), 0)[0]
        np.testing.assert_allclose(probs, expected, atol=0.01)


def test_a_words_point_owes_nothing_to_the_texts_beside_its_own():
    space, rows = WordSpace(POOL), np.array([2, 1, 7, 0])

    alone = np.concatenate([space.points(POOL, row[None]) for row in rows])

    np.testing.assert_allclose(space.points(POOL, rows), alone, atol=1e-5)


def test_a_text_has_one_point_whether_an_anchor_a_stranger_or_from_outside(monkeypatch):
    monkeypatch.setattr(text_space, "_MOST_ANCHORS", 150)
    pool, rows = random_features([2] * 200), np.arange(200)[::-3]
    space = TextSpace(pool)

    outside = space.of(pool.take(rows), np.arange(len(rows)))

    for keep in (False, True, True):
        np.testing.assert_allclose(space.at(pool, rows, keep), outside, atol=1e-5)


def test_the_sketch_of_spellings_keeps_the_cosines_of_tf_idf(demo):
    spelt = spellings([row.text for row in demo[:60]])
    counts = np.array([np.isin(np.unique(spelt)[1:], row) for row in spelt])
    exact = TfidfTransformer().fit_transform(counts).toarray()
    exact = unit(exact - exact.mean(0))

    sketched = text_space._Sketch(spelt)(spelt)

    assert np.abs(sketched @ sketched.T - exact @ exact.T).mean() < 0.06
