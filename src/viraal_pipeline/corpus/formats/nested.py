"""Records in JSON values, at any depth, as the rows of a table."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from viraal_pipeline.corpus.formats import columns, tagged, unread
from viraal_pipeline.corpus.formats.columns import Record, plain_name
from viraal_pipeline.corpus.formats.records import columns_of
from viraal_pipeline.corpus.formats.rows import ReadOptions
from viraal_pipeline.corpus.formats.source import Source

Items = Callable[[Source], Iterable[tuple[str, Any]]]  # each value of a file, with its place
Steps = tuple[str, ...]

DOCUMENT = "item 1 of 1"  # the place of a file that is one value


def records(source: Source, items: Items) -> Iterator[Record]:
    options = source.options
    columns_for = lru_cache(maxsize=1024)(partial(columns_of, source))
    named = (options.text_column, options.intent_column, options.slots_column, options.keep_column)
    paths = [name for name in named if name and "." in name]
    for place, value in walk(items(source), steps_of(options.records)):
        record = as_record(value, options)
        if record is None:
            source.fault(place, 'expected an object such as {"text": ...}')
            continue
        if paths:
            record = record | {path: cell for path in paths for cell in at(record, steps_of(path))}
        if record.get("relations"):
            source.notices["rows whose relations are not used"] += 1
        yield place, columns_for(tuple(record)), list(record.values())


def rows_of_columns(table: dict[str, Any], options: ReadOptions) -> list[dict[str, Any]]:
    """As pandas and Hugging Face write a table: a list, or an object by row, for each column."""
    match table:
        case {"columns": [str(), *_] as names, "data": [[*_], *_] as rows}:
            return [dict(zip(names, row, strict=False)) for row in rows if isinstance(row, list)]
    by_name = dict(table)
    for name, cells in table.items():
        if isinstance(cells, dict) and all(map(str.isdigit, cells)):
            by_name[name] = list(cells.values())
    wanted = [options.text_column] if options.text_column else columns.TEXT_NAMES
    lengths = {len(cells) if isinstance(cells, list) else 0 for cells in by_name.values()}
    texts = next((by_name[name] for name in wanted if name in by_name), None)
    if len(lengths) > 1 or 0 in lengths or not texts or not isinstance(texts[0], str):
        return []
    if any(map(tagged.are_tags, by_name.values())):  # one text, as its words
        return []
    return [dict(zip(by_name, row, strict=True)) for row in zip(*by_name.values(), strict=True)]


def steps_of(path: str | None) -> Steps:
    return tuple(step for step in (path or "").replace("[]", "").split(".") if step)


def at(value: Any, steps: Steps) -> Iterator[Any]:
    if not steps:
        yield value
    elif isinstance(value, dict):
        for key in _keys(value, steps[0])[:1]:
            yield from at(value[key], steps[1:])


def _keys(value: dict[str, Any], step: str) -> list[str]:
    if step in value:
        return [step]
    return [key for key in value if step == "*" or plain_name(key) == plain_name(step)]


def walk(items: Iterable[tuple[str, Any]], steps: Steps) -> Iterator[tuple[str, Any]]:
    for place, value in items:
        if not isinstance(value, dict):
            yield from _walk(place, value, steps, {})
        elif steps and _keys(value, steps[0]):
            yield from _walk("" if place == DOCUMENT else place, value, steps, {})
        elif not steps or any(name in value for name in columns.TEXT_NAMES):
            yield place, value  # a folder's options also meet its flat files


def _walk(place: str, value: Any, steps: Steps, outer: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each record with the fields around it, since a label or a speaker may be among those."""
    if isinstance(value, list) and (steps or not value or isinstance(value[0], list | dict)):
        for number, each in enumerate(value, 1):
            yield from _walk(f"{place}.{number}", each, steps, outer)
    elif not steps:
        if outer and isinstance(value, dict):
            value = {unread.OUTER: outer} | value
        elif outer and isinstance(value, str):
            value = _Example(value, outer)
        yield place, value
    elif isinstance(value, dict):
        for key in _keys(value, steps[0]):
            around = {"list_name": key} if steps[0] == "*" else _beside(value, key, not place)
            around |= {unread.OUTER: outer} if outer else {}
            inner = value[key] if isinstance(value[key], list) else [value[key]]
            for number, each in enumerate(inner, 1):
                if each is not None:
                    here = f"{place}, {key} {number}".lstrip(", ")
                    yield from _walk(here, each, steps[1:], around)


def _beside(value: dict[str, Any], key: str, is_file: bool) -> dict[str, Any]:
    """The lists and objects of a whole file describe the file, not each record."""
    others = ((name, cell) for name, cell in value.items() if name != key)
    return {name: cell for name, cell in others if not (is_file and isinstance(cell, list | dict))}


@dataclass(frozen=True)
class _Example:
    """A bare text in a list, which has no fields but those beside the list."""

    text: str
    outer: dict[str, Any]


def as_record(value: Any, options: ReadOptions) -> dict[str, Any] | None:
    text = options.text_column or "text"
    match value:
        case dict():
            return value
        case str():
            return {text: value}
        case _Example():
            return {k: v for k, v in value.outer.items() if k != "id"} | {text: value.text}
        case [str(), dict()]:  # spaCy's training data
            return value[1] | {text: value[0]}
        case list() if len(value) == len(options.columns):
            return dict(zip(options.columns, value, strict=True))
    return None
