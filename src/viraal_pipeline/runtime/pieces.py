"""From an encoder's pieces to our words, in batches of little padding."""

from collections.abc import Iterator, Sequence

import numpy as np

from .words import Bounds

_WORDS_A_BATCH = 2048


def overlaps(words: Sequence[Bounds], pieces: Sequence[Bounds]) -> np.ndarray:
    """(words, pieces) True where they share a character. Special pieces have none."""
    word, piece = np.array(words).reshape(-1, 2), np.array(pieces).reshape(-1, 2)
    return np.maximum(word[:, :1], piece[:, 0]) < np.minimum(word[:, 1:], piece[:, 1])


def piece_shares(
    words: Sequence[Bounds], pieces: Sequence[Bounds]
) -> tuple[np.ndarray, np.ndarray]:
    """(V,) the words that these pieces touch, and (V, pieces) weights for each one's mean."""
    touches = overlaps(words, pieces)
    seen = np.flatnonzero(touches.any(1))
    return seen, touches[seen] / touches[seen].sum(1, keepdims=True, dtype=np.float32)


def batches_by_length(lengths: np.ndarray, budget: int = _WORDS_A_BATCH) -> Iterator[np.ndarray]:
    """Positions, shortest first, in batches whose padded size stays within `budget`."""
    order = np.argsort(lengths, kind="stable")
    first = 0
    for stop in range(1, len(order) + 1):
        if stop == len(order) or (stop + 1 - first) * lengths[order[stop]] > budget:
            yield order[first:stop]
            first = stop
