import random

import pandas as pd
import pytest
from seqeval.metrics import classification_report, f1_score
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

from tests.support import labelled
from viraal_pipeline.corpus.bio import tags_to_spans
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.by_label import confusions, label_scores
from viraal_pipeline.evaluation.metrics import METRICS, score
from viraal_pipeline.evaluation.scope import scope_scores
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
    assert scores["intent_macro_f1"] == pytest.approx(metrics.f1_score(*intents, average="macro"))
    expected = classification_report(true, guessed, output_dict=True)
    expected |= metrics.classification_report(*intents, output_dict=True, zero_division=0)
    assert [row["label"] for row in by_label] == list("abcdxy")
    for row in by_label:
        found = [row[key] for key in ("precision", "recall", "f1", "support")]
        assert found == pytest.approx(list(expected[row["label"]].values()))


def test_sets_of_intents_match_scikit_learn_in_any_order():
    rng = random.Random(0)
    sets = [[rng.sample("abcd", rng.randint(0, 3)) for _ in range(200)] for _ in range(2)]
    rows = [
        [Utterance("", "w", "#".join(each) or "out_of_scope") for each in side] for side in sets
    ]
    true, guessed = map(MultiLabelBinarizer(classes=list("abcd")).fit_transform, sets)

    scores = score(*rows)

    assert scores["intent_f1"] == pytest.approx(metrics.f1_score(true, guessed, average="micro"))
    assert scores["intent_accuracy"] == pytest.approx(metrics.accuracy_score(true, guessed))
    expected = [*metrics.f1_score(true, guessed, average=None)]
    expected.append(metrics.f1_score(~true.any(1), ~guessed.any(1)))
    assert [row["f1"] for row in label_scores(*rows)] == pytest.approx(expected)


def test_scope_scores_match_scikit_learn_and_rejecting_by_hand():
    rng, names = random.Random(0), ["a", "b", "out_of_scope"]
    true, guessed = rng.choices(names, k=200), rng.choices(names, [5, 5, 1], k=200)
    in_scope = [round(rng.random() * (0.7 if name == names[2] else 1), 1) for name in true]
    rows = [[Utterance("", "w", name) for name in side] for side in (true, guessed)]

    scores = scope_scores(*rows, in_scope)

    inside = [name != names[2] for name in true]
    assert scores.auroc == pytest.approx(metrics.roc_auc_score(inside, in_scope))
    accuracy = metrics.accuracy_score(true, guessed, sample_weight=inside)
    assert scores.in_scope_accuracy == pytest.approx(accuracy)
    for at in scores.curve:
        said = [
            n if s >= at.threshold else names[2] for n, s in zip(guessed, in_scope, strict=True)
        ]
        kept = [name != names[2] for name in said]
        assert at.accuracy == pytest.approx(metrics.accuracy_score(true, said))
        assert at.coverage == pytest.approx(sum(kept) / 200)
        assert at.precision == pytest.approx(metrics.accuracy_score(true, said, sample_weight=kept))
    assert scope_scores(rows[0][:1], rows[1][:1], [0.5]).auroc is None


def test_confusions_tell_wrong_names_wrong_bounds_misses_and_inventions_apart():
    gold = [labelled("to [New York](city) [now](time) ok", "go")] * 2
    predicted = [
        labelled("to [New](city) York now [ok](mood)", "stay"),
        labelled("to [New York](state) [now](time) ok", "stay"),
    ]

    found = confusions(gold, predicted)

    assert [(each["true"], each["guessed"], each["count"]) for each in found] == [
        ("go", "stay", 2),
        ("city", "city", 1),
        ("time", None, 1),
        (None, "mood", 1),
        ("city", "state", 1),
    ]
    assert [*found[1]["examples"][0].values()][1:] == ["to New York now ok", "New York", "New"]


def test_worked_values():
    gold = [labelled("to [New York](city) [now](time)", "go"), labelled("hi", "greet")]
    predicted = [labelled("to [New](city) York [now](time)", "go"), labelled("hi", "greet")]

    assert score(gold, predicted) == {
        "intent_accuracy": 1.0,
        "intent_macro_f1": 1.0,
        "intent_f1": 1.0,
        "slot_f1": 0.5,
        "slot_token_f1": 0.8,
        "frame_accuracy": 0.5,
    }


def test_a_task_that_was_not_learnt_has_no_score():
    scores = score([labelled("to [Oslo](city)", "go")], [Utterance("1", "to Oslo", "go")])

    assert scores == {name: 1.0 if name.startswith("intent") else None for name in METRICS}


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
