"""Jobs on a Dask cluster, whose workers need not share a disk with the driver."""

import logging
import uuid
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import chain
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.experiments.cache import TrialCache, checkpoint_in
from viraal_pipeline.experiments.jobs import Bench, Job, Train
from viraal_pipeline.experiments.worker import Failure, work

logger = logging.getLogger(__name__)


class ClusterWorkers:
    def __init__(self, bench: Bench, cache: TrialCache, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("compute.scheduler needs Dask: install the `dask` extra") from None
        try:
            self._client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"compute.scheduler: cannot reach {address}: {error}") from None
        self._cache = cache
        if not self._client.nthreads():
            logger.warning("Waiting for a worker to join the scheduler at %s", address)
        # A task, unlike scattered data, is made again when the workers that held it are lost.
        self._bench = self._submit(_unchanged, bench)

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, bytes | Failure | float]]:
        """Yield each job's outcome, and meanwhile a share of 0, since workers report none."""
        from distributed import KilledWorker

        # Dask blames every job that a dying worker held. Only one that runs alone is surely guilty.
        suspects = []
        for job, outcome in self._side_by_side(jobs):
            if isinstance(outcome, KilledWorker) and len(jobs) > 1:
                suspects.append(job)
            elif isinstance(outcome, Exception):
                yield job, Failure(f"{type(outcome).__name__}: {outcome}")
            else:
                yield job, outcome
                if isinstance(job, Train) and job.key in self._cache:
                    self._client.run(_drop_checkpoint, job.key, on_error="ignore")
        for job in suspects:
            yield from self.run([job])

    def close(self) -> None:
        self._client.close()

    def _side_by_side(
        self, jobs: Sequence[Job]
    ) -> Iterator[tuple[Job, bytes | Failure | float | Exception]]:
        """A job is sent only to a free thread: Dask would move a queued one off its checkpoint."""
        waiting = {job.key: job for job in jobs}
        running: dict[Any, tuple[Job, str]] = {}  # by future, with the worker's address
        checkpoints: dict[str, set[str]] = {}  # job keys, by worker
        finished: SimpleQueue[Any] = SimpleQueue()
        while waiting or running:
            threads = self._threads()
            checkpoints = self._checkpoints_on(threads, known=checkpoints)
            free = Counter(threads) - Counter(worker for _, worker in running.values())
            for worker in free.elements():
                if key := _next_for(worker, waiting, checkpoints):
                    job = waiting.pop(key)
                    model = self._cache.read(job.model_key)
                    future = self._submit(_run, job, model, self._bench, worker=worker)
                    running[future] = job, worker
                    future.add_done_callback(finished.put)
            try:
                future = finished.get(timeout=1)  # then look for new workers
            except Empty:
                yield from ((job, 0.0) for job, _ in running.values())
                continue
            try:
                outcome = future.result()
            except Exception as error:
                self._threads()  # not the job's failure if the scheduler is gone
                outcome = error
            future.release()  # or Dask would run the job again if its worker were lost
            yield running.pop(future)[0], outcome

    def _threads(self) -> dict[str, int]:
        if self._client.status == "running":
            with suppress(OSError):
                return dict(self._client.nthreads())
        raise InputError("Lost the Dask scheduler. Finished trials are kept: run again to resume")

    def _checkpoints_on(
        self, workers: Collection[str], known: dict[str, set[str]]
    ) -> dict[str, set[str]]:
        if new := [worker for worker in workers if worker not in known]:
            known = known | self._client.run(_checkpointed_keys, workers=new, on_error="ignore")
        return {worker: known.get(worker, set()) for worker in workers}

    def _submit(self, function: Any, *arguments: Any, worker: str | None = None) -> Any:
        where = {"workers": [worker], "allow_other_workers": True} if worker else {}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(
                function, *arguments, key=f"viraal-{uuid.uuid4().hex}", **where
            )


def _next_for(
    worker: str, waiting: Collection[str], checkpoints: dict[str, set[str]]
) -> str | None:
    """The key of a job that this worker can resume, or else of one that no other can."""
    resumable = set().union(*checkpoints.values())
    own = (key for key in checkpoints[worker] if key in waiting)
    return next(chain(own, (key for key in waiting if key not in resumable)), None)


def _unchanged(bench: Bench) -> Bench:
    return bench


def _run(job: Job, model: bytes, bench: Bench) -> bytes | Failure:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def stop_if_unwanted(share: float) -> None:
        if task.state == "cancelled":  # its driver is gone, and Dask cannot stop a thread
            raise CancelledError

    return work(job, model, bench, _checkpoints(worker), stop_if_unwanted)


def _checkpointed_keys(dask_worker: Any) -> set[str]:
    return {path.stem for path in _checkpoints(dask_worker).glob("*")}


def _drop_checkpoint(key: str, dask_worker: Any) -> None:
    checkpoint_in(_checkpoints(dask_worker), key).unlink(missing_ok=True)


def _checkpoints(worker: Any) -> Path:
    # Beside the worker's own folder, which Dask deletes, so that the next worker there resumes.
    return Path(worker.local_directory).parent / "viraal-checkpoints"
