"""Utterances as numbers: all that a network, a trainer or a worker ever sees of the text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

_WORDS_A_BATCH = 2048


@dataclass(frozen=True)
class Batch:
    """B utterances, padded to T words."""

    rows: Tensor  # (B, T) each word's row in the table
    vectors: Tensor  # (B, T, D)
    sentences: Tensor  # (B, D)
    mask: Tensor  # (B, T) True on real words


@dataclass(frozen=True)
class Features:
    """N utterances of W words in all, end to end. Each has at least one word."""

    table: np.ndarray  # (R, D) a vector for each word in its context, or for each distinct word
    word_rows: np.ndarray  # (W,) each word's row in the table
    starts: np.ndarray  # (N + 1,) where each utterance starts in word_rows
    sentences: np.ndarray  # (N, D)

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
        return Features(
            self.table[:end], self.word_rows[:end], self.starts[: n + 1], self.sentences[:n]
        )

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
        return Batch(
            rows=torch.from_numpy(padded).to(device),
            vectors=torch.from_numpy(self.table[padded]).to(device).float(),
            sentences=torch.from_numpy(self.sentences[np.asarray(indices)]).to(device).float(),
            mask=torch.from_numpy(mask).to(device),
        )


def starts_of(lengths: Sequence[int]) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def batches_by_length(lengths: np.ndarray, budget: int = _WORDS_A_BATCH) -> Iterator[np.ndarray]:
    """Positions, shortest first, in batches whose padded size stays within `budget`."""
    order = np.argsort(lengths, kind="stable")
    first = 0
    for stop in range(1, len(order) + 1):
        if stop == len(order) or (stop + 1 - first) * lengths[order[stop]] > budget:
            yield order[first:stop]
            first = stop
