"""A second process, for the trainings that a round needs beside its main one."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Generic, TypeVar, cast

import psutil
from joblib.externals import loky

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.startup import collect_garbage_rarely

Result = TypeVar("Result")


class SpareCore(AbstractContextManager["SpareCore[Result]"], Generic[Result]):
    """Sets to work at once, and is stopped on exit. Unlike `spawn`, it reruns no script."""

    def __init__(self, job: Callable[[], Result]) -> None:
        self._process = loky.ProcessPoolExecutor(1, initializer=_start, initargs=(os.getpid(),))
        self._job = self._process.submit(job)

    def result(self) -> Result:
        with self:
            try:
                return cast(Result, self._job.result())
            except loky.BrokenProcessPool:
                raise InputError(
                    "The round's second process died, perhaps for lack of memory. Run again with "
                    "--params compute.workers=1"
                ) from None

    def __exit__(self, *error: object) -> None:
        self._process.shutdown(kill_workers=True)


def _start(parent: int) -> None:
    def end_with_parent() -> None:
        while parent in (each.pid for each in psutil.Process().parents()):
            time.sleep(0.5)
        os._exit(1)

    collect_garbage_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=end_with_parent, daemon=True).start()
