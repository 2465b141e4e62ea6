"""An answer as the reply of Rasa's `/model/parse`."""

import json
import re
from contextlib import suppress
from typing import Any

from ..rasa_names import entity_of, escaped_intent
from ..words import readable_words

_RANKING_LENGTH = 10  # Rasa's default
_PAYLOAD = re.compile(r"/(?P<intent>[^\s{@]+)(@[\d.]+)?\s*(?P<entities>\{.*\})?\s*", re.DOTALL)


def parsed(answer: dict[str, Any], n_ranked: int | None) -> dict[str, Any]:
    """`answer` ranks all intents. A button's payload, such as `/affirm`, names its own intent."""
    text = answer["text"]
    ranking = [_intent(each["intent"], each["confidence"]) for each in answer["ranking"]]
    chances = {each["intent"]: each["confidence"] for each in answer["ranking"]}
    # Rasa's confidence is of the intent alone, and its bots fall back where that is low.
    confidence = 1 - answer["in_scope"]
    if names := answer["intents"]:  # they may be one class, or a class each
        chance = min(
            chances[name] for name in ([answer["intent"]] if answer["intent"] in chances else names)
        )
        confidence = chance * answer["in_scope"]
    intent = _intent(answer["intent"], confidence if answer["intent"] else 0.0)
    entities = [_entity(slot, answer["confidence"]) for slot in answer["slots"] or ()]
    if payload := _PAYLOAD.fullmatch(text):
        intent = {"name": payload["intent"], "confidence": 1.0}
        ranking, entities = [intent], _given_entities(payload)
    return {
        "text": text,
        "intent": intent,
        "entities": entities,
        "text_tokens": readable_words(text),
        "intent_ranking": ranking[: n_ranked or _RANKING_LENGTH],
        "in_scope": answer["in_scope"],
    }


def _intent(name: str | None, confidence: float) -> dict[str, Any]:
    return {"name": name and escaped_intent(name), "confidence": confidence}


def _entity(slot: dict[str, Any], confidence: float) -> dict[str, Any]:
    return entity_of(slot["label"]) | {
        "start": slot["start"],
        "end": slot["end"],
        "value": slot.get("canonical", slot["value"]),
        "confidence_entity": confidence,
        "extractor": "VirAAL",
    }


def _given_entities(payload: re.Match[str]) -> list[dict[str, Any]]:
    start, end = payload.span("entities")
    with suppress(ValueError, RecursionError):
        given = json.loads(payload["entities"] or "{}", parse_constant=str)
        return [
            {"entity": name, "start": start, "end": end, "value": value}
            for name, values in given.items()
            for value in (values if isinstance(values, list) else [values])
        ]
    return []
