"""How a text is spelt, as hashed character n-grams. Saved models depend on every step."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

N_BUCKETS = 2**16
PADDING = 0
_WIDTH = 256
_LONGEST = 5
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def spellings(texts: Sequence[str]) -> np.ndarray:
    """(N, K) the buckets of each text's 2- to 5-grams, once each. A long text keeps the lowest."""
    rows = np.full((len(texts), _WIDTH), PADDING, np.uint16)
    for row, text in zip(rows, texts, strict=True):
        buckets = _buckets(text)[:_WIDTH]
        row[: len(buckets)] = buckets
    return rows


def _buckets(text: str) -> np.ndarray:
    # All digits are one, so that no model holds a trace of a PIN or a card's number.
    plain = re.sub(r"\d", "0", unicodedata.normalize("NFKC", text).casefold())
    spaced = " ".join(["", *re.findall(r"\w+|\S", plain), ""])
    characters = np.fromiter(map(ord, spaced), np.uint64, len(spaced))
    hashes = [characters * _MIXER]
    for extra in range(1, _LONGEST):
        shorter = hashes[-1][:-1]
        hashes.append((shorter + (shorter >> np.uint64(29)) + characters[extra:]) * _MIXER)
    buckets = np.unique(np.concatenate(hashes[1:]) >> np.uint64(48))
    return buckets[buckets != PADDING]
