import random

import pandas as pd
import pytest
from seqeval.metrics import classification_report, f1_score
from sklearn import metrics

from tests.support import labelled
from viraal_pipeline.corpus.bio import tags_to_spans
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.metrics import METRICS, label_scores, score
from viraal_pipeline.evaluation.summary import summarise

TAGS = ["O", "O", "B-x", "I-x", "B-y", "I-y"]


def utterances(intents, rows):
    texts = [Utterance("", " ".join("w" * len(tags))) for tags in rows]
    return [
        Utterance("", each.text, intent, tags_to_spans(each.words, tags))
        for each, intent, tags in zip(texts, intents, rows, strict=True)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_scores_match_seqeval_and_scikit_learn(seed):
    """The tags are drawn freely, so many an I- has no B- before it."""
    rng = random.Random(seed)
    true = [rng.choices(TAGS, k=rng.randint(1, 9)) for _ in range(100)]
    guessed = [[tag if rng.random() < 0.8 else rng.choice(TAGS) for tag in row] for row in true]
    intents = rng.choices("abc", k=100), rng.choices("abd", k=100)
    gold, predicted = utterances(intents[0], true), utterances(intents[1], guessed)

    scores, by_label = score(gold, predicted), label_scores(gold, predicted)

    assert scores["slot_f1"] == pytest.approx(f1_score(true, guessed))
    assert scores["intent_accuracy"] == pytest.approx(metrics.accuracy_score(*intents))
    expected = classification_report(true, guessed, output_dict=True)
    expected |= metrics.classification_report(*intents, output_dict=True, zero_division=0)
    assert [row["label"] for row in by_label] == list("abcdxy")
    for row in by_label:
        found = [row[key] for key in ("precision", "recall", "f1", "support")]
        assert found == pytest.approx(list(expected[row["label"]].values()))


def test_worked_values():
    gold = [labelled("to [New York](city) [now](time)", "go"), labelled("hi", "greet")]
    predicted = [labelled("to [New](city) York [now](time)", "go"), labelled("hi", "greet")]

    assert score(gold, predicted) == {
        "intent_accuracy": 1.0,
        "slot_f1": 0.5,
        "slot_token_f1": 0.8,
        "frame_accuracy": 0.5,
    }


def test_a_task_that_was_not_learnt_has_no_score():
    scores = score([labelled("to [Oslo](city)", "go")], [Utterance("1", "to Oslo", "go")])

    assert scores == dict.fromkeys(METRICS) | {"intent_accuracy": 1.0}


def test_the_summary_pairs_each_arm_with_the_control_of_its_seed():
    point = dict.fromkeys(["corpus", "recipe", "task", "initial", "round", "n_labelled"], "")
    values = {"random": [0.5, 0.8], "entropy": [0.6, 0.9]}
    results = pd.DataFrame(
        {**point, "loss": "ce", "strategy": name, "seed": seed, "n_words": 9}
        | dict.fromkeys(METRICS, value)
        for name in values
        for seed, value in enumerate(values[name])
    )

    entropy = summarise(results.iloc[[0, 1, 3, 2]]).iloc[1]

    assert (entropy["slot_f1_mean"], entropy["slot_f1_std"]) == pytest.approx((0.75, 0.212132))
    assert entropy["slot_f1_vs_random_mean"] == pytest.approx(0.1)
    assert entropy["slot_f1_vs_random_std"] == pytest.approx(0, abs=1e-9)
