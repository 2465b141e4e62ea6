"""From the records of any table or JSON file to rows: what the cells mean."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import brackets, label_studio, markup, native, prodigy, texts
from viraal_pipeline.corpus.formats import columns as column_names
from viraal_pipeline.corpus.formats.advice import flag, keep_flag, read_or_ignore
from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.formats.columns import Columns, Record
from viraal_pipeline.corpus.formats.labels import LabelReader
from viraal_pipeline.corpus.formats.rows import Routine, Row, Status
from viraal_pipeline.corpus.formats.source import NoTextColumn, Source, is_usable
from viraal_pipeline.corpus.utterance import Span, clean_name

_STATUSES: dict[str, Status] = {
    **dict.fromkeys(("x", "yes", "true", "1", "1.0"), "done"),
    **dict.fromkeys(("", "no", "false", "0", "0.0"), "open"),
    "skip": "skipped",
    "withdraw": "withdrawn",
}
_TURNED_DOWN = ("rejected", "reject", "ignored", "discarded")
_NAMED_ROLES = ("text", "annotated", "tokens", "intent", "slots", "done", "keep")
_MISREAD_BYTE_ORDER_MARK = "ï»¿"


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
            cause = column_names.no_header(top, source.options)
            widest = max(top, key=lambda row: sum(map(bool, row)))
            raise NoTextColumn(f"{source.path}: {cause}", widest)
        return
    position = found[1]
    if titles := sum(any(row) for row in top[: max(position, 0)]):
        source.notices["rows above the header skipped"] += titles
    header = list(source.options.columns) if position == column_names.GIVEN else top[position]
    if header[0].startswith(_MISREAD_BYTE_ORDER_MARK):
        raise source.refusal("was opened as Western text, which garbles it; open it as UTF-8")
    columns = columns_of(source, header)
    if not columns.has_text:
        raise source.refusal("one of the columns that are given must be named text")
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


class Table:
    def __init__(self, source: Source, records: Callable[[Source], Iterator[Record]]) -> None:
        """`records` is called again when a cell's meaning depends on the rest of the file."""
        self.source, self.records = source, records
        self._labels = LabelReader(source, self._again)

    def rows(self) -> Iterator[Row]:
        source, options = self.source, self.source.options
        first: Columns | None = None
        roles: set[str] = set()
        previous, n_rows, has_labels = None, 0, False
        source.has_columns = True
        for number, record in enumerate(self.records(source), 1):
            place, columns, cells = record
            if columns is not previous:
                first, previous = first or columns, columns
                roles.update(r for r in _NAMED_ROLES if getattr(columns, r) is not None)
            try:
                if self._is_kept(columns, cells):
                    row = self._row(record, _cell(cells, columns.id) or str(number))
                    has_labels = has_labels or row.status != "open"
                    n_rows += 1
                    yield row
                else:
                    source.notices[f"rows with another {options.keep_column} left out"] += 1
            except InputError:
                raise
            except ValueError as error:
                source.fault(place, error)
        if first:
            self._require_columns(roles)
            self._labels.unread.refuse()
            if options.labels and not has_labels and first.others and roles <= {"text", "keep"}:
                names = ", ".join(filter(None, (first.header[p] for p in first.others[:10])))
                source.notices[f"rows with no label; not read are {names}"] += n_rows

    def _is_kept(self, columns: Columns, cells: Sequence[Any]) -> bool:
        if (value := self.source.options.keep_value) is None:
            return True
        # A typed file's 2.0 is `2` to a person who sees the sheet, and `2.0` in the JSON.
        raw = "" if columns.keep is None else str(cells[columns.keep])
        return value.strip().casefold() in (_cell(cells, columns.keep).casefold(), raw.casefold())

    def _require_columns(self, roles: set[str]) -> None:
        options = self.source.options
        if roles.isdisjoint(("text", "annotated", "tokens")):
            raise self.source.refusal(column_names.no_text_column(options))
        required = {
            "keep": options.keep_column,
            "intent": options.labels and options.intent_column,
            "slots": options.labels and "annotated" not in roles and options.slots_column,
        }
        for role, name in required.items():
            if name and role not in roles:
                raise self.source.refusal(f"no column is named {name!r}")

    def _row(self, record: Record, id: str) -> Row:
        source, (place, columns, cells) = self.source, record
        if columns.format_version is not None:
            native.check_version(source, cells[columns.format_version])
        status = _status(columns, cells) if source.options.labels else None
        wants_labels = source.options.labels and status in (None, "done")

        text, tokens = texts.read(columns, cells)
        slots: Iterable[Span] | None = None
        is_markup = columns.text is None and columns.annotated is not None
        if is_markup or self._has_markup(columns, text):
            slots = ()
            try:
                if is_usable(text) and (is_markup or self._marks_slots(text)):
                    (text, slots), tokens = markup.parse(text), None
            except ValueError:
                if wants_labels:
                    raise
        if not source.options.labels:
            return source.row(place, id, text, tokens=tokens)

        if wants_labels and not text.strip() and _cell(cells, columns.annotated):
            raise ValueError("`text` is empty but `annotated` is not")
        labels = partial(self._labels.read, record, text, tokens, slots) if wants_labels else None
        row = source.row(place, id, text, labels, tokens)
        if row.status == "done" and status is None and _verdict(columns, cells) in _TURNED_DOWN:
            raise self._whose_status(record)
        if status and (status != "done" or columns.done is not None):
            row = replace(row, status=status)
            if status != "done":
                source.notices[Routine(f"{status} rows, which carry no labels")] += 1
        elif columns.annotated is not None:
            row = replace(row, lacks_done=True)
        if columns.cell(cells, "annotation_id") and (time := columns.cell(cells, "updated_at")):
            with suppress(ValueError):  # a spreadsheet program may have rewritten it
                row = replace(row, labelled_at=label_studio.time_of({"updated_at": str(time)}))
        if annotator := _cell(cells, columns.annotator):
            row = replace(row, annotator=clean_name(annotator))
        return row

    def _whose_status(self, record: Record) -> InputError:
        """A bare `status` may as well be that of an order or a delivery."""
        place, columns, _ = record
        assert columns.verdict is not None
        name = columns.header[columns.verdict]
        others = Counter(
            value
            for _, each, cells in self._again()
            if (value := _verdict(each, cells)) and value not in _TURNED_DOWN
        )
        is_free = self.source.options.keep_column is None
        keep = [keep_flag(name, value) for value, _ in others.most_common(1) if is_free]
        return self.source.refusal(
            f"`{name}` may say that the label in {place} was turned down; if so, rename it "
            f"review_status. Or {read_or_ignore(name, *keep)}"
        )

    def _has_markup(self, columns: Columns, text: str) -> bool:
        """Whether this is a table whose slots are marked in its texts."""
        options, has_intents = self.source.options, columns.intent is not None
        if columns.slots is not None or columns.annotated is not None or columns.text is None:
            return False
        if options.brackets:
            return options.brackets == "slots"
        # Judging takes a pass over the file, so it is left out where it changes nothing.
        has_signs = "[" in text and any(brackets.signs(text))
        if not ((has_intents or has_signs) if options.labels else (has_intents and has_signs)):
            return False
        verdict = self._brackets
        if has_intents:
            is_doubtful = not verdict.is_clear
        else:  # raw chat, where even clear markup needs the user's word
            is_doubtful = bool(verdict.names) and verdict.n_marked > 1
            self.source.notices["texts whose brackets were kept as text"] += 1
        if is_doubtful and options.labels:
            raise self.source.refusal(
                f"brackets in {verdict.n_marked} of its texts, first in {verdict.first_place}, may "
                f"mark slots; say so with {flag('brackets', 'slots')} or {flag('brackets', 'text')}"
            )
        return has_intents and bool(verdict.names)

    def _marks_slots(self, text: str) -> bool:
        is_told = self.source.options.brackets
        return any(is_told or sign.name in self._brackets.names for sign in brackets.signs(text))

    @cached_property
    def _brackets(self) -> brackets.Verdict:
        has_slots_column = False

        def placed_texts() -> Iterator[tuple[str, str]]:
            nonlocal has_slots_column
            for place, columns, cells in self._again():
                is_named = columns.slots is not None or columns.annotated is not None
                if has_slots_column := is_named or self._labels.has_slots(columns, cells):
                    return
                text = None if columns.text is None else cells[columns.text]
                if isinstance(text, str) and is_usable(text):
                    yield place, text

        verdict = brackets.judge(placed_texts())
        return brackets.Verdict(frozenset()) if has_slots_column else verdict

    def _again(self) -> Iterator[Record]:
        """The rows that are kept, since what the others hold says nothing about them."""
        quiet = replace(self.source, notices=self.source.notices.copy(), faults=[])
        for place, columns, cells in self.records(quiet):
            with suppress(ValueError):
                if self._is_kept(columns, cells):
                    yield place, columns, cells


def _status(columns: Columns, cells: Sequence[Any]) -> Status | None:
    """What the row's own tool says of it, if anything."""
    if columns.done is not None:
        if (status := _STATUSES.get(_cell(cells, columns.done).casefold())) is None:
            raise ValueError("`done` must be x (or yes, true, 1), skip, withdraw, or empty")
        return status
    if str(columns.cell(cells, "was_cancelled")).casefold() in ("true", "1"):
        return "skipped"
    if _verdict(columns, cells) in _TURNED_DOWN and columns.verdict != columns.named.get("status"):
        return "open"
    return prodigy.status(columns, cells)


def _verdict(columns: Columns, cells: Sequence[Any]) -> str:
    """Unless the user has given that column another job."""
    if columns.verdict is None or columns.verdict in (columns.keep, columns.intent, columns.text):
        return ""
    return cell.strip().casefold() if isinstance(cell := cells[columns.verdict], str) else ""


def _cell(cells: Sequence[Any], position: int | None) -> str:
    return "" if position is None else as_text(cells[position]).strip()
