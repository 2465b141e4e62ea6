"""MLflow: a parent run for each `kedro run`, and a child run for each trial."""

import atexit
import logging
import os
import signal
import socket
import sys
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
from filelock import BaseFileLock, FileLock, Timeout
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run
from mlflow.exceptions import MlflowException

from viraal_pipeline.errors import InputError
from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.hashing import digest
from viraal_pipeline.serving import log_model
from viraal_pipeline.training.recipes import ModelSettings

_PARENT = "mlflow.parentRunId"
_PROCESS = "viraal.process"
_LOCK = "viraal.lock"
_TRIAL = "viraal.trial"
_ROUNDS = "viraal.rounds"
_ARM = [
    "corpus",
    "corpus_hash",
    "recipe",
    "features",
    "task",
    "loss",
    "strategy",
    "initial",
    "seed",
]


class Tracker:
    """Logs from the driver only."""

    def __init__(self, project: Path, subject: str) -> None:
        logging.getLogger("mlflow").setLevel(logging.WARNING)
        uri = os.environ.get("MLFLOW_TRACKING_URI")
        artifacts = None if uri else (project / "mlruns").as_uri()
        name = f"viraal-{subject}"
        self._project, self._has_own_database = project, not uri
        # Two runs that both create the database, or the experiment, would race.
        with FileLock(project / "mlflow.db.lock"):
            try:
                self._client = MlflowClient(uri or f"sqlite:///{project / 'mlflow.db'}")
                experiment = self._client.get_experiment_by_name(name)
            except MlflowException as error:
                where = "MLFLOW_TRACKING_URI" if uri else project / "mlflow.db"
                raise InputError(f"MLflow cannot use {where}: {error.message}") from None
            if experiment is None:
                kind = {"mlflow.experimentKind": "custom_model_development"}  # opens on the runs
                self._experiment = self._client.create_experiment(name, artifacts, kind)
            else:
                self._experiment = experiment.experiment_id
                if experiment.lifecycle_stage == "deleted":
                    self._client.restore_experiment(self._experiment)

    def start(self, name: str, parameters: Mapping[str, Any]) -> None:
        self._close_killed_runs()
        self._owner = {_PROCESS: _process_name(os.getpid()), _LOCK: uuid.uuid4().hex}
        self._lock = self._lock_named(self._owner[_LOCK])
        if self._has_own_database:
            self._lock.acquire()
        self._parent = self._client.create_run(
            self._experiment, tags=self._owner, run_name=name
        ).info.run_id
        atexit.register(self.end, "KILLED")  # Kedro calls no hook on Ctrl-C or sys.exit()
        _swap_sigterm(signal.SIG_DFL, _exit_cleanly)
        self._client.log_batch(self._parent, params=list(_params(parameters)))

    def end(self, status: str) -> None:
        atexit.unregister(self.end)
        cut_short = f"attributes.status = 'RUNNING' AND tags.`{_PARENT}` = '{self._parent}'"
        for child in self._runs([self._experiment], cut_short):
            self._close_killed(child)
        self._client.set_terminated(self._parent, status)
        _discard(self._lock)
        _swap_sigterm(_exit_cleanly, signal.SIG_DFL)

    def log_corpus(self, summary: Mapping[str, Any]) -> None:
        self._client.log_batch(self._parent, params=list(_params({"size": summary["sizes"]})))
        self._client.log_param(self._parent, "corpus_hash", summary["hash"])

    def log_points(self, points: Iterable[tuple[str, Any, int]]) -> None:
        self._client.log_batch(self._parent, _metrics(points))

    def log_files(self, paths: Iterable[Any]) -> None:
        for path in paths:
            self._client.log_artifact(self._parent, str(path))

    def log_model(self, folder: Path) -> str:
        return log_model(self._client, self._experiment, self._parent, folder)

    def log_trials(self, results: pd.DataFrame, losses: pd.DataFrame, model: ModelSettings) -> None:
        """A trial that an earlier run logged moves under this one, so none is there twice.

        Of one trial run for different numbers of rounds, the longest stays.
        """
        for corpus_hash in results["corpus_hash"].head(1):
            self._client.log_param(self._parent, "corpus_hash", corpus_hash)
        finished = self._runs([self._experiment], "attributes.status = 'FINISHED'")
        logged = {run.data.tags.get(_TRIAL): run.info.run_id for run in finished}
        chains = {r.info.run_id: r.data.tags[_ROUNDS] for r in finished if _ROUNDS in r.data.tags}
        curves = dict(list(losses.groupby("trial")))
        for trial, rounds in results.groupby("trial"):
            first = rounds.iloc[0]
            key = digest(first["name"], first["corpus_hash"], list(rounds["model_key"]))
            links = [digest(first["name"], first["corpus_hash"]), *rounds["model_key"]]
            chain = " ".join(link[:8] for link in links)  # a tag's length is limited
            longer = (id_ for id_, other in chains.items() if other.startswith(chain))
            if earlier := logged.get(key) or next(longer, None):
                self._client.set_tag(earlier, _PARENT, self._parent)
                continue
            for shorter in (id_ for id_, other in chains.items() if chain.startswith(other)):
                self._client.delete_run(shorter)
            tags = {_PARENT: self._parent, _TRIAL: key, _ROUNDS: chain, **self._owner}
            run = self._client.create_run(self._experiment, tags=tags, run_name=first["name"])
            points = [
                (metric, row[metric], row["n_labelled"])
                for row in rounds.to_dict("records")
                for metric in (*METRICS, "train_seconds")
            ]
            points += [
                (f"training_loss/{point.loss}_round_{point.round}", point.value, point.step)
                for point in curves.get(trial, losses[:0]).itertuples()
            ]
            settings = {"model": model.recipe(first["recipe"]).model_dump()}
            end = dict(rounds.iloc[-1][["round", "n_labelled", "model_key"]])
            parameters = dict(first[[*_ARM, "initial_strategy"]]) | settings | {"last": end}
            self._client.log_batch(run.info.run_id, _metrics(points), list(_params(parameters)))
            self._client.set_terminated(run.info.run_id)

    def _close_killed_runs(self) -> None:
        """A killed process cannot end its runs, so the next one does."""
        experiments = self._client.search_experiments(filter_string="name LIKE 'viraal-%'")
        ids = [experiment.experiment_id for experiment in experiments]
        for run in self._runs(ids, "attributes.status = 'RUNNING'"):
            # Its status is read again, since it may have ended by itself meanwhile.
            if (
                self._has_lost_its_process(run)
                and self._client.get_run(run.info.run_id).info.status == "RUNNING"
            ):
                self._close_killed(run)

    def _close_killed(self, run: Run) -> None:
        self._client.set_terminated(run.info.run_id, "KILLED")
        if _TRIAL in run.data.tags:  # half logged; it will be logged again
            self._client.delete_run(run.info.run_id)

    def _has_lost_its_process(self, run: Run) -> bool:
        """A lock outlasts a change of hostname, but a server's other users cannot see it."""
        if self._has_own_database and _LOCK in run.data.tags:
            lock = self._lock_named(run.data.tags[_LOCK])
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return False
            _discard(lock)
            return True
        process = run.data.tags.get(_PROCESS, "")
        host, _, pid = process.rpartition(" since ")[0].rpartition(" pid ")
        return host == socket.gethostname() and process != _process_name(int(pid))

    def _lock_named(self, name: str) -> BaseFileLock:
        return FileLock(self._project / f"mlflow.db.{name}.lock", thread_local=False)

    def _runs(self, experiments: list[str], condition: str) -> list[Run]:
        page = self._client.search_runs(experiments, condition)
        runs = list(page)
        while page.token:
            page = self._client.search_runs(experiments, condition, page_token=page.token)
            runs += page
        return runs


