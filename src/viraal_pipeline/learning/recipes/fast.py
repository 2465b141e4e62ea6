"""The default: a BiLSTM and a CRF over a frozen encoder. docs/method.md describes it."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Generator, Tensor

from viraal_pipeline.basics.parameters import Share
from viraal_pipeline.learning.recipes.base import Recipe
from viraal_pipeline.models.fast_network import FastNetwork
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, Loss
from viraal_pipeline.models.ridge_fit import fit_ridge
from viraal_pipeline.training.fast_vat import FastVat
from viraal_pipeline.training.perturbations import fast_move
from viraal_pipeline.training.schedule import NO_ROWS, Adversary, Epochs, Schedule, Training
from viraal_pipeline.training.tag_parts import fold_parts, share_parts

_LABELLED_STREAM, _POOL_STREAM, _BLUR_STREAM = 1, 2, 4
_WARM_UP = 0.1
_MOVES_FROM = 0.15  # of the steps: a move against an untrained network is only noise
_LENGTH_BLUR = 4  # words: little padding, yet a batch mixes intents of short and long texts


class FastRecipe(Recipe):
    name = "fast"
    network_class = FastNetwork

    steps: PositiveInt | None = None
    hidden_size: PositiveInt = 64
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.4
    learning_rate: PositiveFloat = 6e-3
    batch_size: PositiveInt = 16
    slot_weight: PositiveFloat = 3.0
    swap_probability: Share = 0.5
    adversarial_epsilon: NonNegativeFloat = 0.15
    vat_batch_size: PositiveInt = 16
    vat_start: Share = 0.15
    vat_epsilon: PositiveFloat = 0.15

    def n_steps(self, n_labelled: int) -> int:
        return self.steps or min(4000, max(200, round(30 * n_labelled**0.5)))

    def schedule(self, training: Training, pool: Features) -> Schedule:
        return FastSchedule(self, training, pool)

    def cost(self, loss: Loss, n_labelled: int, n_pool: int) -> float:
        return self.n_steps(n_labelled) * (2 if loss == "vat" else 1)

    def hurried(self, n_labelled: int) -> Self:
        return self.model_copy(update={"steps": max(1, self.n_steps(n_labelled) // 3)})


class FastSchedule(Schedule):
    """CE and VAT take the same steps over the same labelled batches."""

    network: FastNetwork
    max_gradient_norm = 5.0
    weight_decay = 0.2

    def __init__(self, recipe: FastRecipe, training: Training, pool: Features) -> None:
        sizes = pool.table.shape[1], recipe.hidden_size, recipe.dropout
        super().__init__(FastNetwork(recipe.labels(training.examples), *sizes), training, pool)
        for head in (self.network.slot_head, self.network.intent_to_slots):
            share_parts(head, self.network.labels.tags)
        self._recipe, examples, seed = recipe, training.examples, training.seed
        self.n_steps = recipe.n_steps(len(examples))
        self.slot_weight, self.swap_probability = recipe.slot_weight, recipe.swap_probability
        self._vat_from = recipe.vat_start * self.n_steps if training.loss == "vat" else math.inf
        self._intent_weights = _balancing_weights(examples)
        if self.network.labels.multi_intent:
            self._intent_weights = [1.0] * self.network.labels.n_intents
        lengths = pool.lengths[[example.index for example in examples]]
        blurred = np.random.default_rng([seed, _BLUR_STREAM]).normal(lengths, _LENGTH_BLUR)
        self._labelled = Epochs(len(lengths), recipe.batch_size, [seed, _LABELLED_STREAM], blurred)
        self._all = Epochs(len(pool), recipe.vat_batch_size, [seed, _POOL_STREAM], pool.lengths)

    def learning_rate(self, step: int) -> float:
        done = (step + 0.5) / self.n_steps
        falling = (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2
        return self._recipe.learning_rate * min(done / _WARM_UP, falling)

    def rows(self, step: int) -> tuple[list[Example], np.ndarray]:
        examples = [self.training.examples[position] for position in self._labelled[step]]
        return examples, self._all[step] if step >= self._vat_from else NO_ROWS

    def adversary(self, step: int) -> Adversary | None:
        epsilon = self._recipe.adversarial_epsilon if step >= _MOVES_FROM * self.n_steps else 0
        return partial(fast_move, epsilon=epsilon) if epsilon else None

    def finish(self) -> None:
        network, training = self.network, self.training
        fold_parts(network)
        network.ridge = fit_ridge(self.pool, training.examples, network.labels, training.names)

    def vat_loss(self, inputs: Tensor, mask: Tensor, generator: Generator) -> Tensor:
        vat = FastVat(self._recipe.vat_epsilon, inputs.new_tensor(self._intent_weights))
        return vat(self.network, inputs, mask, generator)


def _balancing_weights(examples: Sequence[Example]) -> list[float]:
    """Below 1 for an intent with more than its even share of the labels.

    Unweighed, VAT widens the most common intent until it swallows the rare ones.
    """
    counts = Counter(example.intent for example in examples if example.intent is not None)
    even_share = counts.total() / max(1, len(counts))
    return [min(1.0, even_share / counts[intent]) for intent in sorted(counts)] or [1.0]
