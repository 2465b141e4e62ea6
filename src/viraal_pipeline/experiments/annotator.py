"""The simulated annotator: the only holder of the pool's gold labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.hashing import digest
from viraal_pipeline.corpus.intents import names_of
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.labels import Example, Task


def count_names(intents: Iterable[str | None]) -> int:
    return len({name for intent in set(intents) for name in names_of(intent or "")})


def labels_of(examples: Iterable[Example]) -> list[tuple[int, str | None, tuple[str, ...] | None]]:
    """For a key."""
    return [(example.index, example.intent, example.tags) for example in examples]


@dataclass(frozen=True)
class Answers:
    """The annotator without the texts, to go to a worker that asks a few labels at a time."""

    examples: dict[int, Example]  # by position in the pool

    @cached_property
    def key(self) -> str:
        return digest(labels_of(self.examples.values()))


class Annotator:
    def __init__(self, gold: Sequence[Utterance]) -> None:
        self._gold = {utterance.id: utterance for utterance in gold}

    def can_label(self, pool: Sequence[Utterance], task: Task) -> np.ndarray:
        """Indices in the pool. Rows that have no label for the task serve VAT alone."""
        ids = {
            id_
            for id_, row in self._gold.items()
            if {"joint": row, "intent": row.intent, "slot": row.slots}[task] is not None
        }
        return np.flatnonzero([utterance.id in ids for utterance in pool])

    def answers(self, pool: Sequence[Utterance], task: Task) -> Answers:
        asked = self.can_label(pool, task).tolist()
        return Answers({i: Example.of(i, self._gold[pool[i].id], task) for i in asked})

    def label(self, ids: Iterable[str]) -> list[Utterance]:
        return [self._gold[id_] for id_ in dict.fromkeys(ids)]

    def stratified(self, shuffled_ids: Sequence[str], k: int) -> list[str]:
        """The paper's first set: one of each gold intent, then any. No real team can draw it."""
        first_of: dict[str | None, str] = {}
        for id_ in shuffled_ids:
            first_of.setdefault(self._gold[id_].intent, id_)
        first_of.pop(None, None)
        if len(first_of) > k:
            raise InputError(
                f"experiment.initial: a stratified set needs a label for each of the "
                f"{len(first_of)} intents, but has {k}"
            )
        return list(dict.fromkeys([*first_of.values(), *shuffled_ids]))[:k]
