"""Parquet tables."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from viraal_pipeline.corpus.formats import discovery
from viraal_pipeline.corpus.formats.records import columns_of
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.formats.tagged import are_tags

_NO_LABEL = re.compile(r"binary|timestamp|list<\w+: (?:float|double)")  # and slow to unpack


def read(source: Source) -> Iterator[Row]:
    return discovery.read(source, _items)


def _items(source: Source) -> Iterator[tuple[str, Any]]:
    import pyarrow.parquet  # slow to import, and seldom needed

    try:
        with source.open() as raw, pyarrow.parquet.ParquetFile(raw, pre_buffer=False) as file:
            names = _needed(source, file.schema_arrow)
            batches = file.iter_batches(batch_size=8192, columns=names, use_threads=False)
            tags = _tag_names(file.schema_arrow)
            records = (_named(record, tags) for batch in batches for record in batch.to_pylist())
            yield from ((f"row {number}", record) for number, record in enumerate(records, 1))
    except pyarrow.ArrowException:
        raise source.refusal("is damaged, or is no Parquet file") from None


def _tag_names(schema: Any) -> dict[str, dict[int, str]]:
    """By column. Hugging Face stores each tag's number, and the names beside the table."""
    found = {}
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        for column, feature in features.items():
            match feature:
                case {"feature": {"names": [*names]}} | [{"names": [*names]}] if are_tags(names):
                    found[column] = dict(enumerate(names))
    return found


def _named(record: dict[str, Any], tags: dict[str, dict[int, str]]) -> dict[str, Any]:
    for column, names in tags.items():
        if isinstance(record.get(column), list):
            record[column] = [names.get(number, number) for number in record[column]]
    return record


def _needed(source: Source, schema: Any) -> list[str]:
    options, columns = source.options, columns_of(source, schema.names)
    if options.records or not columns.has_text or "." in (options.keep_column or ""):
        return list(schema.names)
    return [
        field.name
        for position, field in enumerate(schema)
        if position not in columns.others
        or (options.labels and not _NO_LABEL.search(str(field.type)))
    ]
