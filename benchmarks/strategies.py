"""Strategies under VAT, on validation data: python -m benchmarks.strategies [CORPUS ...]

The quick learner asks, with a full training half way. The full recipe is then trained, and scored
on a seeded fifth of the training file.
"""

import sys

import numpy as np
import pandas as pd

from benchmarks.common import publish_part
from benchmarks.quick_runs import Simulation
from benchmarks.trials import corpus
from viraal_pipeline.evaluation.metrics import score

BUDGETS = {"snips": 280, "atis": 240, "hwu64": 480, "banking77": 480}
STRATEGIES = "random", "default", "by_turns"
SEEDS, BATCH = range(3), 20


def run(pool: Simulation, held_out: Simulation, strategy: str, budget: int, seed: int) -> dict:
    learner, rng = pool.learner(), np.random.default_rng(seed)
    pool.label(learner, BATCH, "default", rng)  # the same first batch for all
    while len(learner.labels) < budget:
        if len(learner.labels) == budget // 2 and strategy != "random":
            learner.train("vat", seed)
        pool.label(learner, BATCH, strategy, rng)
    learner.train("vat", seed)
    pairs = zip(learner.guess(held_out.features), held_out.gold, strict=True)
    intents = pool.intents(learner)
    return {
        "seed": seed,
        "n_labelled": budget,
        "n_words": pool.features.lengths[list(learner.labels)].sum(),
        "met_at_100": len(set(intents[:100])),
        "met": len(set(intents)),
        **score(held_out.gold, [guess.applied_to(row) for guess, row in pairs]),
    }


def main(*names: str) -> None:
    for name in names or BUDGETS:
        whole = Simulation.of(corpus(name).gold)
        held_out, pool = whole.split(len(whole.gold) // 5)
        for strategy in STRATEGIES:
            runs = (run(pool, held_out, strategy, BUDGETS[name], seed) for seed in SEEDS)
            publish_part("strategies", pd.DataFrame(runs), corpus=name, strategy=strategy)


if __name__ == "__main__":
    main(*sys.argv[1:])
