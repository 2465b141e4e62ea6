from dataclasses import replace

import pytest

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.assessment import assess


def assessed(n_held_out, errors, n_next=80):
    """`errors` is each model's number of wrong intents, by its number of labels."""
    gold = [Utterance(str(i), "text", "ab"[i >= 10]) for i in range(n_held_out)]
    answers = {
        n: [replace(row, intent="wrong") if i < n_wrong else row for i, row in enumerate(gold)]
        for n, n_wrong in errors.items()
    }
    return assess(gold, answers, n_next)


@pytest.mark.parametrize(
    ("n_held_out", "errors", "advice"),
    [
        (0, {80: 0}, "Too few held-out rows"),
        (49, {80: 40, 160: 0}, "Too few held-out rows"),
        (100, {80: 20}, "Too few rounds"),
        (100, {150: 30, 160: 20}, "Too few rounds"),
        (100, {80: 40, 160: 20}, "Another round is worth it"),
        (60, {80: 3, 160: 3}, "cannot tell yet"),
        (400, {800: 21, 1600: 20}, "hardly worth it"),
    ],
)
def test_advice(n_held_out, errors, advice):
    assert advice in assessed(n_held_out, errors).advice


def test_the_last_doubling_is_carried_forward():
    advice = assessed(100, {40: 90, 80: 40, 120: 25, 160: 20}, n_next=160).advice
    assert advice.count("+20.0 points") == 2 and "from 80 to 160" in advice


def test_the_weakest_come_first():
    assert [row["label"] for row in assessed(100, {80: 12}).weakest] == ["a", "b"]
