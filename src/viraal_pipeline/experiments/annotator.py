"""The simulated annotator: the only holder of the pool's gold labels."""

from collections.abc import Iterable, Sequence

import numpy as np

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.models.labels import Task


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
