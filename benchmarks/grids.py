"""The published scores: python -m benchmarks.grids NAME [PARAMS]

Each is made of `kedro run`s in a workspace that is kept, so one that was stopped resumes.
HWU64 and Banking77 are read from the folder that VIRAAL_DATA_MIRROR names.
"""

import sys
from dataclasses import dataclass

import pandas as pd

from benchmarks.common import ROOT, TABLE_SEED, kedro_run, mirrored, newest, publish
from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.project.workspace import create_workspace

WORKSPACE = ROOT / ".benchmarks"
COLUMNS = ["features", "task", "loss", "strategy", "seed", "round", "n_labelled", "n_validation"]


@dataclass(frozen=True)
class Grid:
    pipeline: str
    corpus: str  # an environment, or a folder in the mirror
    runs: list[dict]  # the experiment's parameters for each


def in_four_rounds(corpus: str, budget: int, with_controls: bool = True) -> Grid:
    shared = {"initial": budget // 4, "initial_strategy": "cover", "rounds": 3}
    shared |= {"n_seeds": 3, "first_seed": TABLE_SEED}
    controls = [("vat", "random"), ("ce", "default"), ("vat", "entropy")] if with_controls else []
    arms = [("vat", "default"), *controls]
    runs = [{**shared, "losses": loss, "strategies": strategy} for loss, strategy in arms]
    return Grid("active_learning", corpus, runs)


ALONE = {"all_labels_line": "false"}
GRIDS = {
    "snips": in_four_rounds("snips", 524),
    "atis": in_four_rounds("atis", 448),
    "hwu64": in_four_rounds("hwu64", 968),
    "banking77": in_four_rounds("banking77", 1000),
    "snips_1308": in_four_rounds("snips", 1308, with_controls=False),
    "paper_atis_intent": Grid(
        "active_learning",
        "paper_atis",
        [{"tasks": "intent", "initial": 0.05, "n_seeds": 3, **ALONE}],
    ),
    "paper_atis_all": Grid(
        "low_data",
        "paper_atis",
        [{"tasks": "joint", "losses": "ce", "initial": "all", "n_seeds": 1}],
    ),
    "paper_snips_joint": Grid(
        "low_data",
        "paper_snips",
        [{"tasks": "joint", "initial": 0.04, "n_seeds": 1, **ALONE}],
    ),
}


def main(name: str, *more_params: str) -> None:
    grid, tables = GRIDS[name], []
    workspace = WORKSPACE / grid.corpus
    if not workspace.exists():
        create_workspace(workspace)
    arguments, params = [f"--pipeline={grid.pipeline}"], [*more_params]
    if (ROOT / "conf" / grid.corpus).exists():
        arguments.append(f"--env={grid.corpus}")
    else:
        params += [f"corpus.{split}={mirrored(grid.corpus, split)}" for split in ("train", "test")]
    for run in grid.runs:
        own = [f"experiment.{key}={value}" for key, value in run.items()]
        own.append("experiment.save_model=false")
        cost = kedro_run(workspace, *arguments, f"--params={','.join(own + params)}")
        results = pd.read_csv(newest(workspace, "08_reporting/results.csv"))
        tables.append(results[[*COLUMNS, "n_words", *METRICS]].assign(peak_gb=cost.peak_gb))
        publish(name, pd.concat(tables))


if __name__ == "__main__":
    main(*sys.argv[1:])
