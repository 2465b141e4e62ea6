"""Whole runs of the default query, on pools whose intents are clouds of points."""

from concurrent.futures import ThreadPoolExecutor
from copy import copy

import numpy as np
import pytest

from viraal_pipeline import Learner
from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.learning.quick import text_space
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.features import Features


def clouds(sizes, n_outside=0, **settings):
    """A learner, and its pool's intents. Out-of-scope texts lie anywhere."""
    rng = np.random.default_rng(0)
    centres = np.repeat(rng.normal(size=(len(sizes), 24)), sizes, 0)
    texts = np.vstack([rng.normal(centres, 0.5), rng.normal(size=(n_outside, 24))]).astype("f4")
    pool = Features(texts, np.arange(len(texts)), np.arange(len(texts) + 1), texts)
    intents = [f"i{i}" for i, size in enumerate(sizes) for _ in range(size)]
    return Learner(FastRecipe(steps=5, **settings), pool, "cpu"), intents + [
        OUT_OF_SCOPE
    ] * n_outside


def run(learner, intents, n_batches, k=10, strategy="default", trains=False):
    for seed in range(n_batches):
        learner.teach(
            {position: intents[position] for position in learner.query(k, strategy, seed)}
        )
        if trains:
            learner.train("ce")
    return [example.intent for example in learner.labels.values()]


def test_rare_intents_are_met_early_and_get_labels():
    asked = run(*clouds([400, 200, 6, 6, 6, 6]), n_batches=4)

    assert len(set(asked[:20])) == 6
    assert sum(intent not in ("i0", "i1") for intent in asked) >= 8  # 1.5 at random


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({}, {}),
        ({"multi_intent": True}, {}),
        ({}, {"trains": True}),
        ({}, {"trains": True, "strategy": "entropy"}),
    ],
)
def test_few_labels_go_to_the_half_of_a_pool_that_is_out_of_scope(settings, options):
    learner, intents = clouds([60] * 5, n_outside=300, **settings)
    learner.teach(dict.fromkeys(range(300, 304), OUT_OF_SCOPE))

    asked = run(learner, intents, 4, k=30, **options)

    assert asked.count(OUT_OF_SCOPE) < len(asked) / 4
    assert len(set(asked)) == 6 or "strategy" in options


def test_the_first_batch_seeks_an_intent_that_has_only_a_name():
    learner, intents = clouds([100] * 6 + [12])
    assert "i6" not in run(copy(learner), intents, 1, k=3)

    learner.describe({"i6": learner.features.take([605])})

    assert "i6" in run(learner, intents, 1, k=3)


def test_a_pool_beyond_the_anchors_is_asked_about_to_its_end(monkeypatch):
    monkeypatch.setattr(text_space, "_MOST_ANCHORS", 30)
    learner, intents = clouds([40, 40], n_outside=15)

    assert len(run(learner, intents, 4, k=25)) == 95
    assert learner.query(5) == learner.query(5, candidates=[]) == []


def test_a_candidate_given_twice_is_asked_once():
    learner, _ = clouds([10, 10])

    assert sorted(learner.query(5, candidates=[3, 3, 12, 3])) == [3, 12]


def test_a_copy_answers_the_same_from_other_threads_while_the_learner_moves_on():
    learner, intents = clouds([30] * 4)
    run(learner, intents, 1)
    snapshot = copy(learner)
    expected = snapshot.rank()

    with ThreadPoolExecutor(2) as threads:
        rankings = [threads.submit(snapshot.rank) for _ in range(6)]
        run(learner, ["other"] * 120, 3)

    assert all(each.result() == expected for each in rankings)
