import os
import re
import shutil
import signal
import sys
from threading import Thread

import click
import psutil
import pytest

from tests.support import as_params, free_port, wait_until
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.experiments.jobs import Predict, Query, Train

OFTEN = {"checkpoint_seconds": 0.001}
QUICK = {"model": {"fast": {"steps": 2}}, "compute": {"workers": 1}}


@pytest.fixture
def workspace(workspace, finished):
    """With its texts encoded, which spares each new process the import of transformers."""
    features = "data/04_feature/cache/features"
    shutil.copytree(finished[0].root / features, workspace.root / features)
    return workspace


def stamps(workspace):
    return {path: path.stat().st_mtime_ns for path in workspace.cached()}


@pytest.mark.usefixtures("undrawn")
def test_a_run_stopped_again_and_again_ends_as_an_unbroken_one(
    workspace, small_corpus, grid, agrees_with_the_grid
):
    def statuses():
        return {run.info.status for run in workspace.runs()}

    experiment = grid | {"losses": "vat", "save_model": False}
    groups = {"corpus": small_corpus, "experiment": experiment, "compute": OFTEN | {"workers": 2}}
    results = workspace.root / "data/08_reporting/results.csv"  # cheaper to poll than MLflow
    stops = [
        (lambda: workspace.cached("checkpoints"), signal.SIGKILL, None),
        (lambda: len(workspace.cached()) > max(2, len(done)), signal.SIGINT, 1),
        (lambda: len(workspace.cached()) > max(10, len(done)), signal.SIGTERM, 143),
        (results.exists, signal.SIGKILL, None),  # while it logs its scores
    ]
    done = {}
    for moment, stop, status in stops:
        with workspace.serving("kedro", "run", "--params", as_params(**groups)) as run:
            wait_until(lambda moment=moment: moment() or run.poll() is not None)
            workers = psutil.Process(run.pid).children(True) if run.poll() is None else []
            if status:
                os.killpg(run.pid, stop)  # its workers too, as a terminal or SLURM does
                assert run.wait() == status and statuses() == {"KILLED"}
            else:
                run.kill()  # the driver alone: its workers must leave by themselves
            wait_until(lambda workers=workers: not any(map(is_alive, workers)), 60)
        done = stamps(workspace) | done
        groups["compute"]["checkpoint_seconds"] = 0.1  # one at each step is slow

    workspace.run("active_learning", **groups)

    assert agrees_with_the_grid(workspace)
    assert done.items() <= stamps(workspace).items()
    trials = [r.info.run_name for r in workspace.runs() if "mlflow.parentRunId" in r.data.tags]
    assert statuses() == {"FINISHED", "KILLED"}
    assert len(trials) == len(set(trials)) == 4


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Failing(Train):
    def run(self, *arguments):
        raise RuntimeError("out of luck")


class Dying(Train):
    def run(self, *arguments):
        os.kill(os.getpid(), signal.SIGKILL)


def test_trials_that_fail_or_die_are_named_and_lose_no_other(workspace, small_corpus, grid):
    def train(recipe, training, *arguments):
        doomed = {("ce", 1, 40): Failing, ("vat", 0, 40): Dying}
        job = doomed.get((training.loss, training.seed, len(training.examples)), Train)
        return job(recipe, training, *arguments)

    groups = {"corpus": small_corpus, "experiment": grid | {"strategies": "entropy"}} | QUICK
    with pytest.MonkeyPatch.context() as patch, pytest.raises(click.ClickException) as failure:
        patch.setattr("viraal_pipeline.experiments.lab.Train", train)
        workspace.run("active_learning", **groups)

    assert re.search("joint ce entropy 20 seed 1, round 1: .*out of luck", failure.value.message)
    assert re.search("joint vat entropy 20 seed 0, round 1: .*process died", failure.value.message)
    assert failure.value.exit_code == 1
    assert len(workspace.table("08_reporting/results.csv")) == 8
    with pytest.raises(click.ClickException, match="seed 1, round 1"):
        workspace.run("evaluation", **groups)

    workspace.run("active_learning", **groups)

    assert len(workspace.table("08_reporting/results.csv")) == 12
    trials = [r.info.run_name for r in workspace.runs() if "mlflow.parentRunId" in r.data.tags]
    assert len(trials) == len(set(trials)) == 4


