"""The default: a BiLSTM and a CRF over a frozen encoder. docs/method.md describes it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor

from viraal_pipeline.basics.parameters import Share
from viraal_pipeline.learning.quick.teacher import pool_intents
from viraal_pipeline.learning.recipes.base import Recipe
from viraal_pipeline.models.fast_network import FastNetwork
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, Loss
from viraal_pipeline.models.ridge_fit import fit_ridge
from viraal_pipeline.training.deck import STEPS_A_DEAL, Dealer, Deck
from viraal_pipeline.training.fast_loss import FastLoss, Lesson
from viraal_pipeline.training.schedule import Schedule, Training
from viraal_pipeline.training.self_training import Opinion, as_examples, guessed_labels
from viraal_pipeline.training.swap import SlotSwap
from viraal_pipeline.training.tag_parts import fold_parts, share_parts

_SAMPLE_STREAM, _DEAL_STREAM = 1, 2
_WARM_UP = 0.1
_MOVES_FROM = 0.1  # of the steps: a move against an untrained network is only noise
_INTENTS_FROM, _TAGS_FROM = (
    0.3,
    0.65,
)  # guessed earlier, the tags' mistakes would be learnt for good
_POOL_WEIGHT = 1.0
_SK = 20


class FastRecipe(Recipe):
    name = "fast"
    network_class = FastNetwork

    steps: PositiveInt | None = None
    hidden_size: PositiveInt = 64
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.4
    learning_rate: PositiveFloat = 0.01
    batch_size: PositiveInt = 16
    slot_weight: PositiveFloat = 3.0
    swap_probability: Share = 0.5
    tag_parts: bool = True
    adversarial_epsilon: NonNegativeFloat = 0.1
    vat_batch_size: PositiveInt = 24
    vat_start: Share = 0.1
    vat_epsilon: NonNegativeFloat = 0.15
    self_training: bool = True
    quick_share: Share = 0.6
    balancing: bool = True

    def n_steps(self, n_labelled: int) -> int:
        return self.steps or min(3000, max(200, round(_SK * n_labelled**0.5)))

    def schedule(self, training: Training, pool: Features) -> Schedule:
        return FastSchedule(self, training, pool)

    def cost(self, loss: Loss, n_labelled: int, n_pool: int) -> float:
        return self.n_steps(n_labelled) * (2 if loss == "vat" else 1)

    def hurried(self, n_labelled: int) -> Self:
        return self.model_copy(update={"steps": max(1, self.n_steps(n_labelled) // 3)})


class FastSchedule(Schedule):
    """CE learns from the labels alone. VAT takes the same steps, with rows of the pool in each."""

    network: FastNetwork
    max_gradient_norm = 5.0
    weight_decay = 0.2

    def __init__(self, recipe: FastRecipe, training: Training, pool: Features) -> None:
        labels = recipe.labels(training.examples)
        sizes = pool.table.shape[1], recipe.hidden_size, recipe.dropout
        super().__init__(FastNetwork(labels, *sizes), training, pool)
        if recipe.tag_parts:
            for head in (self.network.slot_head, self.network.intent_to_slots):
                share_parts(head, labels.tags)
        self._recipe, self.n_steps = recipe, recipe.n_steps(len(training.examples))
        self._names = {
            name: each for name, each in training.names.items() if name in labels.intents
        }

        labelled = np.array([example.index for example in training.examples])
        others = np.setdiff1d(np.arange(len(pool) if training.loss == "vat" else 0), labelled)
        rng = np.random.default_rng([training.seed, _SAMPLE_STREAM])
        self._sample = rng.permutation(others)[: self.n_steps * recipe.vat_batch_size]
        # The sample comes first, so that a position in it is also one in these texts.
        taken = pool.take(np.concatenate([self._sample, labelled]))
        self._texts = Features.concatenated([taken, *self._names.values()])
        given = [*training.examples, *(Example(0, name, None) for name in self._names)]
        self._examples = [replace(each, index=i) for i, each in enumerate(given, len(self._sample))]
        self._n_words = pool.lengths[labelled].mean()

        self._guessed_at = self._guessing_steps()
        self._dealt: dict[int, Lesson] = {}
        self._dealer: tuple[object, Dealer] | None = None

    def learning_rate(self, step: int) -> float:
        done = (step + 0.5) / self.n_steps
        falling = (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2
        return self._recipe.learning_rate * min(done / _WARM_UP, falling)

    def losses(self, step: int) -> Iterator[tuple[str, Tensor]]:
        first = step - step % STEPS_A_DEAL
        if step in self._guessed_at:
            self._guess(step)
        if step not in self._dealt:
            lessons = self._dealer_at(first).deal(first // STEPS_A_DEAL, self.network.device)
            self._dealt = dict(enumerate(lessons, first))
        with_vat = self._has_vat(first)
        ce, vat = self._loss(self._dealt[step], self.generator(step), with_vat)
        yield "ce", ce + (vat - vat.detach())  # one pass back serves both
        if with_vat:
            yield "vat", vat.detach()

    def finish(self) -> None:
        network, training = self.network, self.training
        fold_parts(network)
        guessed = (
            (self._sample, self.notes["probs"]) if self.notes and network.labels.intents else None
        )
        network.ridge = fit_ridge(
            self.pool, training.examples, network.labels, self._names, guessed
        )

    def _has_vat(self, step: int) -> bool:
        recipe, is_vat = self._recipe, self.training.loss == "vat"
        return is_vat and recipe.vat_epsilon > 0 and step >= recipe.vat_start * self.n_steps

    def _guessing_steps(self) -> dict[int, bool]:
        """When the pool is labelled, and whether with tags."""
        labels = self.network.labels
        if not (self._recipe.self_training and len(self._sample)) or labels.multi_intent:
            return {}
        tasks = (_INTENTS_FROM, labels.n_intents, False), (_TAGS_FROM, labels.n_tags, True)
        return {
            math.ceil(share * self.n_steps / STEPS_A_DEAL) * STEPS_A_DEAL: with_tags
            for share, n_classes, with_tags in tasks
            if n_classes > 1
        }

    def _guess(self, step: int) -> None:
        rows, opinion = (
            np.arange(len(self._sample)),
            Opinion(*self._quick_guesses, self._recipe.quick_share),
        )
        self.notes |= guessed_labels(
            self.network, self._texts, rows, opinion, self._guessed_at[step]
        )

    @cached_property
    def _quick_guesses(self) -> tuple[np.ndarray, np.ndarray]:
        if self.network.labels.n_intents == 1:
            return np.ones((len(self._sample), 1)), np.ones(len(self._sample))
        return pool_intents(self.pool, self.training.examples, self._names, rows=self._sample)[1:]

    @cached_property
    def _loss(self) -> FastLoss:
        weights = torch.ones(self.network.labels.n_intents, device=self.network.device)
        if self._recipe.balancing and not self.network.labels.multi_intent:
            weights = weights.new_tensor(_balancing_weights(self.training.examples))
        word_weight = self._recipe.slot_weight / self._n_words
        return FastLoss(self.network, word_weight, 1 / self._n_words, weights)

    def _dealer_at(self, step: int) -> Dealer:
        has_moves, has_vat = step >= _MOVES_FROM * self.n_steps, self._has_vat(step)
        stage = has_moves, has_vat, sum(step >= each for each in self._guessed_at)
        if self._dealer is None or self._dealer[0] != stage:
            decks = [self._labelled_deck(has_moves)]
            if self.notes or (has_vat and len(self._sample)):
                decks.append(self._pool_deck(has_vat))
            examples = [example for deck in decks for example in deck.examples]
            swap = SlotSwap(self._texts, examples, self._recipe.swap_probability)
            seed = [self.training.seed, _DEAL_STREAM]
            self._dealer = stage, Dealer(self._texts, self.network.labels, decks, swap, seed)
        return self._dealer[1]

    def _labelled_deck(self, has_moves: bool) -> Deck:
        recipe, examples = self._recipe, self._examples
        intents = self.network.labels.targets([example.intent for example in examples])
        epsilon = recipe.adversarial_epsilon * has_moves
        return Deck(examples, intents, recipe.batch_size, 1.0, epsilon, is_small=True)

    def _pool_deck(self, has_vat: bool) -> Deck:
        recipe, labels = self._recipe, self.network.labels
        if self.notes:
            examples = as_examples(self.notes, np.arange(len(self._sample)), labels)
            intents = self.notes["probs"]
        else:
            examples = [Example(index, None, None) for index in range(len(self._sample))]
            intents = labels.targets([None] * len(examples))
        chances = _balancing_chances(examples) if recipe.balancing else None
        epsilon = recipe.vat_epsilon * has_vat
        return Deck(examples, intents, recipe.vat_batch_size, _POOL_WEIGHT, epsilon, chances)


def _balancing_chances(examples: Sequence[Example]) -> np.ndarray:
    """An intent is drawn by the square root of its size. Rows with none keep their share."""
    counts = Counter(example.intent for example in examples)
    chances = np.array([counts[example.intent] ** -0.5 for example in examples])
    has_intent = np.array([example.intent is not None for example in examples])
    return np.where(has_intent, chances, chances[has_intent].mean() if has_intent.any() else 1)


def _balancing_weights(examples: Sequence[Example]) -> list[float]:
    """Below 1 for an intent with more than its even share of the labels.

    Unweighed, VAT widens the most common intent until it swallows the rare ones.
    """
    counts = Counter(example.intent for example in examples if example.intent is not None)
    even_share = counts.total() / max(1, len(counts))
    return [min(1.0, even_share / counts[intent]) for intent in sorted(counts)] or [1.0]
