"""A second process, for the trainings that a round needs beside its main one."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Generic, TypeVar, cast

from joblib.externals import loky

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.startup import collect_garbage_rarely

Result = TypeVar("Result")
_IDLE_SECONDS = 10  # so that it ends if we are killed


class SpareCore(AbstractContextManager["SpareCore[Result]"], Generic[Result]):
    """Sets to work at once, and is stopped on exit. Unlike `spawn`, it reruns no script."""

    def __init__(self, job: Callable[[], Result]) -> None:
        self._process = loky.ProcessPoolExecutor(
            1, timeout=_IDLE_SECONDS, initializer=collect_garbage_rarely
        )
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
