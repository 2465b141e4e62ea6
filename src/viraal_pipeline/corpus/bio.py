"""Between character spans and a BIO tag for each word."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from viraal_pipeline.corpus.utterance import Span
from viraal_pipeline.corpus.words import Bounds

OUTSIDE = "O"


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


def tag_runs(tags: Sequence[str]) -> list[tuple[int, int, str]]:
    """(first word, past the last word, label) of each slot. A stray `I-x` starts one."""
    runs: list[tuple[int, int, str]] = []
    for position, tag in enumerate(tags):
        if tag == OUTSIDE:
            continue
        label = tag[2:]
        if tag[0] == "I" and runs and runs[-1][1:] == (position, label):
            runs[-1] = (runs[-1][0], position + 1, label)
        else:
            runs.append((position, position + 1, label))
    return runs


def tags_to_spans(words: Sequence[Bounds], tags: Sequence[str]) -> tuple[Span, ...]:
    return tuple(
        Span(words[first][0], words[stop - 1][1], label) for first, stop, label in tag_runs(tags)
    )
