"""Where the quick learner puts texts. The pool shapes the space; no label does."""

import weakref
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array

from viraal_pipeline.learning.quick.axes import Axes, sample, side_by_side, word_vectors
from viraal_pipeline.learning.quick.ridge import in_parts, unit
from viraal_pipeline.models.features import Features
from viraal_pipeline.runtime.spelling import N_BUCKETS, PADDING

_MOST_ANCHORS, _TEXTS_FOR_AXES = 16_000, 4000
_MEANING_AXES, _WORD_AXES, _SPELLING_AXES = 224, 96, 288
_GUIDES_SHARE = 2 / 3
_NEIGHBOURS = 10


class Blend(NamedTuple):
    neighbours: float  # how far a text's meaning moves to its neighbours'; at 1, half way
    wording: float  # the share of its words and spelling, beside its meaning


class TextSpace:
    """A text has three parts: its meaning, that of its neighbours' neighbours, and its wording.

    Neighbours come from the anchors, a sample of the pool of bounded size.
    """

    def __init__(self, pool: Features) -> None:
        self.anchors = sample(len(pool), _MOST_ANCHORS)
        some = sample(len(pool), _TEXTS_FOR_AXES)
        self._sentence_mean = _vectors(pool.sentences, some).mean(0)
        self._guide_mean = None if pool.guide is None else _vectors(pool.guide, some).mean(0)
        self._meanings = Axes.of(self._both_encoders(pool, some), _MEANING_AXES)
        words = word_vectors(pool, some[:: len(some) // 500 + 1])
        self._word_scale = 1 / (words.std(0) + 0.01)
        self._words = Axes.of(self._mean_words(pool, some), _WORD_AXES)
        self._sketch = None if pool.spellings is None else _Sketch(pool.spellings[some])
        self._own = self._meaning(pool, self.anchors)
        neighbours = self._neighbours(self._own)
        self._blurred = _mean_of(self._own, neighbours)
        near = _mean_of(self._blurred, neighbours)
        self._points = np.hstack([self._own, near, self._wording(pool, self.anchors)])
        self._kept: dict[int, np.ndarray] = {}
        self._named: dict[int, np.ndarray] = {}

    def of(self, features: Features, rows: np.ndarray) -> np.ndarray:
        """(N, D) the three parts, for any texts."""
        own = self._meaning(features, rows)
        near = _mean_of(self._blurred, self._neighbours(own))
        return np.hstack([own, near, self._wording(features, rows)])

    def at(self, pool: Features, rows: np.ndarray, keep: bool = False) -> np.ndarray:
        """The same for the pool's own. `keep` is for rows that will be asked for again."""
        places = np.searchsorted(self.anchors, rows).clip(max=len(self.anchors) - 1)
        points = self._points[places]
        if not len(others := np.flatnonzero(self.anchors[places] != rows)):
            return points
        if not keep:
            points[others] = self.of(pool, rows[others])
            return points
        if new := [row for row in rows[others].tolist() if row not in self._kept]:
            self._kept.update(zip(new, self.of(pool, np.array(new)), strict=True))
        points[others] = [self._kept[row] for row in rows[others].tolist()]
        return points

    def named(self, name: Features) -> np.ndarray:
        """(1, D) the same for an intent's name."""
        if id(name) not in self._named:
            self._named[id(name)] = self.of(name, np.arange(1))
            weakref.finalize(name, self._named.pop, id(name), None)
        return self._named[id(name)]

    def blended(self, points: np.ndarray, blend: Blend) -> np.ndarray:
        """Unit vectors."""
        size = self._own.shape[1]
        own, near, wording = np.split(points, [size, 2 * size], 1)
        meaning = unit(own + blend.neighbours * near)
        return side_by_side((meaning, 1 - blend.wording), (wording, blend.wording))

    def _meaning(self, features: Features, rows: np.ndarray) -> np.ndarray:
        parts = (self._both_encoders(features, part) for part in in_parts(rows))
        return np.concatenate([self._meanings(part) for part in parts])

    def _both_encoders(self, features: Features, rows: np.ndarray) -> np.ndarray:
        own = unit(_vectors(features.sentences, rows) - self._sentence_mean)
        if self._guide_mean is None:
            return own
        guide = np.zeros((len(rows), len(self._guide_mean)), np.float32)
        if features.guide is not None:
            guide = unit(_vectors(features.guide, rows) - self._guide_mean)
        return side_by_side((guide, _GUIDES_SHARE), (own, 1 - _GUIDES_SHARE))

    def _wording(self, features: Features, rows: np.ndarray) -> np.ndarray:
        words = self._words(self._mean_words(features, rows))
        if not self._sketch:
            return words
        assert features.spellings is not None, "one reader reads the pool and all other texts"
        return side_by_side((words, 0.5), (self._sketch(features.spellings[rows]), 0.5))

    def _mean_words(self, features: Features, rows: np.ndarray) -> np.ndarray:
        means = []
        for part in in_parts(rows):
            lengths = features.lengths[part]
            shares = np.repeat(1 / lengths, lengths).astype(np.float32)
            averaging = shares, np.arange(len(shares)), np.append(0, lengths.cumsum())
            matrix = csr_array(averaging, (len(part), len(shares)))
            means.append(matrix @ word_vectors(features, part))
        return np.concatenate(means) * self._word_scale

    def _neighbours(self, points: np.ndarray) -> np.ndarray:
        k = min(_NEIGHBOURS, 1 + len(self._own) // 50)  # a small pool has small intents
        return np.concatenate([_highest(part @ self._own.T, k) for part in in_parts(points, 256)])


class _Sketch:
    """The TF-IDF of a text's character n-grams, folded with random signs into a few numbers."""

    def __init__(self, spellings: np.ndarray) -> None:
        rng, counts = np.random.default_rng(0), np.bincount(spellings.ravel(), minlength=N_BUCKETS)
        self._columns = rng.integers(_SPELLING_AXES, size=N_BUCKETS)
        rarity = np.log((1 + len(spellings)) / (1 + counts)) + 1
        self._weights = (rarity * rng.choice([-1, 1], N_BUCKETS)).astype(np.float32)
        self._mean = self._folded(spellings).mean(0)

    def __call__(self, spellings: np.ndarray) -> np.ndarray:
        return unit(self._folded(spellings) - self._mean)

    def _folded(self, spellings: np.ndarray) -> np.ndarray:
        is_real = spellings != PADDING
        buckets, starts = spellings[is_real], np.append(0, is_real.sum(1).cumsum())
        entries = self._weights[buckets], self._columns[buckets], starts
        return unit(csr_array(entries, (len(spellings), _SPELLING_AXES)).toarray())


def _vectors(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return unit(table[rows].astype(np.float32))


def _highest(scores: np.ndarray, k: int) -> np.ndarray:
    return torch.from_numpy(scores).topk(k, sorted=False).indices.numpy()


def _mean_of(points: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    total = np.zeros((len(neighbours), points.shape[1]), np.float32)
    for column in neighbours.T:
        total += points[column]
    return unit(total)
