import nturl2path
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import PureWindowsPath

import pandas as pd
import pytest
from mlflow import MlflowClient

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.corpus.formats import write_corpus
from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.tracking.relocation import artifacts_uri
from viraal_pipeline.tracking.store import TrackingStore
from viraal_pipeline.tracking.tracker import Tracker
from viraal_pipeline.training.recipes import ModelSettings

ON_ANOTHER_HOST = """
import pathlib, socket, sys
from viraal_pipeline.tracking.tracker import Tracker

socket.gethostname = lambda: "another-container"
Tracker(pathlib.Path(sys.argv[1]), "demo").start("elsewhere", {})
print(flush=True)
input()
"""


def log_trial(workspace, models):
    """One run of one trial, with a round for each letter of `models`."""
    text = ["corpus", "corpus_hash", "features", "task", "loss", "strategy", "initial_strategy"]
    results = pd.DataFrame({"model_key": map(digest, models), "round": range(len(models))}).assign(
        **dict.fromkeys(text, "x"),
        **dict.fromkeys([*METRICS, "train_seconds", "trial", "seed", "initial"], 1),
        name="trial",
        recipe="fast",
        n_labelled=lambda table: 20 + 20 * table["round"],
    )
    tracker = Tracker(workspace.root, "demo")
    tracker.start(models, {})
    try:
        tracker.log_trials(results, pd.DataFrame(columns=["trial"]), ModelSettings())
    finally:
        tracker.end("FINISHED")


def children(workspace):
    """The name of each one's parent, and its last round."""
    names = {run.info.run_id: run.info.run_name for run in workspace.runs()}
    return sorted(
        (names[run.data.tags["mlflow.parentRunId"]], run.data.params["last.round"])
        for run in workspace.runs()
        if "mlflow.parentRunId" in run.data.tags
    )


def test_a_trial_run_for_more_or_fewer_rounds_is_there_once(workspace):
    log_trial(workspace, "ab")
    log_trial(workspace, "abc")
    assert children(workspace) == [("abc", "2")]

    log_trial(workspace, "a")
    assert children(workspace) == [("a", "2")]

    log_trial(workspace, "ax")  # other labels, so another trial
    assert children(workspace) == [("a", "2"), ("ax", "1")]


def test_an_exit_while_a_trial_is_logged_leaves_no_half_of_it(workspace, monkeypatch):
    def exit_at_scores(client, run_id, metrics=(), params=()):
        if metrics:
            sys.exit(143)

    monkeypatch.setattr(MlflowClient, "log_batch", exit_at_scores)
    with pytest.raises(SystemExit):
        log_trial(workspace, "a")

    assert [run.info.run_name for run in workspace.runs()] == ["a"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_run_under_another_hostname_is_closed_once_it_is_dead_and_not_before(workspace):
    def status_after_another_run():
        log_trial(workspace, "a")
        return next(r.info.status for r in workspace.runs() if r.info.run_name == "elsewhere")

    command = [sys.executable, "-c", ON_ANOTHER_HOST, workspace.root]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        assert status_after_another_run() == "RUNNING"
        other.kill()

    assert status_after_another_run() == "KILLED"
    assert not list(workspace.root.glob("mlflow.db.*.lock"))


def log_comparison(project):
    tracker = Tracker(project, "demo")
    tracker.start("run", {})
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
            Tracker(project, "demo")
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
    assert [run.info.status for run in workspace.runs()] == ["FAILED"]

    execute(workspace, "DROP TRIGGER t")
    workspace.run("low_data", corpus=corpus, experiment=experiment)
    assert children(workspace) == [("low_data", "0")]
