"""Greedy k-centres (Sener and Savarese, 2018): each pick lies farthest from all that is known."""

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import normalize

from viraal_pipeline.models.inference import Chunk
from viraal_pipeline.models.network import masked_mean
from viraal_pipeline.querying import Chunks

_CENTRES_AT_ONCE = 256


def positions(chunk: Chunk) -> Tensor:
    """(B, H + H') of unit length: what the two heads read, in equal parts."""
    parts = chunk.sentence_state, masked_mean(chunk.word_states, chunk.mask)
    return normalize(torch.cat([normalize(part, dim=1) for part in parts], 1), dim=1)


def coreset(chunks: Chunks, k: int, rng: Generator) -> list[int]:
    points = torch.cat([positions(chunk) for chunk in chunks])
    # On a sphere, the farthest point is the one whose highest cosine is lowest.
    nearness = torch.full([len(points)], -1.0)
    for chunk in chunks.labelled:
        for centres in positions(chunk).split(_CENTRES_AT_ONCE):
            nearness = torch.maximum(nearness, (points @ centres.T).amax(1))
    picked = []
    for _ in range(min(k, len(points))):
        pick = int(rng.choice(torch.where(nearness == nearness.min())[0].numpy()))
        picked.append(pick)
        nearness = torch.maximum(nearness, points @ points[pick])
        nearness[pick] = torch.inf
    return picked
