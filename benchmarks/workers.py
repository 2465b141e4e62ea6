"""A whole `kedro run` of six VAT trainings on one worker, beside the same on two."""

import shutil

from benchmarks.common import kedro_run, publish, scratch_workspace

GRID = "experiment.losses=vat,experiment.initial=0.15,experiment.n_seeds=6"


def main() -> None:
    rows = []
    with scratch_workspace() as workspace:
        # Fills the feature cache, so that both runs start alike.
        kedro_run(workspace, "--pipeline=low_data", "--params=model.fast.steps=1")
        for workers in (1, 2):
            shutil.rmtree(workspace / "data/04_feature/cache/trials")
            params = f"--params={GRID},compute.workers={workers}"
            seconds = kedro_run(workspace, "--pipeline=low_data", params).seconds
            speed = rows[0]["seconds"] / seconds if rows else 1.0
            rows.append({"workers": workers, "seconds": seconds, "speed": speed})
    publish("workers", rows)


if __name__ == "__main__":
    main()
