"""The quick learner through the Learner's calls, on a pool whose classes are plain to see."""

from copy import copy
from dataclasses import replace

import numpy as np
import pytest

from viraal_pipeline import Learner
from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.learning.quick.teacher import pool_intents
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.features import Features, starts_of
from viraal_pipeline.models.labels import Example
from viraal_pipeline.querying.registry import STRATEGIES

N, INTENTS, TAGS = 120, "abcd", ["O", "B-x", "B-y"]
GOLD = [
    Example(i, INTENTS[i % 4], ("O", "B-y" if i % 4 == 3 else "B-x", "O")[: 2 + i % 2])
    for i in range(N)
]
AXES = np.eye(12, dtype=np.float32)


def pool_of(examples, seed=0):
    rng = np.random.default_rng(seed)
    words = AXES[[TAGS.index(tag) for each in examples for tag in each.tags]]
    texts = AXES[[INTENTS.index(each.intent) for each in examples]]
    words, texts = (each + rng.normal(0, 0.05, each.shape).astype("f4") for each in (words, texts))
    return Features(words, np.arange(len(words)), starts_of([len(e.tags) for e in examples]), texts)


POOL = pool_of(GOLD)
BUT_D = [each for each in GOLD[:24] if each.intent != "d"]


def taught(examples, pool=POOL, **settings):
    learner = Learner(FastRecipe(steps=30, **settings), pool, "cpu")
    learner.teach(examples)
    return learner


def answers(learner, which=None, **options):
    return [(each.intent, tuple(each.tags)) for each in learner.guess(which, **options)]


def truth(examples):
    return [(each.intent, each.tags) for each in examples]


def test_one_label_of_each_kind_is_enough_for_the_pool_and_for_other_texts():
    learner = taught(GOLD[:4])

    assert answers(learner) == truth(GOLD)
    assert answers(learner, pool_of(GOLD[:8], seed=1)) == truth(GOLD[:8])
    assert all(0.25 < each.confidence <= 1 for each in learner.guess())


@pytest.mark.parametrize("trained", [False, True])
def test_a_new_intent_and_slot_are_learnt_at_once_and_go_with_their_label(trained):
    learner = taught(BUT_D)
    if trained:
        learner.train("ce")
    before = learner.guess(quick=True)

    learner.teach([GOLD[3]])
    assert answers(learner, [7]) == [("d", ("O", "B-y", "O"))]

    learner.unteach([3])
    after = learner.guess(quick=True)
    assert [each.tags for each in after] == [each.tags for each in before]
    assert [e.confidence for e in after] == pytest.approx([e.confidence for e in before], abs=1e-3)


def test_a_renamed_intent_is_guessed_no_more_though_the_network_knows_it():
    learner = taught(GOLD[:24])
    learner.train("ce")
    other = copy(learner)

    learner.teach(replace(each, intent="z") for each in GOLD[:24:4])

    assert {each.intent for each in learner.guess()} == set("zbcd")
    assert {each.intent for each in other.guess()} == set("abcd")


def test_the_network_answers_only_while_it_has_learnt_every_label():
    trainer, learner = taught(GOLD[:8]), taught(GOLD[:8])
    trainer.train("ce")

    learner.adopt(trainer.network)
    assert learner.guess() == trainer.guess() != learner.guess(quick=True)

    learner.teach(GOLD[8:9])
    learner.adopt(trainer.network, trainer.labels)
    assert learner.guess() == learner.guess(quick=True)


def test_a_described_intent_is_guessed_with_no_label_unless_it_must_be_met_first():
    learner = taught(BUT_D)

    learner.describe({"d": POOL.take([3])})
    assert learner.guess([7])[0].intent == learner.rank([7], 2)[0][0][0] == "d"

    learner.describe({"d": POOL.take([3])}, unmet=False)
    assert sorted(name for name, _ in learner.rank([7])[0]) == ["a", "b", "c"]


def test_texts_of_an_unknown_intent_or_out_of_scope_are_unfamiliar():
    learner = taught(replace(e, intent=OUT_OF_SCOPE) if e.intent == "c" else e for e in BUT_D)

    assert (learner.familiarity() > 0.5).tolist() == [each.intent in "ab" for each in GOLD]


def test_several_intents_and_none_are_guessed():
    sets = {"a": "p", "b": "q", "c": "p#q", "d": OUT_OF_SCOPE}
    gold = [replace(each, intent=sets[each.intent]) for each in GOLD]
    learner = taught(gold[:16], multi_intent=True)

    assert answers(learner) == truth(gold)
    assert [(name, prob > 0.5) for name, prob in learner.rank([1])[0]] == [("q", 1), ("p", 0)]
    assert len(learner.query(5)) == 5


def test_wrong_labels_are_doubted_and_mended_and_no_others():
    learner = taught(GOLD[:80])
    learner.teach([replace(GOLD[5], intent="a"), replace(GOLD[8], tags=("O", "B-y"))])

    doubts = {
        each.position: (each.guess.intent, tuple(each.guess.tags)) for each in learner.doubts()
    }

    assert doubts == dict(zip([5, 8], truth([GOLD[5], GOLD[8]]), strict=True))


def test_slots_that_it_cannot_learn_raise_no_doubt():
    coins = np.random.default_rng(0).choice(["B-x", "B-z"], N, p=[0.7, 0.3]).tolist()
    tagged = [
        replace(e, tags=("O", coin, *e.tags[2:])) for e, coin in zip(GOLD, coins, strict=True)
    ]

    assert taught(tagged).doubts() == []


@pytest.mark.parametrize("size", [40, 100], ids=["much", "a little"])
def test_a_pool_grows(size):
    learner = taught(GOLD[:4], POOL.first(size))
    learner.guess()

    learner.grow(POOL)
    learner.teach(GOLD[-2:])

    assert answers(learner) == truth(GOLD)
    assert sorted(learner.query(N)) == list(range(4, N - 2))


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("missing", [{}, {"tags": None}, {"intent": None}])
def test_every_strategy_runs_on_it_and_repeats_itself(strategy, missing):
    def run():
        learner = taught([replace(GOLD[0], **missing)])
        for seed in range(2):
            picks = learner.query(5, strategy, seed, range(60))
            learner.teach(replace(GOLD[i], **missing) for i in picks)
        return list(learner.labels)

    asked = run()

    assert asked == run() and len(asked) == 11 and max(asked) < 60


def test_the_teacher_labels_the_pool_with_the_intents_that_were_met():
    intents, probs, _ = pool_intents(POOL, GOLD[:3], {"a": POOL.take([0]), "d": POOL.take([3])})

    assert intents == ("a", "b", "c")
    assert probs.argmax(1).reshape(-1, 4)[:, :3].tolist() == [[0, 1, 2]] * (N // 4)
