"""What each recipe gives the training loop: a network, an optimiser, and each step's rows.

Every draw follows from the seed and the step, so a checkpoint holds no random state.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Generator, Tensor

from viraal_pipeline.models.fast_network import FastNetwork
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, LabelSet
from viraal_pipeline.models.network import Network
from viraal_pipeline.models.paper_network import PaperNetwork
from viraal_pipeline.training import paper_vat
from viraal_pipeline.training.fast_vat import FastVat
from viraal_pipeline.training.recipes import FastRecipe, Loss, PaperRecipe, Recipe

_NO_ROWS = np.zeros(0, np.int64)
_LABELLED_STREAM, _POOL_STREAM, _BLUR_STREAM = 1, 2, 4


@dataclass(frozen=True)
class Training:
    """All that decides a trained network, apart from the features."""

    recipe: Recipe
    loss: Loss
    seed: int
    examples: tuple[Example, ...]
    validation: tuple[Example, ...] = ()


class Epochs:
    """Endless shuffled passes over some rows. With `lengths`, a batch's rows are alike in it."""

    def __init__(
        self, n_rows: int, batch_size: int, seed: Sequence[int], lengths: np.ndarray | None = None
    ) -> None:
        self._n_rows, self._seed, self._lengths = n_rows, seed, lengths
        self.n_batches = math.ceil(n_rows / batch_size)
        self._epoch = -1
        self._batches: list[np.ndarray] = []

    def __getitem__(self, step: int) -> np.ndarray:
        epoch, position = divmod(step, self.n_batches)
        if epoch != self._epoch:
            rng = np.random.default_rng([*self._seed, epoch])
            order = rng.permutation(self._n_rows)
            if self._lengths is not None:
                order = order[np.argsort(self._lengths[order], kind="stable")]
            batches = np.array_split(order, self.n_batches)
            self._epoch, self._batches = epoch, [batches[i] for i in rng.permutation(len(batches))]
        return self._batches[position]


class Schedule(ABC):
    n_steps: int
    steps_between_validations: int
    slot_weight = 1.0
    swap_probability = 0.0
    max_gradient_norm: float | None = None
    weight_decay = 0.0

    def adversarial_epsilon(self, step: int) -> float:
        """How far labelled rows are moved against their labels. At 0 they are not."""
        return 0.0

    @abstractmethod
    def network(self, labels: LabelSet) -> Network: ...

    @abstractmethod
    def learning_rate(self, step: int) -> float: ...

    @abstractmethod
    def rows(self, step: int) -> tuple[list[Example], np.ndarray]:
        """The examples for the supervised loss, and the pool's rows for VAT."""

    @abstractmethod
    def vat_loss(
        self, network: Network, inputs: Tensor, mask: Tensor, generator: Generator
    ) -> Tensor: ...


