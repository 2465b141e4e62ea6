"""A text and its labels."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

from viraal_pipeline.runtime.words import Bounds, split_words, without_halves


class Overlap(ValueError):
    """Two slots share a character."""


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """A slot: `text[start:end]`, in Unicode code points."""

    start: int
    end: int
    label: str


@dataclass(frozen=True, slots=True)
class Utterance:
    """`None` means not labelled; `slots=()` means labelled, with no slot."""

    id: str
    text: str
    intent: str | None = None
    slots: tuple[Span, ...] | None = None
    tokens: tuple[Bounds, ...] | None = None  # only where the format brought its own

    @property
    def words(self) -> tuple[Bounds, ...]:
        return split_words(self.text) if self.tokens is None else self.tokens

    @property
    def is_labelled(self) -> bool:
        return self.intent is not None or self.slots is not None

    def renamed(self, intent: Callable[[str], str], slot: Callable[[str], str]) -> "Utterance":
        """The same object, if no name changes."""
        name, slots = self.intent and intent(self.intent), self.slots
        if slots and any(slot(span.label) != span.label for span in slots):
            slots = tuple(replace(span, label=slot(span.label)) for span in slots)
        is_same = (name, slots) == (self.intent, self.slots)
        return self if is_same else replace(self, intent=name, slots=slots)

    def without_labels(self) -> "Utterance":
        return replace(self, intent=None, slots=None)


def same_text(text: str) -> str:
    """What two texts share when they differ only in case, spacing, or how accents are encoded."""
    return unicodedata.normalize("NFC", " ".join(text.casefold().split()))


def text_key(text: str) -> str:
    """Names a text without holding it. Stores and models depend on it, so it can never change."""
    return hashlib.sha256(same_text(text).encode(errors="surrogatepass")).hexdigest()[:16]


def clean_name(name: str) -> str:
    """One spelling for names that look the same: accents composed, single plain spaces."""
    return unicodedata.normalize("NFC", " ".join(without_halves(name).split()))


def clean_spans(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Trim spaces from the edges, drop repeats and sort. Raise ValueError on an impossible span."""
    trimmed = set()
    for span in spans:
        if not 0 <= span.start < span.end <= len(text):
            raise ValueError(f"slot {_describe(span)} lies outside the {len(text)} characters")
        value = text[span.start : span.end]
        if not value.strip():
            raise ValueError(f"slot {_describe(span)} covers only spaces")
        if not span.label.strip():
            raise ValueError(f"the slot at {span.start}-{span.end} has no name")
        start = span.end - len(value.lstrip())
        trimmed.add(Span(start, start + len(value.strip()), clean_name(span.label)))
    ordered = tuple(sorted(trimmed))
    for first, second in pairwise(ordered):
        if second.start < first.end:
            raise Overlap(f"slots {_describe(first)} and {_describe(second)} overlap")
    return ordered


def _describe(span: Span) -> str:
    return f"{span.label} ({span.start}-{span.end})"
