"""Rasa's JSON training data."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from viraal_pipeline.corpus.formats import native
from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.formats.platforms import rasa_entities
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Labels, Source
from viraal_pipeline.corpus.values import ValueLists

KEY = "rasa_nlu_data"
_BLOCKS = {"entity_synonyms": "synonym", "lookup_tables": "lookup"}


def read(source: Source, content: Any) -> Iterator[Row]:
    if not isinstance(content, dict) or not isinstance(content.get("common_examples", []), list):
        raise source.refusal(f"`{KEY}` must hold a list named `common_examples`")
    for key, items in content.items():
        if key != "common_examples" and isinstance(items, list):
            for item in items:
                _take(source, key, item)
    for number, example in enumerate(content.get("common_examples", []), 1):
        place = f"example {number}"
        try:
            if not isinstance(example, dict):
                raise ValueError('expected an object such as {"text": ...}')
            text = as_text(example.get("text"))
            labels = partial(_labels, text, example, source.values)
            yield source.row(place, str(number), text, labels)
        except ValueError as error:
            source.fault(place, error)


def _take(source: Source, key: str, item: Any) -> None:
    match item:
        case {"value": name, "synonyms": texts} | {"name": name, "elements": texts} if (
            key in _BLOCKS
        ):
            texts = [str(text) for text in texts] if isinstance(texts, list) else []
            rasa_entities.take_block(source, _BLOCKS[key], str(name), texts)
        case _:
            source.count_unused("regexes" if key == "regex_features" else key)


def _labels(text: str, example: dict[str, Any], values: ValueLists) -> Labels:
    intent = rasa_entities.unescaped_intent(as_text(example.get("intent")))
    entities = example.get("entities") or []
    if not isinstance(entities, list):
        raise ValueError("`entities` must be a list")
    spans = []
    for entity in entities:
        span = native.read_span(entity)
        name = rasa_entities.slot_name(entity, text[span.start : span.end], values)
        spans.append(replace(span, label=name))
    # To Rasa, an example with an intent and no `entities` key has none.
    return intent, spans if intent or "entities" in example else None
