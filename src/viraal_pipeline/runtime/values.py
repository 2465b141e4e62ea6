"""Slots' known values, by which `NYC` and `the big apple` are both New York."""

import unicodedata
from collections.abc import Iterable, Mapping

Listed = Mapping[str, Mapping[str, Iterable[str]]]  # {slot: {canonical: synonyms}}


class Values:
    def __init__(self, listed: Listed | None = None) -> None:
        self.listed = {
            slot: {value: list(synonyms) for value, synonyms in values.items()}
            for slot, values in (listed or {}).items()
        }
        self._canonical: dict[tuple[str, str], str] = {}
        for slot, values in self.listed.items():
            spelt = [(each, value) for value, synonyms in values.items() for each in synonyms]
            # A value's own name outranks another value's synonym.
            for spelling, value in [*zip(values, values, strict=True), *spelt]:
                self._canonical.setdefault((_plain(slot), _plain(spelling)), value)

    def canonical(self, slot: str, text: str) -> str | None:
        return self._canonical.get((_plain(slot), _plain(text)))


def _plain(text: str) -> str:
    """Whatever the case, the spacing, the width of letters, or how accents are encoded."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
