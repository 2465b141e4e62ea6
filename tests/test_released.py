"""What earlier releases stored must open. Add to tests/released; never change what is there."""

import json
import shutil
from contextlib import chdir, closing
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tests.support import RELEASED, Workspace, labelled
from viraal_pipeline import load_model, read_corpus
from viraal_pipeline.commands import main
from viraal_pipeline.corpus.formats import ReadOptions, write_corpus
from viraal_pipeline.labelling.exchange.folders import HandedIn, Pool, read_labels
from viraal_pipeline.labelling.exchange.intake import take_answers
from viraal_pipeline.labelling.store.database import LabelStore, connect
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import now
from viraal_pipeline.labelling.store.scheme import Scheme

V1 = RELEASED / "v1"
PROJECT = RELEASED / "v1_project"


@pytest.mark.parametrize("name", ["fast_model", "paper_model", "calibrated_model"])
def test_a_model_answers_as_it_did(name):
    expected = json.loads((V1 / f"{name}_answers.json").read_bytes())

    answers = load_model(V1 / name).predict([answer["text"] for answer in expected])

    for answer in expected:
        answer["confidence"] = pytest.approx(answer["confidence"], rel=0.02)
        answer["intents"] = [answer["intent"]] if answer["intent"] else []
    assert all(0 <= answer.pop("in_scope") <= 1 for answer in answers)
    assert answers == expected


def test_a_model_of_format_3_answers_as_it_did():
    expected = json.loads((RELEASED / "v3/fast_model_answers.json").read_bytes())

    answers = load_model(RELEASED / "v3/fast_model").predict(each["text"] for each in expected)

    for answer in expected:
        answer |= {key: pytest.approx(answer[key], rel=0.02) for key in ("confidence", "in_scope")}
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


@pytest.fixture
def workspace(tmp_path, tiny_encoder, make_workspace):
    """With the catalog and the parameters that the release's `viraal init` wrote."""
    root = shutil.copytree(RELEASED / "v1_workspace", tmp_path / "workspace")
    for folder in ("conf/local", "data/01_raw/pool", "data/01_raw/labels"):
        (root / folder).mkdir(parents=True)
    shutil.copy(make_workspace().root / "mlflow.db", root)  # its tables take seconds to make
    return Workspace(root, tiny_encoder)


@pytest.fixture
def old_project(workspace):
    """Half way through its second batch, with its sheets where the release left them.

    The first batch asked for intents alone. Anna corrected two rows, and one of them back; Ben
    agreed with two and disputed two, of which a review skipped one. An old copy of Anna's sheet
    lies beside it, and `old labels.csv` was once read half copied. The labels are the demo's own.
    """
    places = {
        "labels": "data/01_raw/labels",
        "pool": "data/01_raw/pool",
        "to_label": "data/07_model_output/to_label",
        "to_review": "data/07_model_output/to_review",
    }
    for folder, place in places.items():
        shutil.copytree(PROJECT / folder, workspace.root / place, dirs_exist_ok=True)
    shutil.copy(PROJECT / "label_scheme.yml", workspace.root / "conf/base")
    store = workspace.root / "data/03_primary/labels.sqlite"
    store.parent.mkdir(exist_ok=True)
    return shutil.copyfile(PROJECT / "labels.sqlite", store)


def exported(store):
    before, target = store.read_bytes(), store.with_name("export.jsonl")
    CliRunner().invoke(main, ["convert", str(store), str(target)])
    assert store.read_bytes() == before
    return read_corpus(target)


def test_a_half_finished_project_keeps_its_labels_and_hears_no_old_news(workspace, old_project):
    stood = read_corpus(PROJECT / "labels.jsonl")
    stood[:6] = [replace(row, slots=None) for row in stood[:6]]  # those of the first batch
    assert exported(old_project) == stood
    settings = {"labelling": {"query_size": 0, "review_size": 0}, "model": {"fast": {"steps": 2}}}

    printed = workspace.run("label_round", **settings)

    assert "Took in" not in printed and "2 open rows in data/01_raw/labels/batch_002.csv" in printed
    # Anna skipped this one, and her old copy could as well be somebody's agreement.
    _, _, added = Pool(workspace.root / "data/07_model_output/to_review", ReadOptions())
    assert added.startswith("I want to send")
    backup = shutil.copy(old_project, workspace.root.parent / f"{workspace.root.name}.sqlite")
    assert exported(backup) == [row for row in stood if row.text != "book a t"]
    assert "Nothing new" in workspace.run("label_round", **settings)


