import json
import nturl2path
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import PureWindowsPath

import pandas as pd
import pytest
from mlflow import MlflowClient
from mlflow.entities import ViewType

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.experiments import news
from viraal_pipeline.learning.recipes import ModelSettings
from viraal_pipeline.tracking.relocation import artifacts_uri
from viraal_pipeline.tracking.store import TrackingStore
from viraal_pipeline.tracking.tracker import Tracker
from viraal_pipeline.tracking.trials import TrialRuns

CLAIM = """
import json, pathlib, socket, sys
from viraal_pipeline.tracking.store import TrackingStore

socket.gethostname = lambda: sys.argv[2]
tags, lock = TrackingStore(pathlib.Path(sys.argv[1])).claim()
print(json.dumps(tags), flush=True)
input()
"""


@contextmanager
def grid_of_one(workspace, models, status="FINISHED"):
    """A run of one trial, with a round for each letter of `models`."""
    text = ["corpus", "corpus_hash", "task", "loss", "strategy", "initial", "initial_strategy"]
    trial = dict.fromkeys(text, "x") | {"trial": 0, "seed": 1, "recipe": "fast"}
    trained = [
        news.TrainedModel(0, n, 20 + 20 * n, digest(model), "x", 1.0, [("ce", 5, n / 10)])
        for n, model in enumerate(models)
    ]
    tracker = Tracker(workspace.root, "demo", models, {})
    try:
        table = pd.DataFrame([trial | {"rounds": len(models) - 1}])
        yield TrialRuns(tracker, table, ModelSettings()), trained
    finally:
        tracker.end(status)


def log_trial(workspace, models):
    """As `evaluation` alone does, which hears of no training."""
    with grid_of_one(workspace, models) as (runs, trained):
        results = pd.DataFrame(trained).assign(**dict.fromkeys(METRICS, 1))
        losses = [(0, model.round, *point) for model in trained for point in model.losses]
        columns = ["trial", "round", "loss", "step", "value"]
        runs.log_scores(results, pd.DataFrame(losses, columns=columns), set())


def children(workspace, metric="slot_f1"):
    """The name of each one's parent, its status, and the steps of this metric."""
    client, runs = workspace.mlflow, workspace.runs()
    names = {run.info.run_id: run.info.run_name for run in runs}
    assert not client.search_runs([runs[0].info.experiment_id], "", ViewType.DELETED_ONLY)
    return sorted(
        (
            names[run.data.tags["mlflow.parentRunId"]],
            run.info.status,
            sorted(point.step for point in client.get_metric_history(run.info.run_id, metric)),
        )
        for run in runs
        if "mlflow.parentRunId" in run.data.tags
    )


def test_a_trial_run_for_more_or_fewer_rounds_is_there_once_and_keeps_its_parent(workspace):
    log_trial(workspace, "ab")
    log_trial(workspace, "abc")
    assert children(workspace) == [("ab", "FINISHED", [20, 40, 60])]

    log_trial(workspace, "a")
    assert children(workspace) == [("ab", "FINISHED", [20, 40, 60])]

    log_trial(workspace, "ax")  # other labels, so another trial
    assert children(workspace) == [("ab", "FINISHED", [20, 40, 60]), ("ax", "FINISHED", [20, 40])]
    assert children(workspace, "training_loss/ce_round_0") == [
        (parent, "FINISHED", [5]) for parent in ("ab", "ax")
    ]


def test_a_trial_grows_with_each_model_and_goes_on_after_a_stop(workspace):
    with grid_of_one(workspace, "abcd", "KILLED") as (runs, trained):
        runs.log_model(trained[0])
        assert children(workspace, "train_seconds") == [("abcd", "RUNNING", [20])]
    assert children(workspace, "train_seconds") == [("abcd", "KILLED", [20])]

    with grid_of_one(workspace, "abcd") as (runs, trained):
        for round_ in (0, 2, 1, 1):
            runs.log_model(trained[round_])
        assert children(workspace, "train_seconds") == [("abcd", "RUNNING", [20, 40, 60])]
        runs.log_model(trained[3])
        assert children(workspace) == [("abcd", "FINISHED", [])]


def test_a_trial_that_an_exit_left_half_logged_is_completed(workspace, monkeypatch):
    def exit_at_scores(client, run_id, metrics=(), params=(), tags=()):
        if metrics:
            sys.exit(143)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(MlflowClient, "log_batch", exit_at_scores)
        log_trial(workspace, "a")

    assert "RUNNING" not in {run.info.status for run in workspace.runs()}
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    log_trial(workspace, "a")
    assert children(workspace) == [("a", "FINISHED", [20])]


@pytest.mark.parametrize("on_a_server", [False, True])
def test_a_run_is_closed_once_it_is_dead_and_not_before(workspace, monkeypatch, on_a_server):
    """In the workspace, under any hostname."""

    def status_after_another_run():
        log_trial(workspace, "a")
        return next(r.info.status for r in workspace.runs() if r.info.run_name == "elsewhere")

    if on_a_server:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", workspace.mlflow.tracking_uri)
    host = socket.gethostname() if on_a_server else "another-container"
    command = [sys.executable, "-c", CLAIM, workspace.root, host]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        client, tags = workspace.mlflow, json.loads(other.stdout.readline())
        experiment = TrackingStore(workspace.root).experiment(client, "demo")
        client.create_run(experiment, tags=tags, run_name="elsewhere")
        assert status_after_another_run() == "RUNNING"
        other.kill()

    assert status_after_another_run() == "KILLED"
    assert not list(workspace.root.glob("mlflow.db.*.lock"))


