"""Names a group of texts by the words that set it apart."""

import math
from collections import Counter
from collections.abc import Sequence

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from viraal_pipeline.runtime.words import split_words

_MOST_WORDS, _MOST_LETTERS = 3, 24
_TEXTS_READ = 200  # of each group, the most typical
_WEAKEST = 0.25  # of the best word's weight
# Words that the list calls empty, and that tell intents apart.
_TELLING = {"back", "bill", "call", "find", "interest", "move", "name", "not", "off", "show", "top"}
_EMPTY = (ENGLISH_STOP_WORDS - _TELLING - {"up", "down"}) | {"s", "t", "m", "d", "ve", "ll", "did"}


def name_groups(groups: Sequence[Sequence[str]]) -> list[str]:
    """A distinct name for each group, whose texts come most typical first."""
    read = [[_words(text) for text in texts[:_TEXTS_READ]] for texts in groups]
    shares = [_shares(texts) for texts in read]
    totals: Counter[str] = Counter()
    for share in shares:
        totals.update(share)
    names: dict[str, None] = {}
    for texts, share in zip(read, shares, strict=True):
        # Common here, and rare in the other groups.
        weights = {w: s * math.log(1 + len(groups) * s / totals[w]) for w, s in share.items()}
        # A word of one text alone may be somebody's name, and would outlive that text's erasure.
        shared = [word for word in weights if share[word] > 1 / len(texts) or len(texts) == 1]
        telling = [word for word in shared if word not in _EMPTY] or shared
        best = _unalike(sorted(telling, key=lambda word: (-weights[word], word)))
        best = [word for word in best if weights[word] >= _WEAKEST * weights[best[0]]]
        name = stem = " ".join(_as_spoken(best, texts)) or "other"
        for number in range(2, len(groups) + 2):
            if name not in names:
                break
            name = f"{stem} {number}"
        names[name] = None
    return list(names)


def _words(text: str) -> list[str]:
    words = (text[start:end].lower() for start, end in split_words(text))
    return [word for word in words if word[0].isalpha() and len(word) <= _MOST_LETTERS]


def _shares(texts: Sequence[Sequence[str]]) -> dict[str, float]:
    counts = Counter(word for words in texts for word in dict.fromkeys(words))
    return {word: count / len(texts) for word, count in counts.items()}


def _unalike(words: Sequence[str]) -> list[str]:
    """The first few, with one form of each: not both `rate` and `rates`."""
    kept: list[str] = []
    for word in words:
        if not any(word.startswith(other[:5]) or other.startswith(word[:5]) for other in kept):
            kept.append(word)
        if len(kept) == _MOST_WORDS:
            break
    return kept


def _as_spoken(words: Sequence[str], texts: Sequence[list[str]]) -> list[str]:
    """In the order in which the group's texts have them."""

    def place(word: str) -> float:
        places = [text.index(word) / len(text) for text in texts if word in text]
        return sum(places) / len(places)

    return sorted(words, key=place)
