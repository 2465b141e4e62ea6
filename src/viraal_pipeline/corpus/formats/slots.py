"""A cell of slots, in any shape: spans, a tag for each word, or the text with markup."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from viraal_pipeline.corpus.formats import brackets, markup, native, offsets, spans, tagged
from viraal_pipeline.corpus.formats.advice import flag, read_or_ignore
from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.formats.source import Source, Tokens
from viraal_pipeline.corpus.formats.spans import Given, Unreadable
from viraal_pipeline.corpus.utterance import Span, same_text


class Cell(NamedTuple):
    column: str
    value: Any
    text: str
    tokens: Tokens


def are_slots(cell: Any, span_keys: Sequence[str] = (), beyond_doubt: bool = False) -> bool:
    """`beyond_doubt`: for a column whose name does not say so, which may list attachments."""
    if isinstance(cell := native.decoded(cell), str):
        if not (cell[1:2] == "-" or cell.startswith(("O ", "O,"))):
            return False
        cell, beyond_doubt = tagged.split_tags(cell), True
    if not isinstance(cell, list | dict) or not cell:
        return False
    if isinstance(cell, list) and isinstance(cell[0], str):
        return tagged.are_tags(cell) and (not beyond_doubt or all(map(tagged.is_tag, cell)))
    return any(spans.is_span(slot, span_keys, beyond_doubt) for slot in spans.listed(cell)[:1])


@dataclass
class SlotReader:
    source: Source
    every_cell: Callable[[], Iterator[Cell]]  # of the file

    def read(self, cell: Cell) -> Iterable[Span] | None:
        try:
            return self.try_reading(cell)
        except Unreadable as error:
            advice = read_or_ignore(cell.column, *error.flags)
            raise ValueError(f"`{cell.column}` {error}; {advice}") from None

    def try_reading(self, cell: Cell) -> Iterable[Span] | None:
        value, text = native.decoded(cell.value), cell.text
        if not isinstance(value, list | dict):
            if not (written := as_text(value).strip()):
                return None
            if same_text(written) == same_text(text) or any(brackets.signs(written)):
                return markup.slots_in(text, written)
            if not all(map(tagged.is_tag, value := tagged.split_tags(written))):
                raise Unreadable("must be a list of slots or tags, or the text with markup")
        if isinstance(value, list) and value and not isinstance(value[0], list | dict):
            if not all(tag == tagged.NOT_LABELLED or tagged.is_tag(str(tag)) for tag in value):
                if all(map(native.is_offset, value)):
                    raise Unreadable(
                        "holds the tags' numbers, and not their names, which Hugging Face's "
                        "`to_parquet` would keep"
                    )
                raise Unreadable("holds tags that are not O, B-name or I-name")
            return tagged.read_tags(cell.tokens or offsets.spaced_words(text), value)
        return [self._placed(cell, given) for given in self._given(cell, value)]

    def _given(self, cell: Cell, value: list[Any] | dict[str, Any]) -> Iterator[Given]:
        for slot in spans.listed(value):
            given = spans.read(slot, cell.text, self.source.options.span_keys)
            is_native = cell.column == "slots" and "start" in slot
            if given.readings == offsets.CHARACTERS and (is_native or max(cell.text) <= "\uffff"):
                given = Given(given.span, given.quote, offsets.CODE_POINTS)
            yield given

    def _placed(self, cell: Cell, given: Given) -> Span:
        text, span, chosen = cell.text, given.span, self.source.options.offsets
        if given.quote is not None:
            is_exact = text[span.start : span.end] == given.quote
            return span if is_exact else offsets.covering(text, span, given.quote, cell.tokens)
        readings: Sequence[str] = (chosen,) if chosen else given.readings
        if readings == offsets.CODE_POINTS:
            if not chosen and offsets.lacks_last_letter(text, span) and self._all_lack_a_letter:
                raise self.source.refusal(
                    f"each slot in `{cell.column}` stops a letter before its word does; take it in "
                    f"with {flag('offsets', 'inclusive')}, or leave it out with "
                    f"{flag('offsets', 'code_points')}"
                )
            return span
        found = {reading: offsets.counted(text, span, reading, cell.tokens) for reading in readings}
        if len({*found.values()}) > 1:
            readings = [reading for reading in readings if reading in self._fitting] or readings
        if len({found[reading] for reading in readings}) > 1:
            choices = " or ".join(flag("offsets", reading) for reading in readings)
            hint = ". doccano exports utf16, and most scripts write code_points"
            raise self.source.refusal(
                f"the offsets in `{cell.column}` can be counted in more than one way; "
                f"say which with {choices}{hint if 'utf16' in readings else ''}"
            )
        if (placed := found[readings[0]]) is None:
            raise ValueError(f"slot {span.label} ({span.start}-{span.end}) lies outside the text")
        return placed

    def _unquoted(self) -> Iterator[tuple[Cell, list[Given]]]:
        """Row by row, the slots that have only their offsets to go by."""
        for cell in self.every_cell():
            if isinstance(value := native.decoded(cell.value), list | dict):
                with suppress(ValueError):  # reported when its row is read
                    yield cell, [slot for slot in self._given(cell, value) if slot.quote is None]

    @cached_property
    def _fitting(self) -> set[str]:
        """The readings that no row of the file speaks against."""
        fitting = set(offsets.ALL)
        for cell, slots in self._unquoted():
            if open_ones := [slot for slot in slots if len(slot.readings) > 1]:
                placed, readings = [slot.span for slot in open_ones], open_ones[0].readings
                fitting &= offsets.fitting(cell.text, placed, readings, cell.tokens)
        return fitting

    @cached_property
    def _all_lack_a_letter(self) -> bool:
        """One such slot may be `Oslo` in `Oslos`. Our own files are never in doubt."""
        n_short = 0
        for cell, slots in self._unquoted():
            for slot in slots:
                following = cell.text[slot.span.end : slot.span.end + 1]
                if cell.column == "slots" or not following.strip():
                    return False
                if offsets.lacks_last_letter(cell.text, slot.span):
                    n_short += 1
                elif following.isalnum():  # a mark, as in `10%`, speaks for neither count
                    return False
        return n_short > 1
