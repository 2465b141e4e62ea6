"""From the records of any table or JSON file to rows: what the cells mean."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, Literal

from viraal_pipeline.corpus.formats import columns as column_names
from viraal_pipeline.corpus.formats import doccano, markup, native
from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.formats.columns import Columns
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Labels, Source, is_usable
from viraal_pipeline.corpus.utterance import Span, clean_name
from viraal_pipeline.errors import InputError

Record = tuple[str, Columns, Sequence[Any]]  # a place, and cells with their meaning

_STATUSES: dict[str, Literal["done", "open", "skipped", "withdrawn"]] = {
    **dict.fromkeys(("x", "yes", "true", "1", "1.0"), "done"),
    **dict.fromkeys(("", "no", "false", "0", "0.0"), "open"),
    "skip": "skipped",
    "withdraw": "withdrawn",
}
_MISREAD_BYTE_ORDER_MARK = "ï»¿"
# With fewer, brackets in the text column are what customers typed, not slots.
_MIN_SHARE_WITH_MARKUP = 0.02
_USUAL_SHARE_WITH_MARKUP = 0.2


def under_header(
    source: Source, rows: Iterable[list[str]], ragged: bool = False
) -> Iterator[Record]:
    """The records of a grid of cells, which may have a title above its header.

    `ragged`: cells past the last heading are notes, not a sign that a text was split.
    """
    rows = iter(rows)
    top = list(islice(rows, column_names.HEADER_SEARCH_ROWS))
    found = column_names.find_header(top, source.options)
    if found is None:
        if any(cell.strip() for row in top for cell in row):
            raise source.refusal(column_names.no_text_column(source.options))
        return
    position = found[1]
    if titles := sum(any(row) for row in top[:position]):
        source.notices["rows above the header skipped"] += titles
    header = top[position]
    if header[0].startswith(_MISREAD_BYTE_ORDER_MARK):
        raise source.refusal("was opened as Western text, which garbles it; open it as UTF-8")
    columns = columns_of(source, header)
    for number, cells in enumerate(chain(top[position + 1 :], rows), position + 2):
        if cells == header or not "".join(cells).strip():
            continue
        if len(cells) != len(header):
            if not ragged and "".join(cells[len(header) :]).strip():
                cause = f"{len(cells)} cells under {len(header)} headings; is a quote missing?"
                source.fault(f"row {number}", cause)
                continue
            cells = [*cells, *[""] * len(header)]
        yield f"row {number}", columns, cells


def columns_of(source: Source, header: Sequence[Any]) -> Columns:
    try:
        return column_names.find_columns(header, source.options)
    except ValueError as error:
        raise source.refusal(str(error)) from None


@dataclass
class Table:
    source: Source
    # Called again when a cell's meaning depends on the rest of the file.
    records: Callable[[Source], Iterator[Record]]

    def rows(self) -> Iterator[Row]:
        source, options = self.source, self.source.options
        keep = (options.keep_value or "").strip().casefold()
        layouts: dict[int, Columns] = {}
        source.has_columns = True
        for number, (place, columns, cells) in enumerate(self.records(source), 1):
            layouts[id(columns)] = columns
            try:
                if options.keep_column and _cell(cells, columns.keep).casefold() != keep:
                    source.notices[f"rows with another {options.keep_column} left out"] += 1
                else:
                    yield self._row(place, _cell(cells, columns.id) or str(number), columns, cells)
            except InputError:
                raise
            except ValueError as error:
                source.fault(place, error)
        if layouts:
            self._require_columns(list(layouts.values()))

    def _require_columns(self, layouts: list[Columns]) -> None:
        options = self.source.options
        if not any(columns.has_text for columns in layouts):
            is_named_plain = self.source.path.suffix.lower() in ("", ".txt", ".log")
            hint = "; for a message a line, set --from (format) to lines" if is_named_plain else ""
            raise self.source.refusal(column_names.no_text_column(options) + hint)
        required = {"keep": options.keep_column, "intent": options.labels and options.intent_column}
        for role, name in required.items():
            if name and all(getattr(columns, role) is None for columns in layouts):
                raise self.source.refusal(f"no column is named {name!r}")

    def _row(self, place: str, id: str, columns: Columns, cells: Sequence[Any]) -> Row:
        source = self.source
        if columns.format_version is not None:
            native.check_version(source, cells[columns.format_version])
        is_sheet = columns.done is not None and source.options.labels
        status = _STATUSES.get(_cell(cells, columns.done).casefold()) if is_sheet else "done"
        if status is None:
            raise ValueError("`done` must be x (or yes, true, 1), skip, withdraw, or empty")
        wants_labels = source.options.labels and status == "done"

        position = columns.annotated if columns.text is None else columns.text
        text = "" if position is None else as_text(cells[position])
        slots: Iterable[Span] | None = None
        if columns.text is None or (_may_hide_slots(columns) and self._texts_hold_slots):
            slots = ()
            try:
                if is_usable(text) and (columns.text is None or markup.holds_slots(text)):
                    text, slots = markup.parse(text)
            except ValueError:
                if wants_labels:
                    raise
        tokens = None if columns.words is None else native.read_words(text, cells[columns.words])
        if not source.options.labels:
            return source.row(place, id, text, tokens=tokens)

        if wants_labels and not text.strip() and _cell(cells, columns.annotated):
            raise ValueError("`text` is empty but `annotated` is not")
        labels = partial(self._labels, text, slots, columns, cells) if wants_labels else None
        row = source.row(place, id, text, labels, tokens)
        if is_sheet:
            row = replace(row, status=status)
            if status != "done":
                source.notices[f"{status} rows, which carry no labels"] += 1
        elif columns.annotated is not None:
            row = replace(row, lacks_done=True)
        if annotator := _cell(cells, columns.annotator):
            row = replace(row, annotator=clean_name(annotator))
        return row

    def _labels(
        self, text: str, slots: Iterable[Span] | None, columns: Columns, cells: Sequence[Any]
    ) -> Labels:
        intent = None if columns.intent is None else native.decoded(cells[columns.intent])
        if columns.slots is not None:
            slots = native.read_slots(cells[columns.slots])
        if slots is None and (annotated := _cell(cells, columns.annotated)):
            slots = markup.slots_in(text, annotated)
        if not isinstance(intent, list):
            name = as_text(intent).strip()
            # Where slots are marked in the text itself, a bare text with no intent is unlabelled.
            return name, None if not (name or slots) and _may_hide_slots(columns) else slots
        if doccano.is_slots(intent) or (not intent and slots is None and self._labels_are_slots):
            return None, native.read_slots(intent)
        # doccano exports a text that nobody has opened with two empty lists.
        return doccano.one_intent(intent, self.source.notices), slots if intent or slots else None

    @cached_property
    def _texts_hold_slots(self) -> bool:
        marked = total = 0
        for _, columns, cells in self._second_pass():
            if columns.slots is not None or columns.annotated is not None:
                return False
            text = None if columns.text is None else cells[columns.text]
            total += 1
            marked += isinstance(text, str) and markup.holds_slots(text)
        if marked >= total * _MIN_SHARE_WITH_MARKUP:
            if marked < total * _USUAL_SHARE_WITH_MARKUP:
                self.source.notices["texts whose brackets were taken for slots"] += marked
            return True
        if marked:
            self.source.notices["texts with brackets, too few to be taken for slots"] += marked
        return False

    @cached_property
    def _labels_are_slots(self) -> bool:
        return any(
            columns.intent is not None and doccano.is_slots(native.decoded(cells[columns.intent]))
            for _, columns, cells in self._second_pass()
        )

    def _second_pass(self) -> Iterator[Record]:
        return self.records(replace(self.source, notices=self.source.notices.copy(), faults=[]))


def _may_hide_slots(columns: Columns) -> bool:
    return columns.intent is not None and columns.slots is None and columns.annotated is None


def _cell(cells: Sequence[Any], position: int | None) -> str:
    return "" if position is None else as_text(cells[position]).strip()
