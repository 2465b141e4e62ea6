"""MLflow: a parent run for each `kedro run`, and a child run for each trial."""

import atexit
import logging
import os
import socket
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
from filelock import FileLock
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
_TRIAL = "viraal.trial"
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
        tags = {_PROCESS: _process_name(os.getpid())}
        self._parent = self._client.create_run(
            self._experiment, tags=tags, run_name=name
        ).info.run_id
        atexit.register(self.end, "KILLED")  # Kedro calls no hook on Ctrl-C
        self._client.log_batch(self._parent, params=list(_params(parameters)))

    def end(self, status: str) -> None:
        atexit.unregister(self.end)
        self._client.set_terminated(self._parent, status)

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
        """A trial that an earlier run logged moves under this one, so none is there twice."""
        for corpus_hash in results["corpus_hash"].head(1):
            self._client.log_param(self._parent, "corpus_hash", corpus_hash)
        logged = {
            run.data.tags.get(_TRIAL): run.info.run_id
            for run in self._runs([self._experiment], "attributes.status = 'FINISHED'")
        }
        curves = dict(list(losses.groupby("trial")))
        for trial, rounds in results.groupby("trial"):
            first = rounds.iloc[0]
            key = digest(first["name"], first["corpus_hash"], list(rounds["model_key"]))
            if key in logged:
                self._client.set_tag(logged[key], _PARENT, self._parent)
                continue
            tags = {_PARENT: self._parent, _TRIAL: key, _PROCESS: _process_name(os.getpid())}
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
        """A killed process cannot end its runs, so the next one on its machine does."""
        experiments = self._client.search_experiments(filter_string="name LIKE 'viraal-%'")
        ids = [experiment.experiment_id for experiment in experiments]
        for run in self._runs(ids, "attributes.status = 'RUNNING'"):
            process = run.data.tags.get(_PROCESS, "")
            host, _, pid = process.rpartition(" since ")[0].rpartition(" pid ")
            if host == socket.gethostname() and process != _process_name(int(pid)):
                self._client.set_terminated(run.info.run_id, "KILLED")
                if _TRIAL in run.data.tags:  # half logged; it will be logged again
                    self._client.delete_run(run.info.run_id)

    def _runs(self, experiments: list[str], condition: str) -> list[Run]:
        page = self._client.search_runs(experiments, condition)
        runs = list(page)
        while page.token:
            page = self._client.search_runs(experiments, condition, page_token=page.token)
            runs += page
        return runs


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
