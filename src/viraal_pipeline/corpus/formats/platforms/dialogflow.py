"""A Dialogflow ES agent: `intents/NAME.json`, and its phrases in `NAME_usersays_LANGUAGE.json`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from viraal_pipeline.corpus.formats.platforms.bundle import Bundle
from viraal_pipeline.corpus.formats.platforms.examples import (
    Example,
    Shape,
    joined,
    json_in,
    shaped,
)
from viraal_pipeline.corpus.formats.source import Source

_PHRASES_FILE = re.compile(r"(?P<intent>.+)_usersays_(?P<language>[\w-]+)")


class _Part(Shape):
    text: str = ""
    alias: str = ""  # the parameter
    meta: str = ""  # its entity

    @property
    def slot(self) -> str | None:
        return None if self.meta == "@sys.ignore" else self.alias or self.meta.removeprefix("@")


class _Phrase(Shape):
    data: list[_Part]
    is_template: bool = False


class _Intent(Shape):
    name: str
    user_says: tuple[_Phrase, ...] = ()  # where older exports keep the phrases


def recognises(document: dict[str, Any]) -> bool:
    return "userSays" in document or document.keys() >= {"name", "auto", "responses"}


def is_phrase(source: Source, item: dict[str, Any]) -> bool:
    is_named_so = _PHRASES_FILE.match(source.path.stem) is not None
    return isinstance(item.get("data"), list) and ("isTemplate" in item or is_named_so)


def files(bundle: Bundle) -> list[Path]:
    """An intent's own file is read only where it has no file of phrases."""
    inside = [p for p in bundle.paths if p.parent.name == "intents" and p.suffix == ".json"]
    with_phrases = {_intent_file(path) for path in inside if _PHRASES_FILE.match(path.stem)}
    is_agent = with_phrases or any(p.parent.with_name("agent.json") in bundle for p in inside[:1])
    return [path for path in inside if is_agent and path not in with_phrases]


def examples(source: Source, content: Any, bundle: Bundle | None = None) -> Iterator[Example]:
    traits = {}
    if isinstance(content, list):
        phrases = shaped(source, tuple[_Phrase, ...], content, "Dialogflow")
        name = None
        if match := _PHRASES_FILE.match(source.path.stem):
            traits["language"] = match["language"]
            name = _own_name(source, bundle) or match["intent"]
        elif source.options.labels:
            raise source.refusal(
                "holds Dialogflow's phrases, whose intent only the file's name tells; "
                "name it INTENT_usersays_LANGUAGE.json, or give the agent's folder or zip"
            )
    else:
        intent = shaped(source, _Intent, content, "Dialogflow")
        name, phrases = intent.name, intent.user_says
        source.count_unused("intents without phrases", not phrases)
    for number, phrase in enumerate(phrases, 1):
        if phrase.is_template:
            source.count_unused("templates")
        else:
            text, spans = joined((part.text, part.slot) for part in phrase.data)
            yield Example(f"phrase {number}", text, name, spans, traits)


def _intent_file(phrases: Path) -> Path:
    return phrases.with_name(f"{phrases.stem.rpartition('_usersays_')[0]}.json")


def _own_name(source: Source, bundle: Bundle | None) -> str | None:
    """A file's name may be cut short, and cannot hold `/` or `?`."""
    path = _intent_file(source.path)
    if not (path in bundle if bundle else path.is_file()):
        return None
    part = bundle.part(source, path) if bundle else source.part(path)
    return shaped(part, _Intent, json_in(part), "Dialogflow").name
