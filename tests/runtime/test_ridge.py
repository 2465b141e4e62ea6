from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
from sklearn.kernel_ridge import KernelRidge

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.scope import scope_scores
from viraal_pipeline.evaluation.threshold import advise_threshold
from viraal_pipeline.models import ridge_fit
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.inference import Guess
from viraal_pipeline.models.labels import Example, LabelSet
from viraal_pipeline.runtime.decision import Decider
from viraal_pipeline.runtime.ridge import Read, Ridge, meanings
from viraal_pipeline.runtime.spelling import spellings
from viraal_pipeline.runtime.spotter import unit

TOPICS = np.random.default_rng(0).normal(size=(12, 96))


def about(topics, seed, texts=None):
    """Texts that lie around their topics' vectors."""
    sentences = TOPICS[topics] + 1.5 * np.random.default_rng(seed).normal(size=(len(topics), 96))
    words = np.arange(len(topics) + 1)
    features = Features(sentences, words[:-1], words, sentences)
    return replace(features, spellings=texts and spellings(texts))


def fitted(pool, intents, multi_intent=False, names=None, guessed=None):
    examples = [Example(i, intent, None) for i, intent in enumerate(intents)]
    labels = LabelSet.of(examples, multi_intent)
    ridge = ridge_fit.fit_ridge(pool, examples, labels, names or {}, guessed)
    return Decider(labels.intents, multi_intent, ridge)


def saved_and_loaded(decider):
    stored = safetensors.numpy.save(decider.ridge.arrays() | {"other": np.ones(1)})
    ridge, others = Ridge.taken_from(safetensors.numpy.load(stored))
    assert list(others) == ["other"]
    return replace(decider, ridge=ridge)


def decisions(decider, features):
    logits = np.zeros((len(features), len(decider.intents)))
    words = [features.table[features.rows_of(row)] for row in range(len(features))]
    return decider(logits, Read(features.sentences, features.spellings, words))


def test_the_weights_and_the_record_are_those_of_a_kernel_ridge_fitted_anew():
    topics = np.arange(24) % 4
    pool, new, targets = about(topics, 1), about(topics, 2), np.eye(4)[topics]
    ridge = fitted(pool, list(map(str, topics))).ridge
    inputs = meanings(pool.sentences, ridge.centre)

    def plain(kept, asked):
        ridge = KernelRidge(alpha=0.45, kernel=lambda a, b: 0.3 * a @ b + 0.1)
        return ridge.fit(inputs[kept], targets[kept]).predict(asked)

    expected = plain(topics >= 0, meanings(new.sentences, ridge.centre))
    alone = [plain(np.arange(24) != i, inputs[[i]]).max() for i in range(24)]
    strange = [plain(topics != topics[i], inputs[[i]]).max() for i in range(24)]
    assert ridge(expected, Read(new.sentences))[1] == pytest.approx(expected, abs=1e-4)
    assert sorted([*ridge.fits_right, *ridge.fits_wrong]) == pytest.approx(sorted(alone), abs=1e-4)
    raised_by = ridge.fits_strange - sorted(strange)
    assert raised_by == pytest.approx([max(0, raised_by[0])] * 24, abs=1e-4)


def test_the_shifted_products_stand_in_for_the_squared_cosine():
    vectors = about(np.arange(60) % 2, 1).sentences
    cosines, inputs = unit(vectors) @ unit(vectors).T, meanings(vectors, np.zeros(96))

    assert np.abs(inputs @ inputs.T - cosines - cosines**2).mean() < 0.05


@pytest.mark.parametrize("multi_intent", [False, True])
def test_strange_texts_are_out_of_scope_and_labelled_ones_make_them_more_so(multi_intent):
    topics = np.arange(120) % 12
    pool, new, inside = about(topics, 1), about(topics, 2), topics < 8
    intents = np.where(inside, topics.astype(str), "out_of_scope")
    unwarned = fitted(pool.take(np.flatnonzero(inside)), intents[inside].tolist(), multi_intent)
    warned = fitted(pool, intents.tolist(), multi_intent)

    before, after = (np.array([d.in_scope for d in decisions(m, new)]) for m in (unwarned, warned))

    assert np.mean((before >= 0.5) == inside) > 0.8
    assert np.mean((after >= 0.5) == inside) > 0.9
    assert after[~inside].mean() < before[~inside].mean()


@pytest.mark.parametrize("n_intents", [3, 5])
def test_a_bot_of_few_intents_rejects_strange_texts_at_a_half(n_intents):
    learnt, topics = np.arange(20 * n_intents) % n_intents, np.arange(240) % 12
    decider = fitted(about(learnt, 1), list(map(str, learnt)))

    accepted = np.array([d.in_scope >= 0.5 for d in decisions(decider, about(topics, 2))])

    assert accepted[topics < n_intents].mean() > 0.8 and accepted[topics >= n_intents].mean() < 0.5


def test_spelling_tells_intents_apart_and_a_rare_word_or_number_leaves_no_trace():
    def ridge_on(secret):
        texts = [f"{verb} {x}" for x in ("it", "that", "now", "all") for verb in ("block", "repay")]
        return fitted(about([0] * 9, 1, [*texts, f"block {secret}"]), [*"ab" * 4, "a"])

    one, other = ridge_on("qwzx 1234"), ridge_on("vjgy 9999")

    asked = about([0, 0], 2, ["please block", "please repay"])
    assert [each.intent for each in decisions(one, asked)] == ["a", "b"]
    assert np.array_equal(one.ridge.buckets, other.ridge.buckets)


