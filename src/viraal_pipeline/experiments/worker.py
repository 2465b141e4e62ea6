"""One job in a worker process, local or on a cluster."""

import traceback
from dataclasses import dataclass
from pathlib import Path

import torch

from viraal_pipeline.basics.progress import Report, ignore_progress
from viraal_pipeline.experiments.cache import checkpoint_in
from viraal_pipeline.experiments.jobs import Bench, Job, code_version


@dataclass(frozen=True)
class Failure:
    cause: str


def work(
    job: Job, model: bytes, bench: Bench, checkpoints: Path, report: Report = ignore_progress
) -> bytes | Failure:
    if bench.code != code_version():
        return Failure("the worker runs another version of VirAAL than the driver")
    # One thread a job, however many run, so that a result does not depend on the grid.
    torch.set_num_threads(1)
    # Whoever stores the result deletes this: the driver may be gone by the time it is ready.
    checkpoint = checkpoint_in(checkpoints, job.key)
    try:
        return job.run(bench, model, checkpoint, report)
    except BaseException as error:  # sys.exit() too, which would end the driver
        where = traceback.extract_tb(error.__traceback__)[-1]
        return Failure(
            f"{type(error).__name__}: {error} ({Path(where.filename).name}:{where.lineno})"
        )
