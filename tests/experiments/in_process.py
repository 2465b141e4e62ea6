from viraal_pipeline.experiments.worker import work


class InProcess:
    """Stands in for the worker processes, which take seconds to start."""

    def __init__(self, bench, cache, n_workers):
        self.bench, self.cache = bench, cache

    def run(self, jobs):
        for job in jobs:
            yield job, work(job, self.cache.read(job.model_key), self.bench, self.cache.checkpoints)

    def close(self):
        pass
