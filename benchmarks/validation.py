"""Where defaults are chosen: four corpora at the table's budgets, with no test row in sight.

Validation is a seeded tenth of the training file, plus the official set where there is one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from benchmarks.common import ROOT, mirrored, public_corpus
from viraal_pipeline import Learner, read_corpus
from viraal_pipeline.corpus.public import CORPORA
from viraal_pipeline.corpus.utterance import Utterance, same_text
from viraal_pipeline.evaluation.metrics import score
from viraal_pipeline.learning.feature_cache import FeatureCache
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Loss
from viraal_pipeline.models.languages import ENGLISH

BUDGETS = {"snips": 524, "atis": 448, "hwu64": 968, "banking77": 1000}
SEEDS = (0, 1, 2)
CPU = torch.device("cpu")


@dataclass(frozen=True)
class Tuning:
    pool: list[Utterance]
    held_out: list[Utterance]
    features: Features
    held_out_features: Features

    @classmethod
    def of(cls, name: str) -> "Tuning":
        if name in CORPORA:
            corpus = public_corpus(name)
            train, valid = corpus.train, corpus.valid
        else:
            train, valid = read_corpus(mirrored(name, "train")), []
        rows = [train[index] for index in np.random.default_rng(0).permutation(len(train))]
        held_out = rows[: len(rows) // 10] + valid
        taken = {same_text(row.text) for row in held_out}
        pool = [row for row in rows if same_text(row.text) not in taken]
        inputs = FeatureCache(Encoder(ENGLISH, CPU), pool, ROOT / ".benchmarks/features")
        return cls(pool, held_out, inputs.pool_features(), inputs.features(held_out))

    def train(self, recipe: FastRecipe, loss: Loss, seed: int, labelled: Sequence[int]) -> Learner:
        learner = Learner(recipe, self.features, "cpu")
        learner.teach({index: self.pool[index] for index in labelled})
        learner.train(loss, seed)
        return learner

    def scores(self, learner: Learner) -> dict[str, float]:
        pairs = zip(learner.guess(self.held_out_features), self.held_out, strict=True)
        return score(self.held_out, [best.applied_to(row) for best, row in pairs])