class Quitting(Query):
    def run(self, *arguments):
        sys.exit()


class Unscorable(Predict):
    def run(self, *arguments):
        raise MemoryError("too large")


def test_a_query_that_exits_and_a_scoring_that_fails_lose_no_other_trial(
    workspace, small_corpus, grid, monkeypatch
):
    def query(*arguments):
        job = Query(*arguments)
        return Quitting(*arguments) if job.seed[0] == 1 else job

    def predict(key, data_key):
        doomed = workspace.table("06_models/models.csv").query("seed == 2 and round == 0")
        return (Unscorable if key in set(doomed["model_key"]) else Predict)(key, data_key)

    def children():
        runs = (run for run in workspace.runs() if "mlflow.parentRunId" in run.data.tags)
        return sorted((r.info.run_name, r.info.status, "slot_f1" in r.data.metrics) for r in runs)

    arm = {"losses": "ce", "strategies": "entropy", "rounds": 1, "n_seeds": 3}
    groups = {"corpus": small_corpus, "experiment": grid | arm} | QUICK
    monkeypatch.setattr("viraal_pipeline.experiments.lab.Query", query)
    monkeypatch.setattr("viraal_pipeline.experiments.lab.Predict", predict)

    with pytest.raises(click.ClickException, match="2 trials failed") as failure:
        workspace.run("active_learning", **groups)

    results = workspace.table("08_reporting/results.csv")
    assert "entropy 20 seed 1, round 0: SystemExit" in failure.value.message
    assert "entropy 20 seed 2, round 0: scoring failed: MemoryError" in failure.value.message
    assert results[["seed", "round"]].to_numpy().tolist() == [[0, 0], [0, 1], [1, 0], [2, 1]]
    assert children() == [
        (f"s{seed} ce entropy 20 joint", "FAILED" if seed else "FINISHED", not seed)
        for seed in range(3)
    ]
    assert workspace.newest("08_reporting/learning_curves.png")


@pytest.mark.usefixtures("undrawn")
def test_a_dask_cluster_that_loses_a_worker_gives_the_same(
    workspace, make_workspace, small_corpus, grid, agrees_with_the_grid
):
    import distributed

    elsewhere, port = make_workspace(), free_port()
    address = f"tcp://127.0.0.1:{port}"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, *loopback, "--nthreads", 1, "--no-nanny", "--local-directory"]
    compute = {"scheduler": address, "checkpoint_seconds": 0.02, "device": "auto"}
    experiment = grid | {"losses": "vat", "save_model": False}

    def kill_part_way_through_a_training(doomed):
        wait_until(lambda: len(workspace.cached()) > 1)
        wait_until(lambda: list((elsewhere.root / "a").rglob("[!.]*.safetensors")), 60)
        doomed.kill()

    with (
        distributed.LocalCluster(
            n_workers=0, host="127.0.0.1", scheduler_port=port, dashboard_address="127.0.0.1:0"
        ),
        elsewhere.serving("dask", *worker, "a") as doomed,
        elsewhere.serving("dask", *worker, "b"),
        distributed.Client(address, timeout=120, set_as_default=False) as client,
    ):
        client.wait_for_workers(2, timeout=120)
        Thread(target=kill_part_way_through_a_training, args=[doomed], daemon=True).start()
        workspace.run(
            "active_learning", corpus=small_corpus, experiment=experiment, compute=compute
        )

        assert len(client.nthreads()) == 1
    assert agrees_with_the_grid(workspace)
    assert not workspace.cached("checkpoints") and not elsewhere.cached()
    assert not list((elsewhere.root / "b").rglob("[!.]*.safetensors"))


def test_a_scheduler_that_is_down_is_named(workspace, small_corpus):
    import dask

    compute = {"scheduler": f"tcp://127.0.0.1:{free_port()}"}

    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        pytest.raises(InputError, match=r"compute\.scheduler: cannot reach"),
    ):
        workspace.run("active_learning", corpus=small_corpus, compute=compute)
