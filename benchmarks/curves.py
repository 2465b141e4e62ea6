"""The default beside random labels, on test data: python -m benchmarks.curves [CORPUS ...]

Both start from one cover of the pool. The quick learner then asks for ten labels at a time.
"""

import sys
from collections.abc import Sequence

import pandas as pd

from benchmarks.common import publish_part
from benchmarks.trials import SEEDS, corpus
from viraal_pipeline.experiments.annotator import Annotator
from viraal_pipeline.experiments.initial import initial_sets
from viraal_pipeline.experiments.trial import Trial, load_trials
from viraal_pipeline.pipelines.regimes.nodes import plan_trials

# The last but one is the corpus's usual budget, and random goes on to twice that.
BUDGETS = {
    "snips": (128, 262, 524, 1048),
    "atis": (112, 224, 448, 896),
    "hwu64": (242, 484, 968, 1936),
    "banking77": (250, 500, 1000, 2000),
}
DESIGN = {"losses": "vat", "initial": 10, "initial_strategy": "cover", "quick_size": 10}


def run(
    name: str, strategy: str, budgets: Sequence[int], seeds: range = SEEDS
) -> tuple[list[Trial], pd.DataFrame]:
    """The trials with the ids that they asked for, and a row of scores for each budget."""
    data = corpus(name)
    design = DESIGN | {"strategies": strategy, "budgets": budgets}
    table = plan_trials(data.summary, design | {"first_seed": seeds[0], "n_seeds": len(seeds)})
    lab, annotator = data.lab(), Annotator(data.gold)
    first_sets = initial_sets(table, data.pool, lab.cold_start, annotator)
    lab.take_labels(annotator.label(first_sets["id"]))
    trials = load_trials(table, first_sets)
    scores = data.scored(lab, lab.query(trials, annotator))
    scores = table[["trial", "seed", "n_intents"]].merge(scores, on="trial")
    return trials, scores.drop(columns="trial")


def measure(name: str, strategy: str, budgets: Sequence[int], seeds: range = SEEDS) -> None:
    _, scores = run(name, strategy, budgets, seeds)
    publish_part("curves", scores, corpus=name, strategy=strategy)


def main(*names: str) -> None:
    for name in names or BUDGETS:
        measure(name, "default", BUDGETS[name][:-1])
        measure(name, "random", BUDGETS[name][0 if name == "snips" else -2 :])


if __name__ == "__main__":
    main(*sys.argv[1:])
