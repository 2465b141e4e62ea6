"""The loop of every experiment, round and notebook: teach, train, guess and query."""

import math
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.progress import Report, ignore_progress
from viraal_pipeline.corpus.given import numbered
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.learning.feature_cache import FeatureCache, encoded_pool
from viraal_pipeline.learning.model import Model
from viraal_pipeline.learning.quick.asking import ask
from viraal_pipeline.learning.quick.doubts import Doubt, find_doubts
from viraal_pipeline.learning.quick.model import QuickModel
from viraal_pipeline.learning.quick.names import name_features
from viraal_pipeline.learning.quick.prior import Prior
from viraal_pipeline.learning.quick.scope import Scope
from viraal_pipeline.learning.recipes import DEFAULT_RECIPE, ModelSettings
from viraal_pipeline.learning.recipes.base import Recipe, Sources
from viraal_pipeline.models.features import Features, Reader
from viraal_pipeline.models.inference import Guess, guess, view
from viraal_pipeline.models.labels import Example, Loss
from viraal_pipeline.models.languages import AUTO
from viraal_pipeline.models.network import Network, choose_device
from viraal_pipeline.models.threads import torch_threads
from viraal_pipeline.querying.query import query
from viraal_pipeline.querying.registry import DEFAULT, RANDOM, checked_strategy
from viraal_pipeline.training.loop import Trainer
from viraal_pipeline.training.schedule import Training
from viraal_pipeline.training.state import History

Positions = Sequence[int] | np.ndarray
_libraries = cache(ThreadpoolController)  # finding them takes longer than a guess


