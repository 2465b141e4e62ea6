"""The paper's recipe: python -m benchmarks.grids NAME [PARAMS]

Each is made of `kedro run`s in a workspace that is kept, so one that was stopped resumes.
"""

import sys
from dataclasses import dataclass

import pandas as pd

from benchmarks.common import ROOT, kedro_run, newest, publish
from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.project.workspace import create_workspace

WORKSPACE = ROOT / ".benchmarks"
COLUMNS = ["features", "task", "loss", "strategy", "seed", "round", "n_labelled", "n_validation"]


@dataclass(frozen=True)
class Grid:
    pipeline: str
    env: str
    experiment: dict  # its parameters


ALONE = {"all_labels_line": "false"}
GRIDS = {
    "paper_atis_intent": Grid(
        "active_learning",
        "paper_atis",
        {"tasks": "intent", "initial": 0.05, "n_seeds": 3, **ALONE},
    ),
    "paper_atis_all": Grid(
        "low_data",
        "paper_atis",
        {"tasks": "joint", "losses": "ce", "initial": "all", "n_seeds": 1},
    ),
    "paper_snips_joint": Grid(
        "low_data",
        "paper_snips",
        {"tasks": "joint", "initial": 0.04, "n_seeds": 1, **ALONE},
    ),
}


def main(name: str, *more_params: str) -> None:
    grid = GRIDS[name]
    workspace = WORKSPACE / grid.env
    if not workspace.exists():
        create_workspace(workspace)
    params = [f"experiment.{key}={value}" for key, value in grid.experiment.items()]
    params += ["experiment.save_model=false", *more_params]
    arguments = f"--pipeline={grid.pipeline}", f"--env={grid.env}", f"--params={','.join(params)}"
    cost = kedro_run(workspace, *arguments)
    results = pd.read_csv(newest(workspace, "08_reporting/results.csv"))
    publish(name, results[[*COLUMNS, "n_words", *METRICS]].assign(peak_gb=cost.peak_gb))


if __name__ == "__main__":
    main(*sys.argv[1:])