def _discard(lock: BaseFileLock) -> None:
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)


def _swap_sigterm(old: Any, new: Any) -> None:
    """Leaves alone a handler of the calling program's own."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if is_main_thread and signal.getsignal(signal.SIGTERM) == old:
        signal.signal(signal.SIGTERM, new)


def _exit_cleanly(number: int, frame: Any) -> None:
    signal.signal(number, signal.SIG_IGN)  # `timeout` sends it twice
    sys.exit(128 + number)


def _process_name(pid: int) -> str:
    """With its start time, since process ids are reused."""
    try:
        process = psutil.Process(pid)
        is_dead = process.status() == psutil.STATUS_ZOMBIE
        started = None if is_dead else round(process.create_time() - psutil.boot_time())
    except psutil.Error:
        started = None
    return f"{socket.gethostname()} pid {pid} since {started}"


def _params(values: Mapping[str, Any], prefix: str = "") -> Iterator[Param]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _params(value, f"{prefix}{key}.")
        elif value is not None:
            yield Param(f"{prefix}{key}", str(value))


def _metrics(points: Iterable[tuple[str, Any, int]]) -> list[Metric]:
    now = int(1000 * time.time())
    return [Metric(name, float(v), now, int(step)) for name, v, step in points if pd.notna(v)]
