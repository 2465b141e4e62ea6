"""Each task picks in turn, by the doubt that suits it, so that neither takes the whole batch.

In one joint score the many words outvote the one intent, and rare intents go unasked.
"""

from collections.abc import Iterable
from itertools import chain

import torch
from numpy.random import Generator

from viraal_pipeline.models.inference import Chunk
from viraal_pipeline.querying.intent_doubt import intent_lead
from viraal_pipeline.querying.ranking import highest


def by_turns(chunks: Iterable[Chunk], k: int, rng: Generator) -> list[int]:
    slot_doubts, intent_doubts = [], []
    for chunk in chunks:
        has_slots = chunk.slot_probs.shape[2] > 1
        if has_slots:
            slot_doubts.append(-chunk.best_tags_log_prob)
        if chunk.intent_probs.shape[1] > 1 or chunk.multi_intent or not has_slots:
            intent_doubts.append(-intent_lead(chunk))
    rankings = [
        highest(torch.cat(doubts).numpy(), k, rng)
        for doubts in (slot_doubts, intent_doubts)
        if doubts
    ]
    return list(dict.fromkeys(chain(*zip(*rankings, strict=True))))[:k]
