"""Margin sampling (Scheffer, Decomain and Wrobel, 2001), at an utterance's closest call."""

from collections.abc import Iterable

import torch
from numpy.random import Generator
from torch import Tensor

from viraal_pipeline.models.inference import Chunk
from viraal_pipeline.querying.ranking import highest


def margins(chunk: Chunk) -> Tensor:
    """(B,) the smallest lead of a best answer over the next, be it the intent or a word's tag."""
    words = lead(chunk.slot_probs).masked_fill(~chunk.mask, 1)  # (B, T)
    return torch.minimum(lead(chunk.intent_probs), words.amin(1))


def margin(chunks: Iterable[Chunk], k: int, rng: Generator) -> list[int]:
    return highest(-torch.cat([margins(chunk) for chunk in chunks]).numpy(), k, rng)


def lead(probs: Tensor) -> Tensor:
    # A class of probability 0 stands in for the runner-up where there is none.
    best, second = torch.nn.functional.pad(probs, (0, 1)).topk(2).values.unbind(-1)
    return best - second
