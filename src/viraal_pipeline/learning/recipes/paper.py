"""The paper's: an attention BiLSTM that trains its word vectors. docs/method.md describes it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus import public
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.learning.recipes.base import Recipe, Sources
from viraal_pipeline.models.features import Features, Reader
from viraal_pipeline.models.labels import Example, Loss
from viraal_pipeline.models.paper_network import PaperNetwork
from viraal_pipeline.models.vocabulary import Vocabulary
from viraal_pipeline.training.schedule import NO_ROWS, Epochs, PlainSchedule, Schedule, Training

_POOL_STREAM = 2


class PaperRecipe(Recipe):
    name = "paper"
    network_class = PaperNetwork
    uses_validation = True
    holds_words = True

    vectors: str | None = None
    epochs: PositiveInt = 64
    hidden_size: PositiveInt = 128
    tag_embedding_size: PositiveInt = 128
    learning_rate: PositiveFloat = 1e-3
    ce_batch_size: PositiveInt = 64
    vat_batch_size: PositiveInt = 64
    vat_epsilon: PositiveFloat = 5.0
    match_steps: bool = False

    def reader(self, pool: Sequence[Utterance], sources: Sources) -> Reader:
        if not self.vectors:
            return Vocabulary.of(pool, sources.encoder_for(pool))
        if self.vectors in public.VECTORS:
            path = public.fetch(public.VECTORS[self.vectors], sources.downloads)
        elif not (path := Path(self.vectors).expanduser()).is_file():
            raise InputError(f"model.paper.vectors: {path}: no such file")
        return Vocabulary.of(pool, path)

    @classmethod
    def load_reader(cls, folder: Path, device: torch.device) -> Reader:
        return Vocabulary.load(folder)

    def schedule(self, training: Training, pool: Features) -> Schedule:
        return PaperSchedule(self, training, pool)

    def cost(self, loss: Loss, n_labelled: int, n_pool: int) -> float:
        return 2 * n_pool if loss == "vat" else n_pool if self.match_steps else n_labelled

    def identity(self) -> dict[str, Any]:
        return {self.name: self.model_dump(exclude={"vectors"})}  # the reader hashes their content


class PaperSchedule(PlainSchedule):
    """A VAT epoch passes over the whole pool; a CE epoch over the labelled rows alone."""

    def __init__(self, recipe: PaperRecipe, training: Training, pool: Features) -> None:
        sizes = *pool.table.shape, recipe.hidden_size, recipe.tag_embedding_size
        super().__init__(PaperNetwork(recipe.labels(training.examples), *sizes), training, pool)
        self._recipe, self._is_vat = recipe, training.loss == "vat"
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
        self.vat_epsilon = recipe.vat_epsilon

    def learning_rate(self, step: int) -> float:
        return self._recipe.learning_rate

    def rows(self, step: int) -> tuple[list[Example], np.ndarray]:
        indices = self._indices[self._epochs[step]]
        examples = [self._examples[index] for index in indices if index in self._examples]
        return examples, indices if self._is_vat else NO_ROWS
