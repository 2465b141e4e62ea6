"""A cell of slots, in any shape: spans, a tag for each word, or the text with markup."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from viraal_pipeline.corpus.formats import brackets, markup, native, offsets, tagged
from viraal_pipeline.corpus.formats.advice import flag, read_or_ignore
from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.utterance import Span, same_text
from viraal_pipeline.corpus.words import Bounds

Tokens = tuple[Bounds, ...] | None
_START = re.compile(r"(?i)start|begin|^from$|^offset$|^first")
_END = re.compile(r"(?i)end|stop|^to$|^len|^last")
_LABEL = re.compile(r"(?i)label|entity|slot|tag|type|name|category|kind|class")
_SURE_LABELS = {"label", "labels", "entity", "slot", "tag", "entity_type"}
_DOCCANO = ("code_points", "utf16")  # as scripts and its editor count


class Unreadable(ValueError):
    """The cell is in no shape that we know. `flags` would read it."""

    def __init__(self, cause: str, *flags: str) -> None:
        super().__init__(cause)
        self.flags = flags


@dataclass(frozen=True)
class _Given:
    """A slot as the file has it."""

    span: Span
    quote: str | None
    readings: tuple[str, ...]  # what tools that write this shape count


def are_slots(cell: Any, span_keys: Sequence[str] = (), beyond_doubt: bool = False) -> bool:
    """`beyond_doubt`: for a column whose name does not say so, which may list attachments."""
    if isinstance(cell, str):
        cell = native.decoded(cell)
    if isinstance(cell, str):
        return "B-" in cell and all(map(tagged.is_tag, tags := cell.split())) and len(tags) > 1
    if not isinstance(cell, list | dict) or not cell:
        return False
    if isinstance(cell, list) and isinstance(cell[0], str):
        return tagged.are_tags(cell) and (not beyond_doubt or all(map(tagged.is_tag, cell)))
    match next(iter(_listed(cell)), None):
        case [start, end, label]:
            is_named = isinstance(label, str) or not beyond_doubt
            return is_named and native.is_offset(start) and native.is_offset(end)
        case dict(first):
            keys = _likely_keys(_with_offsets(first))
            is_sure = bool(keys and _START.search(keys[0]) and keys[2] in _SURE_LABELS)
            is_named = bool(span_keys) and first.keys() >= {*span_keys}
            return is_sure or (not beyond_doubt and (is_named or bool(keys)))
    return False


@dataclass
class SlotReader:
    source: Source
    every_cell: Callable[[], Iterator[tuple[str, Tokens, Any]]]  # of the file, with its text

    def read(self, column: str, text: str, tokens: Tokens, cell: Any) -> Iterable[Span] | None:
        try:
            return self.try_reading(text, tokens, cell)
        except Unreadable as error:
            raise ValueError(
                f"`{column}` {error}; {read_or_ignore(column, *error.flags)}"
            ) from None

    def try_reading(self, text: str, tokens: Tokens, cell: Any) -> Iterable[Span] | None:
        value = native.decoded(cell)
        if not isinstance(value, list | dict):
            if not (written := as_text(cell).strip()):
                return None
            if same_text(written) == same_text(text) or any(brackets.signs(written)):
                return markup.slots_in(text, written)
            if not all(map(tagged.is_tag, value := written.split())):
                raise Unreadable("must be a list of slots or tags, or the text with markup")
        if isinstance(value, list) and value and not isinstance(value[0], list | dict):
            if not all(
                isinstance(tag, str) and (tagged.is_tag(tag) or tag == "_") for tag in value
            ):
                raise Unreadable("holds tags that are not O, B-name or I-name")
            words = tokens or tuple(word.span() for word in re.finditer(r"\S+", text))
            return tagged.read_tags(words, value)
        return [self._placed(text, tokens, given) for given in self._given(value)]

    def _given(self, cell: list[Any] | dict[str, Any]) -> list[_Given]:
        keys = self.source.options.span_keys
        slots = (slot for slot in _listed(cell) if not _is_rejected(slot))
        return [_read_slot(slot, keys) for slot in slots]

    def _placed(self, text: str, tokens: Tokens, given: _Given) -> Span:
        span, chosen = given.span, self.source.options.offsets
        if given.quote is not None and not chosen:
            is_exact = span.start < span.end and text[span.start : span.end] == given.quote
            return span if is_exact else offsets.covering(text, span, given.quote, tokens)
        readings = (chosen,) if chosen else _readings(text, given)
        if readings == ("code_points",):
            return span
        found = {offsets.counted(text, span, reading, tokens) for reading in readings}
        if len(found) > 1:
            fitting = self._fitting.intersection(readings)
            found = {offsets.counted(text, span, reading, tokens) for reading in fitting}
        if len(found) != 1:
            open_ones = [reading for reading in readings if reading in (fitting or readings)]
            raise self.source.refusal(
                "its slots' offsets can be counted in more than one way; say which with "
                + " or ".join(flag("offsets", reading) for reading in open_ones)
                + (
                    ". doccano exports utf16, and most scripts write code_points"
                    * ("utf16" in open_ones)
                )
            )
        if (placed := found.pop()) is None:
            raise ValueError(f"slot {span.label} ({span.start}-{span.end}) lies outside the text")
        return placed

    @cached_property
    def _fitting(self) -> set[str]:
        """The readings that no row of the file speaks against."""
        fitting = set(offsets.ALL)
        for text, tokens, cell in self.every_cell():
            try:
                slots = self._given(cell) if isinstance(cell, list | dict) else []
            except ValueError:
                continue  # reported when its row is read
            doubtful = [s for s in slots if s.quote is None and len(_readings(text, s)) > 1]
            if doubtful:
                spans = [slot.span for slot in doubtful]
                fitting &= offsets.fitting(text, spans, doubtful[0].readings, tokens)
        return fitting


def _readings(text: str, given: _Given) -> tuple[str, ...]:
    is_plain = given.readings == _DOCCANO and max(text) <= "\uffff"
    return ("code_points",) if is_plain else given.readings


def _listed(cell: list[Any] | dict[str, Any]) -> list[Any]:
    """NLU++ has each slot under its name."""
    if isinstance(cell, list):
        return cell
    filled = {name: slot for name, slot in cell.items() if slot is not None}
    return [{"label": n} | s if isinstance(s, dict) else s for n, s in filled.items()]


def _is_rejected(slot: Any) -> bool:
    return isinstance(slot, dict) and slot.get("answer") in ("reject", "ignore")


def _with_offsets(slot: dict[str, Any]) -> dict[str, Any]:
    match slot:
        case {"span": [start, end]}:
            return {"start": start, "end": end} | slot
        case {"taxonomy": [[*path]]}:
            return {"label": "/".join(map(str, path))} | slot
    return slot


def _read_slot(slot: Any, keys: Sequence[str]) -> _Given:
    if isinstance(slot, dict):
        slot = _with_offsets(slot)
    fields = slot if isinstance(slot, dict) else {}
    quote = fields["text"] if isinstance(fields.get("text"), str) else None
    if not (keys and fields.keys() >= {*keys}):
        try:
            is_doccanos = not fields or "start_offset" in fields
            return _Given(
                native.read_span(slot), quote, _DOCCANO if is_doccanos else ("code_points",)
            )
        except ValueError as error:
            keys = _likely_keys(fields)
            if not keys or fields.keys() >= {"start", "end", "label"}:
                raise Unreadable(f"cannot be read: {error}") from None
            if quote is None or keys[2] not in _SURE_LABELS:  # else the quote checks our guess
                raise Unreadable("has other keys", flag("span_keys", ",".join(keys))) from None
    span = native.read_span([fields[key] for key in keys])
    if keys[1].lower().startswith("len"):
        return _Given(Span(span.start, span.start + span.end, span.label), quote, _DOCCANO)
    return _Given(span, quote, offsets.ALL)


def _likely_keys(slot: dict[str, Any]) -> tuple[str, ...]:
    """Those of the start, the end and the name, or none."""
    numbers = [key for key, value in slot.items() if type(value) is int and key != "id"]
    starts, ends = ([key for key in numbers if sign.search(key)] for sign in (_START, _END))
    offsets = [*starts[:1], *ends[:1]] if starts and ends else numbers * (len(numbers) == 2)
    others = [key for key in slot if key not in offsets and key not in ("text", "value", "id")]
    labels = sorted(filter(_LABEL.search, others), key=lambda key: key not in _SURE_LABELS)
    labels += [key for key in others if isinstance(slot[key], str)]
    return (*offsets, labels[0]) if offsets and labels else ()
