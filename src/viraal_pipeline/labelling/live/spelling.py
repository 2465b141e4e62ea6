"""A label on another spelling of its text: in other case, spacing or encoding of accents."""

import unicodedata
from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import accumulate

from viraal_pipeline.corpus.utterance import Span, Utterance


def spelt_as(row: Utterance, text: str) -> Utterance:
    if row.text == text:
        return row
    old, new = _letters_before(row.text), _letters_before(text)
    slots = row.slots and tuple(
        Span(bisect_right(new, old[s.start]) - 1, bisect_left(new, old[s.end]), s.label)
        for s in row.slots
    )
    return replace(row, text=text, slots=slots, tokens=None)


def _letters_before(text: str) -> list[int]:
    """For each offset, a count that is the same in every spelling."""
    plain = (unicodedata.normalize("NFD", letter.casefold()).strip() for letter in text)
    return [0, *accumulate(map(len, plain))]
