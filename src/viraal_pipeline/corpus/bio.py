"""Between character spans and a BIO tag for each word."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from viraal_pipeline.corpus.utterance import Span
from viraal_pipeline.runtime.decoder import OUTSIDE, slots_of
from viraal_pipeline.runtime.words import Bounds


def spans_to_tags(words: Sequence[Bounds], spans: Iterable[Span]) -> list[str]:
    """Tag each word that a span touches. A word that two spans share goes to the first."""
    tags = [OUTSIDE] * len(words)
    starts, ends = [start for start, _ in words], [end for _, end in words]
    for span in spans:
        prefix = "B"
        for position in range(bisect_right(ends, span.start), bisect_left(starts, span.end)):
            if tags[position] == OUTSIDE:
                tags[position], prefix = f"{prefix}-{span.label}", "I"
    return tags


def tags_to_spans(words: Sequence[Bounds], tags: Sequence[str]) -> tuple[Span, ...]:
    return tuple(Span(*slot) for slot in slots_of(words, tags))
