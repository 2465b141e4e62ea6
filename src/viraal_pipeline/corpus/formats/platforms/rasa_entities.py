"""Rasa's names as ours. With a role or a group, an entity's slot is `@role#group.entity`.

The `@` tells a role from an entity with a dot in its name, such as ATIS's `fromloc.city_name`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from viraal_pipeline.corpus.formats import native
from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.utterance import Span

UNUSED_BLOCKS = {"synonym": "synonyms", "regex": "regexes", "lookup": "lookup tables"}
_ANNOTATION = re.compile(
    r"\[(?P<value>[^\[\]]+)\](?:\((?P<short>[^()]+)\)|(?P<json>\{[^{}]*\}|\[\s*\{[^\[\]]*\}\s*\]))"
)
_QUALIFIED = re.compile(r"@(?=[^.])(?P<role>[^.#]*)(?:#(?P<group>[^.#]+))?\.(?P<entity>.+)")


def slot_name(entity: Any, covered: str, notices: Counter[str]) -> str:
    if not isinstance(entity, dict) or not as_text(entity.get("entity")):
        raise ValueError("an entity has no name")
    if entity.get("value", covered) != covered:
        notices["synonym values not used"] += 1
    return qualified(*(as_text(entity.get(key)) for key in ("entity", "role", "group")))


def qualified(name: str, role: str, group: str = "") -> str:
    role, group = (part.replace(".", "%2E").replace("#", "%23") for part in (role, group))
    return f"@{role}{group and '#'}{group}.{name}" if role or group else name


def entity_of(name: str) -> dict[str, str]:
    """The reverse of `qualified`."""
    if not (match := _QUALIFIED.fullmatch(name)):
        return {"entity": name}
    return {"entity": match["entity"]} | {
        key: match[key].replace("%2E", ".").replace("%23", "#")
        for key in ("role", "group")
        if match[key]
    }


def escaped_intent(name: str) -> str:
    """Rasa allows one `/`, between two names: `faq/hours`."""
    head, slash, tail = name.partition("/")
    return head + (slash if head and tail else slash and "%2F") + tail.replace("/", "%2F")


def unescaped_intent(name: str) -> str:
    plain = name.replace("%2F", "/")
    return plain if escaped_intent(plain) == name else name


def row(source: Source, place: str, id: str, intent: str, example: str) -> Iterator[Row]:
    """The row of an example with its entities marked, or else a fault."""
    text, intent = _ANNOTATION.sub(r"\g<value>", example), unescaped_intent(intent)
    return source.row_or_fault(place, id, text, lambda: (intent, parse(example, source.notices)[1]))


def parse(example: str, notices: Counter[str]) -> tuple[str, list[Span]]:
    text, spans, position = "", [], 0
    for match in _ANNOTATION.finditer(example):
        text += example[position : match.start()]
        for entity in _entities(match):
            name = slot_name(entity, match["value"], notices)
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
