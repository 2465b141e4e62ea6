"""A Snips NLU dataset, in JSON or YAML, and the files of its benchmark."""

import re
from collections.abc import Iterator
from typing import Any

from yaml import Node, ScalarNode, SequenceNode

from viraal_pipeline.corpus.formats.platforms import yaml_nodes
from viraal_pipeline.corpus.formats.platforms.examples import (
    Example,
    Listed,
    Shape,
    joined,
    shaped,
    take_values,
)
from viraal_pipeline.corpus.formats.source import Source

# `[slot](value)` or `[slot:entity](value)`: the other way round from Rasa.
_PIECE = re.compile(r"\[(?P<slot>[^\]:]*)[^\]]*\](?:\((?P<value>[^)]*)\))?|[^\[]+|\[")


class _Chunk(Shape):
    text: str
    slot_name: str | None = None
    entity: str | None = None  # the benchmark has no other name


class _Utterance(Shape):
    data: list[_Chunk]


class _Intent(Shape):
    utterances: list[_Utterance]


class _Entity(Shape):
    data: tuple[Listed, ...] = ()


class _Dataset(Shape):
    entities: dict[str, _Entity] = {}  # noqa: RUF012


def recognises(document: dict[str, Any]) -> bool:
    match next(iter(_intents(document).values()), None):
        case {"utterances": [{"data": list()}, *_]}:
            return True
    return False


def examples(source: Source, content: Any) -> Iterator[Example]:
    intents = _intents(shaped(source, dict[str, Any], content, "Snips"))
    if intents is content.get("intents"):
        for name, entity in shaped(source, _Dataset, content, "Snips").entities.items():
            take_values(source, name, entity.data)
    for name, intent in shaped(source, dict[str, _Intent], intents, "Snips").items():
        for number, utterance in enumerate(intent.utterances, 1):
            for chunk in utterance.data:
                if chunk.entity and chunk.slot_name:
                    source.values.fills(chunk.entity, chunk.slot_name)
            text, spans = joined((c.text, c.slot_name or c.entity) for c in utterance.data)
            yield Example(f"intent {name}, utterance {number}", text, name, spans)


def _intents(document: dict[str, Any]) -> dict[str, Any]:
    if isinstance(document.get("intents"), dict):
        return document["intents"]
    if _is_benchmark(document):
        return {name: {"utterances": items} for name, items in document.items()}
    return {}


def _is_benchmark(document: dict[str, Any]) -> bool:
    """Its keys are the intents. Only an entity tells it from chats under a key of any name."""
    for items in document.values():
        for item in items if isinstance(items, list) else ():
            match item:
                case {"data": [*chunks], **others} if not others:
                    if any(isinstance(c, dict) and c.keys() >= {"text", "entity"} for c in chunks):
                        return True
    return False


def recognises_yaml(documents: list[Node]) -> bool:
    return any(_kind(document) in ("intent", "entity") for document in documents)


def yaml_examples(source: Source, documents: list[Node]) -> Iterator[Example]:
    for document in documents:
        fields = yaml_nodes.fields(document)
        name, utterances = fields.get("name"), fields.get("utterances")
        if _kind(document) == "entity":
            source.count_unused("entity dictionaries")
        elif isinstance(name, ScalarNode) and name.value and isinstance(utterances, SequenceNode):
            for node in utterances.value:
                yield from _yaml_example(source, name.value, node)
        elif document.value:
            source.fault(yaml_nodes.place(document), "expected a `name` and a list of `utterances`")


def _yaml_example(source: Source, intent: str, node: Node) -> Iterator[Example]:
    place = yaml_nodes.place(node)
    if not isinstance(node, ScalarNode):
        source.fault(place, "expected a text; put it in quotes")
        return
    pieces = list(_PIECE.finditer(node.value.strip()))
    if any(piece["slot"] is not None and piece["value"] is None for piece in pieces):
        source.count_unused("templates")
    else:
        text, spans = joined((p["value"], p["slot"]) if p["slot"] else (p[0], None) for p in pieces)
        yield Example(place, text, intent, spans)


def _kind(document: Node) -> Any:
    return getattr(yaml_nodes.fields(document).get("type"), "value", None)
