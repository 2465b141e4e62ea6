"""Where the quick learner puts words. The pool shapes the space; no label does."""

import numpy as np

from viraal_pipeline.learning.quick.axes import Axes, sample, side_by_side, word_vectors
from viraal_pipeline.learning.quick.ridge import JITTER, factor, inverse, kernel, unit
from viraal_pipeline.models.features import Features

_MOST_TEXTS, _MOST_WORDS = 2000, 8000
_LANDMARKS, _LANDMARKS_AT_ONCE = 1280, 128
_SHARPNESS = 1.5
_WORD_AXES, _NEXT_AXES, _FAR_AXES, _TOPIC_AXES = 192, 64, 32, 32
_OWN_SHARE, _NEXT_SHARE, _FAR_SHARE, _TOPIC_SHARE = 0.37, 0.17, 0.06, 0.17
_FAR, _FADING = range(2, 6), 0.6  # in words


class WordSpace:
    """A word in its context is its likeness to each of some landmark words of the pool."""

    def __init__(self, pool: Features) -> None:
        rows = np.random.default_rng(0).permutation(sample(len(pool), _MOST_TEXTS))
        self._topics = Axes.of(pool.sentences[rows].astype(np.float32), _TOPIC_AXES, evening=1)
        rows = rows[: np.searchsorted(pool.lengths[rows].cumsum(), _MOST_WORDS) + 1]
        self._words = Axes.of(word_vectors(pool, rows), _WORD_AXES, evening=0.8)
        self._landmarks = _varied(self.points(pool, rows)[:_MOST_WORDS])
        self.size = len(self._landmarks)
        self.penalty = self.likeness(self._landmarks) + JITTER * np.eye(self.size)

    def likeness(self, points: np.ndarray) -> np.ndarray:
        """(W, size)"""
        return kernel(points, self._landmarks, _SHARPNESS)

    def points(self, features: Features, rows: np.ndarray) -> np.ndarray:
        """(W, D) for the words of these texts, end to end."""
        lengths = features.lengths[rows]
        words = self._words(word_vectors(features, rows))
        owners = np.repeat(np.arange(len(rows)), lengths)
        topics = self._topics(features.sentences[rows].astype(np.float32))[owners]
        parts, brief = [(words, _OWN_SHARE), (topics, _TOPIC_SHARE)], unit(words[:, :_NEXT_AXES])
        for side in (-1, 1):
            far = [_FADING**gap * _beside(brief[:, :_FAR_AXES], owners, side * gap) for gap in _FAR]
            parts += [
                (_beside(brief, owners, side), _NEXT_SHARE),
                (unit(np.sum(far, 0)), _FAR_SHARE),
            ]
        return side_by_side(*parts)


def _beside(words: np.ndarray, owners: np.ndarray, gap: int) -> np.ndarray:
    """The word `gap` places away, or zeros where the text ends before that."""
    places = np.arange(len(words)) + gap
    is_there = (places >= 0) & (places < len(words))
    places[~is_there] = 0
    return words[places] * (is_there & (owners[places] == owners))[:, None]


def _varied(points: np.ndarray) -> np.ndarray:
    """Landmarks drawn by how badly the earlier ones describe them, so few go to common words."""
    if len(points) <= _LANDMARKS:
        return points
    rng, unexplained = np.random.default_rng(0), np.ones(len(points))
    explained, chosen = np.empty((_LANDMARKS, len(points)), np.float32), []
    for done in range(0, _LANDMARKS, _LANDMARKS_AT_ONCE):
        chances = unexplained.clip(1e-6)
        new = rng.choice(len(points), _LANDMARKS_AT_ONCE, replace=False, p=chances / chances.sum())
        rest = kernel(points[new], points, _SHARPNESS) - explained[:done, new].T @ explained[:done]
        rest = inverse(factor(rest[:, new], 10 * JITTER)) @ rest
        explained[done : done + len(new)] = rest
        unexplained -= np.square(rest).sum(0)
        chosen.append(new)
    return points[np.unique(chosen)]
