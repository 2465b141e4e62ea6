import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import binomtest

from tests.support import RELEASED, labelled
from viraal_pipeline import load_model
from viraal_pipeline.commands import main
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation import changes
from viraal_pipeline.evaluation.changes import compare_answers
from viraal_pipeline.models.learnt import Learnt

OLD = RELEASED / "v1/paper_model"


def of_intents(*sides):
    rows = [[Utterance(str(i), f"text {i}", name) for i, name in enumerate(s)] for s in sides]
    return compare_answers(*rows)


def test_intents_get_mcnemars_exact_test_and_labels_holms_correction():
    report = of_intents("a" * 30, "a" * 25 + "b" * 5, "c" * 15 + "a" * 13 + "b" * 2)

    (task,), labels = report["tasks"], {each["label"]: each for each in report["labels"]}
    assert (task["mended"], task["broken"], report["verdict"]) == (3, 15, "worse")
    assert task["p_value"] == pytest.approx(binomtest(3, 18).pvalue)
    expected = {"c": 3 * binomtest(0, 15).pvalue, "a": 2 * task["p_value"], "b": 0.25}
    assert {name: each["p_value"] for name, each in labels.items()} == pytest.approx(expected)
    assert [*report["broken"][0].values()] == ["0", "text 0", "intent", "a", "a", "c"]


def test_equally_good_models_seldom_trip_it():
    rng, names = np.random.default_rng(0), np.array(list("abcd"))
    true = rng.choice(names, 60)

    def answers():
        return np.where(rng.random(60) < 0.6, true, rng.choice(names, 60))

    assert (
        sum(of_intents(true, answers(), answers())["verdict"] == "worse" for _ in range(100)) <= 5
    )


@pytest.mark.parametrize(("n_mended", "verdict"), [(10, "worse"), (40, "better")])
def test_a_lost_intent_fails_a_model_that_is_not_clearly_better(n_mended, verdict):
    true = "r" * 10 + "a" * n_mended

    assert of_intents(true, "r" * 10 + "b" * n_mended, "a" * len(true))["verdict"] == verdict


def test_a_repeated_text_counts_once_and_a_dropped_task_is_broken():
    gold = [labelled(f"to [Oslo](city) {i % 8}", "go") for i in range(40)]

    report = compare_answers(gold, gold, [replace(row, slots=None) for row in gold])

    assert [(each["broken"], each["verdict"]) for each in report["tasks"]] == [
        (0, "no clear change"),
        (8, "worse"),
    ]
    assert report["broken"][0]["old"] == [{"start": 3, "end": 7, "label": "city", "value": "Oslo"}]


def test_the_exit_status_tells_worse_from_no_worse_and_from_bad_input(tmp_path, demo, monkeypatch):
    model = load_model(OLD)
    said = [answer["intent"] for answer in model.predict(row.text for row in demo[:40])]
    gold = [Utterance(row.id, row.text, name) for row, name in zip(demo, said, strict=False)]
    labels = model.network.labels
    model.network.labels = replace(labels, intents=(*labels.intents[1:], labels.intents[0]))
    model.learnt = Learnt.of(row.text for row in gold[:10])
    model.save(broken := tmp_path / "broken")

    def compare(old, new, rows):
        write_corpus(rows, file := tmp_path / "gold.jsonl")
        return CliRunner().invoke(main, ["compare", str(old), str(new), str(file)])

    worse, better = compare(OLD, broken, gold), compare(broken, OLD, gold)

    report = json.loads(worse.stdout)
    assert (worse.exit_code, better.exit_code, compare(OLD, OLD, gold).exit_code) == (1, 0, 0)
    assert (report["n_rows"], report["n_learnt"], len(report["broken"])) == (30, 10, 30)
    assert (report["old"]["intent_accuracy"], report["new"]["intent_accuracy"]) == (1, 0)
    assert "the first 20 of 30" in worse.stderr and better.stderr.endswith("better\n")
    refused = compare(OLD, broken, gold[:10])
    assert refused.exit_code == 2 and "learnt from every row" in refused.stderr
    monkeypatch.setattr(changes, "compare_answers", lambda *rows: 1 / 0)
    assert compare(OLD, OLD, gold).exit_code == 2


def test_judging_answers_imports_no_torch():
    modules = ["commands", "evaluation.exam", "evaluation.changes", "models.learnt"]
    code = "".join(f"import viraal_pipeline.{name}; " for name in modules)

    subprocess.run(
        [sys.executable, "-c", "import sys; " + code + "assert 'torch' not in sys.modules"],
        check=True,
    )
