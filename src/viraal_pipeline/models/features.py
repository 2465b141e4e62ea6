"""Utterances as numbers: all that a network, a trainer or a worker ever sees of the text."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from viraal_pipeline.basics.progress import Report, ignore_progress
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.packing import Arrays

_OF_WORDS, _OF_TEXTS = ("table", "word_rows", "starts"), ("sentences", "guide", "spellings")


@dataclass(frozen=True)
class Batch:
    """B utterances, padded to T words."""

    rows: Tensor  # (B, T) each word's row in the table
    vectors: Tensor  # (B, T, D) those rows, as floats, or as whole numbers if the table holds ids
    sentences: Tensor  # (B, D)
    mask: Tensor  # (B, T) True on real words


@dataclass(frozen=True)
class Features:
    """N utterances of W words in all, end to end. Each has at least one word."""

    table: np.ndarray  # (R, D) a vector for each word in its context, or for each distinct word
    word_rows: np.ndarray  # (W,) each word's row in the table
    starts: np.ndarray  # (N + 1,) where each utterance starts in word_rows
    sentences: np.ndarray  # (N, D)
    pretrained: Arrays = field(default_factory=dict)  # weights for a network to start from
    guide: np.ndarray | None = None  # (N, E) by a heavier encoder, which no saved model has
    spellings: np.ndarray | None = None  # (N, K) hashed character n-grams

    @property
    def meanings(self) -> np.ndarray:
        """(N, E) the best vectors of whole texts that there are."""
        return self.sentences if self.guide is None else self.guide

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Features":
        parts = {name: arrays.pop(name) for name in (*_OF_WORDS, *_OF_TEXTS) if name in arrays}
        return cls(**parts, pretrained=arrays)

    def arrays(self) -> Arrays:
        return {name: getattr(self, name) for name in _OF_WORDS} | self._of_texts | self.pretrained

    @classmethod
    def concatenated(cls, parts: Sequence["Features"]) -> "Features":
        """For tables that have a row for each word in turn. What one part lacks is left out."""
        starts = starts_of(np.concatenate([part.lengths for part in parts]))
        table = np.concatenate([part.table for part in parts])
        shared = set(_OF_TEXTS).intersection(*(part._of_texts for part in parts))
        texts = {name: np.concatenate([getattr(part, name) for part in parts]) for name in shared}
        return cls(table, np.arange(starts[-1]), starts, pretrained=parts[0].pretrained, **texts)

    def take(self, indices: Sequence[int] | np.ndarray) -> "Features":
        """A copy of these utterances, whose table has a row for each word in turn."""
        indices = np.asarray(indices, np.int64)
        starts = starts_of(lengths := self.lengths[indices])
        words = np.arange(starts[-1])
        rows = self.word_rows[words + np.repeat(self.starts[indices] - starts[:-1], lengths)]
        texts = {name: array[indices] for name, array in self._of_texts.items()}
        return Features(self.table[rows], words, starts, pretrained=self.pretrained, **texts)

    @property
    def _of_texts(self) -> Arrays:
        return {name: array for name in _OF_TEXTS if (array := getattr(self, name)) is not None}

    def __len__(self) -> int:
        return len(self.sentences)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def rows_of(self, index: int) -> np.ndarray:
        return self.word_rows[self.starts[index] : self.starts[index + 1]]

    def first(self, n: int) -> "Features":
        """A view of the first n utterances, for a table that has a row for each word in turn."""
        end = self.starts[n]
        words = self.table[:end], self.word_rows[:end], self.starts[: n + 1]
        texts = {name: array[:n] for name, array in self._of_texts.items()}
        return Features(*words, pretrained=self.pretrained, **texts)

    def batch(
        self,
        indices: Sequence[int] | np.ndarray,
        device: torch.device,
        word_rows: Sequence[np.ndarray] | None = None,
    ) -> Batch:
        """Pad these utterances. `word_rows` stands in for their own words, for augmentation."""
        if word_rows is None:
            word_rows = [self.rows_of(index) for index in indices]
        lengths = np.array([len(rows) for rows in word_rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        padded = np.zeros(mask.shape, np.int64)
        padded[mask] = np.concatenate(word_rows)
        vectors = torch.from_numpy(self.table[padded]).to(device)
        return Batch(
            rows=torch.from_numpy(padded).to(device),
            vectors=vectors.float() if vectors.is_floating_point() else vectors,
            sentences=torch.from_numpy(self.sentences[np.asarray(indices)]).to(device).float(),
            mask=torch.from_numpy(mask).to(device),
        )


class Reader(ABC):
    """Turns texts into features, and is saved with a model."""

    name: str  # for the reports
    guide: "Reader | None" = None  # gives `Features.guide`, and is never saved

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Of all that its features depend on, beside the texts."""

    @abstractmethod
    def encode(
        self, utterances: Sequence[Utterance], report: Report = ignore_progress
    ) -> Features: ...

    def encode_guided(
        self, utterances: Sequence[Utterance], report: Report = ignore_progress
    ) -> Features:
        """With both encoders: for more of a pool, a label's name or a typed query."""
        if self.guide is None:
            return self.encode(utterances, report)
        guide = self.guide.encode(utterances, report).sentences
        return replace(self.encode(utterances), guide=guide)

    def encode_pool(self, pool: Sequence[Utterance], report: Report = ignore_progress) -> Features:
        """The features to train on, with whatever a new network starts from."""
        self.check(pool)
        return self.encode(pool, report)

    def check(self, pool: Sequence[Utterance]) -> None:  # noqa: B027
        """Refuse a pool that it cannot read."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...


def starts_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
