"""The labels of a record: which cells hold them, by their shape and by the rest of the file."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

from viraal_pipeline.corpus.formats import intents, markup, native, prodigy, texts
from viraal_pipeline.corpus.formats.advice import flag, read_or_ignore
from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.formats.columns import (
    EITHER_NAMES,
    INTENT_NAMES,
    Columns,
    Record,
    plain_name,
)
from viraal_pipeline.corpus.formats.slots import Cell, SlotReader, are_slots
from viraal_pipeline.corpus.formats.source import Labels, Source, Tokens, is_usable
from viraal_pipeline.corpus.formats.tagged import is_tag, split_tags
from viraal_pipeline.corpus.formats.unread import Unread
from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.corpus.utterance import Span, Utterance

_ROWS_THAT_TELL = 2_000


class LabelReader:
    def __init__(self, source: Source, again: Callable[[], Iterator[Record]]) -> None:
        """`again` makes another pass over the file."""
        self.source, self.again = source, again
        self._slots = SlotReader(source, self._slot_cells)
        self.unread = Unread(source, self._slots.try_reading)

    def read(
        self, record: Record, text: str, tokens: Tokens, marked: Iterable[Span] | None
    ) -> Labels:
        """`marked`: the slots that were in the text itself."""
        place, columns, cells = record
        intent_at, slots_at = self._positions(columns, cells)
        used = {intent_at, slots_at, columns.keep}
        is_prodigys = prodigy.status(columns, cells) is not None
        is_label_studios = columns.cell(cells, "annotation_id") not in (None, "")
        if is_prodigys and "accept" in columns.named:
            intent_at = columns.named["accept"]  # the chosen options; a `label` is then a heading
        elif is_label_studios and columns.cell(cells, "new_intent"):
            intent_at = columns.named["new_intent"]  # typed, since the list lacked it
        used.add(intent_at)

        cell = None if intent_at is None else intents.decoded(cells[intent_at])
        if is_label_studios and isinstance(cell, list) and all(isinstance(x, str) for x in cell):
            cell = [cell]  # one nested choice; several come under `choices`
        names = self._names(record, intent_at, cell, tokens)
        names += [name for at in columns.more_intents for name in intents.names_in(cells[at])]
        intent = intents.joined(names, self.source.notices)
        if not intent and self._has_no_intent(record, intent_at, cell):
            self.source.notices[f"rows with an empty set of intents, taken as {OUT_OF_SCOPE}"] += 1
            intent = OUT_OF_SCOPE
        slots = marked
        if slots_at is not None and is_prodigys and prodigy.only_highlights(columns, cells):
            if cells[slots_at]:
                self.source.notices["texts whose spans nobody marked in full, not used"] += 1
        elif slots_at is not None:
            slots = self._slots.read(Cell(columns.header[slots_at], cells[slots_at], text, tokens))
        if slots is None and columns.annotated is not None:
            slots = _annotated(text, columns.header[columns.annotated], cells[columns.annotated])
        if slots is None:
            # These tools write nothing for a text in which a person found no slot.
            if (
                (is_prodigys and prodigy.marks_every_slot(columns, cells))
                or (is_label_studios and self.slot_columns)
                or (intent and slots_at is None and _may_be_keyed(columns) and self._is_keyed)
            ):
                slots = ()
        elif not (intent or slots or is_prodigys) and (
            cell == [] or (marked is not None and columns.text is not None)
        ):
            slots = None  # nobody has opened it: doccano exports empty lists, a table a bare text

        others = [p for p in (*columns.others, *(p for _, p in columns.labels)) if p not in used]
        if others:
            slots = self.source.slots(text, slots)
            row = Utterance("", text, intent or None, slots, tokens)
            fields = ((columns.header[position], cells[position]) for position in others)
            # Label Studio's flat exports have the intent under whatever the project calls it.
            any_name = is_label_studios and (intent_at is None or bool(intent))
            self.unread.look(place, row, fields, any_name)
        return intent, slots

    def has_slots(self, columns: Columns, cells: Sequence[Any]) -> bool:
        """In a column that might also hold intents."""
        return any(are_slots(cells[at], self.source.options.span_keys) for _, at in columns.labels)

    def _positions(self, columns: Columns, cells: Sequence[Any]) -> tuple[int | None, int | None]:
        """Of the intent and the slots."""
        intent_at, slots_at, is_chosen = None, columns.slots, self.source.options.intent_column
        for name, position in columns.labels:
            if self._holds_slots(name, cells[position]):
                slots_at = position if slots_at is None else slots_at
            elif intent_at is None and (
                position == columns.intent or (name in INTENT_NAMES and not is_chosen)
            ):
                intent_at = position
        return intent_at, slots_at

    def _holds_slots(self, name: str, cell: Any) -> bool:
        if isinstance(cell, str) and len(cell) > 1 and cell[:2].isalnum():
            return False  # the usual intent, told quickly
        if are_slots(cell, self.source.options.span_keys):
            return True
        value = native.decoded(cell)
        parts = split_tags(value) if isinstance(value, str) else [] if value is None else value
        may_be = isinstance(parts, list) and all(isinstance(x, str) and is_tag(x) for x in parts)
        return may_be and bool(parts or name in EITHER_NAMES) and name in self.slot_columns

    def _names(self, record: Record, position: int | None, cell: Any, tokens: Tokens) -> list[str]:
        _, columns, cells = record
        one_hot = self.source.options.one_hot
        if position is None:
            bits = [bit for p in columns.others if (bit := intents.bit(cells[p])) is not None]
            if one_hot is False or not (one_hot or (1 in bits and len(bits) > 1)):
                return []
            if not one_hot and self._one_hot[1]:
                raise self.source.refusal(
                    f"its columns of 0 and 1, such as `{min(self._one_hot[0])}`, look like "
                    f"intents; say so with {flag('one_hot', 'yes')} or {flag('one_hot', 'no')}"
                )
            return [name for name, bit in self._bits(record).items() if bit and one_hot]
        column = columns.header[position]
        if intents.is_numbers(cell):
            if one_hot is not False and self._has_vectors:
                bits_by_name = self._bits(record)
                if Counter(bits_by_name.values()) == Counter(cell):  # keys come in any order
                    return [name for name, bit in bits_by_name.items() if bit]
                if one_hot:
                    return [str(number) for number, bit in enumerate(cell) if bit]
                raise self.source.refusal(
                    f"`{column}` holds 0 or 1 for each intent, and no names; "
                    + read_or_ignore(column, flag("one_hot", "yes"))
                    + ". The first names the intents 0, 1, 2 and so on"
                )
            is_a_set = len({*cell}) == len(cell) and all(number % 1 == 0 for number in cell)
            if not is_a_set or len(cell) == len(tokens or ()):
                cause = "holds numbers for tags or scores, and no names"
                raise self.source.refusal(f"`{column}` {cause}; {read_or_ignore(column)}")
        if cell == "O" and self._has_a_word_a_row:
            raise self.source.refusal(
                f"`{column}` holds a tag for one word in each row; save the file as CoNLL, with a "
                f"blank line between utterances, or {read_or_ignore(column)}"
            )
        try:
            return intents.names_in(cell)
        except ValueError as error:
            if not isinstance(cell, list | dict):
                raise
            raise ValueError(f"`{column}` {error}; {read_or_ignore(column)}") from None

    def _has_no_intent(self, record: Record, position: int | None, cell: Any) -> bool:
        """Whether a row with no name says that none fits, and not just that nobody has looked."""
        _, columns, cells = record
        if position is None and self.source.options.one_hot:
            return intents.denies_all(cells[columns.header.index(n)] for n in self._bits(record))
        if position is None:
            return _may_be_keyed(columns) and self._is_keyed
        if cell == []:  # under other names, doccano writes it for a text that nobody has opened
            name = plain_name(columns.header[position])
            return name == "intents" or (name == "accept" and bool(columns.cell(cells, "options")))
        bits = cell.values() if isinstance(cell, dict) else cell if intents.is_numbers(cell) else ()
        return intents.denies_all(bits)

    def _bits(self, record: Record) -> dict[str, int | None]:
        _, columns, cells = record
        named = ((columns.header[position], cells[position]) for position in columns.others)
        return {name: intents.bit(cell) for name, cell in named if name in self._one_hot[0]}

    @cached_property
    def slot_columns(self) -> set[str]:
        """The columns that hold slots in some row, and so mean "no slot" where they are empty."""
        keys = self.source.options.span_keys
        return {
            name
            for _, columns, cells in self.again()
            for name, position in (*columns.labels, ("slots", columns.slots))
            if position is not None and are_slots(cells[position], keys)
        }

    @cached_property
    def _is_keyed(self) -> bool:
        """As in NLU++, which leaves out empty `intents` and `slots`. Ours are then not labelled."""
        return any(
            "intents" in c.named and c.slots is not None and isinstance(cells[c.slots], dict)
            for _, c, cells in islice(self.again(), _ROWS_THAT_TELL)
        )

    @cached_property
    def _has_a_word_a_row(self) -> bool:
        return any(isinstance(cell, str) and cell.startswith("B-") for cell in self._intent_cells())

    @cached_property
    def _has_vectors(self) -> bool:
        """Rather than lists of the intents' numbers."""
        lists = map(intents.decoded, self._intent_cells())
        shapes = {(len(x), all(v in (0, 1) for v in x)) for x in lists if isinstance(x, list) and x}
        return len(shapes) == 1 and shapes.pop()[1]

    @cached_property
    def _one_hot(self) -> tuple[set[str], bool]:
        return intents.one_hot_columns(self.again())

    def _intent_cells(self) -> Iterator[Any]:
        return (cells[c.intent] for _, c, cells in self.again() if c.intent is not None)

    def _slot_cells(self) -> Iterator[Cell]:
        for _, columns, cells in self.again():
            if (position := self._positions(columns, cells)[1]) is not None:
                with suppress(ValueError):
                    text, tokens = texts.read(columns, cells)
                    if is_usable(text):
                        yield Cell(columns.header[position], cells[position], text, tokens)


def _may_be_keyed(columns: Columns) -> bool:
    return "intents" in columns.named or columns.named.keys() <= {"text", "slots"}


def _annotated(text: str, column: str, cell: Any) -> Iterable[Span] | None:
    if not (annotated := as_text(cell).strip()):
        return None
    try:
        return markup.slots_in(text, annotated)
    except ValueError as error:
        if column.casefold() == "annotated":
            raise
        raise ValueError(f"{error}; to go by it alone, add {flag('text_column', column)}") from None
