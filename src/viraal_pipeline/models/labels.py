"""The classes that a model knows, which come from its training labels alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from viraal_pipeline.corpus.bio import spans_to_tags
from viraal_pipeline.corpus.intents import OUT_OF_SCOPE, names_of
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.runtime.decoder import OUTSIDE

Task = Literal["joint", "intent", "slot"]
Loss = Literal["ce", "vat"]


@dataclass(frozen=True)
class Example:
    """The labels of the utterance at `index` in some Features. Either may be missing."""

    index: int
    intent: str | None
    tags: tuple[str, ...] | None

    @classmethod
    def of(cls, index: int, utterance: Utterance, task: Task = "joint") -> "Example":
        tags = None
        if task != "intent" and utterance.slots is not None:
            tags = tuple(spans_to_tags(utterance.words, utterance.slots))
        return cls(index, None if task == "slot" else utterance.intent, tags)

    def __bool__(self) -> bool:
        return self.intent is not None or self.tags is not None


@dataclass(frozen=True)
class LabelSet:
    """An empty tuple means that the task was not learnt.

    Its head then has one class, so its loss, divergence and entropy are all zero.
    """

    intents: tuple[str, ...]
    tags: tuple[str, ...]
    multi_intent: bool = False  # each of `intents` is a name, to which the model says yes or no

    @classmethod
    def of(cls, examples: Iterable[Example], multi_intent: bool = False) -> "LabelSet":
        examples = list(examples)
        intents = sorted({example.intent for example in examples if example.intent is not None})
        if multi_intent := multi_intent and bool(intents):
            # With no name yet, the one output is of a name that no text has.
            intents = sorted(
                {name for each in intents for name in names_of(each)} or {OUT_OF_SCOPE}
            )
        seen = {tag for example in examples for tag in example.tags or ()}
        slots = sorted({tag[2:] for tag in seen - {OUTSIDE}})
        tags = [OUTSIDE, *(f"{prefix}-{slot}" for slot in slots for prefix in "BI")]
        return cls(tuple(intents), tuple(tags) if seen else (), multi_intent)

    def targets(self, intents: Sequence[str | None]) -> np.ndarray:
        """(B, I) 1 for each output that an intent stands for. A missing intent stands for none."""
        columns = {name: column for column, name in enumerate(self.intents)}
        targets = np.zeros((len(intents), self.n_intents), np.float32)
        for row, intent in enumerate(intents):
            if intent is not None:
                names = names_of(intent) if self.multi_intent else (intent,)
                targets[row, [columns[name] for name in names]] = 1
        return targets

    @property
    def n_intents(self) -> int:
        return max(1, len(self.intents))

    @property
    def n_tags(self) -> int:
        return max(1, len(self.tags))
