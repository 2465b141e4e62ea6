"""The keys of an answer, and what a caller may ask of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from .decision import Decision
from .intents import OUT_OF_SCOPE, names_of
from .values import Slot, Values

UNREAD = Decision(None, 0.0, 0.0, ())  # on a blank or overlong text


@dataclass(frozen=True)
class Asked:
    threshold: float | None = None  # under this `in_scope`, the intent is `out_of_scope`
    top_k: int | None = None  # the length of `ranking`

    def __post_init__(self) -> None:
        threshold, top_k = self.threshold, self.top_k
        if threshold is not None and not (_is(threshold, Real) and 0 <= threshold <= 1):
            raise ValueError("threshold must be a number from 0 to 1")
        if top_k is not None and not (_is(top_k, Integral) and top_k >= 0):
            raise ValueError("top_k must be a whole number, and not negative")


def answer(
    id_: str,
    text: str,
    words: Sequence[tuple[int, int]],
    decision: Decision,
    slots: Iterable[Slot] | None,
    values: Values,
    asked: Asked,
) -> dict[str, Any]:
    is_rejected = asked.threshold is not None and decision.in_scope < asked.threshold
    intent = OUT_OF_SCOPE if is_rejected else decision.intent
    slots = None if slots is None else values.completed(text, words, slots)
    keys = {
        "id": id_,
        "text": text,
        "intent": intent,
        "intents": list(names_of(intent or "")),
        "slots": None if slots is None else [_slot(text, *each, values) for each in slots],
        "confidence": decision.confidence,
        "in_scope": decision.in_scope,
    }
    if asked.top_k:
        keys["ranking"] = [{"intent": name, "confidence": p} for name, p in decision.ranking]
    return keys


def _slot(text: str, start: int, end: int, label: str, values: Values) -> dict[str, Any]:
    slot = {"start": start, "end": end, "label": label, "value": text[start:end]}
    canonical = values.canonical(label, text[start:end])
    return slot if canonical is None else slot | {"canonical": canonical}


def _is(number: object, kind: type) -> bool:
    return isinstance(number, kind) and not isinstance(number, bool)
