"""The one splitter of text into words. It never sees labels."""

import re
from collections.abc import Sequence

from tokenizers import Regex
from tokenizers.pre_tokenizers import Split

Bounds = tuple[int, int]

# Longer texts are pasted documents, not chat: readers skip and count them.
MAX_TEXT_LENGTH = 5_000

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_STACKED = r"(?<=[\x{1039}\x{17d2}])(?=[\x{1000}-\x{102a}\x{1780}-\x{17b3}])"  # Burmese, Khmer
_WORD = (
    rf"(?:[\p{{L}}&&[^{_UNSPACED}]][\p{{M}}\x{{200c}}\x{{200d}}]*)+"  # letters, with their marks
    r"|\p{N}+\p{M}*"
    # Anything else stands alone: punctuation, an emoji, a Han character.
    rf"|(?![\s\x{{1c}}-\x{{1f}}])\X(?:{_STACKED}\X)*"
)
_SPLITTER = Split(Regex(_WORD), "removed", invert=True)


def split_words(text: str) -> tuple[Bounds, ...]:
    """The start and end of each word, in code points."""
    return tuple(bounds for _, bounds in _SPLITTER.pre_tokenize_str(without_halves(text)))


def readable_words(text: str) -> Sequence[Bounds]:
    """None of a text that is too long for a model to answer."""
    return split_words(text) if len(text) <= MAX_TEXT_LENGTH else ()


def without_halves(text: str) -> str:
    """JSON can hold half an emoji, where an export cut a message short. UTF-8 cannot."""
    return text if text.isascii() else re.sub(r"[\ud800-\udfff]", "\ufffd", text)
