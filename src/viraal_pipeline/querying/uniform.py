"""The control that every other strategy must beat."""

from collections.abc import Iterable

from numpy.random import Generator

from viraal_pipeline.models.inference import Chunk


def uniform(chunks: Iterable[Chunk], k: int, rng: Generator) -> list[int]:
    n_candidates = sum(len(chunk.mask) for chunk in chunks)
    return rng.permutation(n_candidates)[:k].tolist()
