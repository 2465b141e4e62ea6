"""Where the quick learner puts texts and words. The pool shapes both spaces; no label does."""

import weakref
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from viraal_pipeline.learning.quick.ridge import kernel, unit
from viraal_pipeline.models.features import Features

_MOST_ANCHORS = 16_000
_TEXT_AXES = 256
_NEIGHBOURS = 10
_ROWS_AT_ONCE = 1024

_TEXTS_FOR_WORDS = 2000
_LANDMARKS = 1024
_WORD_AXES, _SIDE_AXES, _TOPIC_AXES = 128, 48, 32
_SIDE_SHARE, _TOPIC_SHARE = 0.15, 0.15
_WORD_SHARPNESS = 2.0


@dataclass(frozen=True)
class Whitening:
    """Evens out the main axes, so that a few broad topics do not decide what is near."""

    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, n_axes: int) -> "Whitening":
        vectors = vectors.astype(np.float32)
        mean = vectors.mean(0)
        vectors -= mean
        variances, axes = np.linalg.eigh(vectors.T @ vectors / len(vectors))
        scaled = axes / np.sqrt(variances + variances.mean() + 1e-12)
        return cls(mean, np.ascontiguousarray(scaled[:, ::-1][:, :n_axes]))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return unit((vectors.astype(np.float32) - self.mean) @ self.axes)


def sample(size: int, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(size, min(size, most), replace=False))


class TextSpace:
    """A text is two points: its own, and the mean of its neighbours' neighbours in the pool.

    Neighbours come from the anchors, a sample of bounded size.
    """

    def __init__(self, pool: Features) -> None:
        self.anchors = sample(len(pool), _MOST_ANCHORS)
        meanings = unit(pool.meanings[self.anchors].astype(np.float32))
        self._whitening = Whitening.of(meanings, _TEXT_AXES)
        self._own = self._whitening(meanings)
        neighbours = self._neighbours(self._own)
        self._blurred = _mean_of(self._own, neighbours)
        self._points = np.stack([self._own, _mean_of(self._blurred, neighbours)], 1)
        self._kept: dict[int, np.ndarray] = {}

    def of(self, meanings: np.ndarray) -> np.ndarray:
        """(N, 2, D) for any texts."""
        own = self._whitening(unit(meanings.astype(np.float32)))
        return np.stack([own, _mean_of(self._blurred, self._neighbours(own))], 1)

    def at(self, pool: Features, rows: np.ndarray, keep: bool = False) -> np.ndarray:
        """The same for the pool's own. `keep` is for rows that will be asked for again."""
        places = np.searchsorted(self.anchors, rows).clip(max=len(self.anchors) - 1)
        points = self._points[places]
        others = np.flatnonzero(self.anchors[places] != rows)
        if not keep:
            points[others] = self.of(pool.meanings[rows[others]])
        elif len(others):
            new = [row for row in rows[others].tolist() if row not in self._kept]
            self._kept.update(zip(new, self.of(pool.meanings[new]), strict=True))
            points[others] = [self._kept[row] for row in rows[others].tolist()]
        return points

    def _neighbours(self, points: np.ndarray) -> np.ndarray:
        k = min(_NEIGHBOURS, 1 + len(self._own) // 50)  # a small pool has small intents
        parts = np.array_split(points, len(points) // _ROWS_AT_ONCE + 1)
        return np.concatenate(
            [np.argpartition(part @ self._own.T, -k)[:, -k:].copy() for part in parts]
        )


def _mean_of(points: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    total = np.zeros((len(neighbours), points.shape[1]), np.float32)
    for column in neighbours.T:
        total += points[column]
    return unit(total)


class WordSpace:
    """A word in its context is its likeness to each of some landmark words of the pool."""

    def __init__(self, pool: Features) -> None:
        rows = sample(len(pool), _TEXTS_FOR_WORDS)
        self._words = Whitening.of(_word_vectors(pool, rows), _WORD_AXES)
        self._topics = Whitening.of(pool.sentences[rows], _TOPIC_AXES)
        points = self.points(pool, rows)
        self._landmarks = points[sample(len(points), _LANDMARKS)]
        self.size = len(self._landmarks)
        self.penalty = self.likeness(self._landmarks)

    def likeness(self, points: np.ndarray) -> np.ndarray:
        """(W, size)"""
        return kernel(points, self._landmarks, _WORD_SHARPNESS)

    def points(self, features: Features, rows: np.ndarray) -> np.ndarray:
        """(W, D) for the words of these texts, end to end."""
        lengths = features.lengths[rows]
        words = self._words(_word_vectors(features, rows))
        sides = unit(words[:, :_SIDE_AXES]) * _SIDE_SHARE**0.5
        before, after = np.roll(sides, 1, 0), np.roll(sides, -1, 0)
        ends = lengths.cumsum()
        before[ends - lengths] = after[ends - 1] = 0
        topics = np.repeat(self._topics(features.sentences[rows]), lengths, 0) * _TOPIC_SHARE**0.5
        own = words * (1 - 2 * _SIDE_SHARE - _TOPIC_SHARE) ** 0.5
        return unit(np.concatenate([own, before, after, topics], 1))


class Spaces:
    """They take a second or two to make, so all learners of the same features share them."""

    _made: ClassVar[dict[int, "Spaces"]] = {}

    def __init__(self, pool: Features) -> None:
        self._pool = pool

    @classmethod
    def of(cls, pool: Features) -> "Spaces":
        if id(pool) not in cls._made:
            cls._made[id(pool)] = cls(replace(pool))  # a twin, which does not keep `pool` alive
            weakref.finalize(pool, cls._made.pop, id(pool))
        return cls._made[id(pool)]

    def outgrown_by(self, pool: Features) -> bool:
        return len(pool) > 1.5 * len(self._pool)

    @cached_property
    def texts(self) -> TextSpace:
        return TextSpace(self._pool)

    @cached_property
    def words(self) -> WordSpace:
        return WordSpace(self._pool)


def _word_vectors(features: Features, rows: np.ndarray) -> np.ndarray:
    lengths = features.lengths[rows]
    words = np.repeat(features.starts[rows] - lengths.cumsum() + lengths, lengths)
    words += np.arange(len(words))
    return features.table[features.word_rows[words]].reshape(len(words), -1)
