"""A LUIS app, or a file of its batch tests."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import Field

from viraal_pipeline.corpus.formats.platforms import rasa_entities
from viraal_pipeline.corpus.formats.platforms.examples import EITHER, Example, Shape, shaped
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.corpus.utterance import Span
from viraal_pipeline.corpus.values import ValueLists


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


class _Feature(Shape):
    listed: str = Field("", alias="modelName")


class _Definition(Shape):
    name: str
    roles: tuple[str, ...] = ()
    features: tuple[_Feature, ...] = ()
    children: tuple["_Definition | str", ...] = ()  # older schemas give only their names


class _Value(Shape):
    canonical_form: str
    synonyms: tuple[str, ...] = Field((), alias="list")


class _List(_Definition):
    sub_lists: tuple[_Value, ...] = ()


class _App(Shape):
    luis_schema_version: str = ""
    utterances: list[_Utterance]
    composites: tuple[_Definition, ...] = ()
    patterns: tuple[Any, ...] = ()
    entities: tuple[_Definition, ...] = ()
    closed_lists: tuple[_List, ...] = ()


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
    for closed in app.closed_lists:
        _link(source.values, closed, [closed.name])
        for value in closed.sub_lists:
            source.values.add(closed.name, value.canonical_form, value.synonyms)
    for entity in app.entities:
        _link(source.values, entity)
    composites = {composite.name for composite in app.composites}
    for number, utterance in enumerate(app.utterances, 1):
        parts_first = sorted(utterance.entities, key=lambda entity: entity.entity in composites)
        spans = [span for entity in parts_first for span in _spans(entity)]
        intent = azure_intent(utterance.intent)
        yield Example(f"utterance {number}", utterance.text, intent, spans, counts=EITHER)


def azure_intent(name: str | None) -> str | None:
    return OUT_OF_SCOPE if name == "None" else name


def _link(
    values: ValueLists, entity: _Definition, own: Sequence[str] = (), parents: str = ""
) -> None:
    """A list gives its values to its own roles, and to each entity that has it as a feature."""
    name = parents + entity.name
    for listed in (*own, *(feature.listed for feature in entity.features)):
        for role in ("", *entity.roles):
            values.fills(listed, rasa_entities.qualified(name, role))
    for child in entity.children:
        if isinstance(child, _Definition):
            _link(values, child, parents=f"{name}.")


def _spans(entity: _Entity, parents: str = "") -> Iterator[Span]:
    name = parents + entity.entity  # a child's own name is unique only among its siblings
    for child in entity.children:
        yield from _spans(child, f"{name}.")
    yield Span(entity.start_pos, entity.end_pos + 1, rasa_entities.qualified(name, entity.role))
