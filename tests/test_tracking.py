import signal
import subprocess
import sys

import pandas as pd
import pytest
from mlflow import MlflowClient

from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.hashing import digest
from viraal_pipeline.tracking import Tracker
from viraal_pipeline.training.recipes import ModelSettings

ON_ANOTHER_HOST = """
import pathlib, socket, sys
from viraal_pipeline.tracking import Tracker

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
        if run.info.run_name == "trial"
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
