"""A Learner on a pool whose gold labels answer its queries, for benchmarks of the quick learner."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.trials import WORKBENCH
from viraal_pipeline import Learner
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.learning.feature_cache import FeatureCache
from viraal_pipeline.learning.quick.names import name_texts
from viraal_pipeline.learning.recipes.base import Sources
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.languages import AUTO


@dataclass(frozen=True)
class Simulation:
    gold: Sequence[Utterance]
    features: Features
    names: dict[str, Features]

    @classmethod
    def of(cls, gold: Sequence[Utterance]) -> "Simulation":
        pool = [row.without_labels() for row in gold]
        reader = FastRecipe().reader(pool, Sources(AUTO, "cpu"))
        inputs = FeatureCache(reader, pool, WORKBENCH.cache / "features")
        texts = name_texts(dict.fromkeys(str(row.intent) for row in gold))
        names = {text.id: inputs.features([text], guided=True) for text in texts}
        return cls(gold, inputs.pool_features(), names)

    def part(self, positions: np.ndarray) -> "Simulation":
        gold = [self.gold[position] for position in positions]
        return Simulation(gold, self.features.take(positions), self.names)

    def split(self, n_held_out: int) -> tuple["Simulation", "Simulation"]:
        """The held-out rows and the rest, in one seeded order."""
        order = np.random.default_rng(0).permutation(len(self.gold))
        return self.part(order[:n_held_out]), self.part(order[n_held_out:])

    def learner(self, has_scheme: bool = False) -> Learner:
        """Without a scheme, it knows an intent's name only once a label has it."""
        learner = Learner(FastRecipe(), self.features, "cpu")
        learner.describe(self.names, unmet=has_scheme)
        return learner

    def label(self, learner: Learner, k: int, strategy: str, rng: np.random.Generator) -> None:
        learner.teach({i: self.gold[i] for i in learner.query(k, strategy, rng)})

    def intents(self, learner: Learner) -> list[str | None]:
        return [self.gold[position].intent for position in learner.labels]
