"""A second process, for the trainings that a round needs beside its main one."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Generic, TypeVar, cast

import psutil
from joblib.externals import loky

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.startup import start_as_child

Result = TypeVar("Result")


class SpareCore(AbstractContextManager["SpareCore[Result]"], Generic[Result]):
    """Sets to work at once, and is stopped on exit. Unlike `spawn`, it reruns no script."""

    def __init__(self, job: Callable[[], Result]) -> None:
        wait = partial(_outlive, os.getpid())
        self._process = loky.ProcessPoolExecutor(1, initializer=start_as_child, initargs=(wait,))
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


def _outlive(parent: int) -> None:
    while parent in (each.pid for each in psutil.Process().parents()):
        time.sleep(0.5)
