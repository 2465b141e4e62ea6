"""A LUIS app, or a file of its batch tests."""

from collections.abc import Iterator
from typing import Any

from viraal_pipeline.corpus.formats.platforms import rasa_entities
from viraal_pipeline.corpus.formats.platforms.examples import EITHER, Example, Shape, shaped
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.utterance import Span


class _Entity(Shape):
    entity: str
    start_pos: int
    end_pos: int  # of its last character
    role: str = ""
    children: tuple["_Entity", ...] = ()


class _Utterance(Shape):
    text: str
    intent: str | None = None
    entities: tuple[_Entity, ...] = ()


class _Composite(Shape):
    name: str


class _App(Shape):
    luis_schema_version: str = ""
    utterances: list[_Utterance]
    composites: tuple[_Composite, ...] = ()
    patterns: tuple[Any, ...] = ()
    closed_lists: tuple[Any, ...] = ()


def recognises(document: dict[str, Any]) -> bool:
    return "luis_schema_version" in document


def examples(source: Source, content: Any) -> Iterator[Example]:
    content = {"utterances": content} if isinstance(content, list) else content
    app = shaped(source, _App, content, "LUIS")
    counts_tokens = app.luis_schema_version.startswith("1.")
    if counts_tokens and source.options.labels and any(u.entities for u in app.utterances):
        raise source.refusal(
            "has LUIS's schema 1, whose entities count tokens that the file does not hold; "
            "use an export with schema 2 or later"
        )
    source.count_unused("patterns", len(app.patterns))
    source.count_unused("list entities", len(app.closed_lists))
    composites = {composite.name for composite in app.composites}
    for number, utterance in enumerate(app.utterances, 1):
        parts_first = sorted(utterance.entities, key=lambda entity: entity.entity in composites)
        spans = [span for entity in parts_first for span in _spans(entity)]
        yield Example(f"utterance {number}", utterance.text, utterance.intent, spans, counts=EITHER)


def _spans(entity: _Entity, parents: str = "") -> Iterator[Span]:
    name = parents + entity.entity  # a child's own name is unique only among its siblings
    for child in entity.children:
        yield from _spans(child, f"{name}.")
    yield Span(entity.start_pos, entity.end_pos + 1, rasa_entities.qualified(name, entity.role))
