"""Which column of a table, or key of a JSON object, holds what."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from viraal_pipeline.corpus.formats.rows import ReadOptions

HEADER_SEARCH_ROWS = 30
TEXT_NAMES = (
    *("text", "utterance", "utt", "sentence", "message", "message_text", "msg"),
    *("query", "question", "content", "body"),
)
# The first name that a table has wins.
_NAMES = {
    "text": TEXT_NAMES,
    "intent": ("intent", "intent_name", "label_text", "label", "labels", "category", "cats"),
    "annotated": ("annotated", "annot_utt", "answer_annotation"),
    "slots": ("slots", "entities"),
    **{name: (name,) for name in ("id", "words", "done", "annotator", "format_version")},
}


@dataclass(frozen=True, slots=True)
class Columns:
    """The position of each column that we use."""

    id: int | None = None
    text: int | None = None
    intent: int | None = None
    annotated: int | None = None
    slots: int | None = None
    words: int | None = None
    done: int | None = None
    annotator: int | None = None
    format_version: int | None = None
    keep: int | None = None

    @property
    def has_text(self) -> bool:
        return self.text is not None or self.annotated is not None


def plain_name(name: Any) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip("\ufeff \t\xa0\r\n?:*")).casefold()


def find_columns(header: Sequence[Any], options: ReadOptions) -> Columns:
    """Raise ValueError if a column that we use appears twice."""
    names = [plain_name(name) for name in header]
    positions = _positions(names, options)
    for position in positions.values():
        if names.count(names[position]) > 1:
            raise ValueError(f"two columns are named {names[position]!r}; rename one")
    return Columns(**positions)


def find_header(rows: Iterable[Sequence[Any]], options: ReadOptions) -> tuple[int, int] | None:
    """(how many columns we know, position) of the likeliest header, below any title."""
    candidates = []
    for position, row in enumerate(rows):
        known = _positions([plain_name(cell) for cell in row], options)
        if Columns(**known).has_text:
            candidates.append((len(known), position))
    return max(candidates, key=lambda candidate: candidate[0], default=None)


def no_text_column(options: ReadOptions) -> str:
    # The first row is not quoted: without a header it would be somebody's message.
    if options.text_column:
        return f"no column is named {options.text_column!r}"
    return (
        f"no column is named {', '.join(TEXT_NAMES[:5])} or the like; "
        "add a header, or name the column with --text-column (text_column)"
    )


def _positions(names: list[str], options: ReadOptions) -> dict[str, int]:
    chosen = {
        "text": options.text_column,
        "intent": options.intent_column,
        "keep": options.keep_column,
    }
    given = {role: (plain_name(name),) for role, name in chosen.items() if name}
    positions = {}
    for role, candidates in (_NAMES | given).items():
        if found := next((name for name in candidates if name in names), None):
            positions[role] = names.index(found)
    if positions.get("annotated") == positions.get("text"):
        positions.pop("text", None)
    elif options.text_column and "text" not in positions:
        positions.pop("annotated")
    return positions
