"""Every strategy on validation data, which decides `default`. Resumes from its results file.

A cover of a quarter of the budget, then three rounds. Short, plain CE trainings keep it affordable.
"""

import itertools
import sys
from collections.abc import Callable

import numpy as np
import torch

from benchmarks.common import publish, published
from benchmarks.validation import BUDGETS, SEEDS, Tuning
from viraal_pipeline.querying.cover import cover
from viraal_pipeline.querying.query import query
from viraal_pipeline.querying.registry import STRATEGIES
from viraal_pipeline.training.recipes import FastRecipe, Loss

N_ROUNDS = 3


def short_recipe(n_labelled: int) -> FastRecipe:
    return FastRecipe(steps=round(12 * n_labelled**0.5), adversarial_epsilon=0)


def run(
    tuning: Tuning,
    strategy: str,
    budget: int,
    seed: int,
    loss: Loss = "ce",
    recipe: Callable[[int], FastRecipe] = short_recipe,
) -> dict:
    rng, size = np.random.default_rng(seed), budget // (N_ROUNDS + 1)
    labelled = cover(tuning.features.sentences, size, rng)
    for round_ in range(N_ROUNDS + 1):
        network = tuning.train(recipe(len(labelled)), loss, seed, labelled)
        if round_ < N_ROUNDS:
            others = np.setdiff1d(range(len(tuning.pool)), labelled)
            labelled += query(
                network, tuning.features, others, np.array(labelled), strategy, size, rng
            )
    return {"n_words": tuning.features.lengths[labelled].sum(), **tuning.scores(network)}


def main(*strategies: str) -> None:
    torch.set_num_threads(1)
    rows = published("strategies")
    done = {(row["corpus"], row["strategy"], row["seed"]) for row in rows}
    for name, budget in BUDGETS.items():
        tuning = Tuning.of(name)
        for strategy, seed in itertools.product(strategies or STRATEGIES, SEEDS):
            if (name, strategy, seed) not in done:
                outcome = run(tuning, strategy, budget, seed)
                rows.append({"corpus": name, "strategy": strategy, "seed": seed, **outcome})
                publish("strategies", rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
