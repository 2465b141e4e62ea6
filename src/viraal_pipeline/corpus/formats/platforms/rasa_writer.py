"""Training data that Rasa reads as we mean it: YAML, or JSON where the name ends so."""

import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString as Quoted
from ruamel.yaml.scalarstring import LiteralScalarString

from viraal_pipeline.corpus.formats.platforms import rasa_entities, rasa_json
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.corpus.values import ValueLists
from viraal_pipeline.runtime.rasa_names import entity_of, escaped_intent

# All that Rasa takes for an entity, which is more than people mean as one: from any `[` to the
# next `]`, if brackets of any kind follow. It has no escape.
_TAKEN_FOR_ENTITY = re.compile(r"\[[^\]]+\](?:\([^:)]+(?::[^)]+)?\)|\{[^}]+\}|\[.*?\])")
# `1e5` is a number in YAML 1.2 and `no` a truth value in 1.1, and Rasa fills in a bare `${NAME}`.
_SAFE_UNQUOTED = re.compile(r"(?i)(?!(?:yes|no|on|off)$)[^\W\d_][\w./#+% -]*")
_UNFIT_FOR_A_BLOCK = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|^\s|\s$")
_KEEPS_BACKSLASHES = "# Keep this é: in a file of ASCII alone, Rasa takes \\u for an escape.\n"


def write(utterances: Iterable[Utterance], path: Path, notices: Counter[str]) -> None:
    dump = _json if path.suffix.lower() == ".json" else _yaml
    path.write_text(dump(_with_intents(utterances, notices), notices), "utf-8", newline="\n")


def _with_intents(utterances: Iterable[Utterance], notices: Counter[str]) -> Iterator[Utterance]:
    for number, utterance in enumerate(utterances, 1):
        if utterance.intent is None:
            notices["utterances without an intent left out"] += 1
            continue
        intent = escaped_intent(utterance.intent)
        if intent.count("%") > utterance.intent.count("%"):
            notices["intents with a / or + that Rasa would misread, written as %2F or %2B"] += 1
        notices["ids not written"] += utterance.id != str(number)
        notices["unlabelled slots written as no slots"] += utterance.slots is None
        notices["texts written without their tokens"] += utterance.tokens is not None
        yield replace(utterance, intent=intent)


def _json(utterances: Iterable[Utterance], notices: Counter[str]) -> str:
    examples = [
        {
            "text": u.text,
            "intent": u.intent,
            "entities": [
                {"start": s.start, "end": s.end, "value": u.text[s.start : s.end]}
                | entity_of(s.label)
                for s in u.slots or ()
            ],
        }
        for u in utterances
    ]
    content = {rasa_json.KEY: {"common_examples": examples}}
    return json.dumps(content, ensure_ascii=False, indent=1) + "\n"


def _yaml(utterances: Iterable[Utterance], notices: Counter[str]) -> str:
    by_intent = defaultdict(list)
    for utterance in utterances:
        if (example := _marked(utterance)) is None:
            notices["texts left out for their brackets; a .json with --to rasa holds them"] += 1
        else:
            by_intent[utterance.intent or ""].append(example)
            notices["texts whose outer spaces Rasa will drop"] += example != example.strip("\r\n ")
    blocks = [
        {"intent": name if _SAFE_UNQUOTED.fullmatch(name) else Quoted(name)} | _listed(examples)
        for name, examples in by_intent.items()
    ]
    yaml = YAML()
    yaml.width = 2**30
    yaml.dump({"version": "3.1", "nlu": blocks}, out := io.StringIO())
    text = out.getvalue()
    return _KEEPS_BACKSLASHES + text if text.isascii() and "\\u" in text.lower() else text


def _listed(examples: list[str]) -> dict[str, Any]:
    if not any(map(_UNFIT_FOR_A_BLOCK.search, examples)):
        return {"examples": LiteralScalarString("".join(f"- {example}\n" for example in examples))}
    return {"examples": [{"text": Quoted(example)} for example in examples]}


def _marked(utterance: Utterance) -> str | None:
    """None if Rasa, or we, would read other entities in it."""
    text, slots = utterance.text, list(utterance.slots or ())
    example, position, marks = "", 0, []
    for span in slots:
        example += text[position : span.start]
        mark = f"[{text[span.start : span.end]}]{_annotation(span.label)}"
        marks.append((len(example), len(example) + len(mark)))
        example, position = example + mark, span.end
    example += text[position:]
    if [match.span() for match in _TAKEN_FOR_ENTITY.finditer(example)] == marks:
        with suppress(ValueError):
            if rasa_entities.parse(example, ValueLists()) == (text, slots):
                return example
    return None


def _annotation(name: str) -> str:
    entity = entity_of(name)
    is_short = len(entity) == 1 and not re.search(r"[:()]", name)
    return f"({name})" if is_short else json.dumps(entity, ensure_ascii=False)
