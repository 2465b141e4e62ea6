"""BADGE (Ash et al., 2020) in one space for intents and slots.

An utterance stands for the gradient that it would give both heads if the prediction were its
label. Far-apart, long gradients make a batch that is both uncertain and varied.
"""

from collections.abc import Iterable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from viraal_pipeline.models.inference import Chunk
from viraal_pipeline.querying.intent_doubt import intent_error

_COLUMNS = 512


class GradientSketch:
    """Stands in for each outer product a ⊗ b with (aP)∘(bQ), for fixed random P and Q.

    That keeps inner products on average, in 512 numbers where classes × states would be 50,000.
    """

    def __init__(self, like: Chunk, rng: Generator, columns: int = _COLUMNS) -> None:
        def signs(factor: Tensor) -> Tensor:
            return torch.from_numpy(rng.choice([-1, 1], (factor.shape[-1], columns))).float()

        self._intents, self._sentence = signs(like.intent_probs), signs(like.sentence_state)
        self._tags, self._word = signs(like.slot_probs), signs(like.word_states)
        self._scale = columns**-0.5

    def __call__(self, chunk: Chunk) -> Tensor:
        """(B, 2 × columns)"""
        tag_error = chunk.slot_probs - one_hot(chunk.best_tags, chunk.slot_probs.shape[2])
        sentence = normalize(chunk.sentence_state, dim=1) @ self._sentence
        words = normalize(chunk.word_states, dim=2) @ self._word
        intent = (intent_error(chunk) @ self._intents) * sentence
        slots = ((tag_error @ self._tags) * words * chunk.mask[..., None]).sum(1)
        return torch.cat([intent, slots], 1) * self._scale


def joint_badge(chunks: Iterable[Chunk], k: int, rng: Generator) -> list[int]:
    sketch = None
    parts = []
    for chunk in chunks:
        sketch = sketch or GradientSketch(chunk, rng)
        parts.append(sketch(chunk))
    return _kmeans_seeds(torch.cat(parts), k, rng)


def _kmeans_seeds(points: Tensor, k: int, rng: Generator) -> list[int]:
    """k-means++ seeding. The origin is the first centre: labelled rows have no gradient left."""
    squares = torch.linalg.vector_norm(points, dim=1).square()
    distances = squares.double().numpy()
    free = np.ones(len(points), bool)
    picked = []
    for _ in range(min(k, len(points))):
        weights = distances * free if (distances * free).any() else free.astype(float)
        pick = int(rng.choice(len(points), p=weights / weights.sum()))
        picked.append(pick)
        free[pick] = False
        to_pick = (squares - 2 * (points @ points[pick]) + squares[pick]).clamp(min=0)
        distances = np.minimum(distances, to_pick.numpy())
    return picked
