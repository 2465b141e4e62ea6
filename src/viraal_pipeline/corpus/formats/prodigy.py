"""Prodigy's tasks: a task holds a suggestion, and its `answer` says whether that was right."""

from collections.abc import Sequence
from typing import Any

from viraal_pipeline.corpus.formats.columns import Columns
from viraal_pipeline.corpus.formats.rows import Status

_STATUSES: dict[str, Status] = {"accept": "done", "reject": "open", "ignore": "skipped"}
# In these, a person marked every slot. `blocks` and `review` wrap other interfaces.
_MANUAL_VIEWS = ("ner_manual", "spans_manual")
_WRAPPING_VIEWS = ("", "blocks", "review", "pages", "relations")


def status(columns: Columns, cells: Sequence[Any]) -> Status | None:
    """None if the row is not Prodigy's: other tables have an `answer` too."""
    is_hashed = "_input_hash" in columns.named or "_task_hash" in columns.named
    if not (is_hashed or "answer" in columns.named):
        return None
    answer = str(columns.cell(cells, "answer") or "").strip().casefold()
    if is_hashed and answer and answer not in _STATUSES:
        raise ValueError("`answer` must be accept, reject or ignore")
    return _STATUSES.get(answer, "open" if is_hashed else None)


def marks_every_slot(columns: Columns, cells: Sequence[Any]) -> bool:
    return _view(columns, cells) in _MANUAL_VIEWS


def only_highlights(columns: Columns, cells: Sequence[Any]) -> bool:
    """A yes to one suggested span says nothing of the other words."""
    return _view(columns, cells) not in (*_MANUAL_VIEWS, *_WRAPPING_VIEWS)


def _view(columns: Columns, cells: Sequence[Any]) -> str:
    view = columns.cell(cells, "_view_id") or ""
    return str(columns.cell(cells, "view_id") or view if view == "review" else view)
