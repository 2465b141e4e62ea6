"""The default: a BiLSTM and a CRF over a frozen encoder. docs/method.md describes it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from viraal_pipeline.basics.parameters import Share
from viraal_pipeline.learning.quick.teacher import pool_intents
from viraal_pipeline.learning.recipes.base import Recipe
from viraal_pipeline.models.fast_network import FastNetwork
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, Loss
from viraal_pipeline.models.ridge_fit import fit_ridge
from viraal_pipeline.training.balancing import lifts, pool_weights
from viraal_pipeline.training.deck import STEPS_A_DEAL, Dealer, Deck
from viraal_pipeline.training.fast_loss import FastLoss, Lesson
from viraal_pipeline.training.schedule import Schedule, Training
from viraal_pipeline.training.self_training import Opinion, guessed_intents
from viraal_pipeline.training.swap import SlotSwap
from viraal_pipeline.training.tag_parts import fold_parts, share_parts

_SAMPLE_STREAM, _DEAL_STREAM = 1, 2
_WARM_UP = 0.1
_MOVES_FROM = 0.1  # of the steps: a move against an untrained network is only noise
_GUESSES_FROM = 0.25
_MOST_SAMPLED = 12_000


class FastRecipe(Recipe):
    name = "fast"
    network_class = FastNetwork

    steps: PositiveInt | None = None
    hidden_size: PositiveInt = 64
    shortcut_size: NonNegativeInt = 128
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.4
    learning_rate: PositiveFloat = 0.01
    batch_size: PositiveInt | None = None
    slot_weight: PositiveFloat = 6.0
    swap_probability: Share = 0.5
    tag_parts: bool = True
    adversarial_epsilon: NonNegativeFloat = 0.1
    vat_batch_size: PositiveInt = 24
    vat_start: Share = 0.1
    vat_epsilon: NonNegativeFloat = 0.15
    self_training: bool = True
    quick_share: Share = 0.8
    balancing: bool = True

    def n_steps(self, n_labelled: int) -> int:
        return self.steps or min(4000, max(round(150 + 10 * n_labelled**0.5), n_labelled // 3))

    def schedule(self, training: Training, pool: Features) -> Schedule:
        return FastSchedule(self, training, pool)

    def cost(self, loss: Loss, n_labelled: int, n_pool: int) -> float:
        return self.n_steps(n_labelled) * (2 if loss == "vat" else 1)


class _Stage(NamedTuple):
    has_moves: bool  # of the labelled rows
    has_vat: bool
    has_guesses: bool  # of the pool's intents


class FastSchedule(Schedule):
    """CE learns from the labels alone. VAT takes the same steps, with rows of the pool in each."""

    network: FastNetwork
    max_gradient_norm = 5.0
    weight_decay = 0.2
    beta2 = 0.97  # or the first, large gradients would damp all of a few hundred steps

    def __init__(self, recipe: FastRecipe, training: Training, pool: Features) -> None:
        labels = recipe.labels(training.examples)
        n_shortcut = recipe.shortcut_size if labels.n_tags > 1 else 0
        sizes = pool.table.shape[1], recipe.hidden_size, recipe.dropout, n_shortcut
        super().__init__(FastNetwork(labels, *sizes), training, pool)
        if recipe.tag_parts:
            for head in (self.network.slot_head, self.network.intent_to_slots):
                share_parts(head, labels.tags)
        self._recipe, self.n_steps = recipe, recipe.n_steps(len(training.examples))
        self._labelled = np.array([example.index for example in training.examples])
        others = np.setdiff1d(np.arange(len(pool) if training.loss == "vat" else 0), self._labelled)
        n_sampled = min(_MOST_SAMPLED, self.n_steps * recipe.vat_batch_size)
        rng = np.random.default_rng([training.seed, _SAMPLE_STREAM])
        self._sample = rng.permutation(others)[:n_sampled]

        # The sample comes first, so that a position in it is also one in these texts.
        names = {name: training.names[name] for name in labels.intents if name in training.names}
        taken = pool.take(np.concatenate([self._sample, self._labelled]))
        self._texts = Features.concatenated([taken, *names.values()])
        given = [*training.examples, *(Example(0, name, None) for name in names)]
        self._examples = [replace(each, index=i) for i, each in enumerate(given, len(self._sample))]
        self._swap = SlotSwap(self._texts, self._examples, recipe.swap_probability)

        self._has_choice = labels.n_intents > 1 and not labels.multi_intent
        self._counts = np.ones(labels.n_intents)  # as balancing sees them
        if recipe.balancing and self._has_choice:
            self._counts = labels.targets([each.intent for each in training.examples]).sum(0)
        self._dealers: dict[_Stage, Dealer] = {}
        self._lessons: dict[int, Lesson] = {}

    def learning_rate(self, step: int) -> float:
        done = (step + 0.5) / self.n_steps
        falling = (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2
        return self._recipe.learning_rate * min(done / _WARM_UP, falling)

    def losses(self, step: int) -> Iterator[tuple[str, Tensor]]:
        deal = step // STEPS_A_DEAL
        stage = self._stage(deal * STEPS_A_DEAL / self.n_steps)
        if stage.has_guesses and not self.notes:
            self._guess()
        if stage not in self._dealers:
            self._dealers[stage] = self._dealer(stage)
        if step not in self._lessons:
            lessons = self._dealers[stage].deal(deal, self.network.device)
            self._lessons = dict(enumerate(lessons, deal * STEPS_A_DEAL))
        ce, vat = self._loss(self._lessons[step], self.generator(step), stage.has_vat)
        yield "ce", ce + (vat - vat.detach())  # one pass back serves both
        if stage.has_vat:
            yield "vat", vat.detach()

    def finish(self) -> None:
        network, training = self.network, self.training
        fold_parts(network)
        bias = network.intent_head.bias.data
        bias += bias.new_tensor(lifts(self._counts))
        # The quick learner's guesses alone, so that the ridge's mistakes are not the network's.
        guessed = (self._sample, self.notes["quick"]) if self.notes else None
        network.ridge = fit_ridge(
            self.pool, training.examples, network.labels, training.names, guessed
        )

    def _stage(self, done: float) -> _Stage:
        recipe, is_vat = self._recipe, self.training.loss == "vat"
        guesses = recipe.self_training and self._has_choice and len(self._sample) > 0
        return _Stage(
            has_moves=done >= _MOVES_FROM,
            has_vat=is_vat and recipe.vat_epsilon > 0 and done >= recipe.vat_start,
            has_guesses=guesses and done >= _GUESSES_FROM,
        )

    def _guess(self) -> None:
        examples, names = self.training.examples, self.training.names
        _, probs, familiarity = pool_intents(self.pool, examples, names, rows=self._sample)
        opinion = Opinion(probs, familiarity, self._recipe.quick_share)
        self.notes |= guessed_intents(self.network, self._texts, opinion) | {"quick": probs}

    @cached_property
    def _loss(self) -> FastLoss:
        """Once the network is on its device."""
        weights = torch.tensor(pool_weights(self._counts), device=self.network.device).float()
        n_words = self.pool.lengths[self._labelled].mean()
        return FastLoss(self.network, self._recipe.slot_weight / n_words, 1 / n_words, weights)

    def _dealer(self, stage: _Stage) -> Dealer:
        recipe, labels = self._recipe, self.network.labels
        intents = labels.targets([example.intent for example in self._examples])
        epsilon = recipe.adversarial_epsilon * stage.has_moves
        weights = np.array([example.intent is not None for example in self._examples])
        # Intents learn from the pool's rows too, and slots only from these.
        size = recipe.batch_size or (32 if labels.n_tags > 1 else 16)
        decks = [Deck(self._examples, intents, weights, size, epsilon, has_dropout=True)]
        if stage.has_guesses or (stage.has_vat and len(self._sample)):
            decks.append(self._pool_deck(recipe.vat_epsilon * stage.has_vat))
        return Dealer(self._texts, labels, decks, self._swap, [self.training.seed, _DEAL_STREAM])

    def _pool_deck(self, epsilon: float) -> Deck:
        """Its rows come round too seldom to need dropout."""
        recipe, labels, size = self._recipe, self.network.labels, len(self._sample)
        probs = self.notes.get("probs", np.zeros((size, labels.n_intents), np.float32))
        weights = probs @ pool_weights(self._counts) * self.notes.get("taught", 0)
        examples = [Example(row, None, None) for row in range(size)]
        return Deck(examples, probs, weights, recipe.vat_batch_size, epsilon)
