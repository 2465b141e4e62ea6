"""The four arms of the ATIS table, with the whole default recipe, on validation data.

It tells a fault of the defaults from a trait of the test set. Resumes from its results file.
"""

import itertools

import torch
from joblib import Parallel, delayed

from benchmarks.common import publish, published
from benchmarks.strategies import run
from benchmarks.validation import BUDGETS, SEEDS, Tuning
from viraal_pipeline.learning.recipes.fast import FastRecipe

ARMS = ("vat by_turns", "vat random", "vat entropy", "ce by_turns")  # the default first


def measure(arm: str, seed: int) -> dict:
    torch.set_num_threads(1)
    loss, strategy = arm.split()
    outcome = run(Tuning.of("atis"), strategy, BUDGETS["atis"], seed, loss, lambda _: FastRecipe())
    return {"corpus": "atis", "arm": arm, "seed": seed, **outcome}


def main() -> None:
    Tuning.of("atis")  # encoded once, before the workers need it
    rows = published("atis_validation")
    done = {(row["arm"], row["seed"]) for row in rows}
    jobs = [delayed(measure)(*job) for job in itertools.product(ARMS, SEEDS) if job not in done]
    for row in Parallel(n_jobs=2, return_as="generator")(jobs):
        rows.append(row)
        publish("atis_validation", rows)


if __name__ == "__main__":
    main()
