"""A Dialogflow ES agent: `intents/NAME.json`, and its phrases in `NAME_usersays_LANGUAGE.json`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from viraal_pipeline.corpus.formats import native
from viraal_pipeline.corpus.formats.platforms.bundle import Bundle
from viraal_pipeline.corpus.formats.platforms.examples import (
    Example,
    Listed,
    Shape,
    T,
    joined,
    shaped,
    take_values,
)
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.intents import OUT_OF_SCOPE

_PHRASES_FILE = re.compile(r"(?P<intent>.+)_usersays_(?P<language>[\w-]+)")
_REFERENCE = re.compile(r"(?<!\S)@\w")  # in a value that is made of other entities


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
    fallback_intent: bool = False  # its phrases are examples of what fits no intent
    user_says: tuple[_Phrase, ...] = ()  # where older exports keep the phrases

    @property
    def label(self) -> str:
        return OUT_OF_SCOPE if self.fallback_intent else self.name


class _Entity(Shape):
    is_regexp: bool = False
    entries: tuple[Listed, ...] = ()  # where older exports keep the values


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
        name, phrases = intent.label, intent.user_says
        source.count_unused("intents without phrases", not phrases)
    marked = (part for phrase in phrases for part in phrase.data if part.slot and part.meta)
    for entity, slot in dict.fromkeys((part.meta.removeprefix("@"), part.slot) for part in marked):
        if source.options.labels and source.values.is_news(
            (source.path.parent, entity, traits.get("language"))
        ):
            _take_entity(source, bundle, entity, traits.get("language"))
        source.values.fills(entity, slot or entity)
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
    intent = _beside(source, bundle, _intent_file(source.path), _Intent)
    return intent.label if intent else None


def _take_entity(source: Source, bundle: Bundle | None, name: str, language: str | None) -> None:
    """From `entities/NAME.json`, and `NAME_entries_LANGUAGE.json` beside it."""
    is_other_language = (source.options.keep_column or "").casefold() == "language" and (
        (source.options.keep_value or "").casefold() != (language or "").casefold()
    )
    if is_other_language or not re.fullmatch(r"[\w-]+", name):  # as is `sys.date`, with no file
        return
    folder = (source.path if bundle else source.path.absolute()).parent.parent / "entities"
    entity = _beside(source, bundle, folder / f"{name}.json", _Entity) or _Entity()
    path = folder / f"{name}_entries_{language}.json"
    entries = _beside(source, bundle, path, tuple[Listed, ...]) or entity.entries
    plain = [each for each in entries if not (entity.is_regexp or _REFERENCE.search(each.value))]
    source.count_unused("patterns", len(entries) - len(plain))
    take_values(source, name, plain)


def _beside(source: Source, bundle: Bundle | None, path: Path, shape: type[T]) -> T | None:
    """Another file of the agent, if it is there."""
    if not (path in bundle if bundle else path.is_file()):
        return None
    part = bundle.part(source, path) if bundle else source.part(path)
    return shaped(part, shape, native.document(part), "Dialogflow")
