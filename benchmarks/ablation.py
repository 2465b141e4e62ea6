"""What each part of the fast recipe adds, on validation data. Resumes from its results file.

Random labels, half of the table's budget. A part of the supervised recipe is taken from CE.
"""

import contextlib
import itertools
from contextlib import AbstractContextManager
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.common import publish, published
from benchmarks.validation import BUDGETS, SEEDS, Tuning
from viraal_pipeline.learning.recipes import fast
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.labels import Loss


@dataclass(frozen=True)
class Variant:
    loss: Loss
    recipe: FastRecipe = FastRecipe()  # noqa: RUF009 (it is frozen)
    change: AbstractContextManager = contextlib.nullcontext()  # noqa: RUF009


def _even_weights(examples):
    return [1.0] * len({example.intent for example in examples})


VARIANTS = {
    "ce": Variant("ce"),
    "vat": Variant("vat"),
    "ce without adversarial labels": Variant("ce", FastRecipe(adversarial_epsilon=0)),
    "ce without swap": Variant("ce", FastRecipe(swap_probability=0)),
    "ce without tag parts": Variant("ce", change=patch.object(fast, "share_parts")),
    "vat without adversarial labels": Variant("vat", FastRecipe(adversarial_epsilon=0)),
    "vat without balancing": Variant(
        "vat", change=patch.object(fast, "_balancing_weights", _even_weights)
    ),
}


def main() -> None:
    torch.set_num_threads(1)
    rows = published("ablation")
    done = {(row["corpus"], row["variant"], row["seed"]) for row in rows}
    for name, budget in BUDGETS.items():
        tuning = Tuning.of(name)
        for (title, variant), seed in itertools.product(VARIANTS.items(), SEEDS):
            if (name, title, seed) in done:
                continue
            labelled = np.random.default_rng(seed).permutation(len(tuning.pool))[: budget // 2]
            with variant.change:
                learner = tuning.train(variant.recipe, variant.loss, seed, labelled.tolist())
            rows.append({"corpus": name, "variant": title, "seed": seed, **tuning.scores(learner)})
            publish("ablation", rows)


if __name__ == "__main__":
    main()
