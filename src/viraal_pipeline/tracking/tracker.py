"""MLflow: a parent run for each `kedro run`, and a child run for each trial."""

import atexit
import os
import re
import signal
import sys
import textwrap
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.entities import Metric, Param

from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.evaluation.summary import NO_STRATEGY
from viraal_pipeline.tracking.relocation import OUR_EXPERIMENT, artifacts_uri
from viraal_pipeline.tracking.serving import log_model
from viraal_pipeline.tracking.store import (
    TRIAL,
    UI_PORT,
    TrackingError,
    TrackingStore,
    close_killed,
    search_runs,
)
from viraal_pipeline.training.recipes import ModelSettings

_PARENT = "mlflow.parentRunId"
_DESCRIPTION = "mlflow.note.content"
_LONGEST_TAG = 5000  # what every MLflow server takes
_COMPARISON = "comparison.txt"
_ROUNDS = "viraal.rounds"
_NEW_EXPERIMENT = {
    "mlflow.experimentKind": "custom_model_development",
    _DESCRIPTION: 'Choose "Model training" at the top left, then "Runs".',
}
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
        self.store = store = TrackingStore(project)
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or f"viraal-{subject}"
        with store.briefly():
            self._client = client = store.connect()
            with store.alone():
                experiment = client.get_experiment_by_name(name)
                if experiment is None:
                    artifacts = None if store.elsewhere else artifacts_uri(project)
                    self._experiment = client.create_experiment(name, artifacts, _NEW_EXPERIMENT)
                else:
                    self._experiment = experiment.experiment_id
                    if experiment.lifecycle_stage == "deleted":
                        client.restore_experiment(self._experiment)
                if experiment is None or OUR_EXPERIMENT not in experiment.tags:
                    client.set_experiment_tag(self._experiment, OUR_EXPERIMENT, "true")

    def start(self, name: str, parameters: Mapping[str, Any]) -> None:
        with self.store.briefly():
            self.store.close_killed_runs(self._client)
            self._owner, self._lock = self.store.claim()
            try:
                run = self._client.create_run(self._experiment, tags=self._owner, run_name=name)
            except BaseException:
                self._lock.release()
                raise
        self._parent, self._is_open = run.info.run_id, True
        atexit.register(self.abandon, "KILLED")  # Kedro calls no hook on Ctrl-C or sys.exit()
        _swap_sigterm(signal.SIG_DFL, _exit_cleanly)
        try:
            with self.store.briefly():
                self._client.log_batch(self._parent, params=list(_params(parameters)))
        except TrackingError:
            self.abandon()
            raise

    def end(self, status: str) -> None:
        """If the store refuses, the freed lock tells a later command to end this run."""
        atexit.unregister(self.abandon)
        self._is_open = False
        cut_short = f"attributes.status = 'RUNNING' AND tags.`{_PARENT}` = '{self._parent}'"
        try:
            with self.store.briefly():
                for child in search_runs(self._client, [self._experiment], cut_short):
                    close_killed(self._client, child)
                self._client.set_terminated(self._parent, status)
        finally:
            self._lock.release()
            _swap_sigterm(_exit_cleanly, signal.SIG_DFL)
        Path(self._lock.lock_file).unlink(missing_ok=True)

    def abandon(self, status: str = "FAILED") -> None:
        """Ends the run if it is open, without hiding the error that stopped it."""
        if self._is_open:
            with suppress(TrackingError):
                self.end(status)

    @property
    def comparison_link(self) -> str:
        """On the tracking server, or in `viraal mlflow`."""
        home = self.store.server or f"http://127.0.0.1:{UI_PORT}"
        return f"{home}/{self._comparison_route()}"

    def log_comparison(self, tables: str) -> None:
        """As a file, and in the run's description, which MLflow folds to its first lines."""
        self._client.log_text(self._parent, tables, _COMPARISON)
        note = f"[Compare the arms]({self._comparison_route()})\n\n"
        note += textwrap.indent(tables, "    ") + "\n"  # Markdown leaves such a block as it is
        self._client.set_tag(self._parent, _DESCRIPTION, note[:_LONGEST_TAG].rpartition("\n")[0])

    def _comparison_route(self) -> str:
        run = f"#/experiments/{self._experiment}/runs/{self._parent}"
        return f"{run}/artifacts/{_COMPARISON}?workflowType=machine_learning"

    def log_means(self, summary: pd.DataFrame) -> None:
        """Each arm's curve, as the mean of its seeds. The names sort after the trials' scores."""
        arm = ["loss", "strategy", *(c for c in ("initial", "task") if summary[c].nunique() > 1)]
        self.log_points(
            (f"test {metric} {_arm_name(row, arm)}", row[f"{metric}_mean"], row["n_labelled"])
            for metric in METRICS
            for row in summary.to_dict("records")
        )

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
        finished = search_runs(self._client, [self._experiment], "attributes.status = 'FINISHED'")
        logged = {run.data.tags.get(TRIAL): run.info.run_id for run in finished}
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
            tags = {_PARENT: self._parent, TRIAL: key, _ROUNDS: chain, **self._owner}
            # MLflow's list cuts a name short, so what tells trials apart comes first.
            name = f"s{first['seed']} {_arm_name(first, ['loss', 'strategy', 'initial', 'task'])}"
            run = self._client.create_run(self._experiment, tags=tags, run_name=name)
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


def _arm_name(row: Any, columns: list[str]) -> str:
    """In the characters that a metric's name may hold on every system."""
    words = (str(row[column]) for column in columns if row[column] != NO_STRATEGY)
    return re.sub(r"[^\w .-]", "-", " ".join(words))


def _swap_sigterm(old: Any, new: Any) -> None:
    """Leaves alone a handler of the calling program's own."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if is_main_thread and signal.getsignal(signal.SIGTERM) == old:
        signal.signal(signal.SIGTERM, new)


def _exit_cleanly(number: int, frame: Any) -> None:
    signal.signal(number, signal.SIG_IGN)  # `timeout` sends it twice
    sys.exit(128 + number)


def _params(values: Mapping[str, Any], prefix: str = "") -> Iterator[Param]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _params(value, f"{prefix}{key}.")
        elif value is not None:
            yield Param(f"{prefix}{key}", str(value))


def _metrics(points: Iterable[tuple[str, Any, int]]) -> list[Metric]:
    now = int(1000 * time.time())
    return [Metric(name, float(v), now, int(step)) for name, v, step in points if pd.notna(v)]
