import numpy as np
import pandas as pd
import pytest

from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.evaluation.savings import label_savings
from viraal_pipeline.project.console import comparison

RANDOM = [0.5, 0.6, 0.7, 0.8]


def results(random, arm, words_a_row=10):
    """Each curve is a list of intent accuracies at 100, 200, ... labels, for each seed."""
    about = {"corpus": "c", "recipe": "fast", "task": "intent", "loss": "vat", "initial": "100"}
    rows = [
        about
        | dict.fromkeys(METRICS)
        | {"strategy": strategy, "seed": seed, "round": round_, "intent_accuracy": score}
        | {"n_labelled": 100 + 100 * round_, "n_words": 1000 + 100 * words * round_}
        for strategy, curves, words in (("random", random, 10), ("margin", arm, words_a_row))
        for seed, curve in enumerate(curves)
        for round_, score in enumerate(curve)
    ]
    return pd.DataFrame(rows)


def savings(table, **targets):
    return label_savings(table, targets).set_index("unit")


def test_a_saving_in_utterances_can_be_a_loss_in_words(capsys):
    table = results([RANDOM] * 3, [[0.5, 0.7, 0.9, 0.95]] * 3, words_a_row=30)

    found = savings(table)

    assert found["target"].tolist() == pytest.approx([0.8, 0.8])
    assert found[["needed", "random_needed"]].to_numpy().tolist() == [[250, 400], [5500, 4000]]
    assert found["saving"].tolist() == pytest.approx([0.375, -0.375])
    assert found["verdict"].tolist() == ["saves", "costs more"]
    print(comparison(None, label_savings(table, {})))
    assert "intent_accuracy 80.0" in capsys.readouterr().out


def test_the_score_can_be_one_that_random_passes_on_its_way():
    table = results([RANDOM] * 3, [[0.5, 0.7]] * 3)

    found = label_savings(table, {}, control_ends=300).iloc[0]

    assert list(found[["target", "needed", "random_needed"]]) == pytest.approx([0.7, 200, 300])


@pytest.mark.parametrize(
    ("arm", "target", "verdict"),
    [
        ([[0.5, 0.7, 0.8, 0.9]] * 3, 0.85, "only this arm reaches the score"),
        ([[0.5, 0.5, 0.6, 0.7]] * 3, 0.75, "only random reaches the score"),
        ([[0.5, 0.7, 0.8, 0.9]] * 3, 0.95, "neither reaches the score"),
        ([[0.5, 0.7, 0.8, 0.9]] * 3, 0.4, "both start above the score"),
        ([[0.5, 0.7, 0.8, 0.9]] * 2, 0.75, "an interval needs 3 seeds"),
        ([[0.5, 0.7, 0.8, 0.9]] * 2 + [[0.5, 0.5, 0.6, 0.7]], 0.75, "no clear saving"),
    ],
)
def test_it_says_what_cannot_be_told(arm, target, verdict, capsys):
    table = results([RANDOM] * len(arm), arm)

    print(comparison(None, label_savings(table, {"intent_accuracy": target})))

    printed = capsys.readouterr().out
    assert printed.count(verdict) == 2 and "nan" not in printed and "inf" not in printed


def test_a_failed_trial_takes_its_seed_out_of_both_arms():
    table = results([RANDOM] * 3 + [[0.1] * 4], [[0.5, 0.7, 0.9, 0.95]] * 3 + [[0.1]])

    assert savings(table).loc["utterances", ["n_seeds", "needed"]].tolist() == [3, 250]


def test_without_a_control_or_a_curve_there_is_no_row():
    assert savings(results([], [RANDOM])).empty
    assert savings(results([[0.5]], [[0.5]])).empty


def test_over_three_seeds_the_interval_holds_about_as_often_as_it_claims():
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        luck = rng.normal(0, 0.01, (3, 1))  # a seed's initial set helps both arms
        random = luck + rng.normal(RANDOM, 0.01, (3, 4))
        arm = luck + rng.normal([0.5, 0.7, 0.9, 1.1], 0.01, (3, 4))
        row = savings(results(random, arm), intent_accuracy=0.75).loc["utterances"]
        covered.append(row["saving_low"] <= 1 - 225 / 350 <= row["saving_high"])

    assert 0.9 <= np.mean(covered) <= 0.99
