"""Margin sampling (Scheffer, Decomain and Wrobel, 2001), at an utterance's closest call."""

from collections.abc import Iterable

import torch
from numpy.random import Generator
from torch import Tensor

from viraal_pipeline.models.inference import Chunk
from viraal_pipeline.querying.intent_doubt import intent_lead, lead
from viraal_pipeline.querying.ranking import highest


def margins(chunk: Chunk) -> Tensor:
    """(B,) the smallest lead of a best answer over the next, be it the intent or a word's tag."""
    words = lead(chunk.slot_probs).masked_fill(~chunk.mask, 1)  # (B, T)
    return torch.minimum(intent_lead(chunk), words.amin(1))


def margin(chunks: Iterable[Chunk], k: int, rng: Generator) -> list[int]:
    return highest(-torch.cat([margins(chunk) for chunk in chunks]).numpy(), k, rng)
