"""What the formats with a tag for each word share."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from viraal_pipeline.corpus.bio import spans_to_tags, tags_to_spans
from viraal_pipeline.corpus.utterance import Span, Utterance
from viraal_pipeline.runtime.decoder import OUTSIDE
from viraal_pipeline.runtime.words import Bounds, split_words

# Stands for the intent, or for every tag, where the format has no way to leave it out.
NOT_LABELLED = "_"
_PREFIXES = {"B": "B", "I": "I", "S": "B", "U": "B", "E": "I", "L": "I"}  # BIOES and BILOU too


def join_words(words: Sequence[str]) -> tuple[str, tuple[Bounds, ...]]:
    bounds, start = [], 0
    for word in words:
        bounds.append((start, start + len(word)))
        start += len(word) + 1
    return " ".join(words), tuple(bounds)


def locate(words: Sequence[str], text: str) -> tuple[Bounds, ...] | None:
    bounds, position = [], 0
    for word in words:
        start = text.find(word, position)
        if start < 0 or text[position:start].strip():
            return None
        position = start + len(word)
        bounds.append((start, position))
    return None if text[position:].strip() else tuple(bounds)


def split_tags(cell: str) -> list[str]:
    return cell.replace(",", " ").split()


def is_tag(tag: str) -> bool:
    return tag in ("O", "o") or (len(tag) > 2 and tag[0].upper() in _PREFIXES and tag[1] == "-")


def are_tags(items: Sequence[Any]) -> bool:
    """Beyond doubt: one alone, or `e-mail` beside `e-transfer`, could be intents."""
    if len(items) < 2 or not all(isinstance(item, str) for item in items):
        return False
    return "O" in items or (all(map(is_tag, items)) and any(tag[0] == "B" for tag in items))


def read_tags(words: Sequence[Bounds], tags: Sequence[str]) -> tuple[Span, ...] | None:
    if len(words) != len(tags):
        raise ValueError(f"{len(words)} words but {len(tags)} tags")
    if all(tag == NOT_LABELLED for tag in tags):
        return None
    for number, tag in enumerate(tags, 1):
        if not is_tag(tag):
            raise ValueError(f"tag {number} is not O, B-name or I-name")
    bio = [OUTSIDE if len(tag) == 1 else f"{_PREFIXES[tag[0].upper()]}-{tag[2:]}" for tag in tags]
    return tags_to_spans(words, bio)


def tagged_words(utterance: Utterance, notices: Counter[str]) -> tuple[list[str], list[str]]:
    """The words, cut at each slot's edges so that the tags give the same slots, and their tags."""
    text, slots = utterance.text, utterance.slots or ()
    whole_words = utterance.words
    if "".join(text.split()) != "".join(text[start:end] for start, end in whole_words):
        whole_words = split_words(text)  # the format's own tokens hold spaces, or leave text out
    edges = {edge for span in slots for edge in (span.start, span.end)}
    words: list[Bounds] = []
    for start, end in whole_words:
        cuts = sorted(edge for edge in edges if start < edge < end)
        if cuts:
            notices["words cut at a slot's edge"] += 1
        words += pairwise([start, *cuts, end])
    if utterance.slots is None:
        tags = [NOT_LABELLED] * len(words)
    else:
        named = [Span(span.start, span.end, unspaced(span.label, notices)) for span in slots]
        tags = spans_to_tags(words, named)
    return [text[start:end] for start, end in words], tags


def unspaced(name: str, notices: Counter[str]) -> str:
    joined = "_".join(name.split())
    if joined != name:
        notices["names with spaces written with underscores"] += 1
    return joined
