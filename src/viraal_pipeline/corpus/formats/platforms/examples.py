"""What the platforms' readers share: from an export's examples to rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from viraal_pipeline.corpus.formats import offsets
from viraal_pipeline.corpus.formats.advice import flag
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Labels, Source, is_usable
from viraal_pipeline.corpus.utterance import Span

T = TypeVar("T")
# Where the maker does not say. Its editor counts in JavaScript, and people's scripts in Python.
EITHER = ("utf16", "code_points")


class Shape(BaseModel):
    """The part of a maker's schema that we read."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        populate_by_name=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item for key, item in value.items() if item is not None}
        return value


class Listed(Shape):
    """A value of an entity, as Dialogflow, Watson and Snips all write it."""

    value: str
    synonyms: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()  # Watson's, whose `value` is then only a title


def take_values(source: Source, entity: str, values: Iterable[Listed]) -> None:
    for listed in values:
        if listed.patterns:
            source.count_unused("patterns", len(listed.patterns))
        else:
            source.values.add(entity, listed.value, listed.synonyms)


def shaped(source: Source, shape: type[T], content: Any, platform: str) -> T:
    try:
        return TypeAdapter(shape).validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        steps = (f"item {step + 1}" if isinstance(step, int) else step for step in first["loc"])
        cause = "expected an object" if first["type"] == "model_type" else first["msg"].lower()
        raise source.refusal(
            f"is not as {platform} exports it: {', '.join(steps) or 'its top'}: {cause}"
        ) from None


@dataclass(frozen=True)
class Example:
    place: str
    text: str
    intent: str | None
    spans: list[Span] | None
    traits: Mapping[str, str] = field(default_factory=dict)  # what `--keep` can choose by
    counts: tuple[str, ...] = offsets.CODE_POINTS  # what the spans may count


def joined(pieces: Iterable[tuple[str, str | None]]) -> tuple[str, list[Span]]:
    """The text and slots of an example that is stored as pieces, each with its slot's name."""
    text, spans = "", []
    for piece, name in pieces:
        if name and piece.strip():
            spans.append(Span(len(text), len(text) + len(piece), name))
        text += piece
    return text, spans


def rows(source: Source, examples: Iterable[Example]) -> Iterator[Row]:
    column = (source.options.keep_column or "").strip().casefold()
    wanted = (source.options.keep_value or "").strip().casefold()
    examples = list(examples)
    settled = _settled(source, examples) if source.options.labels else EITHER[0]
    for number, example in enumerate(examples, 1):
        if column in example.traits:
            source.has_columns = True
            if example.traits[column].casefold() != wanted:
                source.notices[f"rows with another {column} left out"] += 1
                continue
        labels = partial(_labels, source, example, settled)
        yield from source.row_or_fault(example.place, str(number), example.text, labels)


def _settled(source: Source, examples: list[Example]) -> str:
    """Which of `EITHER` the file counts. They differ only behind an emoji or the like."""
    if source.options.offsets in EITHER:
        return str(source.options.offsets)
    fitting, differ = set(EITHER), False
    for example in examples:
        text, spans = example.text, example.spans or []
        if example.counts == EITHER and spans and is_usable(text) and max(text) > "\uffff":
            fitting &= offsets.fitting(text, spans, EITHER, None)
            differ |= any(len({offsets.counted(text, s, r) for r in EITHER}) > 1 for s in spans)
    if differ and len(fitting) != 1:
        raise source.refusal(
            "its slots' offsets can be counted in more than one way; say which with "
            + " or ".join(flag("offsets", reading) for reading in EITHER)
        )
    return min(fitting, default=EITHER[0])


def _labels(source: Source, example: Example, settled: str) -> Labels:
    if example.spans is None:
        return example.intent, None
    reading, slots = settled if example.counts == EITHER else example.counts[0], []
    spans = example.spans if source.options.overlaps else _innermost(example.spans, source.notices)
    for span in spans:
        if span.start < 0 or not (slot := offsets.counted(example.text, span, reading)):
            raise ValueError(f"slot {span.label} ({span.start}-{span.end}) lies outside the text")
        slots.append(slot)
    return example.intent, slots


def _innermost(spans: list[Span], notices: Counter[str]) -> list[Span]:
    """Slots cannot nest, and the parts hold the values. Of two on the same words, the first."""
    kept: list[Span] = []
    for span in sorted(dict.fromkeys(spans), key=lambda span: span.end - span.start):
        if any(span.start <= inner.start and inner.end <= span.end for inner in kept):
            notices["entities around another entity left out"] += 1
        else:
            kept.append(span)
    return kept
