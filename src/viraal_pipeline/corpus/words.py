"""The one splitter of text into words. It never sees labels."""

import regex

Bounds = tuple[int, int]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_WORD = regex.compile(
    rf"(?:[\p{{L}}--[{_UNSPACED}]][\p{{M}}\u200c\u200d]*)+"  # letters, with their marks
    r"|\p{N}+\p{M}*"
    r"|(?![\s\x1c-\x1f])\X",  # anything else stands alone: punctuation, an emoji, a Han character
    regex.VERSION1,
)


def split_words(text: str) -> tuple[Bounds, ...]:
    """The start and end of each word, in code points."""
    return tuple(match.span() for match in _WORD.finditer(text))
