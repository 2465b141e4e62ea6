"""The published scores: python -m benchmarks.grids NAME [PARAMS]

Each is one `kedro run` in a workspace that is kept, so a run that was stopped resumes.
"""

import sys

import pandas as pd

from benchmarks.common import ROOT, kedro_run, newest, publish
from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.workspace import create_workspace

WORKSPACE = ROOT / ".benchmarks"
ALONE = {"all_labels_line": "false"}
GRIDS = {
    "snips": ("active_learning", "snips", {}),
    "atis": ("active_learning", "atis", {}),
    "snips_1310": ("low_data", "snips", {"initial": 1310}),
    "paper_atis_intent": (
        "active_learning",
        "paper_atis",
        {"tasks": "intent", "initial": 0.05, "n_seeds": 3, **ALONE},
    ),
    "paper_atis_all": (
        "low_data",
        "paper_atis",
        {"tasks": "joint", "losses": "ce", "initial": "all", "n_seeds": 1},
    ),
    "paper_snips_joint": (
        "low_data",
        "paper_snips",
        {"tasks": "joint", "initial": 0.04, "n_seeds": 1, **ALONE},
    ),
}
COLUMNS = ["features", "task", "loss", "strategy", "seed", "round", "n_labelled", "n_validation"]


def main(name: str, *more_params: str) -> None:
    pipeline, env, experiment = GRIDS[name]
    workspace = WORKSPACE / env
    if not workspace.exists():
        create_workspace(workspace)
    params = [f"experiment.{key}={value}" for key, value in experiment.items()] + [*more_params]
    arguments = [f"--pipeline={pipeline}", f"--env={env}", f"--params={','.join(params)}"]
    cost = kedro_run(workspace, *arguments)
    results = pd.read_csv(newest(workspace, "08_reporting/results.csv"))
    publish(name, results[[*COLUMNS, "n_words", *METRICS]].assign(peak_gb=cost.peak_gb))


if __name__ == "__main__":
    main(*sys.argv[1:])
