"""When two names of an intent or a slot are one, and which spelling stands for both."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from viraal_pipeline.corpus.intents import JOINER
from viraal_pipeline.corpus.utterance import Utterance, clean_name

RESPELT = "rows with a name in another case, given its usual spelling"


def same_name(name: str) -> str:
    """What two names share when they differ only in case, spacing, or how accents are encoded."""
    return clean_name(name.casefold())


class Spellings:
    """One spelling for each name: the one given here, or else the commonest that `unify` meets.

    A tie goes to the first. Once chosen, a spelling stays, so a test set follows its training set.
    """

    def __init__(self, intents: Iterable[str] = (), slots: Iterable[str] = ()) -> None:
        self.n_respelt = 0
        self._intents: dict[str, str] = {}
        self._slots: dict[str, str] = {}
        _choose(self._intents, (name for joined in intents for name in joined.split(JOINER)))
        _choose(self._slots, slots)

    def intent(self, name: str) -> str:
        return JOINER.join(self._intents.get(same_name(part), part) for part in name.split(JOINER))

    def slot(self, name: str) -> str:
        return self._slots.get(same_name(name), name)

    def unify(self, rows: Sequence[Utterance]) -> list[Utterance]:
        """The rows in their order. One that needs no change is the same object."""
        intents = [row.intent for row in rows if row.intent is not None]
        parts = Counter(name for joined in intents for name in joined.split(JOINER))
        slots = Counter(span.label for row in rows for span in row.slots or ())
        _choose(self._intents, (name for name, _ in parts.most_common()))
        _choose(self._slots, (name for name, _ in slots.most_common()))
        intent, slot = cache(self.intent), cache(self.slot)
        unified = [row.renamed(intent, slot) for row in rows]
        self.n_respelt += sum(new is not old for new, old in zip(unified, rows, strict=True))
        return unified


def _choose(chosen: dict[str, str], names: Iterable[str]) -> None:
    for name in names:
        chosen.setdefault(same_name(name), name)
