"""JSON and JSON Lines. The keys tell Rasa and Label Studio from a list of records."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from viraal_pipeline.corpus.formats import label_studio, platforms
from viraal_pipeline.corpus.formats.records import Record, Table, columns_of
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import MAX_WHOLE_SIZE, Source

Items = Callable[[Source], Iterable[tuple[str, Any]]]  # each value of a file, with its place


def read(source: Source) -> Iterator[Row]:
    items = _lines if _has_a_value_a_line(source) else _document(source)
    first: Any = next(iter(items(replace(source, faults=[]))), ("", None))[1]
    if (rows := platforms.read_json(source, first, items(source))) is not None:
        return rows
    if label_studio.is_task(first) and source.options.text_column not in first:
        return label_studio.read(source, items(source))
    return Table(source, lambda source: _records(source, items)).rows()


def recognises(line: str) -> bool:
    with suppress(ValueError):
        return line.lstrip().startswith("{") and isinstance(json.loads(line), dict)
    return False


def _has_a_value_a_line(source: Source) -> bool:
    top = [line.strip() for line in re.split("[\r\n]", source.text(10**6)) if line.strip()]
    if top and (top[0] == "{" or top[0].startswith("[")):
        return False
    name = (source.options.format or source.path.suffix[1:]).lower()
    is_named_so = name in ("jsonl", "ndjson", "native", "doccano", "prodigy")
    return is_named_so or (len(top) > 1 and recognises(top[0]))


def _lines(source: Source) -> Iterator[tuple[str, Any]]:
    for place, _, line in source.filled_lines():
        try:
            yield place, json.loads(line)
        except json.JSONDecodeError as error:
            source.fault(place, _syntax_fault(error))


def _document(source: Source) -> Items:
    source.limit_size(MAX_WHOLE_SIZE, what="the JSON file, which is read whole,")
    try:
        document = json.loads(source.text().rstrip() or "[]")
    except json.JSONDecodeError as error:
        raise source.refusal(f"line {error.lineno}: {_syntax_fault(error)}") from None
    values = document if isinstance(document, list) else [document]
    return lambda _: ((f"item {number}", value) for number, value in enumerate(values, 1))


def _syntax_fault(error: json.JSONDecodeError) -> str:
    return f"not valid JSON at character {error.colno} ({error.msg.removesuffix(' at')})"


def _records(source: Source, items: Items) -> Iterator[Record]:
    columns_for = cache(lambda keys: columns_of(source, keys))
    for place, item in items(source):
        record = {source.options.text_column or "text": item} if isinstance(item, str) else item
        if not isinstance(record, dict):
            source.fault(place, 'expected an object such as {"text": ...}')
            continue
        if record.get("relations"):
            source.notices["rows whose relations are not used"] += 1
        yield place, columns_for(tuple(record)), list(record.values())
