"""Strategies on validation data: python -m benchmarks.strategies [STRATEGY ...]

The quick learner asks and is scored, on a seeded tenth of each training file.
"""

import sys

import numpy as np
import pandas as pd

from benchmarks.common import publish_part
from benchmarks.quick_runs import Simulation
from benchmarks.trials import corpus
from viraal_pipeline.evaluation.metrics import score

BUDGETS = {"snips": 260, "atis": 220, "hwu64": 480, "banking77": 500}
SEEDS, BATCH = range(3), 20


def run(pool: Simulation, held_out: Simulation, strategy: str, budget: int, seed: int) -> dict:
    learner, rng = pool.learner(), np.random.default_rng(seed)
    pool.label(learner, BATCH, "default", rng)  # the same first batch for all
    while len(learner.labels) < budget:
        pool.label(learner, BATCH, strategy, rng)
    pairs = zip(learner.guess(held_out.features), held_out.gold, strict=True)
    intents = pool.intents(learner)
    return {
        "seed": seed,
        "n_words": pool.features.lengths[list(learner.labels)].sum(),
        "met_at_100": len(set(intents[:100])),
        "met": len(set(intents)),
        **score(held_out.gold, [guess.applied_to(row) for guess, row in pairs]),
    }


def main(*strategies: str) -> None:
    for name, budget in BUDGETS.items():
        whole = Simulation.of(corpus(name).gold)
        order = np.random.default_rng(0).permutation(len(whole.gold))
        held_out, pool = map(whole.part, np.split(order, [len(order) // 10]))
        for strategy in strategies or ("random", "default", "by_turns"):
            rows = pd.DataFrame(run(pool, held_out, strategy, budget, seed) for seed in SEEDS)
            publish_part("strategies", rows, corpus=name, strategy=strategy)


if __name__ == "__main__":
    main(*sys.argv[1:])
