"""Where labels go from a cold start on two bots' real traffic, of which about half fits no intent.

The full network's arm trains after each batch, as a round of sheets does.
"""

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
ARMS = {  # the strategy, the batch, whether the intents are named at the start, whether it trains
    "random": ("random", 10, False, False),
    "quick": ("default", 10, False, False),
    "named": ("default", 10, True, False),
    "full": ("default", 40, False, True),
}


def run(pool: Simulation, arm: str, budget: int, seed: int) -> dict:
    strategy, batch, has_scheme, trains = ARMS[arm]
    learner, rng = pool.learner(has_scheme), np.random.default_rng(seed)
    for n_labels in range(0, budget, batch):
        if trains and n_labels:
            learner.train("vat", seed)
        pool.label(learner, batch, strategy, rng)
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
