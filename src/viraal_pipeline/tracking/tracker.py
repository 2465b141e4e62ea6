"""MLflow: the run of each `kedro run`."""

import atexit
import re
import signal
import sys
import textwrap
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import click
import pandas as pd
from mlflow.entities import Metric, Param, RunTag

from viraal_pipeline.evaluation.summary import NO_STRATEGY, SCORES
from viraal_pipeline.tracking.serving import log_model
from viraal_pipeline.tracking.store import (
    DESCRIPTION,
    LOCK,
    UI_PORT,
    TrackingError,
    TrackingStore,
    search_runs,
)

_PARENT = "mlflow.parentRunId"
_Values = Mapping[str, object]
_Handler = Callable[[int, object], None] | signal.Handlers
_LONGEST_TAG = 5000  # what every MLflow server takes
_COMPARISON = "comparison.txt"


class Tracker:
    """Starts a run. Logs from the driver only."""

    def __init__(self, project: Path, subject: str, name: str, settings: _Values) -> None:
        self.store = store = TrackingStore(project)
        with store.briefly():
            self.client = client = store.connect()
            self.experiment = store.experiment(client, subject)
            store.close_killed_runs(client)
            self.owner, self._lock = store.claim()
            self._is_open = True
            atexit.register(self.abandon, "KILLED")  # Kedro calls no hook on Ctrl-C or sys.exit()
            _swap_sigterm(signal.SIG_DFL, _exit_cleanly)
            try:
                run = client.create_run(self.experiment, None, self.owner, name)
                self._parent = run.info.run_id
                self.log(parameters=settings)
            except Exception:
                self.abandon()
                raise

    def log(
        self,
        points: Iterable[tuple[str, float, int]] = (),
        parameters: _Values | None = None,
        tags: _Values | None = None,
        run: str | None = None,
    ) -> None:
        """To this run, or to the one that is named."""
        now = int(1000 * time.time())
        self.client.log_batch(
            run or self._parent,
            [Metric(name, float(v), now, int(step)) for name, v, step in points if pd.notna(v)],
            [Param(*pair) for pair in _flattened(parameters or {})],
            [RunTag(*pair) for pair in _flattened(tags or {})],
        )

    def start_child(self, name: str, tags: dict[str, str]) -> str:
        tags = {_PARENT: self._parent, **self.owner, **tags}
        return self.client.create_run(self.experiment, tags=tags, run_name=name).info.run_id

    def end_with_model(self, folder: Path | None, status: str) -> None:
        refusal = None
        try:
            if folder:
                with self.store.briefly():
                    uri = log_model(self.client, self.experiment, self._parent, folder)
                click.echo(f"MLflow:  {uri}")
        except TrackingError as error:  # the run is no worse: its model is saved
            refusal = error.reason
        self.end(status)  # if the whole store fails, that is the one thing to say
        if refusal:
            click.echo(f"MLflow did not take the model: {refusal}", err=True)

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

    def log_comparison(self, tables: str) -> str:
        """As a file and in the description. Returns its link, on the server or `viraal mlflow`."""
        self.client.log_text(self._parent, tables, _COMPARISON)
        route = f"#/experiments/{self.experiment}/runs/{self._parent}"
        route += f"/artifacts/{_COMPARISON}?workflowType=machine_learning"
        # Markdown leaves an indented block as it is, and MLflow folds it to its first lines.
        note = f"[Compare the arms]({route})\n\n{textwrap.indent(tables, '    ')}\n"
        self.log(tags={DESCRIPTION: note[:_LONGEST_TAG].rpartition("\n")[0]})
        home = self.store.server or f"http://127.0.0.1:{UI_PORT}"
        return f"{home}/{route}"

    def log_means(self, summary: pd.DataFrame) -> None:
        """Each arm's curve, as the mean of its seeds. The names sort after the trials' scores."""
        arm = ["loss", "strategy", *(c for c in ("initial", "task") if summary[c].nunique() > 1)]
        self.log(
            (f"test {metric} {arm_name(row, arm)}", row[f"{metric}_mean"], row["n_labelled"])
            for metric in SCORES
            for row in summary.to_dict("records")
        )

    def log_files(self, paths: Iterable[Path]) -> None:
        for path in paths:
            self.client.log_artifact(self._parent, str(path))


def arm_name(row: _Values, columns: list[str]) -> str:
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


def _flattened(values: _Values, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", str(value)
