"""Least confidence (Culotta and McCallum, 2005), over the whole parse: intent and all tags."""

from collections.abc import Iterable

import torch
from numpy.random import Generator

from viraal_pipeline.models.inference import Chunk
from viraal_pipeline.querying.intent_doubt import intent_sureness
from viraal_pipeline.querying.ranking import highest


def frame_confidence(chunks: Iterable[Chunk], k: int, rng: Generator) -> list[int]:
    log_probs = [intent_sureness(chunk).log() + chunk.best_tags_log_prob for chunk in chunks]
    return highest(-torch.cat(log_probs).numpy(), k, rng)
