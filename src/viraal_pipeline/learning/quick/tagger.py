"""Slots by ridge regression on words. Its sums follow the labels, so a step costs only its news."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

from viraal_pipeline.learning.quick.ridge import inverse_root
from viraal_pipeline.learning.quick.spaces import WordSpace
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.labels import Example, LabelSet

_RIDGE, _JITTER = 0.05, 1e-3
_STEEPNESS = 10.0
_TEXTS_AT_ONCE = 256


class Tagger:
    """Never changes: `taught` gives a new one."""

    def __init__(self, space: WordSpace) -> None:
        self.tags: tuple[str, ...] = ()
        self._space = space
        self._examples: Mapping[int, Example] = {}
        self._gram = _RIDGE * (space.penalty + _JITTER * np.eye(space.size))
        self._sums: dict[str, np.ndarray] = {}  # of the words that have each tag
        self._weights = np.zeros((space.size, 0), np.float32)

    def taught(self, pool: Features, examples: Sequence[Example]) -> "Tagger":
        """With these labels in place of all before."""
        old, new = self._examples, {e.index: Example(e.index, None, e.tags) for e in examples}
        if new == old:
            return self
        tagger = copy(self)
        tagger._examples, tagger._gram, tagger._sums = new, self._gram.copy(), dict(self._sums)
        tagger._add(pool, [each for i, each in old.items() if new.get(i) != each], -1)
        tagger._add(pool, [each for i, each in new.items() if old.get(i) != each], 1)
        tagger.tags = LabelSet.of(examples).tags
        sums = np.array([tagger._sums.get(tag, np.zeros(self._space.size)) for tag in tagger.tags])
        factor = cho_factor(tagger._gram, check_finite=False)
        tagger._weights = cho_solve(factor, sums.T, check_finite=False).astype(np.float32)
        return tagger

    def probs(self, words: np.ndarray) -> np.ndarray:
        """(W, S) for points of the word space."""
        return self._probs(self._space.likeness(words) @ self._weights)

    def left_out(self, pool: Features) -> dict[int, np.ndarray]:
        """Each labelled text's (T, S) probabilities, from a fit without any of its words."""
        root = inverse_root(self._gram, 0).astype(np.float32)
        found = {}
        for batch, inputs in self._batches(pool, list(self._examples.values())):
            targets = self._targets(batch, self.tags)
            errors, spread = targets - inputs @ self._weights, inputs @ root.T
            stop = 0
            for example in batch:
                words = slice(stop, stop := stop + pool.lengths[example.index])
                kept = np.eye(stop - words.start) - spread[words] @ spread[words].T
                scores = targets[words] - np.linalg.solve(kept, errors[words])
                found[example.index] = self._probs(scores)
        return found

    def _probs(self, scores: np.ndarray) -> np.ndarray:
        return softmax(_STEEPNESS * scores, 1)

    def _add(self, pool: Features, examples: list[Example], sign: int) -> None:
        for batch, inputs in self._batches(pool, examples):
            tags = sorted({tag for example in batch for tag in example.tags or ()})
            exact = inputs.astype(np.float64)  # so that taking a label back leaves no trace
            self._gram += sign * (exact.T @ exact)
            for tag, total in zip(tags, self._targets(batch, tags).T @ exact, strict=True):
                self._sums[tag] = self._sums.get(tag, 0) + sign * total

    def _batches(
        self, pool: Features, examples: list[Example]
    ) -> Iterator[tuple[list[Example], np.ndarray]]:
        for first in range(0, len(examples), _TEXTS_AT_ONCE):
            batch = examples[first : first + _TEXTS_AT_ONCE]
            words = self._space.points(pool, np.array([example.index for example in batch]))
            yield batch, self._space.likeness(words)

    @staticmethod
    def _targets(examples: list[Example], tags: Sequence[str]) -> np.ndarray:
        columns = {tag: column for column, tag in enumerate(tags)}
        given = [columns[tag] for example in examples for tag in example.tags or ()]
        return np.eye(len(tags), dtype=np.float32)[given]
