"""Stub jobs on a real scheduler, with two workers that have a folder each."""

import os
import signal
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass

import dask
import distributed
import pytest

from tests.support import random_features, wait_until
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.experiments.cache import TrialCache
from viraal_pipeline.experiments.cluster import ClusterWorkers
from viraal_pipeline.experiments.jobs import Bench, Job
from viraal_pipeline.experiments.worker import Failure

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@dataclass
class Stub(Job):
    name: str
    seconds: float = 0.05
    model_key = ""

    def identity(self):
        return self.name

    def run(self, bench, model, checkpoint, report):
        if self.name == "exits":
            sys.exit()
        outcome = b"resumed" if checkpoint.exists() else b"started"
        checkpoint.parent.mkdir(exist_ok=True)
        checkpoint.touch()
        deadline = time.monotonic() + self.seconds
        while time.monotonic() < deadline:
            time.sleep(0.01)
            report(0.5)
        if self.name == "kills":
            os.kill(os.getpid(), signal.SIGKILL)
        return outcome


@contextmanager
def cluster(folder, kind, threads):
    """Dask gives up on a job at the first death, since each costs seconds."""
    scheduler = {"cls": distributed.Scheduler, "options": LOOPBACK | {"allowed_failures": 0}}
    workers = {
        name: {
            "cls": kind,
            "options": LOOPBACK | {"nthreads": n, "local_directory": str(folder / name)},
        }
        for name, n in threads.items()
    }
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "5s"}),
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),  # a restart may be slow
        distributed.SpecCluster(workers, scheduler) as running,
    ):
        yield running


@pytest.fixture
def two_workers(tmp_path):
    with cluster(tmp_path, distributed.Worker, {"a": 1, "b": 1}) as running:
        yield running


def driver(running, folder, pool=None):
    bench = Bench(None, pool, None, "cpu", 1)
    return closing(ClusterWorkers(bench, TrialCache(folder), running.scheduler_address))


def outcomes(running, folder, jobs):
    with driver(running, folder) as workers:
        return {job.name: each for job, each in workers.run(jobs) if not isinstance(each, float)}


def test_a_job_that_kills_its_worker_takes_no_other_with_it(tmp_path):
    jobs = [Stub("kills", 0.3), Stub("beside it", 1), Stub("after it"), Stub("exits")]

    with cluster(tmp_path, distributed.Nanny, {"a": 2}) as running:
        ended = outcomes(running, tmp_path, jobs)

    assert "KilledWorker" in ended.pop("kills").cause
    assert "SystemExit" in ended.pop("exits").cause
    assert len(ended) == 2 and not any(isinstance(each, Failure) for each in ended.values())


def test_a_job_goes_back_to_the_worker_that_holds_its_checkpoint(two_workers, tmp_path):
    jobs = [Stub(str(number)) for number in range(9)]
    outcomes(two_workers, tmp_path, jobs)
    assert all(list((tmp_path / name).rglob("*.safetensors")) for name in "ab")

    ended = outcomes(two_workers, tmp_path, [Stub("new"), *reversed(jobs)])

    assert ended == {"new": b"started"} | {job.name: b"resumed" for job in jobs}


def test_two_jobs_run_side_by_side_though_one_worker_holds_the_features(two_workers, tmp_path):
    with driver(two_workers, tmp_path, random_features([10] * 1000, size=1000)) as workers:
        next(workers.run([Stub("one", 90), Stub("other", 90)]))

        wait_until(lambda: all(list((tmp_path / w).rglob("*.safetensors")) for w in "ab"), 20)


def test_a_job_starts_over_elsewhere_when_its_checkpoint_is_lost(two_workers, tmp_path):
    two_workers.scheduler.allowed_failures = 3  # Dask's default
    outcomes(two_workers, tmp_path, [Stub("long")])
    (home,) = (name for name in "ab" if list((tmp_path / name).rglob("*.safetensors")))

    with driver(two_workers, tmp_path) as workers:
        running = workers.run([Stub("long", 3)])
        next(running)
        two_workers.sync(two_workers.workers[home].close, executor_wait=False)

        assert [each for _, each in running if not isinstance(each, float)] == [b"started"]


def test_a_job_stops_when_its_driver_is_gone_and_resumes_for_the_next(two_workers, tmp_path):
    with driver(two_workers, tmp_path) as workers:
        next(workers.run([Stub("long", 90)]))
        wait_until(lambda: list(tmp_path.rglob("*.safetensors")), 30)

    wait_until(lambda: not any(w.state.executing for w in two_workers.workers.values()), 30)

    assert outcomes(two_workers, tmp_path, [Stub("long")]) == {"long": b"resumed"}


def test_a_scheduler_lost_part_way_fails_no_job(two_workers, tmp_path):
    with driver(two_workers, tmp_path) as workers:
        running = workers.run([Stub("long", 3)])
        next(running)
        two_workers.sync(two_workers.scheduler.close)

        with pytest.raises(InputError, match="Lost the Dask scheduler"):
            list(running)


def test_a_later_stage_drops_the_checkpoints_of_stored_jobs_alone(two_workers, tmp_path):
    stored, unstored = Stub("stored"), Stub("unstored")
    with driver(two_workers, tmp_path) as workers:
        list(workers.run([stored, unstored]))
    TrialCache(tmp_path).write(stored.key, b"done")
    with driver(two_workers, tmp_path) as workers:
        list(workers.run([later := Stub("later")]))

    held = {path.stem for path in tmp_path.rglob("viraal-checkpoints/*")}
    assert held == {unstored.key, later.key}
