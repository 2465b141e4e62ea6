"""What a slot's offsets count. Tools differ, and few files say."""

import re
from collections.abc import Iterable, Sequence
from typing import get_args

from viraal_pipeline.corpus.formats.rows import Offsets
from viraal_pipeline.corpus.utterance import Span
from viraal_pipeline.runtime.words import Bounds, split_words

ALL: tuple[str, ...] = get_args(Offsets)
CODE_POINTS = ("code_points",)
CHARACTERS = ("code_points", "utf16")  # as Python and as JavaScript count them


def counted(
    text: str, span: Span, reading: str, tokens: Sequence[Bounds] | None = None
) -> Span | None:
    """The span in code points, without spaces at its edges, or None if it cannot be meant so."""
    units = _units(text, reading, tokens)
    last = span.end if reading.endswith("inclusive") else span.end - 1
    if not span.start <= last < len(units):
        return None
    start, end = units[span.start][0], units[last][1]
    if start is None or end is None or not (value := text[start:end]).strip():
        return None
    start = end - len(value.lstrip())
    return Span(start, start + len(value.strip()), span.label)


def covering(text: str, span: Span, quote: str, tokens: Sequence[Bounds] | None = None) -> Span:
    """A slot that quotes its value shows how it counts."""
    readings = [(reading, tokens) for reading in (*ALL, "crlf_as_one")]
    for reading, words in (*readings, ("words_inclusive", split_words(text))):
        found = counted(text, span, reading, words)
        if found and _visible(text[found.start : found.end]) == _visible(quote):
            return found
    raise ValueError(
        f"slot {span.label} ({span.start}-{span.end}) does not cover the text it quotes"
    )


def fitting(
    text: str, spans: Sequence[Span], readings: Iterable[str], tokens: Sequence[Bounds] | None
) -> set[str]:
    """The readings that put every slot on whole words, or else at least inside the text."""
    words = (*split_words(text), *(tokens or ()))
    starts, ends = {start for start, _ in words}, {end for _, end in words}
    scores = {}
    for reading in readings:
        found = [counted(text, span, reading, tokens) for span in spans]
        scores[reading] = min(1 + (s.start in starts and s.end in ends) if s else 0 for s in found)
    return {reading for reading, score in scores.items() if score == max(scores.values())}


def lacks_last_letter(text: str, span: Span) -> bool:
    """As when its end was meant to be included."""
    if not text[span.end - 1 : span.end + 1].isalnum() or span.end >= len(text):
        return False
    ends = {end for _, end in split_words(text)}
    return span.end not in ends and span.end + 1 in ends


def spaced_words(text: str) -> list[Bounds]:
    return [word.span() for word in re.finditer(r"\S+", text)]


def _units(
    text: str, reading: str, tokens: Sequence[Bounds] | None
) -> Sequence[tuple[int | None, int | None]]:
    """Where each counted thing starts and ends; None in the middle of a character."""
    if reading.startswith("words"):
        return tokens or spaced_words(text)
    units: list[tuple[int | None, int | None]] = []
    for at, character in enumerate(text):
        if reading == "utf16" and character > "\uffff":
            units += [(at, None), (None, at + 1)]
        elif not (reading == "crlf_as_one" and text.startswith("\r\n", at)):
            units.append((at, at + 1))
    return units


def _visible(text: str) -> str:
    return "".join(text.replace("\\n", "").split())  # Label Studio quotes a line break as \n
