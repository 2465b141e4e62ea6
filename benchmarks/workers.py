"""A whole `kedro run` of VAT trainings on one worker, beside the same on two.

In two sizes, since starting up and reporting take the same time on any number of workers.
"""

import itertools
import shutil

from benchmarks.common import kedro_run, publish, scratch_workspace

GRID = "experiment.losses=vat,experiment.initial=0.15,experiment.save_model=false"
N_TRAININGS = (6, 24)


def main() -> None:
    rows = []
    with scratch_workspace() as workspace:
        # Fills the feature cache, so that all runs start alike.
        kedro_run(workspace, "--pipeline=low_data", f"--params={GRID},model.fast.steps=1")
        for n_trainings, workers in itertools.product(N_TRAININGS, (1, 2)):
            shutil.rmtree(workspace / "data/04_feature/cache/trials")
            params = f"--params={GRID},experiment.n_seeds={n_trainings},compute.workers={workers}"
            seconds = kedro_run(workspace, "--pipeline=low_data", params).seconds
            speed = rows[-1]["seconds"] / seconds if workers > 1 else 1.0
            rows.append(
                {"n_trainings": n_trainings, "workers": workers, "seconds": seconds, "speed": speed}
            )
            publish("workers", rows)


if __name__ == "__main__":
    main()