def test_the_words_of_a_name_count_as_one_more_example():
    pool, asked = about([0, 1], 1), about([2] * 9, 2)

    named = fitted(pool, ["a", "b"], names={"b": about([2], 3)})

    assert {each.intent for each in decisions(named, asked)} == {"b"}


def test_a_name_that_hangs_on_one_word_is_found_among_any_others_and_after_saving():
    def texts(n, seed):
        rng = np.random.default_rng(seed)
        words, has = rng.normal(size=(n, 12, 96)), rng.random((n, 4)) < 0.4
        words[:, :4] += has[..., None] * 2 * TOPICS[:4]
        starts = np.arange(n + 1) * 12
        features = Features(words.reshape(-1, 96), np.arange(n * 12), starts, words[:, -1])
        return features, ["#".join(np.array([*"abcd"])[row]) or "out_of_scope" for row in has]

    decider, (new, intents) = fitted(*texts(60, 1), multi_intent=True), texts(50, 2)

    found = decisions(saved_and_loaded(decider), new)

    assert np.mean([each.intent for each in found] == np.array(intents)) > 0.8
    assert [d.confidence for d in found] == pytest.approx(
        [d.confidence for d in decisions(decider, new)], abs=1e-4
    )


def test_the_sparse_products_are_those_of_dense_rows(monkeypatch, demo):
    monkeypatch.setattr(ridge_fit, "_COMMON", 0.2)
    texts = about([0] * 40, 1, [row.text for row in demo[:40]])

    *_, rows = ridge_fit._spelling_inputs(texts, 40)

    assert ridge_fit._products(rows) == pytest.approx(rows.toarray() @ rows.toarray().T, abs=1e-5)


def test_guesses_for_the_pool_teach_the_intent_and_have_no_say_on_scope():
    topics = np.array([0, 1, *[0, 1, 2, 3] * 20])
    pool, new, rows = about(topics, 1), about([2, 3] * 10, 2), np.arange(2, len(topics))

    alone = decisions(fitted(pool, ["a", "b"]), new)
    guessed = rows, np.eye(2)[topics[rows] % 2]
    taught = decisions(saved_and_loaded(fitted(pool, ["a", "b"], guessed=guessed)), new)

    assert [d.intent for d in alone] != [d.intent for d in taught] == ["a", "b"] * 10
    assert [d.in_scope for d in alone] == [d.in_scope for d in taught]


def test_of_too_many_labels_a_rare_intent_keeps_all_of_its_own(monkeypatch):
    monkeypatch.setattr(ridge_fit, "_MOST_ROWS", 20)
    topics = [0] * 200 + [1] * 3

    decider = fitted(about(topics, 1), list(map(str, topics)))

    assert len(decider.ridge.fits_strange) == 20
    assert decisions(decider, about([1], 2))[0].intent == "1"


@pytest.mark.parametrize("multi_intent", [False, True])
@pytest.mark.parametrize("intents", [["a"], ["out_of_scope"], ["a", "a"], ["a#b", "out_of_scope"]])
def test_any_first_labels_give_a_number(intents, multi_intent):
    decider = fitted(about([0] * len(intents), 1, ["hi"] * len(intents)), intents, multi_intent)

    (decision,) = decisions(decider, about([0], 2, ["hi"]))

    assert 0 < decision.in_scope < 1 and 0 < decision.confidence <= 1
    assert advise_threshold(decider, 0.9) is None


def traffic(decider, topics, seed):
    gold = [Utterance("1", "", str(t) if t < 8 else "out_of_scope") for t in topics]
    found = decisions(decider, about(topics, seed))
    return gold, [Guess(tags=None, **each._asdict()) for each in found]


def outcome(gold, guesses, thresholds):
    answers = list(map(Guess.applied_to, guesses, gold))
    return scope_scores(gold, answers, [each.in_scope for each in guesses], thresholds).curve


def test_the_advice_is_the_lowest_threshold_that_held_out_rows_bear_out():
    decider = fitted(about(np.arange(64) % 8, 1), [str(i % 8) for i in range(64)])
    gold, guesses = traffic(decider, np.arange(240) % 12, 2)

    assert advise_threshold(decider, 0.9, gold, guesses, are_random=False).simulated
    advice = advise_threshold(decider, 0.9, gold, guesses)

    lower, at = outcome(gold, guesses, [advice.threshold - 0.05, advice.threshold])
    assert advice == (at.threshold, at.precision, at.coverage, True, False)
    assert lower.precision < 0.9 <= at.precision


@pytest.mark.parametrize("n_held_out", [0, 80])
def test_with_no_text_out_of_scope_the_advice_holds_for_traffic_that_is_half_so(n_held_out):
    decider = fitted(about(np.arange(160) % 8, 1), [str(i % 8) for i in range(160)])

    advice = advise_threshold(decider, 0.9, *traffic(decider, np.arange(n_held_out) % 8, 2))

    (at,) = outcome(*traffic(decider, [*range(12), *range(8, 12)] * 50, 3), [advice.threshold])
    assert advice.simulated and advice.reached
    assert (at.precision, at.coverage) == pytest.approx((0.9, advice.coverage), abs=0.08)


def test_a_precision_out_of_reach_is_said_to_be_and_an_old_model_gets_no_guesswork():
    gold = [Utterance("1", "", "a" if i % 2 else "out_of_scope") for i in range(60)]
    guesses, old = [Guess("a", None, 1, 0.7)] * 60, SimpleNamespace(ridge=None)

    assert advise_threshold(old, 0.9, gold, guesses) == (0, 0.5, 1, False, False)
    assert advise_threshold(old, 0.9, gold[1::2], guesses[1::2]) is None
