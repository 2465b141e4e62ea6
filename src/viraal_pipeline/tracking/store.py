"""Opens MLflow's store, ends the runs that lost their process, and puts its failures briefly.

MLflow takes seconds to import, so it is loaded only when there is work for it.
"""

import logging
import os
import socket
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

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
TRIAL = "viraal.trial"
_PROCESS = "viraal.process"
_LOCK = "viraal.lock"


class TrackingError(InputError):
    """MLflow's store cannot be read or written."""

    def __init__(self, where: object, reason: str) -> None:
        super().__init__(f"MLflow cannot use {where}: {reason}")
        self.reason = reason


class TrackingStore:
    """The workspace's `mlflow.db`, or whatever `MLFLOW_TRACKING_URI` names."""

    def __init__(self, project: Path) -> None:
        self.project, self._database = project, project / "mlflow.db"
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

    def connect(self) -> "MlflowClient":
        from mlflow import MlflowClient

        logging.getLogger("mlflow").setLevel(logging.WARNING)
        if not self.elsewhere:
            with self.alone():
                if not self._database.exists():
                    self._create_database()
            follow_move(self.project)
        return MlflowClient(self.uri)

    def alone(self) -> BaseFileLock:
        """Two runs that both create the database, or an experiment, would race."""
        return FileLock(self.project / "mlflow.db.lock")

    def tidy(self) -> None:
        """Catches up on a move or a kill. Quick when there was neither."""
        if not self.elsewhere:
            follow_move(self.project)
            if any(map(_is_free, self._lock_files())):
                self.close_killed_runs(self.connect())

    def claim(self) -> tuple[dict[str, str], BaseFileLock]:
        """The tags that tie a run to this process, and the lock to hold while it runs."""
        tags = {_PROCESS: _process_name(os.getpid()), _LOCK: uuid.uuid4().hex}
        lock = FileLock(self._lock_file(tags[_LOCK]), thread_local=False)
        if not self.elsewhere:
            lock.acquire()
        return tags, lock

    def close_killed_runs(self, client: "MlflowClient") -> None:
        """A killed process cannot end its runs, so the next one does."""
        left = [path for path in self._lock_files() if _is_free(path)]
        ids = {
            experiment.experiment_id
            for ours in ("name LIKE 'viraal-%'", f"tags.`{OUR_EXPERIMENT}` = 'true'")
            for experiment in client.search_experiments(filter_string=ours)
        }
        for run in search_runs(client, list(ids), "attributes.status = 'RUNNING'"):
            # Its status is read again, since it may have ended by itself meanwhile.
            if (
                self._has_lost_its_process(run)
                and client.get_run(run.info.run_id).info.status == "RUNNING"
            ):
                close_killed(client, run)
        for path in left:  # last, since they tell `tidy` that a run may be open
            path.unlink(missing_ok=True)

    def _has_lost_its_process(self, run: "Run") -> bool:
        """A lock outlasts a change of hostname, but a server's other users cannot see it."""
        if not self.elsewhere and _LOCK in run.data.tags:
            return _is_free(self._lock_file(run.data.tags[_LOCK]))
        process = run.data.tags.get(_PROCESS, "")
        host, _, pid = process.rpartition(" since ")[0].rpartition(" pid ")
        return host == socket.gethostname() and process != _process_name(int(pid))

    def _lock_file(self, name: str) -> Path:
        return self.project / f"mlflow.db.{name}.lock"

    def _lock_files(self) -> list[Path]:
        return [] if self.elsewhere else list(self.project.glob(self._lock_file("*").name))

    def _create_database(self) -> None:
        """MLflow makes its tables in many steps, and cannot go on from the middle."""
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        with atomic_path(self._database) as draft:
            SqlAlchemyStore(database_uri(draft), artifacts_uri(self.project)).engine.dispose()


def search_runs(client: "MlflowClient", experiments: list[str], condition: str) -> list["Run"]:
    page = client.search_runs(experiments, condition)
    runs = list(page)
    while page.token:
        page = client.search_runs(experiments, condition, page_token=page.token)
        runs += page
    return runs


def close_killed(client: "MlflowClient", run: "Run") -> None:
    client.set_terminated(run.info.run_id, "KILLED")
    if TRIAL in run.data.tags:  # half logged; it will be logged again
        client.delete_run(run.info.run_id)


def _is_free(lock_file: Path) -> bool:
    if not lock_file.exists():
        return True
    try:
        with FileLock(lock_file, blocking=False):
            return True
    except Timeout:
        return False


def _process_name(pid: int) -> str:
    """With its start time, since process ids are reused."""
    try:
        process = psutil.Process(pid)
        is_dead = process.status() == psutil.STATUS_ZOMBIE
        started = None if is_dead else round(process.create_time() - psutil.boot_time())
    except psutil.Error:
        started = None
    return f"{socket.gethostname()} pid {pid} since {started}"
