"""A Watson Assistant workspace: a dialog skill, or an action skill."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import AliasPath, Field

from viraal_pipeline.corpus.formats.platforms.examples import (
    EITHER,
    Example,
    Listed,
    Shape,
    shaped,
    take_values,
)
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.corpus.utterance import Span

_REFERENCE = re.compile(r"(?<![\w.])@([\w-]+)")  # `@city` stands for any of that entity's values


class _Mention(Shape):
    entity: str
    location: tuple[int, int]


class _Example(Shape):
    text: str
    mentions: tuple[_Mention, ...] = ()


class _Intent(Shape):
    intent: str
    examples: tuple[_Example, ...] = ()


class _Entity(Shape):
    entity: str
    values: tuple[Listed, ...] = ()


class _Action(Shape):
    title: str = ""
    intent: str | None = Field(None, validation_alias=AliasPath("condition", "intent"))


class _Workspace(Shape):
    intents: list[_Intent]
    counterexamples: tuple[_Example, ...] = ()
    entities: tuple[_Entity, ...] = ()
    actions: tuple[_Action, ...] = ()


def recognises(document: dict[str, Any]) -> bool:
    match _workspace(document):
        case {"intents": [{"intent": str(), "examples": [] | [dict(), *_]}, *_]}:
            return True
        case {"intents": list(), "counterexamples": list()}:
            return True
    return False


def examples(source: Source, content: Any) -> Iterator[Example]:
    workspace = shaped(source, _Workspace, _workspace(content), "Watson Assistant")
    for entity in workspace.entities:
        take_values(source, entity.entity, entity.values)
    entities, titles = {entity.entity for entity in workspace.entities}, _titles(workspace)
    # Most workspaces only look entities up in lists. That says nothing of a text's slots.
    has_slots = any(example.mentions for intent in workspace.intents for example in intent.examples)
    groups = [(f"intent {i.intent}, example", i.intent, i.examples) for i in workspace.intents]
    groups.append(("counterexample", OUT_OF_SCOPE, workspace.counterexamples))
    for place, intent, texts in groups:
        name = titles.get(intent, intent)
        can_be_marked = has_slots and texts is not workspace.counterexamples
        for number, example in enumerate(texts, 1):
            if not entities.isdisjoint(_REFERENCE.findall(example.text)):
                source.count_unused("templates")
                continue
            spans = [Span(*mention.location, mention.entity) for mention in example.mentions]
            slots = spans if can_be_marked else None
            yield Example(f"{place} {number}", example.text, name, slots, counts=EITHER)


def _workspace(content: Any) -> Any:
    return content.get("workspace", content) if isinstance(content, dict) else content


def _titles(workspace: _Workspace) -> dict[str | None, str]:
    """An action's intent has a made-up name, such as `action_114_intent_442`."""
    uses = Counter(action.title for action in workspace.actions)
    return {a.intent: a.title for a in workspace.actions if a.title and uses[a.title] == 1}
