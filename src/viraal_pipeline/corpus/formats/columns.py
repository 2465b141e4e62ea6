"""Which column of a table, or key of a JSON object, holds what, and which row is the header."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from viraal_pipeline.corpus.formats.advice import flag
from viraal_pipeline.corpus.formats.rows import ReadOptions

HEADER_SEARCH_ROWS = 30
GIVEN = -1  # the position of a header that the options give
TEXT_NAMES = (
    *("text", "utterance", "utt", "sentence", "message", "message_text", "msg"),
    *("query", "question", "content", "body"),
)
INTENT_NAMES = (
    *("intent", "intents", "intent_name", "label_text", "label", "labels", "category", "cats"),
)
MORE_INTENTS = ("intent_2", "intent_3", "intent_4")  # of a sheet, where a text may have several
ANOTHER_INTENT = "another_intent"  # in Label Studio, typed beside those that are ticked
# Their cells tell whether these hold slots.
EITHER_NAMES = ("label", "labels", "tags", "annotations")
# The first name that a table has wins.
_NAMES = {
    "text": TEXT_NAMES,
    "intent": INTENT_NAMES,
    "annotated": ("annotated", "annot_utt", "answer_annotation"),
    "slots": ("slots", "entities", "spans", "ner_tags", "slot_tags", "slot_labels", "bio_tags"),
    "tokens": ("tokens", "words"),
    "annotator": ("annotator", "_annotator_id"),
    "verdict": ("review_status", "annotation_status", "label_status", "status"),
    **{name: (name,) for name in ("id", "words", "done", "format_version")},
}
# Headings that neither a customer nor an intent's name would repeat.
_LOG_HEADING = re.compile(
    r"utt|message_text|(?:user|sender|author|speaker|role)(?:_?(?:name|type))?|from|channel"
    r"|direction|time_?stamp|date_?time|(?:created|sent)_?(?:at|on)?"
    r"|(?:user|chat|session|conversation|message|ticket)_?id"
)
_ALSO_INTENTS = ("agent", "customer", "bot", "time", "date")
_SHEET = ("id", "text", "intent", "annotated", "done", "annotator")
_DOCCANO = {"id", "data", "label"}


@dataclass(frozen=True, slots=True, eq=False)
class Columns:
    """The position of each column that we use."""

    header: tuple[str, ...]  # as the file spells it
    named: dict[str, int]  # by plain name, without those that the options leave out
    labels: tuple[tuple[str, int], ...]  # those that hold an intent or slots, the likeliest first
    others: tuple[int, ...]  # with no role
    more_intents: tuple[int, ...] = ()
    id: int | None = None
    text: int | None = None
    intent: int | None = None
    annotated: int | None = None
    slots: int | None = None
    tokens: int | None = None
    words: int | None = None
    done: int | None = None
    annotator: int | None = None
    verdict: int | None = None
    format_version: int | None = None
    keep: int | None = None

    @property
    def has_text(self) -> bool:
        return self.text is not None or self.annotated is not None or self.tokens is not None

    def cell(self, cells: Sequence[Any], name: str) -> Any:
        return cells[self.named[name]] if name in self.named else None


Record = tuple[str, Columns, Sequence[Any]]  # a place, and cells with their meaning


def plain_name(name: Any) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip("\ufeff \t\xa0\r\n?:*")).casefold()


def find_columns(header: Sequence[Any], options: ReadOptions) -> Columns:
    """Raise ValueError if a column that we use appears twice."""
    names = [plain_name(name) for name in header]
    named = _named(names, options)
    positions = _positions(named, options)
    for role, position in positions.items():
        if names.count(names[position]) > 1 and role != "verdict":
            raise ValueError(f"two columns are named {names[position]!r}; rename one")
    intents = (plain_name(options.intent_column),) if options.intent_column else INTENT_NAMES
    taken = {at for role, at in positions.items() if role not in ("intent", "keep", "verdict")}
    free = {name: at for name, at in named.items() if at not in taken}
    labels = {name: free[name] for name in (*intents, *EITHER_NAMES) if name in free}
    # `status` may also be one of the intents that have a column each.
    used = {*(at for role, at in positions.items() if role != "verdict"), *labels.values()}
    # Outside our sheets, `intent 2` is as often a second opinion.
    further = [*(MORE_INTENTS if "done" in named and "annotated" in named else ()), ANOTHER_INTENT]
    more = tuple(free[name] for name in further if name in free and name not in labels)
    others = tuple(position for position in named.values() if position not in {*used, *more})
    return Columns(tuple(map(str, header)), named, tuple(labels.items()), others, more, **positions)


def find_header(rows: Iterable[Sequence[Any]], options: ReadOptions) -> tuple[int, int] | None:
    """(how many columns we know, position) of the likeliest header, below any title."""
    rows, candidates = list(rows), []
    for position, row in enumerate(rows):
        known = _positions(_named([plain_name(cell) for cell in row], options), options)
        count = len({at for role, at in known.items() if role != "verdict"})
        if known.keys() & {"text", "annotated"} or ("tokens" in known and _has_tags(row)):
            is_named = options.text_column and not options.columns
            if count > 1 or is_named or not _may_be_a_message(rows, position, options):
                candidates.append((count, position))
    given = (1, GIVEN) if options.columns else None
    return max(candidates, key=lambda candidate: candidate[0], default=given)


def no_text_column(options: ReadOptions, likely: str = "NAME") -> str:
    names = repr(options.text_column) if options.text_column else "text, message or the like"
    option = flag("text_column", likely)
    return f"no column is named {names}; name the one that holds the messages with {option}"


def no_header(rows: Sequence[Sequence[Any]], options: ReadOptions) -> str:
    # No cell is quoted: without a header it would be somebody's message.
    rows = [row for row in rows if _filled(row)]
    headless = flag("columns", likely_header(rows))
    if options.text_column:
        return f"no column is named {options.text_column!r}; with no header, use only {headless}"
    return f"{no_text_column(options)}, or, if the table has no header, name all with {headless}"


def likely_header(rows: Sequence[Sequence[Any]]) -> str:
    """The wordiest column as the text, and as the intent the other of two, or one that repeats."""
    columns = [[str(cell).strip() for cell in cells] for cells in zip_longest(*rows, fillvalue="")]
    while len(columns) > 1 and not any(columns[-1]):
        columns.pop()
    wordiness = [sum(len(re.findall(r"[^\W\d]+", cell)) for cell in cells) for cells in columns]
    names = ["_"] * len(columns)
    names[wordiness.index(max(wordiness))] = "text"
    for position, cells in enumerate(columns):
        are_names = len({*cells}) < len(cells) or (len(columns) == 2 and wordiness[position])
        is_free = names[position] == "_" and any(cells)
        if is_free and are_names and not re.search(r"\d{3}", cells[0]):
            names[position] = "intent"
            break
    return ",".join(names)


def _has_tags(header: Sequence[Any]) -> bool:
    """Without them, a table's `tokens` is more often a count."""
    return not {*_NAMES["slots"], *EITHER_NAMES}.isdisjoint(map(plain_name, header))


