from copy import copy
from dataclasses import replace

import numpy as np
import pytest

from tests.support import CPU
from viraal_pipeline import Learner
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.learning.feature_cache import FeatureCache
from viraal_pipeline.models.encoder import Encoder


@pytest.fixture(scope="module")
def encoded(tiny_encoder, demo):
    texts = [row.text for row in demo[:80]]
    return Learner.of(texts, encoder=tiny_encoder, steps=40, learning_rate=0.02, dropout=0.1)


@pytest.fixture
def learner(encoded):
    return copy(encoded)


def test_the_loop_never_asks_twice_and_learns_what_it_is_taught(learner, demo):
    asked = []
    for _ in range(2):
        picked = learner.query(15)
        learner.teach({position: demo[position] for position in picked})
        learner.train("ce")
        asked += picked

    assert len(set(asked)) == 30
    assert [best.intent for best in learner.guess(asked)] == [demo[i].intent for i in asked]
    assert learner.model().predict([demo[asked[0]].text])[0]["intent"] == demo[asked[0]].intent
    others = sorted(set(range(80)) - set(asked))[:2]
    assert sorted(learner.query(5, "entropy", candidates=asked + others)) == others


def test_the_latest_label_counts_and_their_order_does_not(learner):
    other = copy(learner)
    learner.teach({0: "a", 1: "b", 2: "c"})
    other.teach({2: "c", 1: "wrong"})
    other.teach({1: "b", 0: "a"})
    for each in (learner, other):
        each.train("ce")

    assert learner.guess() == other.guess() and learner.guess([1])[0].intent == "b"


def test_a_files_own_tokens_do_not_shift_the_tags(learner, demo):
    other, row = copy(learner), demo[0]

    learner.teach({0: replace(row, tokens=((0, len(row.text)),))})
    other.teach({0: row})

    assert learner.labels == other.labels


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda learner, demo: learner.train(), "once `teach` has given it a label"),
        (lambda learner, demo: learner.guess(), "call teach first"),
        (lambda learner, demo: learner.teach({80: "a"}), "from 0 to 79"),
        (lambda learner, demo: learner.teach({0: demo[1]}), "position 0 is of another text"),
        (lambda learner, demo: learner.teach(demo[:2]), "position"),
        (lambda learner, demo: learner.query(1, "entrpy"), "did you mean 'entropy'"),
        (lambda learner, demo: Learner.of("one text"), "list of texts"),
        (lambda learner, demo: Learner.of([]), "at least one"),
        (lambda learner, demo: Learner.of(["a", " "]), "position 1"),
        (lambda learner, demo: Learner.of(["a"], step=1), "did you mean 'steps'"),
    ],
)
def test_a_mistake_is_named(learner, demo, mistake, message):
    with pytest.raises((InputError, ValueError), match=message):
        mistake(learner, demo)


class Counting(Encoder):
    def __init__(self, folder):
        super().__init__(str(folder), CPU)
        self.calls = []

    def encode(self, utterances, report):
        self.calls.append(list(utterances))
        return super().encode(utterances, report)


def test_a_set_of_texts_is_encoded_once_and_owes_nothing_to_other_entries(
    tiny_encoder, demo, tmp_path
):
    encoder = Counting(tiny_encoder)

    for pool in (demo[:10], demo[:20], demo[:10]):
        FeatureCache(encoder, pool, tmp_path).pool_features()

    assert encoder.calls == [demo[:10], demo[:20]]


def test_a_rolling_entry_encodes_only_new_texts_and_does_not_grow(tiny_encoder, demo, tmp_path):
    encoder, rows = Counting(tiny_encoder), list({row.text: row for row in demo}.values())
    pools = [rows[:10], rows[14:4:-1], rows[8:12], rows[:10]]

    for pool in pools:
        features = FeatureCache(encoder, pool, tmp_path).rolling_features("round")
        afresh = Encoder.encode(encoder, pool)
        for name, array in afresh.arrays().items():
            np.testing.assert_allclose(features.arrays()[name], array, atol=0.01)

    assert encoder.calls == [rows[:10], rows[14:9:-1], rows[:5]]
    assert len(list(tmp_path.rglob("*.safetensors"))) == 1
