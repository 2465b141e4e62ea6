"""A pool's two spaces, each made when first needed."""

import weakref
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from viraal_pipeline.learning.quick.text_space import TextSpace
from viraal_pipeline.learning.quick.word_space import WordSpace
from viraal_pipeline.models.features import Features


class Spaces:
    """They take a second or two to make, so all learners of the same features share them."""

    _made: ClassVar[dict[int, "Spaces"]] = {}

    def __init__(self, pool: Features) -> None:
        self._pool = pool

    @classmethod
    def of(cls, pool: Features) -> "Spaces":
        if id(pool) not in cls._made:
            cls._made[id(pool)] = cls(replace(pool))  # a twin, which does not keep `pool` alive
            weakref.finalize(pool, cls._made.pop, id(pool))
        return cls._made[id(pool)]

    def outgrown_by(self, pool: Features) -> bool:
        return len(pool) > 1.5 * len(self._pool)

    @cached_property
    def texts(self) -> TextSpace:
        return TextSpace(self._pool)

    @cached_property
    def words(self) -> WordSpace:
        return WordSpace(self._pool)