def _may_be_a_message(rows: Sequence[Sequence[Any]], position: int, options: ReadOptions) -> bool:
    """`question` is a heading, and also something that a customer writes."""
    names = [plain_name(cell) for cell in rows[position] if str(cell).strip()]
    if options.columns:
        return names != [plain_name(name) for name in options.columns]
    is_worded = "question" in names  # as likely a message, beside an intent such as `agent`
    if any(_LOG_HEADING.fullmatch(n) or (n in _ALSO_INTENTS and not is_worded) for n in names):
        return False
    width = _filled(rows[position])
    above = [_filled(row) >= width for row in rows[:position]]
    if not {"text", "utterance"}.isdisjoint(names) and sum(above) < 3:
        return False
    return above[-1:] == [True] or _recurs(rows, position)


def _recurs(rows: Sequence[Sequence[Any]], position: int) -> bool:
    """A heading does not come again as a value in its column. An intent does."""
    header = rows[position]
    return any(
        cell == heading and str(cell).strip() and plain_name(cell) not in TEXT_NAMES
        for row in rows[position + 1 :]
        if row != header
        for cell, heading in zip(row, header, strict=False)
    )


def _filled(row: Sequence[Any]) -> int:
    return sum(bool(str(cell).strip()) for cell in row)


def _named(names: list[str], options: ReadOptions) -> dict[str, int]:
    ignored = {plain_name(name) for name in options.ignore_columns}
    if "done" in names and "annotated" in names:
        # What is said of other files in a folder must not empty our sheets.
        ignored -= {*_SHEET, *MORE_INTENTS}
    return {name: names.index(name) for name in names if name not in ignored}


def _positions(named: dict[str, int], options: ReadOptions) -> dict[str, int]:
    chosen = {
        "text": options.text_column,
        "intent": options.intent_column,
        "slots": options.slots_column,
        "keep": options.keep_column,
    }
    given = {role: (plain_name(name),) for role, name in chosen.items() if name}
    positions = {}
    for role, candidates in (_NAMES | given).items():
        if found := next((name for name in candidates if name in named), None):
            positions[role] = named[found]
    if options.text_column and "text" not in positions:
        return {r: p for r, p in positions.items() if r not in ("annotated", "tokens")}
    if "text" not in positions and named.keys() - {"comments", "entities"} == _DOCCANO:
        positions["text"] = named["data"]  # elsewhere, `data` is as often a date
    text = positions.get("text", positions.get("tokens", positions.get("slots")))
    if options.slots_column and "slots" in positions and text == positions["slots"]:
        positions["annotated"] = positions.pop("slots")
    if positions.get("annotated") == positions.get("text"):
        positions.pop("text", None)
    elif options.slots_column and "slots" in positions:
        positions.pop("annotated", None)
    if positions.get("tokens") == positions.get("text"):
        positions.pop("text", None)
    return positions
