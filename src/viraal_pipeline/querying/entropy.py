"""The paper's criteria (Senay, Youbi Idrissi and Haziza, 2020)."""

from collections.abc import Iterable

import numpy as np
import torch
from numpy.random import Generator

from viraal_pipeline.models.inference import Chunk
from viraal_pipeline.models.network import masked_mean
from viraal_pipeline.querying.intent_doubt import intent_entropy
from viraal_pipeline.querying.ranking import highest


def entropies(chunk: Chunk) -> np.ndarray:
    """(B, 2) the entropy of the intent, and the mean entropy of the words' tags."""
    slots = masked_mean(torch.special.entr(chunk.slot_probs).sum(2), chunk.mask)
    return torch.stack([intent_entropy(chunk), slots], 1).numpy()


def entropy_scores(chunks: Iterable[Chunk]) -> np.ndarray:
    """The sum of both entropies, each divided by its 99th percentile over the pool.

    A model of one task has no entropy in the other, which leaves the intent or the slot criterion.
    """
    both = np.concatenate([entropies(chunk) for chunk in chunks], dtype=np.float64)
    scale = np.percentile(both, 99, axis=0)
    return (both / np.where(scale > 0, scale, 1)).sum(1)


def entropy(chunks: Iterable[Chunk], k: int, rng: Generator) -> list[int]:
    return highest(entropy_scores(chunks), k, rng)
