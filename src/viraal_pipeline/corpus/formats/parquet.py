"""Parquet tables."""

from collections.abc import Iterator
from dataclasses import astuple

from viraal_pipeline.corpus.formats.columns import no_text_column
from viraal_pipeline.corpus.formats.records import Record, Table, columns_of
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Source


def read(source: Source) -> Iterator[Row]:
    return Table(source, _records).rows()


def _records(source: Source) -> Iterator[Record]:
    import pyarrow.parquet  # slow to import, and seldom needed

    try:
        with source.open() as raw, pyarrow.parquet.ParquetFile(raw, pre_buffer=False) as file:
            names = file.schema_arrow.names
            used = set(astuple(columns_of(source, names)))
            names = [name for position, name in enumerate(names) if position in used]
            columns, number = columns_of(source, names), 0
            if not columns.has_text:
                raise source.refusal(no_text_column(source.options))
            for batch in file.iter_batches(batch_size=8192, columns=names, use_threads=False):
                for cells in zip(*(batch[name].to_pylist() for name in names), strict=True):
                    number += 1
                    yield f"row {number}", columns, cells
    except pyarrow.ArrowException:
        raise source.refusal("is damaged, or is no Parquet file") from None
