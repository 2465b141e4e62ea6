"""Where labels go from a cold start on two bots' traffic, about half of which fits no intent."""

import sys

import numpy as np
import pandas as pd

from benchmarks.common import mirrored, publish_part
from benchmarks.quick_runs import Simulation
from benchmarks.trials import SEEDS
from viraal_pipeline import read_corpus
from viraal_pipeline.corpus.intents import OUT_OF_SCOPE, with_usual_intents
from viraal_pipeline.corpus.utterance import same_text

BUDGETS = {"curekart": 200, "sofmattress": 120}
BATCH = 10
# The strategy, and whether the intents are named before the first label.
ARMS = {"random": ("random", False), "default": ("default", False), "named": ("default", True)}


def run(pool: Simulation, arm: str, budget: int, seed: int) -> dict:
    strategy, has_scheme = ARMS[arm]
    learner, rng = pool.learner(has_scheme), np.random.default_rng(seed)
    for _ in range(budget // BATCH):
        pool.label(learner, BATCH, strategy, rng)
    asked, every = pool.intents(learner), [row.intent for row in pool.gold]
    return {
        "seed": seed,
        "pool_out_of_scope": every.count(OUT_OF_SCOPE) / len(every),
        "out_of_scope": asked.count(OUT_OF_SCOPE) / len(asked),
        "met": len(set(asked) - {OUT_OF_SCOPE}),
        "n_intents": len(set(every) - {OUT_OF_SCOPE}),
    }


def main(*arms: str) -> None:
    for name, budget in BUDGETS.items():
        traffic = read_corpus(mirrored("hint3", f"{name}_test"))
        distinct = {same_text(row.text): row for row in traffic}.values()
        pool = Simulation.of(with_usual_intents(distinct, ["NO_NODES_DETECTED"]))
        for arm in arms or ARMS:
            rows = pd.DataFrame(run(pool, arm, budget, seed) for seed in SEEDS)
            publish_part("scope_queries", rows, bot=name, arm=arm)


if __name__ == "__main__":
    main(*sys.argv[1:])