class Learner:
    """A pool's features and the labels so far. A text is known by its position in the pool.

    The full network answers while it has learnt every label, and the quick learner otherwise.
    Nothing is changed in place, so a `copy` goes its own way.

    Only `Learner.of` gives it the texts themselves, which a worker is never sent.
    """

    pool: Sequence[Utterance] = ()
    reader: Reader | None = None
    imported: frozenset[int] = frozenset()  # positions whose labels no query asked for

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
        self._prior = Prior(network.to(self._device), ()) if network else None
        self.labels: dict[int, Example] = {}
        self.names: dict[str, Features] = {}
        self._guesses_unmet = False
        self._quick: tuple[QuickModel | None, tuple[object, ...]] = None, ()  # and its makings

    @classmethod
    def of(
        cls,
        texts: Iterable[str | Utterance],
        recipe: str = DEFAULT_RECIPE,
        encoder: str = AUTO,
        device: str = "auto",
        cache: str | Path | None = None,
        guide: str = AUTO,
        **settings: Any,
    ) -> Self:
        """Encode a pool, or find it in `cache`. Any labels that the rows carry are left out."""
        pool = numbered(texts, "Learner.of")
        if not pool:
            raise InputError("Learner.of takes at least one text")
        if wordless := [position for position, row in enumerate(pool) if not row.words]:
            raise InputError(f"Learner.of: the text at position {wordless[0]} has no word")
        made = ModelSettings.parse({recipe: settings}, "model").recipe(recipe)
        reader = made.reader(pool, Sources(str(encoder), device, guide=str(guide)))
        cached = FeatureCache(reader, pool, Path(cache)).pool_features() if cache else None
        learner = cls(made, cached or encoded_pool(reader, pool), device)
        learner.pool, learner.reader = pool, reader
        return learner

    @property
    def network(self) -> Network | None:
        """The last that was trained or adopted."""
        return self._prior.network if self._prior else None

    def teach(self, labels: Mapping[int, Utterance | str] | Iterable[Example]) -> None:
        """Give positions their labelled rows, or their intents. The latest label counts."""
        if isinstance(labels, Mapping):
            labels = [self._example(position, label) for position, label in labels.items()]
        labels = list(labels)
        if not all(isinstance(example, Example) for example in labels):
            raise InputError("teach takes each label under its position: teach({3: row})")
        self.labels = self.labels | {example.index: example for example in labels}
        self._read_names(labels)

    def unteach(self, positions: Positions) -> None:
        """Take these labels back, so that their texts may be asked again."""
        gone = set(self._positions(positions).tolist())
        self.labels = {index: each for index, each in self.labels.items() if index not in gone}

    def describe(self, intents: Mapping[str, Any], unmet: bool = True) -> None:
        """Give each intent its description, or the features of that from `name_features`.

        With `unmet`, the quick learner guesses it even before any label has it.
        """
        texts = {name: text for name, text in intents.items() if not isinstance(text, Features)}
        names = {name: read for name, read in intents.items() if name not in texts}
        if texts:
            assert self.reader, "only Learner.of knows how to read texts"
            names |= name_features(self.reader, texts)
        self.names, self._guesses_unmet = names, unmet
        self._read_names(self.labels.values())

    def grow(self, features: Features) -> None:
        """Take up a longer pool, whose first rows are the present one's."""
        if len(features) < len(self.features):
            raise InputError("grow takes a pool that starts with the present one")
        self.features = features

    def adopt(self, network: Network, labels: Mapping[int, Example] | None = None) -> None:
        """Take up a network that was trained elsewhere: on `labels`, or on all so far."""
        learnt = _examples(self.labels if labels is None else labels)
        self._prior = Prior(network.to(self._device), learnt)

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
        examples = _examples(self.labels)
        if not examples or loss not in get_args(Loss):
            raise InputError("train takes the loss ce or vat, once `teach` has given it a label")
        training = Training(loss, seed, examples, tuple(validation[0]), self._names(unmet=False))
        with self._limited(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)  # for layers that take no generator
            schedule = self.recipe.schedule(training, self.features)
            trainer = Trainer(schedule, self._device, validation[1])
            network, history = trainer.run(report, checkpoint, checkpoint_seconds)
        self._prior = Prior(network, examples)
        return history

    def guess(self, which: Positions | Features | None = None, quick: bool = False) -> list[Guess]:
        """For these positions, for the whole pool, or for the features of other texts."""
        with self._limited():
            if not quick and (network := self._current_network()):
                return guess(network, *self._texts(which))
            if not (model := self._quick_model()).knows_anything:
                raise InputError("The learner has nothing to guess from: call teach first")
            return model.guess(*self._texts(which))

    def rank(
        self, which: Positions | Features | None = None, k: int | None = None
    ) -> list[list[tuple[str, float]]]:
        """Each text's k likeliest intents by the quick learner, with their probabilities."""
        with self._limited():
            return self._quick_model().rank(*self._texts(which), k)

    def familiarity(self, which: Positions | Features | None = None) -> np.ndarray:
        """From 0 to 1, how well each text fits some known intent. Under a half, it fits none."""
        with self._limited():
            return self._quick_model().familiarity(*self._texts(which))

    def doubts(self) -> list[Doubt]:
        """The labels that the others speak against, surest first. It takes no training."""
        with self._limited():
            return find_doubts(self._quick_model())

    def query(
        self,
        k: int,
        strategy: str = "default",
        seed: int | Sequence[int] | np.random.Generator = 0,
        candidates: Positions | None = None,
        quick: bool = False,
    ) -> list[int]:
        """Up to k positions that were not taught. Before any label, they cover the pool."""
        rng, labelled = np.random.default_rng(seed), np.array(sorted(self.labels), np.int64)
        rows = self._positions(candidates)
        if candidates is not None:
            rows = np.flatnonzero(np.bincount(rows))  # once each
        rows, strategy = rows[~np.isin(rows, labelled, kind="table")], checked_strategy(strategy)
        if (k := min(k, len(rows))) <= 0:
            return []
        with self._limited():
            network, model = None if quick else self._current_network(), self._quick_model()
            scope = Scope(model, k, self.imported)
            if network and (strategy != DEFAULT or self.features.table.dtype.kind != "f"):
                rows = rows if strategy == RANDOM else scope.screened(rows)
                return query(partial(view, network), model.pool, rows, labelled, strategy, k, rng)
            if strategy == RANDOM:
                return rng.choice(rows, k, replace=False).tolist()
            return ask(model, scope, rows, labelled, strategy, k, rng)

    def model(self) -> Model:
        """The last training's, to `predict` with or to `save`. It is not calibrated."""
        assert self.reader, "only Learner.of knows how to read texts"
        if self.network is None:
            raise InputError("The learner has no model yet: call train first")
        return Model.of(self.recipe, self.network, self.reader, {"recipe": self.recipe.name})

    def _current_network(self) -> Network | None:
        prior = self._prior
        return prior.network if prior and prior.learnt == _examples(self.labels) else None

    def _intents(self, examples: Iterable[Example]) -> set[str]:
        return set(self.recipe.labels(examples).intents)

    def _read_names(self, examples: Iterable[Example]) -> None:
        """One at a time, so that no digit depends on which intents came together."""
        if self.reader:
            for name in sorted(self._intents(examples) - self.names.keys()):
                self.names = self.names | name_features(self.reader, {name: None})

    def _names(self, unmet: bool) -> dict[str, Features]:
        met = self._intents(self.labels.values())
        # The paper's recipe has vectors for the pool's texts alone.
        readable = {name: read for name, read in self.names.items() if read.meanings.size}
        return {name: read for name, read in sorted(readable.items()) if unmet or name in met}

    def _quick_model(self) -> QuickModel:
        parts = self.features, self.labels, self.names, self._prior
        model, makings = self._quick
        if not model or any(map(operator.is_not, parts, makings)):
            examples, names = _examples(self.labels), self._names(self._guesses_unmet)
            task = examples, names, self.recipe.multi_intent
            model = QuickModel(self.features, *task, self._prior, model)
            self._quick = model, parts
        return model

    @contextmanager
    def _limited(self) -> Iterator[None]:
        with torch_threads(self._threads), _libraries().limit(limits=1, user_api="blas"):
            yield

    def _texts(self, which: Positions | Features | None) -> tuple[Features, np.ndarray]:
        if isinstance(which, Features):
            return which, np.arange(len(which))
        return self.features, self._positions(which)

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


def _examples(labels: Mapping[int, Example]) -> tuple[Example, ...]:
    return tuple(filter(None, (labels[index] for index in sorted(labels))))
