"""A project of Azure's conversational language understanding, or a file of its utterances."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import AliasPath, Field

from viraal_pipeline.corpus.formats.platforms.examples import Example, Shape, shaped
from viraal_pipeline.corpus.formats.platforms.luis import azure_intent
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.utterance import Span


class _Entity(Shape):
    category: str
    offset: int
    length: int


class _Utterance(Shape):
    text: str
    intent: str | None = None
    entities: tuple[_Entity, ...] = ()
    language: str = ""
    dataset: str = "Train"


class _Synonyms(Shape):
    values: tuple[str, ...] = ()


class _Value(Shape):
    list_key: str
    synonyms: tuple[_Synonyms, ...] = ()  # for each language


class _Definition(Shape):
    category: str
    sublists: tuple[_Value, ...] = Field((), validation_alias=AliasPath("list", "sublists"))


class _Project(Shape):
    string_index_type: Literal["Utf16CodeUnit", "UnicodeCodePoint"] = "Utf16CodeUnit"
    language: str | None = Field(None, validation_alias=AliasPath("metadata", "language"))
    utterances: list[_Utterance] = Field(validation_alias=AliasPath("assets", "utterances"))
    entities: list[_Definition] | None = Field([], validation_alias=AliasPath("assets", "entities"))


def recognises(document: dict[str, Any]) -> bool:
    return document.keys() >= {"projectFileVersion", "assets"}


def examples(source: Source, content: Any) -> Iterator[Example]:
    content = {"assets": {"utterances": content}} if isinstance(content, list) else content
    project = shaped(source, _Project, content, "a CLU conversation project")
    for entity in project.entities or ():
        for value in entity.sublists:
            synonyms = (text for language in value.synonyms for text in language.values)
            source.values.add(entity.category, value.list_key, synonyms)
    for number, utterance in enumerate(project.utterances, 1):
        language = utterance.language or project.language or ""
        yield Example(
            f"utterance {number}",
            utterance.text,
            azure_intent(utterance.intent),
            [Span(e.offset, e.offset + e.length, e.category) for e in utterance.entities],
            {"language": language, "dataset": utterance.dataset},
            counts=("utf16" if project.string_index_type == "Utf16CodeUnit" else "code_points",),
        )
