"""What earlier releases stored must open. Add to tests/released; never change what is there."""

import json
import shutil

import pytest
from click.testing import CliRunner

from tests.support import RELEASED
from viraal_pipeline import load_model, read_corpus
from viraal_pipeline.commands import main
from viraal_pipeline.corpus.formats import write_corpus

V1 = RELEASED / "v1"


@pytest.mark.parametrize("name", ["fast_model", "paper_model", "calibrated_model"])
def test_a_model_answers_as_it_did(name):
    expected = json.loads((V1 / f"{name}_answers.json").read_bytes())

    answers = load_model(V1 / name).predict([answer["text"] for answer in expected])

    for answer in expected:
        answer["confidence"] = pytest.approx(answer["confidence"], rel=0.02)
    assert answers == expected


def test_a_label_store_opens_whole_and_its_rounds_go_on(workspace, demo):
    data = workspace.root / "data"
    (data / "03_primary").mkdir()
    store = shutil.copy(V1 / "labels.sqlite", data / "03_primary")
    shutil.copytree(V1 / "rounds", data / "06_models/rounds")
    CliRunner().invoke(main, ["convert", str(store), str(data / "export.jsonl")])
    assert read_corpus(data / "export.jsonl") == read_corpus(V1 / "labels.jsonl")
    write_corpus(demo[1000:1020], data / "01_raw/labels/more.jsonl")

    printed = workspace.run(
        "label_round",
        labelling={"query_size": 0, "review_size": 0},
        model={"encoder": str(V1 / "fast_model/encoder")},
    )

    assert "So far 59 texts are labelled for training, 10 are held out" in printed
    (run,) = workspace.runs()
    curve = workspace.mlflow.get_metric_history(run.info.run_id, "intent_accuracy")
    assert sorted(point.step for point in curve) == [39, 59]
