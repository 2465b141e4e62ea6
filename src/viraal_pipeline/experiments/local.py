"""Jobs on this machine: a process for each core, or for each GPU."""

import multiprocessing.connection
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from viraal_pipeline.basics.machine import cpu_count, free_memory
from viraal_pipeline.basics.startup import start_as_child
from viraal_pipeline.experiments.cache import TrialCache
from viraal_pipeline.experiments.jobs import Bench, Job, code_version
from viraal_pipeline.experiments.worker import Failure, work
from viraal_pipeline.models.network import choose_device

if sys.platform == "linux":
    # These imports take seconds, and each stage starts workers anew: they inherit them.
    _PROCESSES = multiprocessing.get_context("forkserver")
    _PROCESSES.set_forkserver_preload(["torch", __name__, "viraal_pipeline.learning.recipes.fast"])
    code_version()  # which takes long enough to be worth inheriting too
else:
    _PROCESSES = multiprocessing.get_context("spawn")
_BYTES_A_WORKER = 2**30
_worker: dict[str, Any] = {}  # what this process keeps between jobs, if it is a worker


class LocalWorkers:
    def __init__(self, bench: Bench, cache: TrialCache, n_workers: int | None) -> None:
        self._cache = cache
        device = choose_device(bench.device)
        if device.type == "cpu":
            fit = max(1, free_memory() // _BYTES_A_WORKER)
            devices = ["cpu"] * min(cpu_count(), fit)
        elif device.index is None:
            devices = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
        else:
            devices = [str(device)]
        self._slots = [
            _Slot(replace(bench, device=devices[i % len(devices)]))
            for i in range(n_workers or len(devices))
        ]

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, bytes | Failure | float]]:
        """Yield each job's outcome, and meanwhile the share of it that is done."""
        waiting, idle = deque(jobs), deque(self._slots)
        running: dict[Future[bytes | Failure], tuple[Job, _Slot]] = {}
        while waiting or running:
            while waiting and idle:
                job, slot = waiting.popleft(), idle.popleft()
                model = self._cache.read(job.model_key)
                running[slot.submit(job, model, self._cache.checkpoints)] = job, slot
            for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                job, slot = running.pop(future)
                idle.appendleft(slot)
                try:
                    yield job, future.result()
                except BrokenProcessPool:
                    slot.close()
                    yield job, Failure("its worker process died, perhaps for lack of memory")
            for job, slot in running.values():
                yield job, slot.share_done.value

    def close(self) -> None:
        for slot in self._slots:
            slot.close()


class _Slot:
    """One process, started on demand. In a shared pool, one death would fail every job."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._pool: ProcessPoolExecutor | None = None
        self.share_done = _PROCESSES.RawValue("d")

    def submit(self, job: Job, model: bytes, checkpoints: Path) -> Future[bytes | Failure]:
        self.share_done.value = 0.0
        if self._pool is not None:
            try:
                return self._pool.submit(_run, job, model, None, checkpoints)
            except BrokenProcessPool:  # it died while idle
                self.close()
        lifeline, self._held_end = _PROCESSES.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(1, _PROCESSES, _start, (self.share_done, lifeline))
        return self._pool.submit(_run, job, model, self._bench, checkpoints)

    def close(self) -> None:
        if self._pool is not None:
            self._held_end.close()
            self._pool.shutdown()
            self._pool = None


def _start(share_done: Any, lifeline: Any) -> None:
    start_as_child(lambda: multiprocessing.connection.wait([lifeline]))  # the driver lets go
    _worker["share_done"] = share_done


def _run(job: Job, model: bytes, bench: Bench | None, checkpoints: Path) -> bytes | Failure:
    def report(share: float) -> None:
        _worker["share_done"].value = share

    return work(job, model, _worker.setdefault("bench", bench), checkpoints, report)
