"""Exploring: texts that between them are like as much of the pool as can be. It needs no model."""

import numpy as np
from numpy.random import Generator

_MOST_AT_ONCE, _PICKS_AT_ONCE = 3000, 300


def cover(
    vectors: np.ndarray,
    k: int,
    rng: Generator,
    known: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> list[int]:
    """One by one, the row of (N, D) vectors that most raises all rows' cosine to a chosen one.

    The `known` vectors count as chosen, and each row counts by its weight.
    """
    if k >= len(vectors):
        return list(range(len(vectors)))
    mean = vectors.mean(0, dtype=np.float32)
    chosen = _centred(vectors[:0] if known is None else known, mean)
    weights = np.ones(len(vectors), np.float32) if weights is None else weights
    picked: list[int] = []
    while len(picked) < k:
        rows = rng.permutation(np.delete(np.arange(len(vectors)), picked))[:_MOST_AT_ONCE]
        points = _centred(vectors[rows], mean)
        reached = (points @ chosen.T).max(1, initial=0)
        new = _greedy(points, reached, weights[rows], min(_PICKS_AT_ONCE, k - len(picked)))
        picked += rows[new].tolist()
        chosen = np.concatenate([chosen, points[new]])
    return picked


def _centred(vectors: np.ndarray, mean: np.ndarray) -> np.ndarray:
    points = vectors.astype(np.float32) - mean
    return points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)


def _greedy(points: np.ndarray, reached: np.ndarray, weights: np.ndarray, k: int) -> list[int]:
    lifts = (points @ points.T - reached[:, None]).clip(0)  # of each row, by each column
    gains, picked = (weights @ lifts).astype(np.float64), []
    for _ in range(k):
        picked.append(pick := int(gains.argmax()))
        lifted = np.flatnonzero(lifts[:, pick])
        spent = np.minimum(lifts[lifted], lifts[lifted, pick, None])
        lifts[lifted] -= spent
        gains -= weights[lifted] @ spent
        gains[pick] = -np.inf
    return picked
