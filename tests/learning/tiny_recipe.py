"""A third recipe, whole in one file. It reads token ids, and trains its encoder's embeddings."""

import numpy as np
import safetensors.numpy
import torch
from pydantic import PositiveInt
from tokenizers import Tokenizer
from torch import nn

from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.learning.recipes.base import Recipe
from viraal_pipeline.models.features import Features, Reader, starts_of
from viraal_pipeline.models.network import Network, Output, masked_mean
from viraal_pipeline.training.schedule import NO_ROWS, Epochs, PlainSchedule

EMBEDDINGS = "embeddings.word_embeddings.weight"
N_PIECES = 4  # of a word


class PieceIds(Reader):
    name = "piece ids"

    def __init__(self, folder, encoder=None):
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._encoder = encoder

    @property
    def fingerprint(self):
        return digest(self._encoder.fingerprint, N_PIECES)

    def encode(self, utterances, report=None):
        words = [row.text[start:end] for row in utterances for start, end in row.words]
        table = np.zeros((len(words), N_PIECES), np.int64)
        for ids, word in zip(table, words, strict=True):
            pieces = self._tokenizer.encode(word, add_special_tokens=False).ids[:N_PIECES]
            ids[: len(pieces)] = pieces
        starts = starts_of([len(row.words) for row in utterances])
        return Features(table, np.arange(len(table)), starts, np.zeros((len(utterances), 0)))

    def encode_pool(self, pool, report=None):
        ids = self.encode(pool)
        start = safetensors.numpy.load_file(self._encoder.folder / "model.safetensors")[EMBEDDINGS]
        sentences = np.add.reduceat(start[ids.table[:, 0]], ids.starts[:-1]) / ids.lengths[:, None]
        return Features(ids.table, ids.word_rows, ids.starts, sentences, {EMBEDDINGS: start})

    def save(self, folder):
        folder.mkdir()
        self._tokenizer.save(str(folder / "tokenizer.json"))


class TinyNetwork(Network):
    def __init__(self, labels, n_pieces, size):
        super().__init__(labels, n_pieces=n_pieces, size=size)
        self.pieces = nn.Embedding(n_pieces, size)
        self.context = nn.Conv1d(size, size, 3, padding=1)
        self.intent_head = nn.Linear(size, labels.n_intents)
        self.slot_head = nn.Linear(size, labels.n_tags)

    def initialise(self, pool, generator):
        super().initialise(pool, generator)
        self.pieces.weight.data = torch.tensor(pool.pretrained[EMBEDDINGS])

    def embed(self, batch):
        return (self.pieces(batch.vectors) * (batch.vectors > 0)[..., None]).sum(2)

    def forward(self, inputs, mask, dropout=None):
        states = self.context((inputs * mask[..., None]).mT).mT.tanh()
        summary = masked_mean(states, mask)
        return Output(self.intent_head(summary), self.slot_head(states), summary, states, mask)


class TinySchedule(PlainSchedule):
    vat_epsilon = 0.1

    def __init__(self, recipe, training, pool):
        network = TinyNetwork(recipe.labels(training.examples), *pool.pretrained[EMBEDDINGS].shape)
        super().__init__(network, training, pool)
        self.n_steps = recipe.steps
        self._labelled = Epochs(len(training.examples), 16, [training.seed, 1])
        self._all = Epochs(len(pool), 16, [training.seed, 2])

    def learning_rate(self, step):
        return 0.03

    def rows(self, step):
        examples = [self.training.examples[position] for position in self._labelled[step]]
        return examples, self._all[step] if self.training.loss == "vat" else NO_ROWS


class TinyRecipe(Recipe):
    name = "tiny"
    network_class = TinyNetwork

    steps: PositiveInt = 30

    def reader(self, pool, sources):
        encoder = sources.encoder_for(pool)
        return PieceIds(encoder.folder, encoder)

    @classmethod
    def load_reader(cls, folder, device):
        return PieceIds(folder)

    def schedule(self, training, pool):
        return TinySchedule(self, training, pool)
