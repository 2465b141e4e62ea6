"""Slots' known values, by which `NYC` and `the big apple` are both New York."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from math import inf

Listed = Mapping[str, Mapping[str, Iterable[str]]]  # {slot: {canonical: synonyms}}
Slot = tuple[int, int, str]  # start, end and label

_MOST_WORDS = 12  # of a value that a slot may grow to


class Values:
    def __init__(self, listed: Listed | None = None) -> None:
        self.listed = {
            slot: {value: list(synonyms) for value, synonyms in values.items()}
            for slot, values in (listed or {}).items()
        }
        self._canonical: dict[tuple[str, str], str] = {}
        self._slots = {_plain(slot) for slot in self.listed}
        for slot, values in self.listed.items():
            spelt = [(each, value) for value, synonyms in values.items() for each in synonyms]
            # A value's own name outranks another value's synonym.
            for spelling, value in [*zip(values, values, strict=True), *spelt]:
                self._canonical.setdefault((_plain(slot), _plain(spelling)), value)

    def canonical(self, slot: str, text: str) -> str | None:
        return self._canonical.get((_plain(slot), _plain(text)))

    def completed(
        self, text: str, words: Sequence[tuple[int, int]], slots: Iterable[Slot]
    ) -> list[Slot]:
        """A slot that is only part of a known value grows to the longest, as `York` to `New York`.

        Lists are seldom whole, so none adds or renames a slot: that loses more than it gains.
        """
        kept = sorted(slots)
        for slot in kept[:]:
            start, end, label = slot
            is_open = slot in kept and _plain(label) in self._slots
            if not is_open or self.canonical(label, text[start:end]):
                continue
            for first, last in _runs_around(start, end, words):
                if self.canonical(label, text[first:last]):
                    apart = [each for each in kept if each[1] <= first or last <= each[0]]
                    within = [each for each in kept if first <= each[0] and each[1] <= last]
                    if len(apart) + len(within) == len(kept):  # it cuts no slot in two
                        kept = sorted([*apart, (first, last, label)])
                        break
        return kept


def _runs_around(start: int, end: int, words: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The start and end of each run of words that holds these characters, the longest first."""
    first, last = bisect_right(words, (start, inf)) - 1, bisect_left(words, (end,)) - 1
    runs = [
        (words[i][0], words[j][1])
        for i in range(max(0, last + 1 - _MOST_WORDS), first + 1)
        for j in range(last, min(len(words), i + _MOST_WORDS))
    ]
    return sorted(runs, key=lambda run: run[0] - run[1])


def _plain(text: str) -> str:
    """Whatever the case, the spacing, the width of letters, or how accents are encoded."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
