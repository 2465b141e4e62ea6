"""How unsure an intent is, be it one choice among many or a yes or no for each name."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from viraal_pipeline.models.inference import Chunk


def choices(chunk: Chunk) -> Tensor:
    """(B, C, options) the independent choices that make up each intent."""
    probs = chunk.intent_probs
    return torch.stack([probs, 1 - probs], 2) if chunk.multi_intent else probs[:, None]


def intent_sureness(chunk: Chunk) -> Tensor:
    """(B,) the probability of the best intent."""
    return choices(chunk).amax(2).prod(1)


def intent_entropy(chunk: Chunk) -> Tensor:
    return torch.special.entr(choices(chunk)).sum((1, 2))


def intent_lead(chunk: Chunk) -> Tensor:
    """(B,) at the closest call."""
    return lead(choices(chunk)).amin(1)


def intent_error(chunk: Chunk) -> Tensor:
    """(B, I) the loss's gradient at the logits, were the best intent right."""
    probs = chunk.intent_probs
    best = probs.round() if chunk.multi_intent else one_hot(probs.argmax(1), probs.shape[1])
    return probs - best


def lead(probs: Tensor) -> Tensor:
    # A class of probability 0 stands in for the runner-up where there is none.
    best, second = torch.nn.functional.pad(probs, (0, 1)).topk(2).values.unbind(-1)
    return best - second
