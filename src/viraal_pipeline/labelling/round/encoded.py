"""One round's texts as features, and where each of them lies in a learner's pool."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from numpy.random import Generator

from viraal_pipeline.basics.progress import progress_bar
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.round.project_encoder import project_encoder
from viraal_pipeline.labelling.round.sample import Sample
from viraal_pipeline.learning.compute import Compute
from viraal_pipeline.learning.feature_cache import FeatureCache
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.learning.recipes.base import Recipe, Sources
from viraal_pipeline.models.features import Features, Reader
from viraal_pipeline.models.inference import Guess
from viraal_pipeline.models.network import Network
from viraal_pipeline.models.provenance import erase_made_from
from viraal_pipeline.training.state import History


@dataclass(frozen=True)
class EncodedRound:
    training: list[Utterance]
    held_out: list[Utterance]
    texts: list[Utterance]  # the training labels, the candidates, then the held-out labels
    features: Features
    encoder: Reader
    recipe: Recipe
    compute: Compute
    seed: int

    def learner(self, with_held_out: bool = False, network: Network | None = None) -> Learner:
        """Taught the labels. Unless it is to learn them, it has not even the held-out texts."""
        features = self.features.first(len(self.texts) - len(self.held_out) * (not with_held_out))
        learner = self._untaught(features, network)
        labelled = self.training + self.held_out * with_held_out
        learner.teach({self._positions[row.id]: row for row in labelled})
        return learner

    def train(self, with_held_out: bool = False) -> tuple[Network, History]:
        learner = self.learner(with_held_out)
        with progress_bar(f"Training on {len(learner.labels)} labels") as report:
            history = learner.train("vat", self.seed, report=report)
        assert learner.network
        return learner.network, history

    def guesses(self, network: Network, rows: Sequence[Utterance]) -> list[Guess]:
        positions = [self._positions[row.id] for row in rows]
        return self._untaught(self.features, network).guess(positions)

    def guess(self, network: Network, rows: Sequence[Utterance]) -> list[Utterance]:
        return list(map(Guess.applied_to, self.guesses(network, rows), rows))

    def pick(
        self, network: Network | None, strategy: str, k: int, rng: Generator
    ) -> list[Utterance]:
        """The next texts to label, with the model's guesses. With no model, the cold start."""
        rows = [self.texts[i] for i in self.learner(network=network).query(k, strategy, rng)]
        return self.guess(network, rows) if network else rows

    def _untaught(self, features: Features, network: Network | None) -> Learner:
        device, threads = self.compute.device, self.compute.threads or 1
        return Learner(self.recipe, features, device, threads, network)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {row.id: position for position, row in enumerate(self.texts)}


def encode_round(
    plan: Plan, sample: Sample, desk: Desk, compute: Compute, cache: Path
) -> EncodedRound:
    ledger, model, seed = plan.ledger, plan.model, plan.settings.seed
    # New texts will be cut by our own splitter, so a file's tokens would teach the wrong words.
    training, held_out = (
        [replace(row, tokens=None) for row in rows] for rows in (ledger.training, ledger.held_out)
    )
    texts, recipe = [*training, *sample.candidates, *held_out], model.recipe()
    name = project_encoder(model.encoder, desk, texts)
    reader = recipe.reader(texts, Sources(name, compute.device, compute.threads))
    features = FeatureCache(reader, texts, cache).rolling_features("labelling")
    if forgotten := desk.store.forgotten() - ledger.forgotten:  # before they were cached
        erase_made_from(cache, forgotten)
    desk.check_none_forgotten(ledger)
    return EncodedRound(training, held_out, texts, features, reader, recipe, compute, seed)