def test_both_pipelines_and_forget_run_in_the_releases_workspace(workspace, old_project, demo):
    root, data, store = workspace.root, workspace.root / "data", LabelStore(old_project)
    text = read_corpus(PROJECT / "labels.jsonl")[-1].text
    write_corpus([*demo[1000:1040], labelled(text, "other")], data / "01_raw/demo/train.jsonl")
    write_corpus(demo[1040:1060], data / "01_raw/demo/test.jsonl")
    sheet = data / "01_raw/labels/batch_002.csv"
    sheet.write_bytes(sheet.read_bytes().replace(b",,\r\n", b",skip,\r\n"))
    (root / "erase.txt").write_text(text)
    n_rounds, quick = len(store.rounds()), {"model": {"fast": {"steps": 2}}}
    arm = {"losses": "vat", "strategies": "entropy", "initial": 10, "rounds": 1, "n_seeds": 1}

    def holders():
        written = (path for path in data.glob("0[2-9]*/**/*") if path.is_file())
        return {path.name for path in written if text.encode() in path.read_bytes()}

    printed = workspace.run("label_round", labelling={"query_size": 5, "format": "csv"}, **quick)
    workspace.run("active_learning", experiment=arm, compute={"workers": 1}, **quick)

    assert "5 open rows in data/07_model_output/to_label/batch_003.csv" in printed
    assert (len(store.rounds()), len(store.batches())) == (n_rounds + 1, 3)
    assert workspace.table("08_reporting/results.csv")["n_labelled"].tolist() == [10, 20]
    for name in ("model", "experiment_model"):
        assert load_model(data / "06_models" / name).predict([text])[0]["intent"]
    assert {run.info.status for run in workspace.runs()} == {"FINISHED"}
    assert holders() >= {"labels.sqlite", "pool.jsonl"}

    with chdir(root):
        assert CliRunner().invoke(main, ["forget", "erase.txt"]).exit_code == 0
    workspace.run("label_round", labelling={"query_size": 0}, **quick)

    assert holders() == set() and len(store.rounds()) == n_rounds + 2
    for kept in (RELEASED / "v1_workspace/conf/base").glob("[cp]*"):
        assert (root / "conf/base" / kept.name).read_bytes() == kept.read_bytes()


def test_an_agreement_that_the_release_dropped_is_found_again(workspace, old_project):
    folder, store = workspace.root / "data/01_raw/labels", LabelStore(old_project)
    (folder / "anna (1).csv").unlink()

    def take_in():
        return take_answers(store, Scheme(), read_labels(folder, ReadOptions()), HandedIn(folder))

    assert take_in().n_new == 0
    anna = folder / "anna.csv"
    anna.write_text(anna.read_text().replace(",x,", ",skip,", 1))
    intake = take_in()

    assert (intake.n_new, intake.n_withdrawn) == (1, 0)
    assert [a.source for a in intake.ledger.standing("8d6ba072672e4a94")] == ["ben.csv"]


def test_a_label_that_the_release_lost_to_anothers_skip_goes_to_review(workspace, old_project):
    folder, key = workspace.root / "data/01_raw/labels", "8d6ba072672e4a94"
    (folder / "anna (1).csv").unlink()
    anna = folder / "anna.csv"
    anna.write_text(anna.read_text().replace(",x,", ",skip,", 1))
    with closing(connect(old_project)) as db:  # as the release stored her skip
        db.execute(
            "INSERT INTO answers SELECT NULL, key, id, text, NULL, NULL, NULL, annotator, source, "
            "place, NULL, ? FROM answers WHERE key = ? AND source = 'anna.csv' LIMIT 1",
            [now(), key],
        )

    handed_in = read_labels(folder, ReadOptions())
    ledger = take_answers(LabelStore(old_project), Scheme(), handed_in, HandedIn(folder)).ledger

    assert key not in ledger.labels
    assert [answer.source for answer in ledger.waiting(key)] == ["ben.csv"]


def test_mended_slots_call_for_a_training(old_project):
    store = LabelStore(old_project)
    as_released = [store.progress()["answers"], 0, {}, {}]

    assert Ledger(store, Scheme()).state != as_released


def test_an_upgrade_that_fails_leaves_the_old_store(old_project):
    def answers():
        raise OSError
        yield

    with pytest.raises(OSError):
        LabelStore(old_project).add_answers(answers())

    assert old_project.read_bytes() == (PROJECT / "labels.sqlite").read_bytes()
