"""Choosing what to label next. A strategy of your own implements `QueryStrategy`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

from numpy.random import Generator

if TYPE_CHECKING:
    from viraal_pipeline.models.inference import Chunk

__all__ = ["QueryStrategy"]


class QueryStrategy(Protocol):
    def __call__(self, chunks: "Iterable[Chunk]", k: int, rng: Generator) -> list[int]:
        """Return the positions of min(k, N) distinct candidates, counted through the chunks.

        The chunks come once, shortest utterances first, and keep memory flat.
        """
