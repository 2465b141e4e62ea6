"""The rows of each step of the fast recipe. Every draw follows from the seed and the step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, LabelSet
from viraal_pipeline.training.fast_loss import Lesson
from viraal_pipeline.training.swap import SlotSwap

STEPS_A_DEAL = 6  # more would spare more padding, but part the intents of short and long texts


@dataclass(frozen=True)
class Deck:
    """Rows of one kind, drawn in endless shuffled passes. Each deck weighs the same in a step."""

    examples: Sequence[Example]
    intents: np.ndarray  # (N, I) the probabilities to learn
    intent_weights: np.ndarray  # (N,) 0 where there are none
    n_a_step: int
    epsilon: float
    has_dropout: bool = False

    def positions(self, first: int, stop: int, seed: Sequence[int]) -> np.ndarray:
        """Those from `first` to `stop` of all that it ever gives."""
        size = len(self.examples)
        passes = range(first // size, (stop - 1) // size + 1)
        drawn = np.concatenate(
            [np.random.default_rng([*seed, n]).permutation(size) for n in passes]
        )
        return drawn[first % size :][: stop - first]


@dataclass(frozen=True)
class Dealer:
    """Deals several steps' rows at once, and sorts them into batches of similar length."""

    features: Features
    labels: LabelSet
    decks: Sequence[Deck]
    swap: SlotSwap
    seed: Sequence[int]

    def deal(self, number: int, device: torch.device) -> list[Lesson]:
        rng, rows = np.random.default_rng([*self.seed, 0, number]), []
        for stream, deck in enumerate(self.decks, 1):
            size = deck.n_a_step * STEPS_A_DEAL
            for position in deck.positions(
                number * size, (number + 1) * size, [*self.seed, stream]
            ):
                rows.append(_Row(deck, position, *self.swap(deck.examples[position], rng)))
        order = np.argsort([len(row.words) for row in rows] + rng.random(len(rows)))
        batches = np.array_split(order, STEPS_A_DEAL)
        return [
            self._lesson([rows[i] for i in batches[turn]], device)
            for turn in rng.permutation(STEPS_A_DEAL)
        ]

    def _lesson(self, rows: Sequence["_Row"], device: torch.device) -> Lesson:
        indices = [row.deck.examples[row.position].index for row in rows]
        batch = self.features.batch(indices, device, [row.words for row in rows])
        tag_ids = {tag: number for number, tag in enumerate(self.labels.tags)}
        tags = np.zeros(batch.mask.shape, np.int64)
        for padded, row in zip(tags, rows, strict=True):
            if row.tags is not None:
                padded[: len(row.tags)] = [tag_ids[tag] for tag in row.tags]
        columns = (
            np.stack([row.deck.intents[row.position] for row in rows]),
            [float(row.deck.intent_weights[row.position]) for row in rows],
            tags,
            [row.tags is not None for row in rows],
            [float(row.deck.epsilon) for row in rows],
            [1 / row.deck.n_a_step for row in rows],
            [row.deck.has_dropout for row in rows],
        )
        return Lesson(batch, *(torch.as_tensor(column, device=device) for column in columns))


@dataclass(frozen=True)
class _Row:
    deck: Deck
    position: int
    words: np.ndarray  # rows of the features' table
    tags: Sequence[str] | None
