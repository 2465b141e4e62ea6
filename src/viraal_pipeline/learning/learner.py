"""The loop of every experiment, round and notebook: teach, train, guess and query."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
import torch

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.progress import Report, ignore_progress
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.learning.feature_cache import FeatureCache, encoded
from viraal_pipeline.learning.model import Model, numbered
from viraal_pipeline.learning.recipes import DEFAULT_RECIPE, ModelSettings
from viraal_pipeline.learning.recipes.base import Recipe, Sources
from viraal_pipeline.models.features import Features, Reader
from viraal_pipeline.models.inference import Guess, guess
from viraal_pipeline.models.labels import Example, Loss
from viraal_pipeline.models.languages import AUTO
from viraal_pipeline.models.network import Network, choose_device
from viraal_pipeline.models.threads import torch_threads
from viraal_pipeline.querying.cover import cover
from viraal_pipeline.querying.query import query
from viraal_pipeline.querying.registry import checked_strategy
from viraal_pipeline.training.loop import Trainer
from viraal_pipeline.training.schedule import Training
from viraal_pipeline.training.state import History

Positions = Sequence[int] | np.ndarray


class Learner:
    """A pool's features and the labels so far. A text is known by its position in the pool.

    Only `Learner.of` gives it the texts themselves, which a worker is never sent.
    """

    pool: Sequence[Utterance] = ()
    reader: Reader | None = None

    def __init__(
        self,
        recipe: Recipe,
        features: Features,
        device: str = "auto",
        threads: int = 1,  # the networks are too small to gain much from more
        network: Network | None = None,
    ) -> None:
        self.recipe, self.features, self._threads = recipe, features, threads
        self._device = choose_device(device)
        self.network = network.to(self._device) if network else None
        self.labels: dict[int, Example] = {}

    @classmethod
    def of(
        cls,
        texts: Iterable[str | Utterance],
        recipe: str = DEFAULT_RECIPE,
        encoder: str = AUTO,
        device: str = "auto",
        cache: str | Path | None = None,
        **settings: Any,
    ) -> Self:
        """Encode a pool, or find it in `cache`. Any labels that the rows carry are left out."""
        pool = numbered(texts, "Learner.of")
        if not pool:
            raise InputError("Learner.of takes at least one text")
        if wordless := [position for position, row in enumerate(pool) if not row.words]:
            raise InputError(f"Learner.of: the text at position {wordless[0]} has no word")
        made = ModelSettings.parse({recipe: settings}, "model").recipe(recipe)
        reader = made.reader(pool, Sources(str(encoder), device))
        cached = FeatureCache(reader, pool, Path(cache)).pool_features() if cache else None
        learner = cls(made, cached or encoded(pool, reader.encode_pool), device)
        learner.pool, learner.reader = pool, reader
        return learner

    def teach(self, labels: Mapping[int, Utterance | str] | Iterable[Example]) -> None:
        """Give positions their labelled rows, or their intents. The latest label counts."""
        if isinstance(labels, Mapping):
            labels = [self._example(position, label) for position, label in labels.items()]
        labels = list(labels)
        if not all(isinstance(example, Example) for example in labels):
            raise InputError("teach takes each label under its position: teach({3: row})")
        # A new dict, so that a copy of the learner goes its own way.
        self.labels = self.labels | {example.index: example for example in labels}

    def train(
        self,
        loss: Loss = "vat",
        seed: int = 0,
        validation: tuple[Sequence[Example], Features | None] = ((), None),
        report: Report = ignore_progress,
        checkpoint: Path | None = None,
        checkpoint_seconds: float = math.inf,
    ) -> History:
        """A new network, from all labels so far. The order in which they came plays no part."""
        examples = tuple(filter(None, (self.labels[index] for index in sorted(self.labels))))
        if not examples or loss not in get_args(Loss):
            raise InputError("train takes the loss ce or vat, once `teach` has given it a label")
        training = Training(loss, seed, examples, tuple(validation[0]))
        with torch_threads(self._threads), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)  # for layers that take no generator
            schedule = self.recipe.schedule(training, self.features)
            trainer = Trainer(schedule, self._device, validation[1])
            self.network, history = trainer.run(report, checkpoint, checkpoint_seconds)
        return history

    def guess(self, which: Positions | Features | None = None) -> list[Guess]:
        """For these positions, for the whole pool, or for the features of other texts."""
        with torch_threads(self._threads):
            if isinstance(which, Features):
                return guess(self._trained(), which)
            return guess(self._trained(), self.features, self._positions(which))

    def query(
        self,
        k: int,
        strategy: str = "default",
        seed: int | Sequence[int] | np.random.Generator = 0,
        candidates: Positions | None = None,
    ) -> list[int]:
        """Up to k positions that were not taught. Before any training, they cover the pool."""
        rng, labelled = np.random.default_rng(seed), np.array(sorted(self.labels), np.int64)
        rows = self._positions(candidates)
        rows, strategy = rows[~np.isin(rows, labelled)], checked_strategy(strategy)
        if self.network is None:
            return rows[cover(self.features.sentences[rows], k, rng)].tolist()
        with torch_threads(self._threads):
            return query(self.network, self.features, rows, labelled, strategy, k, rng)

    def model(self) -> Model:
        """The last training's, to `predict` with or to `save`. It is not calibrated."""
        assert self.reader, "only Learner.of knows how to read texts"
        return Model(type(self.recipe), self._trained(), self.reader, {"recipe": self.recipe.name})

    def _trained(self) -> Network:
        if self.network is None:
            raise InputError("The learner has no model yet: call train first")
        return self.network

    def _positions(self, positions: Positions | None) -> np.ndarray:
        size = len(self.features)
        rows = np.arange(size) if positions is None else np.asarray(positions, np.int64)
        if ((rows < 0) | (rows >= size)).any():
            raise InputError(f"The pool's positions are from 0 to {size - 1}")
        return rows

    def _example(self, position: int, label: Utterance | str) -> Example:
        (position,) = self._positions([position]).tolist()
        if isinstance(label, str):
            return Example(position, label, None)
        if self.pool and label.text != self.pool[position].text:
            raise InputError(f"The label for position {position} is of another text")
        return Example.of(position, replace(label, tokens=None) if self.pool else label)
