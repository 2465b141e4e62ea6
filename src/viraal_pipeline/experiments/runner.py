"""Runs the jobs that the cache lacks, and stores each result as it comes."""

import logging
from collections.abc import Callable, Iterable

from viraal_pipeline.basics.progress import progress_bar
from viraal_pipeline.experiments.cache import TrialCache
from viraal_pipeline.experiments.cluster import ClusterWorkers, device_on_cluster
from viraal_pipeline.experiments.jobs import Bench, Job
from viraal_pipeline.experiments.local import LocalWorkers
from viraal_pipeline.experiments.worker import Failure
from viraal_pipeline.learning.compute import Compute
from viraal_pipeline.models.network import choose_device

logger = logging.getLogger(__name__)


def training_device(compute: Compute) -> str:
    """What `auto` stands for where the jobs run, since their results depend on it."""
    if compute.device != "auto":
        return compute.device
    return device_on_cluster(compute.scheduler) if compute.scheduler else choose_device("auto").type


class Runner:
    def __init__(
        self,
        cache: TrialCache,
        compute: Compute,
        bench: Callable[[], Bench],
        failures: dict[str, str],
        record: Callable[[list[str]], None],
    ) -> None:
        """`record` is told the keys of jobs before anything of theirs is written."""
        self._cache, self._compute, self._bench, self._record = cache, compute, bench, record
        self._workers: LocalWorkers | ClusterWorkers | None = None
        self._failures = failures  # by job key; a job that failed is not tried again

    def run(
        self, jobs: Iterable[Job], title: str, done: Callable[[str], None] = lambda key: None
    ) -> None:
        """Afterwards each job is in `failures`, or in the cache, and then `done` had its key."""
        missing = []
        for key, job in {job.key: job for job in jobs if job.key not in self._failures}.items():
            if key in self._cache:
                done(key)
            else:
                missing.append(job)
        if not missing:
            return
        self._record([job.key for job in missing])
        missing.sort(key=lambda job: -job.cost)  # a long job last would leave cores idle
        workers = self._started()
        total, finished = sum(job.cost for job in missing), 0.0
        under_way: dict[str, float] = {}
        with progress_bar(f"{title} ({len(missing)})") as report:
            for job, outcome in workers.run(missing):
                if isinstance(outcome, float):
                    under_way[job.key] = outcome * job.cost
                else:
                    under_way.pop(job.key, None)
                    finished += job.cost
                    if isinstance(outcome, Failure):
                        self._failures[job.key] = outcome.cause
                        logger.error("A job failed, and the others go on: %s", outcome.cause)
                    else:
                        self._cache.write(job.key, outcome)
                        done(job.key)
                report((finished + sum(under_way.values())) / total)

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    def _started(self) -> LocalWorkers | ClusterWorkers:
        if self._workers is None and self._compute.scheduler:
            self._workers = ClusterWorkers(self._bench(), self._cache, self._compute.scheduler)
        elif self._workers is None:
            self._workers = LocalWorkers(self._bench(), self._cache, self._compute.workers)
        return self._workers
