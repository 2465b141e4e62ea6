"""Jobs on a Dask cluster, whose workers need not share a disk with the driver."""

import logging
import uuid
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from viraal_pipeline.errors import InputError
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
        from distributed import as_completed

        waiting = deque(jobs)
        running: dict[Any, Job] = {}
        finished = as_completed(loop=self._client.loop)
        while waiting or running:
            # A few jobs at a time, since each may carry a model.
            limit = 2 * max(1, sum(self._client.nthreads().values()))
            while waiting and len(running) < limit:
                job = waiting.popleft()
                future = self._submit(_run, job, self._cache.read(job.model_key), self._bench)
                running[future] = job
                finished.add(future)
            future = next(finished)
            try:
                outcome = future.result()
            except Exception as error:
                if self._client.status != "running":
                    raise InputError(
                        "Lost the Dask scheduler. Finished trials are kept: run again to resume"
                    ) from None
                outcome = Failure(f"{type(error).__name__}: {error}")
            job = running.pop(future)
            yield job, outcome
            if isinstance(job, Train) and job.key in self._cache:
                self._client.run(_drop_checkpoint, job.key, on_error="ignore")

    def close(self) -> None:
        self._client.close()

    def _submit(self, function: Any, *arguments: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, key=f"viraal-{uuid.uuid4().hex}")


def _unchanged(bench: Bench) -> Bench:
    return bench


def _run(job: Job, model: bytes, bench: Bench) -> bytes | Failure:
    from distributed import get_worker

    return work(job, model, bench, _checkpoints(get_worker()))


def _drop_checkpoint(key: str, dask_worker: Any) -> None:
    checkpoint_in(_checkpoints(dask_worker), key).unlink(missing_ok=True)


def _checkpoints(worker: Any) -> Path:
    # Beside the worker's own folder, which Dask deletes, so that the next worker there resumes.
    return Path(worker.local_directory).parent / "viraal-checkpoints"
