"""The classes that a model knows, which come from its training labels alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from viraal_pipeline.corpus.bio import OUTSIDE, spans_to_tags
from viraal_pipeline.corpus.utterance import Utterance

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

    @classmethod
    def of(cls, examples: Iterable[Example]) -> "LabelSet":
        examples = list(examples)
        intents = sorted({example.intent for example in examples if example.intent is not None})
        seen = {tag for example in examples for tag in example.tags or ()}
        slots = sorted({tag[2:] for tag in seen - {OUTSIDE}})
        tags = [OUTSIDE, *(f"{prefix}-{slot}" for slot in slots for prefix in "BI")]
        return cls(tuple(intents), tuple(tags) if seen else ())

    @property
    def n_intents(self) -> int:
        return max(1, len(self.intents))

    @property
    def n_tags(self) -> int:
        return max(1, len(self.tags))
