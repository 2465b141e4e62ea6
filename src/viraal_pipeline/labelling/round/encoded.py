"""One round's texts as features, and the learners that read them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from viraal_pipeline.corpus.utterance import Utterance, text_key
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.round.project_encoder import project_reader
from viraal_pipeline.labelling.round.sample import Sample
from viraal_pipeline.labelling.round.shared_cache import ENTRY, erase_forgotten_since
from viraal_pipeline.learning.compute import Compute
from viraal_pipeline.learning.feature_cache import FeatureCache
from viraal_pipeline.learning.learner import Learner
from viraal_pipeline.learning.quick.names import name_texts
from viraal_pipeline.learning.recipes.base import Recipe
from viraal_pipeline.models.features import Features, Reader
from viraal_pipeline.models.inference import Guess, guess
from viraal_pipeline.models.network import Network
from viraal_pipeline.models.threads import torch_threads

Rows = Sequence[Utterance]


@dataclass(frozen=True)
class EncodedRound:
    plan: Plan
    training: list[Utterance]
    candidates: list[Utterance]
    held_out: list[Utterance]
    features: Features  # of those three, in turn
    names: dict[str, Features]  # of each intent's name and description
    encoder: Reader
    compute: Compute

    @classmethod
    def of(
        cls,
        plan: Plan,
        candidates: Rows,
        encoder: Reader,
        compute: Compute,
        features_of: Callable[[Rows], Features],
    ) -> Self:
        """`features_of` is asked once, for the labelled texts, the candidates and the names."""
        ledger = plan.ledger
        # New texts will be cut by our own splitter, so a file's tokens would teach the wrong words.
        training, held_out = (
            [replace(row, tokens=None) for row in rows]
            for rows in (ledger.training, ledger.held_out)
        )
        texts, named = [*training, *candidates, *held_out], name_texts(ledger.offered.intents)
        features = features_of([*texts, *named])
        names = {row.id: features.take([i]) for i, row in enumerate(named, len(texts))}
        features = features.first(len(texts))
        return cls(plan, training, list(candidates), held_out, features, names, encoder, compute)

    @cached_property
    def texts(self) -> list[Utterance]:
        return [*self.training, *self.candidates, *self.held_out]

    @cached_property
    def recipe(self) -> Recipe:
        return self.plan.model.recipe()

    def learner(self, with_held_out: bool = False, network: Network | None = None) -> Learner:
        """Taught the labels. Unless it is to learn them, it has not even the held-out texts."""
        features = self.features.first(len(self.texts) - len(self.held_out) * (not with_held_out))
        rows = self.training + self.held_out * with_held_out
        labels = dict(zip(self.positions(rows).tolist(), rows, strict=True))
        return self._taught(features, labels, network)

    def learner_of(self, rows: Rows, n_candidates: int) -> Learner:
        """It has no labelled text but these."""
        features = self.features.take(self.positions([*rows, *self.candidates[:n_candidates]]))
        return self._taught(features, dict(enumerate(rows)))

    def guesses(self, network: Network, rows: Rows) -> list[Guess]:
        with torch_threads(self.compute.threads or 1):
            return guess(network, self.features, self.positions(rows))

    def _taught(
        self, features: Features, labels: dict[int, Utterance], network: Network | None = None
    ) -> Learner:
        device, threads = self.compute.device, self.compute.threads or 1
        learner = Learner(self.recipe, features, device, threads, network)
        # A name that only other rows have would give their labels away.
        known = self.plan.ledger.scheme.with_names_of(labels.values()).intents
        learner.describe({name: row for name, row in self.names.items() if name in known})
        learner.teach(labels)
        asked = {q.key for batch in self.plan.ledger.batches for q in batch.questions}
        learner.imported = frozenset(
            i for i, row in labels.items() if text_key(row.text) not in asked
        )
        return learner

    def positions(self, rows: Rows) -> np.ndarray:
        return np.array([self._position_of[row.id] for row in rows], np.int64)

    @cached_property
    def _position_of(self) -> dict[str, int]:
        return {row.id: position for position, row in enumerate(self.texts)}


def encode_round(
    plan: Plan, sample: Sample, desk: Desk, compute: Compute, cache: Path
) -> EncodedRound:
    ledger = plan.ledger
    texts = [*ledger.training, *sample.candidates, *ledger.held_out]
    reader = project_reader(plan.model, desk, texts, compute)

    def cached(rows: Rows) -> Features:
        # With these in the cache too, a later round on this pool need not even load an encoder.
        later = [*sample.reserve, *(question.utterance for _, question in ledger.open_questions())]
        features = FeatureCache(reader, [*rows, *later], cache).rolling_features
        return features(ENTRY).first(len(rows))

    encoded = EncodedRound.of(plan, sample.candidates, reader, compute, cached)
    erase_forgotten_since(ledger, desk, cache)
    desk.check_none_forgotten(ledger)
    return encoded
