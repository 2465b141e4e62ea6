"""What a recipe gives the training loop: a network, and each step's rate and losses.

Every draw follows from the seed and the step, so a checkpoint holds no random state.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from torch import Generator, Tensor

from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, Loss
from viraal_pipeline.models.network import Network
from viraal_pipeline.models.packing import Arrays
from viraal_pipeline.training.paper_vat import vat_loss
from viraal_pipeline.training.supervised import supervised_loss

NO_ROWS = np.zeros(0, np.int64)
_STEP_STREAM = 3


@dataclass(frozen=True)
class Training:
    """All that decides a trained network, apart from the recipe and the features."""

    loss: Loss
    seed: int
    examples: tuple[Example, ...]
    validation: tuple[Example, ...] = ()
    names: Mapping[str, Features] = field(default_factory=dict)  # a text that describes an intent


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
    steps_between_validations = 1  # if the recipe uses validation labels
    max_gradient_norm: float | None = None
    weight_decay = 0.0
    beta2 = 0.999  # how long AdamW remembers a gradient's size

    def __init__(self, network: Network, training: Training, pool: Features) -> None:
        self.network, self.training, self.pool = network, training, pool
        self.notes: Arrays = {}  # what it works out on the way, which a checkpoint keeps
        network.initialise(pool, Generator().manual_seed(training.seed))

    def finish(self) -> None:  # noqa: B027
        """Make the trained network what is to be saved."""

    @abstractmethod
    def learning_rate(self, step: int) -> float: ...

    @abstractmethod
    def losses(self, step: int) -> Iterator[tuple[str, Tensor]]:
        """By name. Each that has a graph is back-propagated before the next is asked for."""

    def generator(self, step: int) -> Generator:
        rng = np.random.default_rng([self.training.seed, _STEP_STREAM, step])
        return Generator().manual_seed(int(rng.integers(2**63)))


class PlainSchedule(Schedule):
    """For any network: CE on labelled rows, and the paper's VAT on the pool's."""

    vat_epsilon = 1.0

    @abstractmethod
    def rows(self, step: int) -> tuple[list[Example], np.ndarray]:
        """The examples for the supervised loss, and the pool's rows for VAT."""

    def losses(self, step: int) -> Iterator[tuple[str, Tensor]]:
        network, generator = self.network, self.generator(step)
        examples, pool_rows = self.rows(step)
        if examples:
            batch = self.pool.batch([example.index for example in examples], network.device)
            output = network(network.embed(batch), batch.mask, dropout=generator)
            yield "ce", supervised_loss(network, output, examples)
        if len(pool_rows):
            batch = self.pool.batch(pool_rows, network.device)
            inputs = network.embed(batch)
            yield "vat", vat_loss(network, inputs, batch.mask, self.vat_epsilon, generator)
