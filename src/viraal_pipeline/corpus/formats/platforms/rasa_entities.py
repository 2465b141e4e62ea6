"""Rasa's names as ours. With a role or a group, an entity's slot is `@role#group.entity`.

The `@` tells a role from an entity with a dot in its name, such as ATIS's `fromloc.city_name`.
"""

import re
from collections.abc import Iterator
from typing import Any

from viraal_pipeline.corpus.formats import native
from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.intents import JOINER, OUT_OF_SCOPE
from viraal_pipeline.corpus.utterance import Span
from viraal_pipeline.corpus.values import ValueLists
from viraal_pipeline.runtime.rasa_names import escaped_intent

BLOCKS = ("synonym", "regex", "lookup")  # beside those of intents
_FALLBACK = "nlu_fallback"
_ANNOTATION = re.compile(
    r"\[(?P<value>[^\[\]]+)\](?:\((?P<short>[^()]+)\)|(?P<json>\{[^{}]*\}|\[\s*\{[^\[\]]*\}\s*\]))"
)


def slot_name(entity: Any, covered: str, values: ValueLists) -> str:
    if not isinstance(entity, dict) or not (name := as_text(entity.get("entity"))):
        raise ValueError("an entity has no name")
    slot = qualified(name, as_text(entity.get("role")), as_text(entity.get("group")))
    values.fills(name, slot, covered)
    if isinstance(value := entity.get("value"), str | int | float) and str(value) != covered:
        values.add_inline(name, str(value), covered)
    return slot


def take_block(source: Source, kind: str, name: str, items: list[str]) -> None:
    """One of `BLOCKS`."""
    if kind == "synonym":
        source.values.add_synonyms(name.strip(), items)
    elif kind == "lookup":
        source.count_unused("empty lookup tables, or files of them,", not items)
        for item in items:
            source.values.add(name.strip(), item)
    else:
        source.count_unused("regexes")


def qualified(name: str, role: str, group: str = "") -> str:
    role, group = (part.replace(".", "%2E").replace("#", "%23") for part in (role, group))
    return f"@{role}{group and '#'}{group}.{name}" if role or group else name


def unescaped_intent(name: str) -> str:
    if all(names := name.split("+")):  # and not `c++`
        intent = JOINER.join(each.strip().replace("%2B", "+") for each in names)
    else:
        intent = name
    plain = intent.replace("%2F", "/")
    intent = plain if escaped_intent(plain) == name else intent
    return OUT_OF_SCOPE if intent.strip() == _FALLBACK else intent


def row(source: Source, place: str, id: str, intent: str, example: str) -> Iterator[Row]:
    """The row of an example with its entities marked, or else a fault."""
    text, intent = _ANNOTATION.sub(r"\g<value>", example), unescaped_intent(intent)
    return source.row_or_fault(place, id, text, lambda: (intent, parse(example, source.values)[1]))


def parse(example: str, values: ValueLists) -> tuple[str, list[Span]]:
    text, spans, position = "", [], 0
    for match in _ANNOTATION.finditer(example):
        text += example[position : match.start()]
        for entity in _entities(match):
            name = slot_name(entity, match["value"], values)
            spans.append(Span(len(text), len(text) + len(match["value"]), name))
        text, position = text + match["value"], match.end()
    return text + example[position:], spans


def _entities(match: re.Match[str]) -> list[Any]:
    if match["short"]:
        name, _, synonym = match["short"].partition(":")
        return [{"entity": name, "value": synonym or match["value"]}]
    try:
        entities = native.loads(match["json"])
    except ValueError:
        raise ValueError(f"the entity at character {match.start() + 1} is not valid JSON") from None
    return entities if isinstance(entities, list) else [entities]
