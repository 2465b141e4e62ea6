"""Choosing what to label next. A strategy of your own implements `QueryStrategy`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Protocol

from numpy.random import Generator

if TYPE_CHECKING:
    from viraal_pipeline.models.inference import Chunk

__all__ = ["QueryStrategy"]


class Chunks:
    """The model's view of the candidates. Chunks come once, and keep memory flat.

    `labelled` is its view of the rows that it learnt from, and costs nothing unless read.
    """

    def __init__(self, n: int, views: "Iterable[Chunk]", labelled: "Iterable[Chunk]" = ()) -> None:
        self.n_candidates, self._candidates, self.labelled = n, iter(views), labelled

    def __iter__(self) -> "Iterator[Chunk]":
        return self._candidates


class QueryStrategy(Protocol):
    def __call__(self, chunks: Chunks, k: int, rng: Generator) -> list[int]:
        """Return the positions of min(k, N) distinct candidates, counted through the chunks."""
