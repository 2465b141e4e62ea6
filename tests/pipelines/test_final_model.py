"""The model that an experiment saves, through its node alone."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.datasets.corpora import SourceDataset
from viraal_pipeline.evaluation.confidence import judge
from viraal_pipeline.experiments.jobs import Train
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.learning.compute import Workbench
from viraal_pipeline.learning.model import Model
from viraal_pipeline.models.calibration import fit_calibration
from viraal_pipeline.pipelines.evaluation.nodes import train_for_serving
from viraal_pipeline.pipelines.ingestion.nodes import split_corpus


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def train(tiny_encoder, cache):
    def run(pool, validation=(), tasks=("joint",), listed=None, own=None, **experiment):
        fast = {"steps": 30, "hidden_size": 16, "learning_rate": 0.02, "dropout": 0.1}
        models = train_for_serving(
            pd.DataFrame([{"corpus": "mine", "recipe": "fast", "corpus_hash": ""}]),
            pd.DataFrame({"task": tasks}),
            [row for row in pool if row.is_labelled],
            experiment,
            listed or {},
            Scheme(values=own or {}),
            {"target_precision": 0.8},
            pool=[row.without_labels() for row in pool],
            validation=validation,
            corpus_hash="",
            workbench=Workbench(cache, cache),
            model={"encoder": str(tiny_encoder), "fast": fast},
            compute={"device": "cpu", "workers": 1},
        )
        return next(models, None)

    return run


def same_weights(one, other):
    pairs = zip(*(model.network.weights().values() for model in (one, other)), strict=True)
    return all(np.array_equal(*pair) for pair in pairs)


def counts(model):
    return [model.about[key] for key in ("n_labelled", "n_validation", "n_calibration")]


def test_it_learns_every_label_and_is_calibrated_on_new_validation_rows(train, demo):
    pool, new = demo[:100], demo[100:160]

    model = train(pool, [*new, *pool[:9], replace(demo[160], slots=None)])

    raw = Model(model.recipe, model.network, model.reader, {}).guess(new)
    expected = fit_calibration(*judge(new, raw))
    assert vars(model.calibration) == pytest.approx(vars(expected), rel=1e-3)
    assert counts(model) == [100, 60, 60]
    assert model.learnt.among([row.text for row in demo[:160]]) == [True] * 100 + [False] * 60


def test_with_no_validation_set_it_borrows_the_map_of_a_twin(train, demo, monkeypatch):
    jobs, pool = [], demo[:100]

    def watched(*arguments):
        jobs.append(Train(*arguments))
        return jobs[-1]

    monkeypatch.setattr("viraal_pipeline.experiments.lab.Train", watched)
    monkeypatch.setattr("viraal_pipeline.models.calibration._GAIN_BY_LUCK", 1e-6)

    model = train(pool)

    everything, fewer = ({each.index for each in job.training.examples} for job in jobs)
    hidden = [pool[index] for index in everything - fewer]
    assert (len(everything), len(hidden), counts(model)) == (100, 10, [100, 0, 10])
    assert same_weights(model, train(pool, demo[100:160]))
    assert model.about["threshold"].items() >= {"target": 0.8, "simulated": True}.items()
    on_its_own_rows = fit_calibration(
        *judge(hidden, Model(model.recipe, model.network, model.reader, {}).guess(hidden))
    )
    assert model.calibration.intercept != pytest.approx(on_its_own_rows.intercept, rel=1e-3)


def test_a_files_own_tokens_play_no_part_and_a_second_run_trains_nothing(train, demo, cache):
    def cut_at_spaces(row):
        return replace(row, tokens=tuple(word.span() for word in re.finditer(r"\S+", row.text)))

    plain, tokenised = train(demo[:100], demo[100:160]), list(map(cut_at_spaces, demo[:160]))
    before = {path: path.stat().st_mtime_ns for path in cache.rglob("*.safetensors")}

    model = train(tokenised[:100], tokenised[100:])

    assert any(row.words != cut_at_spaces(row).words for row in demo[:100])
    assert same_weights(model, plain) and model.calibration == plain.calibration
    assert {path: path.stat().st_mtime_ns for path in cache.rglob("*.safetensors")} == before


def test_unlabelled_texts_bring_vat_and_one_task_learns_its_own_labels(train, demo):
    pool = [*demo[:40], *(replace(row, intent=None) for row in demo[40:100])]

    model = train(pool, demo[100:160], tasks=["intent"])

    assert (model.about["loss"], model.about["n_labelled"]) == ("vat", 40)
    assert model.predict(["pay Anna"])[0]["slots"] is None


def test_the_values_of_a_rasa_file_and_of_the_scheme_give_canonical(train, demo, tmp_path):
    write_corpus(demo[:100], file := tmp_path / "nlu.yml")
    payees = [
        row.text[s.start : s.end] for row in demo[:100] for s in row.slots if s.label == "payee"
    ]
    (first, _), (second, _) = Counter(payees).most_common(2)
    with file.open("a") as more:
        more.write(f"- synonym: P1\n  examples: |\n    - {first}\n    - {second}\n")
    corpus = {"train": str(file)}
    listed = split_corpus(SourceDataset(str(tmp_path), corpus=corpus).load(), corpus)[-1]
    own = {"payee": {"P2": [second]}, "of_another_corpus": {"secret": []}}

    model = train(demo[:100], demo[100:160], listed=listed, own=own)

    assert model.values.listed == {"payee": {"P2": [second], "P1": [first]}}
    slots = [s for answer in model.predict([r.text for r in demo[:100]]) for s in answer["slots"]]
    found = {(slot["value"], slot["canonical"]) for slot in slots if "canonical" in slot}
    assert found and found <= {(first, "P1"), (second, "P2")}


def test_none_is_saved_that_cannot_be_calibrated_or_is_not_wanted(train, demo, caplog):
    assert train(demo[:100], save_model=False) is None and not caplog.text
    assert train(demo[:19]) is None and "No model is saved: it takes 20 texts" in caplog.text


class Failing(Train):
    def run(self, *arguments):
        raise MemoryError("too large")


def test_a_failed_training_says_how_to_go_on(train, demo, monkeypatch):
    monkeypatch.setattr("viraal_pipeline.experiments.lab.Train", Failing)

    with pytest.raises(InputError, match=r"(?s)too large.*experiment\.save_model=false"):
        train(demo[:100])