def log_comparison(project):
    tracker = Tracker(project, "demo", "run", {})
    tracker.log_comparison("scores")
    tracker.end("FINISHED")
    return tracker


def execute(workspace, script):
    with closing(sqlite3.connect(workspace.root / "mlflow.db")) as db:
        db.executescript(script)


def test_a_new_database_is_made_whole_or_not_at_all_under_any_path(tmp_path, monkeypatch):
    def full_disk(*arguments):
        raise sqlite3.OperationalError("database or disk is full")

    project = tmp_path / "b%20c q?x a[1] #2 it's"
    project.mkdir()
    monkeypatch.chdir(project)
    with monkeypatch.context() as patch:
        patch.setattr("alembic.op.add_column", full_disk)  # part of the way through its tables
        with pytest.raises(InputError, match=r"mlflow\.db: database or disk is full$"):
            log_comparison(project)
    assert not (project / "mlflow.db").exists()

    log_comparison(project)

    assert list(tmp_path.iterdir()) == [project]
    assert (project / "mlflow.db").is_file()
    assert [path.read_text() for path in project.glob("mlruns/*/*/*.txt")] == ["scores"]


def test_mlflow_takes_a_network_share(workspace):
    share = PureWindowsPath(r"\\server\team\b%20c")
    assert nturl2path.url2pathname(artifacts_uri(share)) == str(share / "mlruns")

    # POSIX reads //tmp/x as /tmp/x, so a folder here can stand for a share.
    location = artifacts_uri(PureWindowsPath(f"/{workspace.root}"))
    client = workspace.mlflow
    run = client.create_run(client.create_experiment("shared", location)).info.run_id
    client.log_text(run, "scores", "a.txt")

    assert (workspace.root / "mlruns" / run / "artifacts/a.txt").read_text() == "scores"


def test_an_experiment_of_the_users_naming_follows_a_move(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "/Teams/it's ours")
    log_comparison(workspace.root)
    moved = shutil.copytree(workspace.root, tmp_path / "moved")

    log_comparison(moved)

    client = TrackingStore(moved).connect()
    assert {each.name for each in client.search_experiments()} == {"Default", "/Teams/it's ours"}
    assert len(list(moved.glob("mlruns/*/*/*.txt"))) == 2


def test_a_servers_link_holds_no_password(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "https://anna:secret@127.0.0.1:8443/mlflow/")

    assert TrackingStore(tmp_path).server == "https://127.0.0.1:8443/mlflow"


@pytest.mark.parametrize(
    ("writes", "statuses"),
    [
        (["INSERT ON runs"], []),
        (["INSERT ON metrics"], ["FAILED"]),
        (["INSERT ON logged_models", "UPDATE ON runs"], ["KILLED"]),
    ],
)
def test_a_failed_write_costs_a_round_one_line_and_leaves_no_run_running(
    workspace, demo, capsys, caplog, writes, statuses
):
    write_corpus(demo[:20], workspace.root / "data/01_raw/labels/first.jsonl")
    settings = {"query_size": 0, "review_size": 0}
    for n, write in enumerate(writes):  # an OperationalError, as from a full disk or a lock
        execute(workspace, f"CREATE TRIGGER t{n} BEFORE {write} BEGIN DELETE FROM gone; END")

    printed = workspace.run("label_round", labelling=settings)

    assert "Model:" in printed
    assert [line for line in capsys.readouterr().err.splitlines() if "MLflow" in line] == [
        f"The round is saved, but MLflow cannot use {workspace.root / 'mlflow.db'}: "
        "no such table: main.gone"
    ]
    assert not [record for record in caplog.records if record.exc_info]

    execute(workspace, "DROP TRIGGER t0; DROP TRIGGER IF EXISTS t1")
    assert "Model:" not in workspace.run("label_round", labelling=settings)  # nothing to redo
    assert [run.info.status for run in workspace.runs()] == statuses
    assert not list(workspace.root.glob("mlflow.db.*.lock"))


def test_an_experiment_logs_on_its_next_run_what_mlflow_failed_to_take(workspace, capsys):
    experiment = {"losses": "ce", "initial": 20, "n_seeds": 1}
    corpus = {"train": "data/01_raw/demo/test.jsonl"}
    execute(workspace, "CREATE TRIGGER t BEFORE INSERT ON metrics BEGIN DELETE FROM gone; END")

    printed = workspace.run("low_data", corpus=corpus, experiment=experiment)

    assert "Test scores" in printed and "Compare:" not in printed
    assert capsys.readouterr().err.count("The results are saved, but MLflow cannot use") == 1
    assert [run.info.status for run in workspace.runs()] == ["FAILED"] * 2

    execute(workspace, "DROP TRIGGER t")
    workspace.run("low_data", corpus=corpus, experiment=experiment)
    assert children(workspace) == [("low_data", "FINISHED", [20])]


def test_a_trial_shows_while_others_train_and_has_no_score_before_the_test_set_is_read(
    workspace, monkeypatch
):
    def watch(runs, model):
        log_model(runs, model)
        seen.append((children(workspace, "train_seconds"), children(workspace)))

    log_model, seen = TrialRuns.log_model, []
    monkeypatch.setattr(TrialRuns, "log_model", watch)
    experiment = {"losses": "ce", "initial": 20, "n_seeds": 2, "save_model": False}
    corpus = {"train": "data/01_raw/demo/test.jsonl"}

    workspace.run("low_data", corpus=corpus, experiment=experiment, compute={"workers": 1})

    trained, unscored = ("low_data", "FINISHED", [20]), ("low_data", "FINISHED", [])
    assert seen[:2] == [([trained] * n, [unscored] * n) for n in (1, 2)]
    assert children(workspace) == [trained] * 2 and not news.listeners
