"""The text of a record, which may come as tokens or in styled parts."""

from collections.abc import Sequence
from typing import Any

from viraal_pipeline.corpus.formats import native, tagged
from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.formats.columns import Columns, no_text_column
from viraal_pipeline.corpus.formats.rows import ReadOptions
from viraal_pipeline.corpus.formats.source import Tokens


def read(columns: Columns, cells: Sequence[Any]) -> tuple[str, Tokens]:
    """The text, and its own tokens if the record has any."""
    position = columns.annotated if columns.text is None else columns.text
    if position is None:
        return _from_tokens(columns, cells)
    cell = cells[position]
    if isinstance(cell, str) and _are_tagged_tokens(columns, cells):
        cell = native.decoded(cell)
    if isinstance(cell, list) and is_text(cell):
        if _are_words(cell):
            return tagged.join_words(cell)
        return "".join(x if isinstance(x, str) else as_text(x.get("text")) for x in cell), None
    text = as_text(cell)
    if columns.words is not None and (words := native.read_words(text, cells[columns.words])):
        return text, words
    if columns.tokens is not None and _are_words(tokens := native.decoded(cells[columns.tokens])):
        return text, tagged.locate(tokens, text)
    return text, None


def is_text(cell: Any) -> bool:
    """Telegram and the chat APIs write a message with styles or pictures as a list of parts."""
    if isinstance(cell, list):
        return all(isinstance(x, str) or (isinstance(x, dict) and "type" in x) for x in cell)
    return not isinstance(cell, dict)


def _from_tokens(columns: Columns, cells: Sequence[Any]) -> tuple[str, Tokens]:
    cell = None if columns.tokens is None else native.decoded(cells[columns.tokens])
    if native.is_offset(cell):
        raise ValueError(f"`tokens` is a number, and {no_text_column(ReadOptions())}")
    words = cell if isinstance(cell, list) else as_text(cell).split()
    return tagged.join_words([as_text(word) for word in words]) if words else ("", None)


def _are_words(cell: Any) -> bool:
    is_filled = isinstance(cell, list) and bool(cell)
    return is_filled and all(isinstance(word, str) and word.strip() for word in cell)


def _are_tagged_tokens(columns: Columns, cells: Sequence[Any]) -> bool:
    """A message may itself be `["a"]`, so a table's list counts only beside as many tags."""
    if columns.text is None or columns.slots is None or not cells[columns.text].startswith("["):
        return False
    words, tags = (native.decoded(cells[position]) for position in (columns.text, columns.slots))
    return _are_words(words) and _are_words(tags) and len(words) == len(tags)
