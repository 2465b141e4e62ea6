"""JSON and JSON Lines. The keys tell a platform's export and Label Studio's from plain records."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from viraal_pipeline.corpus.formats import discovery, label_studio, native, nested, platforms
from viraal_pipeline.corpus.formats.nested import Items
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Source


def read(source: Source) -> Iterator[Row]:
    items = _lines if _has_a_value_a_line(source) else _document(source)
    first: Any = next(iter(items(replace(source, faults=[]))), ("", None))[1]
    options = source.options
    if not _leads_into(first, options.records):
        if (rows := platforms.read_json(source, first, items(source))) is not None:
            return rows
        is_named = options.format == "label_studio" and label_studio.is_task(first)
        chosen = (options.text_column, options.intent_column)
        is_told = any(_leads_into(first, path) for path in chosen)
        if (is_named or label_studio.is_export(first)) and not is_told:
            return label_studio.read(source, items(source))
    return discovery.read(source, items)


def _leads_into(value: Any, path: str | None) -> bool:
    """The options of a folder also meet files that they were not meant for."""
    return bool(path) and isinstance(value, dict) and str(path).split(".")[0] in (*value, "*", "")


def recognises(line: str) -> bool:
    with suppress(ValueError):
        return line.lstrip().startswith("{") and isinstance(native.loads(line), dict)
    return False


def _has_a_value_a_line(source: Source) -> bool:
    top = [line.strip() for line in re.split("[\r\n]", source.text(10**6)) if line.strip()]
    if top and (top[0] == "{" or top[0].startswith("[")):
        return len(top) > 1 and all(line[0] + line[-1] == "[]" for line in top[:2])
    name = (source.options.format or source.path.suffix[1:]).lower()
    is_named_so = name in ("jsonl", "ndjson", "native", "doccano", "prodigy")
    return is_named_so or (len(top) > 1 and recognises(top[0]))


def _lines(source: Source) -> Iterator[tuple[str, Any]]:
    for place, _, line in source.filled_lines():
        try:
            yield place, native.loads(line)
        except json.JSONDecodeError as error:
            source.fault(place, native.syntax_fault(error))


def _document(source: Source) -> Items:
    document = native.document(source, if_empty="[]")
    if isinstance(document, dict):
        document = nested.rows_of_columns(document, source.options) or document
    if not isinstance(document, list):
        return lambda _: [(nested.DOCUMENT, document)]
    return lambda _: ((f"item {number}", value) for number, value in enumerate(document, 1))
