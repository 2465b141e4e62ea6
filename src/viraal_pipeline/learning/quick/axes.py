"""What both spaces are made with: a sample of the pool, and its main axes."""

from dataclasses import dataclass

import numpy as np

from viraal_pipeline.learning.quick.ridge import unit
from viraal_pipeline.models.features import Features


@dataclass(frozen=True)
class Axes:
    """Gives unit vectors. `evening` is from 0, which keeps the axes' spreads, to 1: whitening."""

    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, n_axes: int, evening: float = 0) -> "Axes":
        mean = vectors.mean(0)
        centred = vectors - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        scaled = axes / (variances + variances.mean() + 1e-12) ** (evening / 2)
        return cls(mean, np.ascontiguousarray(scaled[:, ::-1][:, :n_axes]))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return unit((vectors - self.mean) @ self.axes)


def sample(size: int, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(size, min(size, most), replace=False))


def side_by_side(*parts: tuple[np.ndarray, float]) -> np.ndarray:
    """Unit vectors whose cosine is the mean of their parts', each weighed by its share."""
    return unit(np.concatenate([vectors * share**0.5 for vectors, share in parts], -1))


def word_vectors(features: Features, rows: np.ndarray) -> np.ndarray:
    """(W, D) the words of these texts, end to end."""
    lengths = features.lengths[rows]
    words = np.repeat(features.starts[rows] - lengths.cumsum() + lengths, lengths)
    words += np.arange(len(words))
    return features.table[features.word_rows[words]].astype(np.float32)
