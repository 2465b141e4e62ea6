"""A word has one tag, so of two slots that overlap, one must go. Only the user can say which."""

from collections import Counter
from collections.abc import Iterable

from viraal_pipeline.corpus.formats.advice import flag
from viraal_pipeline.corpus.formats.rows import ReadOptions
from viraal_pipeline.corpus.utterance import Overlap, Span, clean_spans


def settled(
    text: str, spans: Iterable[Span], options: ReadOptions, notices: Counter[str]
) -> tuple[Span, ...]:
    """As `clean_spans`, but `options.overlaps` chooses. Of two as long, the first given stays."""
    spans = list(spans)
    try:
        return clean_spans(text, spans)
    except Overlap as error:
        if not options.overlaps:
            choices = f"{flag('overlaps', 'longest')} or {flag('overlaps', 'shortest')}"
            raise Overlap(f"{error}; remove one, or choose with {choices}") from error
    trimmed = dict.fromkeys(clean_spans(text, [span])[0] for span in spans)
    by_length = sorted(
        trimmed, key=lambda span: span.end - span.start, reverse=options.overlaps == "longest"
    )
    kept, taken = [], set[int]()
    for span in by_length:
        if taken.isdisjoint(characters := range(span.start, span.end)):
            kept.append(span)
            taken.update(characters)
        else:
            notices["slots left out, which overlap another"] += 1
    return tuple(sorted(kept))
