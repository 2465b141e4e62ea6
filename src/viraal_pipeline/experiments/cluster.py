"""Jobs on a Dask cluster, whose workers need not share a disk with the driver."""

import logging
import uuid
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from copy import copy
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.experiments.cache import TrialCache, checkpoint_in
from viraal_pipeline.experiments.jobs import Bench, Job
from viraal_pipeline.experiments.worker import Failure, work
from viraal_pipeline.models.network import choose_device

logger = logging.getLogger(__name__)

_SENT_A_THREAD = 8  # a job may carry a model, which the scheduler holds in memory until it ends


def device_on_cluster(address: str) -> str:
    with closing(_connect(address)) as client:
        return str(client.submit(choose_device, "auto", pure=False).result())


class ClusterWorkers:
    def __init__(self, bench: Bench, cache: TrialCache, address: str) -> None:
        self._client, self._cache = _connect(address), cache
        # A task, unlike scattered data, is made again when the workers that held it are lost.
        self._bench = self._submit(copy, bench)

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, bytes | Failure | float]]:
        """Yield each job's outcome, and meanwhile a share of 0, since workers report none."""
        from distributed import KilledWorker

        held = self._checkpointed()
        # Bound strictly, or an idle worker would steal the job and start it over.
        homes = {job.key: {worker for worker in held if job.key in held[worker]} for job in jobs}
        unsent = deque(sorted(jobs, key=lambda job: not homes[job.key]))
        sent: dict[Any, Job] = {}  # by future
        ended: SimpleQueue[Any] = SimpleQueue()
        suspects = []
        while unsent or sent:
            threads = self._threads()
            for future, job in list(sent.items()):
                if homes[job.key] and homes[job.key].isdisjoint(threads) and not future.done():
                    future.cancel()  # it would wait for ever
                    homes[job.key].clear()
                    unsent.appendleft(sent.pop(future))
            while unsent and len(sent) < _SENT_A_THREAD * sum(threads.values()):
                job = unsent.popleft()
                model, home = self._cache.read(job.model_key), homes[job.key] or None
                future = self._submit(_run, job, model, self._bench, workers=home)
                sent[future] = job
                future.add_done_callback(ended.put)
            try:
                future = ended.get(timeout=1)
                job = sent.pop(future)
            except (Empty, KeyError):  # none has ended, or one that was cancelled
                yield from ((job, 0.0) for job in list(sent.values())[:1])
                continue
            try:
                yield job, future.result()
            except Exception as error:
                self._threads()  # not the job's failure if the scheduler is gone
                # Dask blames every job that a dying worker held, so each gets a run of its own.
                if isinstance(error, KilledWorker) and len(jobs) > 1:
                    suspects.append(job)
                else:
                    yield job, Failure(f"{type(error).__name__}: {error}")
            future.release()  # or Dask would run the job again if its worker were lost
            # Of any job: one that Dask had begun again may leave its own a stage later.
            left = {key for keys in self._checkpointed().values() for key in keys}
            if spent := [key for key in left if key in self._cache]:
                self._client.run(_drop_checkpoints, spent, on_error="ignore")
        for job in suspects:
            yield from self.run([job])

    def close(self) -> None:
        self._client.close()

    def _checkpointed(self) -> dict[str, set[str]]:
        """The keys of the jobs that each worker has a checkpoint of."""
        workers = list(self._threads())
        return dict(self._client.run(_checkpointed_keys, workers=workers, on_error="ignore"))

    def _threads(self) -> dict[str, int]:
        if self._client.status == "running":
            with suppress(OSError):
                return dict(self._client.nthreads())
        raise InputError("Lost the Dask scheduler. Finished trials are kept: run again to resume")

    def _submit(self, function: Any, *arguments: Any, workers: set[str] | None = None) -> Any:
        key = f"viraal{function.__name__}-{uuid.uuid4().hex}"
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, key=key, workers=workers)


def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError("compute.scheduler needs Dask: install the `dask` extra") from None
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"compute.scheduler: cannot reach {address}: {error}") from None
    if not client.nthreads():
        logger.warning("Waiting for a worker to join the scheduler at %s", address)
        client.wait_for_workers(1)
    return client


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


def _drop_checkpoints(keys: Sequence[str], dask_worker: Any) -> None:
    for key in keys:
        checkpoint_in(_checkpoints(dask_worker), key).unlink(missing_ok=True)


def _checkpoints(worker: Any) -> Path:
    # Beside the worker's own folder, which Dask deletes, so that the next worker there resumes.
    return Path(worker.local_directory).parent / "viraal-checkpoints"
