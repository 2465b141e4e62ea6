"""A second process, for the trainings that a round needs beside its main one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from joblib.externals import loky

Result = TypeVar("Result")
_IDLE_SECONDS = 10  # so that it ends if we are killed


@contextmanager
def meanwhile(job: Callable[[], Result], has_core: bool) -> Iterator[Callable[[], Result]]:
    """Gives the call for the job's result. With no core to spare, that call does the job."""
    if not has_core:
        yield job
        return
    worker = loky.ProcessPoolExecutor(1, timeout=_IDLE_SECONDS)
    try:
        yield worker.submit(job).result
    finally:
        worker.shutdown(kill_workers=True)
