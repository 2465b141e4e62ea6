"""One slot as a JSON file has it, under whatever keys."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from viraal_pipeline.corpus.formats import native, offsets
from viraal_pipeline.corpus.formats.advice import flag
from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.formats.platforms.rasa_entities import qualified
from viraal_pipeline.corpus.utterance import Span

_START = re.compile(r"(?i)start|begin|^from$|^offset$|^first")
_END = re.compile(r"(?i)end|stop|^to$|^len|^last")
_LABEL = re.compile(r"(?i)label|entity|slot|tag|type|name|category|kind|class")
_NOT_KEYS = ("text", "value", "id")
_SURE_LABELS = ("label", "labels", "entity", "slot", "tag", "entity_type")


class Unreadable(ValueError):
    """A cell in no shape that we know. `flags` would read it."""

    def __init__(self, cause: str, *flags: str) -> None:
        super().__init__(cause)
        self.flags = flags


@dataclass(frozen=True)
class Given:
    span: Span
    quote: str | None  # the value, where the file repeats it
    readings: tuple[str, ...]  # what its offsets may count


def listed(cell: list[Any] | dict[str, Any]) -> list[Any]:
    """Some files have each slot under its name. Prodigy can reject a single one."""
    if isinstance(cell, dict):
        named = ((name, slot) for name, slot in cell.items() if slot not in (None, ""))
        cell = [{"label": n} | (s if isinstance(s, dict) else {"value": s}) for n, s in named]
    return [_usual(slot) for slot in cell if not _is_rejected(slot)]


def is_span(slot: Any, keys: Sequence[str], beyond_doubt: bool) -> bool:
    match slot:
        case [start, end, label]:
            is_named = isinstance(label, str) or not beyond_doubt
            return is_named and native.is_offset(start) and native.is_offset(end)
        case dict() if beyond_doubt:
            likely = _likely_keys(slot)
            return bool(likely and _START.search(likely[0]) and likely[2] in _SURE_LABELS)
        case dict():
            return bool(_likely_keys(slot) or (keys and slot.keys() >= {*keys}))
    return False


def read(slot: Any, text: str, keys: Sequence[str]) -> Given:
    fields = slot if isinstance(slot, dict) else {}
    quote = fields["text"] if isinstance(fields.get("text"), str) else None
    if not (keys and fields.keys() >= {*keys}):
        try:
            span = native.read_span(slot)
        except ValueError as error:
            if found := _by_its_value(fields, text):
                return Given(found, None, offsets.CODE_POINTS)
            keys = _likely_keys(fields)
            if not keys or fields.keys() >= {"start", "end", "label"}:
                raise Unreadable(f"cannot be read: {error}") from None
            if quote is None or keys[2] not in _SURE_LABELS:  # else the quote checks our guess
                raise Unreadable("has other keys", flag("span_keys", ",".join(keys))) from None
        else:
            # Prodigy's tokens come from Python, and Rasa's `value` may be a synonym.
            is_exact = "token_start" in fields or fields.get("value") == text[span.start : span.end]
            if not is_exact and fields.get("value") == text[span.start : span.end + 1]:
                quote = quote or fields["value"]
            if "entity" in fields and "label" not in fields:
                role, group = (as_text(fields.get(key)) for key in ("role", "group"))
                span = Span(span.start, span.end, qualified(span.label, role, group))
            return Given(span, quote, offsets.CODE_POINTS if is_exact else offsets.CHARACTERS)
    span = native.read_span([fields[key] for key in keys])
    if keys[1].lower().startswith("len"):
        return Given(Span(span.start, span.start + span.end, span.label), quote, offsets.CHARACTERS)
    return Given(span, quote, offsets.ALL)


def _is_rejected(slot: Any) -> bool:
    return isinstance(slot, dict) and slot.get("answer") in ("reject", "ignore")


def _usual(slot: Any) -> Any:
    match slot:
        case {"span": [start, end]}:
            return {"start": start, "end": end} | slot
        case {"taxonomy": [[*path]]}:
            return {"label": "/".join(map(str, path))} | slot
        case [str(label), int(start), int(end)] | [int(start), int(end), str(label), str()]:
            return [start, end, label]
    return slot


def _by_its_value(slot: dict[str, Any], text: str) -> Span | None:
    """A slot with no offsets, if its value stands once in the text."""
    label = next((slot[key] for key in _SURE_LABELS if key in slot), None)
    value = slot.get("text", slot.get("value"))
    if not (isinstance(label, str) and isinstance(value, str)) or any(map(_START.search, slot)):
        return None
    for pattern in (rf"(?<!\w){re.escape(value)}(?!\w)", re.escape(value)):
        if len(found := list(re.finditer(pattern, text, re.IGNORECASE))) == 1:
            return Span(*found[0].span(), label)
    raise Unreadable(f"gives {label} no offsets, and its value is not in the text just once")


def _likely_keys(slot: dict[str, Any]) -> tuple[str, ...]:
    """Those of the start, the end and the name, or none."""
    numbers = [
        key for key, value in slot.items() if native.is_offset(value) and key not in _NOT_KEYS
    ]
    starts, ends = ([key for key in numbers if sign.search(key)] for sign in (_START, _END))
    if starts and ends:
        numbers = [starts[0], ends[0]]
    others = [key for key in slot if key not in numbers and key not in _NOT_KEYS]
    labels = sorted(filter(_LABEL.search, others), key=lambda key: key not in _SURE_LABELS)
    labels += [key for key in others if isinstance(slot[key], str)]
    return (*numbers, labels[0]) if len(numbers) == 2 and labels else ()
