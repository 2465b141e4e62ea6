"""One query: show a strategy the model's view of the candidates, and take its picks."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.models.features import Features
from viraal_pipeline.models.inference import Chunk
from viraal_pipeline.querying import Chunks
from viraal_pipeline.querying.registry import load_strategy
from viraal_pipeline.runtime.pieces import batches_by_length


def query(
    view: Callable[[Features, np.ndarray], Chunk],
    pool: Features,
    candidates: np.ndarray,
    labelled: np.ndarray,
    strategy: str,
    k: int,
    rng: Generator,
) -> list[int]:
    """The indices in `pool` of min(k, candidates) utterances to label next."""
    k = min(k, len(candidates))
    if k == 0:
        return []

    def views(indices: np.ndarray) -> Iterator[Chunk]:
        return (view(pool, indices[each]) for each in batches_by_length(pool.lengths[indices]))

    shown = Chunks(len(candidates), views(candidates), views(labelled))
    picked = np.asarray(load_strategy(strategy)(shown, k, rng))
    if (
        picked.shape != (k,)
        or picked.dtype.kind not in "iu"
        or len(np.intersect1d(picked, np.arange(len(candidates)))) != k
    ):
        raise InputError(
            f"The strategy {strategy} must return {k} distinct whole numbers, "
            f"from 0 to {len(candidates) - 1}"
        )
    as_shown = np.concatenate(list(batches_by_length(pool.lengths[candidates])))
    return candidates[as_shown[picked]].tolist()