class FastSchedule(Schedule):
    """CE and VAT take the same steps over the same labelled batches."""

    max_gradient_norm = 5.0
    weight_decay = 0.2
    _WARM_UP = 0.1
    _MOVES_FROM = 0.15  # of the steps: a move against an untrained network is only noise
    _LENGTH_BLUR = 4  # words: little padding, yet a batch mixes intents of short and long texts

    def __init__(self, recipe: FastRecipe, training: Training, pool: Features) -> None:
        self._recipe, self._examples, self._pool = recipe, training.examples, pool
        self.n_steps = self.steps_between_validations = recipe.n_steps(len(training.examples))
        self.slot_weight, self.swap_probability = recipe.slot_weight, recipe.swap_probability
        self._vat_from = recipe.vat_start * self.n_steps if training.loss == "vat" else math.inf
        self._intent_weights = _balancing_weights(training.examples)
        seed = training.seed
        lengths = pool.lengths[[example.index for example in self._examples]]
        blurred = np.random.default_rng([seed, _BLUR_STREAM]).normal(lengths, self._LENGTH_BLUR)
        self._labelled = Epochs(len(lengths), recipe.batch_size, [seed, _LABELLED_STREAM], blurred)
        self._all = Epochs(len(pool), recipe.vat_batch_size, [seed, _POOL_STREAM], pool.lengths)

    def adversarial_epsilon(self, step: int) -> float:
        return self._recipe.adversarial_epsilon if step >= self._MOVES_FROM * self.n_steps else 0.0

    def network(self, labels: LabelSet) -> Network:
        recipe = self._recipe
        return FastNetwork(labels, self._pool.table.shape[1], recipe.hidden_size, recipe.dropout)

    def learning_rate(self, step: int) -> float:
        done = (step + 0.5) / self.n_steps
        falling = (1 + math.cos(math.pi * (done - self._WARM_UP) / (1 - self._WARM_UP))) / 2
        return self._recipe.learning_rate * min(done / self._WARM_UP, falling)

    def rows(self, step: int) -> tuple[list[Example], np.ndarray]:
        examples = [self._examples[position] for position in self._labelled[step]]
        return examples, self._all[step] if step >= self._vat_from else _NO_ROWS

    def vat_loss(
        self, network: Network, inputs: Tensor, mask: Tensor, generator: Generator
    ) -> Tensor:
        assert isinstance(network, FastNetwork)
        vat = FastVat(self._recipe.vat_epsilon, inputs.new_tensor(self._intent_weights))
        return vat(network, inputs, mask, generator)


class PaperSchedule(Schedule):
    """A VAT epoch passes over the whole pool; a CE epoch over the labelled rows alone."""

    def __init__(self, recipe: PaperRecipe, training: Training, pool: Features) -> None:
        self._recipe, self._pool, self._is_vat = recipe, pool, training.loss == "vat"
        self._examples = {example.index: example for example in training.examples}
        self._indices = np.arange(len(pool)) if self._is_vat else np.array(list(self._examples))
        self._epochs = Epochs(
            len(self._indices),
            recipe.vat_batch_size if self._is_vat else recipe.ce_batch_size,
            [training.seed, _POOL_STREAM],
            pool.lengths[self._indices],
        )
        vat_batches = math.ceil(len(pool) / recipe.vat_batch_size)
        steps_an_epoch = vat_batches if recipe.match_steps else self._epochs.n_batches
        self.steps_between_validations = steps_an_epoch
        self.n_steps = recipe.epochs * steps_an_epoch

    def network(self, labels: LabelSet) -> Network:
        n_words, n_inputs = self._pool.table.shape
        recipe = self._recipe
        return PaperNetwork(
            labels, n_words, n_inputs, recipe.hidden_size, recipe.tag_embedding_size
        )

    def learning_rate(self, step: int) -> float:
        return self._recipe.learning_rate

    def rows(self, step: int) -> tuple[list[Example], np.ndarray]:
        indices = self._indices[self._epochs[step]]
        examples = [self._examples[index] for index in indices if index in self._examples]
        return examples, indices if self._is_vat else _NO_ROWS

    def vat_loss(
        self, network: Network, inputs: Tensor, mask: Tensor, generator: Generator
    ) -> Tensor:
        return paper_vat.vat_loss(network, inputs, mask, self._recipe.vat_epsilon, generator)


def _balancing_weights(examples: Sequence[Example]) -> list[float]:
    """Below 1 for an intent with more than its even share of the labels.

    Unweighed, VAT widens the most common intent until it swallows the rare ones.
    """
    counts = Counter(example.intent for example in examples if example.intent is not None)
    even_share = counts.total() / max(1, len(counts))
    return [min(1.0, even_share / counts[intent]) for intent in sorted(counts)] or [1.0]


def schedule_for(training: Training, pool: Features) -> Schedule:
    if isinstance(training.recipe, FastRecipe):
        return FastSchedule(training.recipe, training, pool)
    return PaperSchedule(training.recipe, training, pool)
