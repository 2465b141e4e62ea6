"""Rasa's entities as slots. With a role or a group, the slot's name is `@role#group.entity`.

The `@` tells a role from an entity with a dot in its name, such as ATIS's `fromloc.city_name`.
"""

import json
import re
from collections import Counter
from typing import Any

from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.utterance import Span, Utterance

_ANNOTATION = re.compile(
    r"\[(?P<value>[^\[\]]+)\](?:\((?P<short>[^()]+)\)|(?P<json>\{[^{}]*\}|\[\s*\{[^\[\]]*\}\s*\]))"
)
_QUALIFIED = re.compile(r"@(?=[^.])(?P<role>[^.#]*)(?:#(?P<group>[^.#]+))?\.(?P<entity>.+)")


def slot_name(entity: Any, covered: str, notices: Counter[str]) -> str:
    if not isinstance(entity, dict) or not as_text(entity.get("entity")):
        raise ValueError("an entity has no name")
    if entity.get("value", covered) != covered:
        notices["synonym values not used"] += 1
    role, group = (
        as_text(entity.get(key)).replace(".", "%2E").replace("#", "%23")
        for key in ("role", "group")
    )
    name = as_text(entity["entity"])
    return f"@{role}{group and '#'}{group}.{name}" if role or group else name


def parse(example: str, notices: Counter[str]) -> tuple[str, list[Span]]:
    text, spans, position = "", [], 0
    for match in _ANNOTATION.finditer(example):
        text += example[position : match.start()]
        for entity in _entities(match):
            name = slot_name(entity, match["value"], notices)
            spans.append(Span(len(text), len(text) + len(match["value"]), name))
        text, position = text + match["value"], match.end()
    return text + example[position:], spans


def without_annotations(example: str) -> str:
    return _ANNOTATION.sub(r"\g<value>", example)


def render(utterance: Utterance) -> str:
    example, position = "", 0
    for span in utterance.slots or ():
        before, value = utterance.text[position : span.start], utterance.text[span.start : span.end]
        example, position = f"{example}{before}[{value}]{_annotation(span.label)}", span.end
    return example + utterance.text[position:]


def _entities(match: re.Match[str]) -> list[Any]:
    if match["short"]:
        name, _, synonym = match["short"].partition(":")
        return [{"entity": name, "value": synonym or match["value"]}]
    try:
        entities = json.loads(match["json"])
    except ValueError:
        raise ValueError(f"the entity at character {match.start() + 1} is not valid JSON") from None
    return entities if isinstance(entities, list) else [entities]


def _annotation(name: str) -> str:
    if match := _QUALIFIED.fullmatch(name):
        entity = {"entity": match["entity"]} | {
            key: match[key].replace("%2E", ".").replace("%23", "#")
            for key in ("role", "group")
            if match[key]
        }
        return json.dumps(entity, ensure_ascii=False)
    is_short = not re.search(r"[:()]", name)
    return f"({name})" if is_short else json.dumps({"entity": name}, ensure_ascii=False)
