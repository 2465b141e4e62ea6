"""Opens MLflow's store, ends the runs that lost their process, and puts its failures briefly.

MLflow takes seconds to import, so it is loaded only when there is work for it.
"""

import logging
import os
import shutil
import socket
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click
import psutil
from filelock import BaseFileLock, FileLock, Timeout

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.tracking.relocation import (
    OUR_EXPERIMENT,
    artifacts_uri,
    database_uri,
    follow_move,
)

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

UI_PORT = 5000
LOCK, DESCRIPTION = "viraal.lock", "mlflow.note.content"
_HOST, _PID, _STARTED = "viraal.host", "viraal.pid", "viraal.started"
_NEW_EXPERIMENT = {
    OUR_EXPERIMENT: "true",
    "mlflow.experimentKind": "custom_model_development",
    DESCRIPTION: 'Choose "Model training" at the top left, then "Runs".',
}


class TrackingError(InputError):
    """MLflow's store cannot be read or written."""

    def __init__(self, where: object, reason: str) -> None:
        super().__init__(f"MLflow cannot use {where}: {reason}")
        self.reason = reason


class TrackingStore:
    """The workspace's `mlflow.db`, or whatever `MLFLOW_TRACKING_URI` names."""

    def __init__(self, project: Path) -> None:
        self.project, self._database = project, project / "mlflow.db"
        self._creating = FileLock(project / "mlflow.db.lock")  # two runs that create would race
        self.elsewhere = os.environ.get("MLFLOW_TRACKING_URI")

    @property
    def uri(self) -> str:
        return self.elsewhere or database_uri(self._database)

    @property
    def server(self) -> str | None:
        """The address of the tracking server's own pages, without a password."""
        parts = urlsplit(self.elsewhere or "")
        if parts.scheme not in ("http", "https"):
            return None
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"

    @contextmanager
    def briefly(self) -> Iterator[None]:
        """Turns a failure of the store into one line."""
        logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)  # logs, then raises
        try:
            yield
        except Exception as error:
            from mlflow.exceptions import MlflowException
            from sqlalchemy.exc import SQLAlchemyError

            if not isinstance(error, MlflowException | SQLAlchemyError | sqlite3.Error | OSError):
                raise
            cause: BaseException = error
            while cause.__cause__:
                cause = cause.__cause__
            where = "MLFLOW_TRACKING_URI" if self.elsewhere else self._database
            raise TrackingError(where, str(cause).partition("\n")[0]) from None

    @contextmanager
    def recording(self, saved: str) -> Iterator[None]:
        """MLflow holds only a copy, so its failure does not fail the run."""
        try:
            with self.briefly():
                yield
        except TrackingError as error:
            click.echo(f"{saved}, but {error.message}", err=True)

    def connect(self) -> "MlflowClient":
        from mlflow import MlflowClient

        logging.getLogger("mlflow").setLevel(logging.WARNING)
        if not self.elsewhere:
            with self._creating:
                if not self._database.exists():
                    self._create_database()
            follow_move(self.project)
        return MlflowClient(self.uri)

    def experiment(self, client: "MlflowClient", subject: str) -> str:
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or f"viraal-{subject}"
        with self._creating:
            if (found := client.get_experiment_by_name(name)) is None:
                artifacts = None if self.elsewhere else artifacts_uri(self.project)
                return client.create_experiment(name, artifacts, _NEW_EXPERIMENT)
            if found.lifecycle_stage == "deleted":
                client.restore_experiment(found.experiment_id)
        if OUR_EXPERIMENT not in found.tags:
            client.set_experiment_tag(found.experiment_id, OUR_EXPERIMENT, "true")
        return found.experiment_id

    def tidy(self) -> None:
        """Catches up on a move or a kill. Quick when there was neither."""
        if not self.elsewhere:
            follow_move(self.project)
            if any(map(_is_free, self._lock_files())):
                self.close_killed_runs(self.connect())

    def claim(self) -> tuple[dict[str, str], BaseFileLock]:
        """The tags that tie a run to this process, and the lock to hold while it runs."""
        tags = {_HOST: socket.gethostname(), _PID: str(os.getpid()), LOCK: uuid.uuid4().hex}
        tags[_STARTED] = _start_of(os.getpid())
        lock = FileLock(self._lock_file(tags[LOCK]), thread_local=False)
        if not self.elsewhere:
            lock.acquire()
        return tags, lock

    def close_killed_runs(self, client: "MlflowClient") -> None:
        """A killed process cannot end its runs, so the next one does."""
        left = [path for path in self._lock_files() if _is_free(path)]
        ours = f"tags.`{OUR_EXPERIMENT}` = 'true'" if self.elsewhere else None
        ids = [each.experiment_id for each in client.search_experiments(filter_string=ours)]
        for run in search_runs(client, ids, "status = 'RUNNING'"):
            # Its status is read again, since it may have ended by itself meanwhile.
            if (
                self._has_lost_its_process(run.data.tags)
                and client.get_run(run.info.run_id).info.status == "RUNNING"
            ):
                client.set_terminated(run.info.run_id, "KILLED")
        for path in left:  # last, since they tell `tidy` that a run may be open
            path.unlink(missing_ok=True)

    def _has_lost_its_process(self, tags: dict[str, str]) -> bool:
        """A lock outlasts a change of hostname, but a server's other users cannot see it."""
        if not self.elsewhere and LOCK in tags:
            return _is_free(self._lock_file(tags[LOCK]))
        is_here = tags.get(_HOST) == socket.gethostname()
        return is_here and _start_of(int(tags[_PID])) != tags[_STARTED]

    def _lock_file(self, name: str) -> Path:
        return self.project / f"mlflow.db.{name}.lock"

    def _lock_files(self) -> list[Path]:
        return [] if self.elsewhere else list(self.project.glob(self._lock_file("*").name))

    def _create_database(self) -> None:
        """MLflow makes its tables in many steps, and cannot go on from the middle."""
        from mlflow import MlflowClient

        # It is copied, since MLflow keeps its own file open, which Windows would not rename.
        with atomic_path(self._database) as draft:
            MlflowClient(database_uri(made := draft.with_stem("made"))).search_experiments()
            shutil.copyfile(made, draft)


def search_runs(client: "MlflowClient", experiments: list[str], condition: str) -> list["Run"]:
    page = client.search_runs(experiments, condition)
    runs = list(page)
    while page.token:
        page = client.search_runs(experiments, condition, page_token=page.token)
        runs += page
    return runs


def _is_free(lock_file: Path) -> bool:
    if not lock_file.exists():
        return True
    try:
        with FileLock(lock_file, blocking=False):
            return True
    except Timeout:
        return False


def _start_of(pid: int) -> str:
    """Process ids are reused, so a start time tells whose one is now."""
    with suppress(psutil.Error):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return str(round(process.create_time() - psutil.boot_time()))
    return "dead"
