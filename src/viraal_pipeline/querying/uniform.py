"""The control that every other strategy must beat."""

from numpy.random import Generator

from viraal_pipeline.querying import Chunks


def uniform(chunks: Chunks, k: int, rng: Generator) -> list[int]:
    return rng.permutation(chunks.n_candidates)[:k].tolist()
