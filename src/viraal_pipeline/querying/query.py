"""One query: show a strategy the model's view of the candidates, and take its picks."""

import numpy as np
from numpy.random import Generator

from viraal_pipeline.models.features import Features, batches_by_length
from viraal_pipeline.models.inference import view
from viraal_pipeline.models.network import Network
from viraal_pipeline.querying.registry import load_strategy


def query(
    network: Network, pool: Features, candidates: np.ndarray, strategy: str, k: int, rng: Generator
) -> list[int]:
    """The indices in `pool` of min(k, candidates) utterances to label next."""
    if k == 0 or len(candidates) == 0:
        return []
    batches = [candidates[positions] for positions in batches_by_length(pool.lengths[candidates])]
    picked = load_strategy(strategy)((view(network, pool, batch) for batch in batches), k, rng)
    return np.concatenate(batches)[picked].tolist()
