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
from viraal_pipeline import Learner
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.labels import Loss
from viraal_pipeline.querying.registry import STRATEGIES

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
    learner = Learner(recipe(size), tuning.features, "cpu")
    for _ in range(N_ROUNDS + 1):
        learner.teach({index: tuning.pool[index] for index in learner.query(size, strategy, rng)})
        learner.recipe = recipe(len(learner.labels))
        learner.train(loss, seed)
    n_words = tuning.features.lengths[list(learner.labels)].sum()
    return {"n_words": n_words, **tuning.scores(learner)}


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
