"""MLflow: the run of each `kedro run`."""

import atexit
import os
import re
import signal
import sys
import textwrap
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd
from mlflow.entities import Metric, Param

from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.evaluation.summary import NO_STRATEGY
from viraal_pipeline.tracking.relocation import OUR_EXPERIMENT, artifacts_uri
from viraal_pipeline.tracking.serving import log_model
from viraal_pipeline.tracking.store import (
    LOCK,
    UI_PORT,
    TrackingError,
    TrackingStore,
    search_runs,
)

_PARENT = "mlflow.parentRunId"
_DESCRIPTION = "mlflow.note.content"
_Handler = Callable[[int, object], None] | signal.Handlers
_LONGEST_TAG = 5000  # what every MLflow server takes
_COMPARISON = "comparison.txt"
_NEW_EXPERIMENT = {
    "mlflow.experimentKind": "custom_model_development",
    _DESCRIPTION: 'Choose "Model training" at the top left, then "Runs".',
}


class Tracker:
    """Logs from the driver only."""

    def __init__(self, project: Path, subject: str) -> None:
        self.store = store = TrackingStore(project)
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or f"viraal-{subject}"
        with store.briefly():
            self.client = client = store.connect()
            with store.alone():
                experiment = client.get_experiment_by_name(name)
                if experiment is None:
                    artifacts = None if store.elsewhere else artifacts_uri(project)
                    self.experiment = client.create_experiment(name, artifacts, _NEW_EXPERIMENT)
                else:
                    self.experiment = experiment.experiment_id
                    if experiment.lifecycle_stage == "deleted":
                        client.restore_experiment(self.experiment)
                if experiment is None or OUR_EXPERIMENT not in experiment.tags:
                    client.set_experiment_tag(self.experiment, OUR_EXPERIMENT, "true")

    def start(self, name: str, parameters: Mapping[str, object]) -> None:
        with self.store.briefly():
            self.store.close_killed_runs(self.client)
            self.owner, self._lock = self.store.claim()
            try:
                run = self.client.create_run(self.experiment, tags=self.owner, run_name=name)
            except BaseException:
                self._lock.release()
                raise
        self._parent, self._is_open = run.info.run_id, True
        atexit.register(self.abandon, "KILLED")  # Kedro calls no hook on Ctrl-C or sys.exit()
        _swap_sigterm(signal.SIG_DFL, _exit_cleanly)
        try:
            with self.store.briefly():
                self.log_parameters(parameters)
        except TrackingError:
            self.abandon()
            raise

    def start_child(self, name: str, tags: dict[str, str]) -> str:
        tags = {_PARENT: self._parent, **self.owner, **tags}
        return self.client.create_run(self.experiment, tags=tags, run_name=name).info.run_id

    def end(self, status: str) -> None:
        """With its open trials. If the store refuses, the freed lock tells a later command to."""
        atexit.unregister(self.abandon)
        self._is_open = False
        still_open = f"status = 'RUNNING' AND tags.`{LOCK}` = '{self.owner[LOCK]}'"
        try:
            with self.store.briefly():
                for run in search_runs(self.client, [self.experiment], still_open):
                    self.client.set_terminated(run.info.run_id, status)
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
        self.client.log_text(self._parent, tables, _COMPARISON)
        note = f"[Compare the arms]({self._comparison_route()})\n\n"
        note += textwrap.indent(tables, "    ") + "\n"  # Markdown leaves such a block as it is
        self.client.set_tag(self._parent, _DESCRIPTION, note[:_LONGEST_TAG].rpartition("\n")[0])

    def _comparison_route(self) -> str:
        run = f"#/experiments/{self.experiment}/runs/{self._parent}"
        return f"{run}/artifacts/{_COMPARISON}?workflowType=machine_learning"

    def log_means(self, summary: pd.DataFrame) -> None:
        """Each arm's curve, as the mean of its seeds. The names sort after the trials' scores."""
        arm = ["loss", "strategy", *(c for c in ("initial", "task") if summary[c].nunique() > 1)]
        self.log_points(
            (f"test {metric} {arm_name(row, arm)}", row[f"{metric}_mean"], row["n_labelled"])
            for metric in METRICS
            for row in summary.to_dict("records")
        )

    def log_parameters(self, parameters: Mapping[str, object]) -> None:
        self.client.log_batch(self._parent, params=list(as_params(parameters)))

    def log_points(self, points: Iterable[tuple[str, float, int]]) -> None:
        self.client.log_batch(self._parent, as_metrics(points))

    def log_files(self, paths: Iterable[Path]) -> None:
        for path in paths:
            self.client.log_artifact(self._parent, str(path))

    def log_model(self, folder: Path) -> str:
        return log_model(self.client, self.experiment, self._parent, folder)


def arm_name(row: Mapping[str, object], columns: list[str]) -> str:
    """In the characters that a metric's name may hold on every system."""
    words = (str(row[column]) for column in columns if row[column] != NO_STRATEGY)
    return re.sub(r"[^\w .-]", "-", " ".join(words))


def _swap_sigterm(old: _Handler, new: _Handler) -> None:
    """Leaves alone a handler of the calling program's own."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if is_main_thread and signal.getsignal(signal.SIGTERM) == old:
        signal.signal(signal.SIGTERM, new)


def _exit_cleanly(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # `timeout` sends it twice
    sys.exit(128 + number)


def as_params(values: Mapping[str, object], prefix: str = "") -> Iterator[Param]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from as_params(value, f"{prefix}{key}.")
        elif value is not None:
            yield Param(f"{prefix}{key}", str(value))


def as_metrics(points: Iterable[tuple[str, float, int]]) -> list[Metric]:
    now = int(1000 * time.time())
    return [Metric(name, float(v), now, int(step)) for name, v, step in points if pd.notna(v)]
