"""One round's texts as features, and the training, guessing and querying done on them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from viraal_pipeline.basics.progress import progress_bar
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.feature_cache import encode_round
from viraal_pipeline.labelling.round.project_encoder import project_encoder
from viraal_pipeline.labelling.round.sample import Sample
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.learning.compute import Compute
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.inference import Guess, guess
from viraal_pipeline.models.labels import Example
from viraal_pipeline.models.network import Network, choose_device
from viraal_pipeline.models.threads import torch_threads
from viraal_pipeline.querying.cover import cover
from viraal_pipeline.querying.query import query
from viraal_pipeline.training.loop import Trainer
from viraal_pipeline.training.recipes import ModelSettings
from viraal_pipeline.training.schedules import Training
from viraal_pipeline.training.state import History


class Learner:
    """The features lie in the order: training labels, candidates, held-out labels."""

    def __init__(
        self,
        ledger: Ledger,
        sample: Sample,
        settings: ModelSettings,
        desk: Desk,
        compute: Compute,
        seed: int,
        cache: Path,
    ) -> None:
        self.recipe, self.seed, self._cache = settings.fast, seed, cache
        self.threads = compute.threads or 1  # the network is too small to gain much from more
        # New texts will be cut by our own splitter, so a file's tokens would teach the wrong words.
        self.training, self.held_out = (
            [replace(row, tokens=None) for row in rows]
            for rows in (ledger.training, ledger.held_out)
        )
        self._texts = [*self.training, *sample.candidates, *self.held_out]
        self._index = {row.id: index for index, row in enumerate(self._texts)}
        self._candidates = len(self.training) + np.arange(len(sample.candidates))
        device = choose_device(compute.device)
        name = project_encoder(settings.encoder, desk, self._texts)
        self.encoder = Encoder(name, device, compute.threads)

    @cached_property
    def features(self) -> Features:
        return encode_round(self.encoder, self._texts, self._cache)

    def examples(self, rows: Sequence[Utterance]) -> tuple[Example, ...]:
        return tuple(Example.of(self._index[row.id], row) for row in rows)

    def train(self, with_held_out: bool = False) -> tuple[Network, History]:
        labelled = [*self.training, *self.held_out] if with_held_out else self.training
        n_seen = len(self._texts) - (0 if with_held_out else len(self.held_out))
        training = Training(self.recipe, "vat", self.seed, self.examples(labelled))
        features = self.features.first(n_seen)
        title = f"Training on {len(labelled)} labels"
        with torch_threads(self.threads), progress_bar(title) as report:
            return Trainer(training, features, self.encoder.device).run(report)

    def guesses(self, network: Network, rows: Sequence[Utterance]) -> list[Guess]:
        indices = np.array([self._index[row.id] for row in rows], np.int64)
        features = self.features
        with torch_threads(self.threads):
            return guess(network, features, indices)

    def guess(self, network: Network, rows: Sequence[Utterance]) -> list[Utterance]:
        guesses = self.guesses(network, rows)
        return [best.applied_to(row) for best, row in zip(guesses, rows, strict=True)]

    def pick(
        self, network: Network | None, strategy: str, k: int, rng: np.random.Generator
    ) -> list[Utterance]:
        """The next texts to label, with the model's guesses. With no model, the cold start."""
        if k == 0:
            return []
        if network is None:
            positions = cover(self.features.sentences[self._candidates], k, rng)
            return [self._texts[index] for index in self._candidates[positions]]
        features, labelled = self.features, np.arange(len(self.training))
        with torch_threads(self.threads):
            picked = query(network, features, self._candidates, labelled, strategy, k, rng)
        return self.guess(network, [self._texts[index] for index in picked])
