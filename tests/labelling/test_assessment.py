import random
from dataclasses import replace

import pytest
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix

from tests.support import labelled
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.round.assessment import assess


def assessed(n_held_out, errors, n_next=80):
    """`errors` is each model's number of wrong intents, by its number of labels."""
    gold = [Utterance(str(i), "text", "ab"[i >= 10]) for i in range(n_held_out)]
    answers = {
        n: [replace(row, intent="wrong") if i < n_wrong else row for i, row in enumerate(gold)]
        for n, n_wrong in errors.items()
    }
    return assess(gold, answers, n_next)


@pytest.mark.parametrize(
    ("n_held_out", "errors", "verdict", "reason"),
    [
        (0, {80: 0}, "Go on: there is no score", "held_out_share"),
        (20, {80: 0}, "Go on, for now", "between 83.9% and 100.0%"),
        (40, {80: 6, 160: 4}, "Go on, for now", "neither that more labels help"),
        (40, {80: 30, 160: 10}, "Go on: more labels are worth it", "+50.0 points"),
        (100, {150: 30, 160: 20}, "Go on, for now", "No earlier model is small enough"),
        (60, {80: 3, 160: 3}, "Go on, for now", "95.0% on 60 held-out rows"),
        (60, {80: 0, 160: 0, 240: 0}, "Stop, if 93% is good enough", "between 94.0% and 100.0%"),
        (60, {80: 20, 160: 0}, "Stop, if 93% is good enough", "would bring +0.0 points"),
        (400, {800: 21, 1600: 20}, "Stop: 80 more labels are hardly", "80 more"),
        (100, {80: 10, 160: 40}, "Check the newer labels", "-30.0 points"),
    ],
)
def test_advice(n_held_out, errors, verdict, reason):
    advice = assessed(n_held_out, errors).advice

    assert advice.verdict.startswith(verdict) and reason in advice.reason
    assert advice.goes_on != verdict.startswith("Stop")


def test_no_advice_to_stop_claims_more_than_the_rows_show():
    for n_rows in range(1, 80, 3):
        for n_wrong in range(min(n_rows, 4)):
            advice = assessed(n_rows, {80: n_wrong, 160: n_wrong}).advice
            at_least = binomtest(n_rows - n_wrong, n_rows).proportion_ci(method="wilson").low

            assert advice.goes_on == (at_least < 0.9)
            assert advice.goes_on or f" {int(100 * at_least)}% " in advice.verdict


def test_the_last_doubling_is_carried_forward():
    reason = assessed(100, {40: 90, 80: 40, 120: 25, 160: 20}, n_next=160).advice.reason
    assert reason.count("+20.0 points") == 2 and "from 80 to 160" in reason


def test_a_few_rows_with_slots_do_not_decide_for_many_with_intents():
    gold = [labelled("hi", "a"), *[Utterance("2", "hi", "a")] * 59]

    advice = assess(gold, {80: [labelled("hi", "a")] * 60}, 80).advice

    assert advice.reason.startswith("Intent accuracy is 100.0% on 60")


def test_the_weakest_intent_is_the_one_that_failed_not_the_one_that_received_the_error():
    gold = [Utterance(str(i), "text", "common" if i else "rare") for i in range(40)]
    answers = [replace(row, intent="common") for row in gold]

    assessment = assess(gold, {160: answers}, 80)

    assert assessment.weakest("intent") == ["rare"]
    assert assessment.results["intent"]["rare"].taken_for == {"common": 1}


def test_many_misses_weigh_more_than_one():
    pairs = [("once", "x"), *[("often", "x")] * 15, *[("often", "often")] * 5]
    gold, answers = ([Utterance("1", "text", pair[i]) for pair in pairs] for i in (0, 1))

    assert assess(gold, {80: answers}, 80).weakest("intent") == ["often", "once"]


def test_a_slot_fails_by_being_missed_or_made_up():
    gold = [labelled("send [5](amount) to [Anna](payee) now")] * 4
    answers = [labelled("send [5](amount) to [Anna](city) [now](date)"), *gold[1:]]

    assessment = assess(gold, {80: answers}, 80)

    assert set(assessment.weakest("slot")) == {"payee", "city", "date"}
    assert assessment.results["slot"]["payee"].taken_for == {"city": 1}


def test_each_intents_counts_are_those_of_the_confusion_matrix():
    rng, names = random.Random(0), list("abcde")
    true, guessed = rng.choices(names, k=200), rng.choices(names, k=200)
    gold, answers = ([Utterance("1", "text", name) for name in each] for each in (true, guessed))
    matrix = confusion_matrix(true, guessed)

    results = assess(gold, {80: answers}, 80).results["intent"]

    for i, name in enumerate(names):
        result, expected = results[name], binomtest(matrix[i, i], matrix[i].sum())
        assert result.found[1:] == pytest.approx(expected.proportion_ci(method="wilson"))
        assert result.n_false == matrix[:, i].sum() - matrix[i, i]
        assert result.taken_for == {n: matrix[i, j] for j, n in enumerate(names) if j != i}


@pytest.mark.parametrize(("n_outside", "supposed"), [(0, 0.5), (2, 0.165), (20, 0.5)])
def test_an_estimated_threshold_supposes_no_more_strangers_than_the_rows_allow(n_outside, supposed):
    gold = [Utterance("1", "text", "out_of_scope" if i < n_outside else "a") for i in range(40)]

    assert assess(gold, {80: gold}, 80).supposed_share == pytest.approx(supposed, abs=0.001)
