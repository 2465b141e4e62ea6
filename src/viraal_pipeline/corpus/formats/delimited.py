"""CSV and TSV. The separator is the one that gives a header we know."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from viraal_pipeline.corpus.formats import cells, columns
from viraal_pipeline.corpus.formats.records import Record, Table, under_header
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Source

# The module's own limit, 128 kB, would stop a whole file at one pasted document.
csv.field_size_limit(max(csv.field_size_limit(), 50 * 10**6))


def read(source: Source) -> Iterator[Row]:
    return Table(source, _records).rows()


def recognises(source: Source) -> bool:
    """One known name could be a message; two make a header."""
    unnamed = replace(source, options=source.options.model_copy(update={"columns": ()}))
    if _best_dialect(unnamed)[0] > 1:
        return True
    return len(source.options.columns) == _evenest(source, _top(source))[0] > 1


def _records(source: Source) -> Iterator[Record]:
    _, is_one_column, dialect = _best_dialect(source)
    if dialect["delimiter"] == "\t" and not _is_quoted(source, dialect):
        dialect["quoting"] = csv.QUOTE_NONE  # most programs write TSV with no quoting at all
    rows = _split(source, dialect)
    if is_one_column:
        rows = ([dialect["delimiter"].join(row)] for row in rows)
    return under_header(source, ([cells.restore(cell) for cell in row] for row in rows))


def _best_dialect(source: Source) -> tuple[int, bool, dict[str, Any]]:
    """How many of the header's names we know, whether it has no others, and how to split."""
    top = _top(source)
    best: tuple[int, bool, dict[str, Any]] | None = None
    for delimiter in _delimiters(source):
        rows = list(csv.reader(top, delimiter=delimiter, skipinitialspace=True))
        found = columns.find_header(rows, source.options)
        if found and found[1] != columns.GIVEN and (best is None or found[0] > best[0]):
            is_padded = any(f"{delimiter} " in line for line in top[found[1] :][:1])
            dialect = {"delimiter": delimiter, "skipinitialspace": is_padded}
            best = (found[0], len(rows[found[1]]) == 1, dialect)
    return best or (0, len(source.options.columns) == 1, {"delimiter": _evenest(source, top)[1]})


def _evenest(source: Source, top: list[str]) -> tuple[int, str]:
    """With no header to go by: the separator that parts most rows alike, and into how many."""
    best = (0, 1, _delimiters(source)[0])
    # Commas come last, as messages hold more of them than of the others.
    for delimiter in sorted(_delimiters(source), key=",".__eq__):
        widths = Counter(len(row) for row in csv.reader(top, delimiter=delimiter) if row)
        for width, count in widths.most_common(1):
            if width > 1 and count > best[0]:
                best = (count, width, delimiter)
    return best[1:]


def _top(source: Source) -> list[str]:
    return [line[: 10**5] for line in islice(source.lines(), columns.HEADER_SEARCH_ROWS)]


def _delimiters(source: Source) -> str:
    return "\t,;|" if source.path.suffix.lower() == ".tsv" else ",;\t|"


def _is_quoted(source: Source, dialect: dict[str, Any]) -> bool:
    """Not if a quote is left open, or if two stray ones would put whole rows into a cell."""
    try:
        return not any(
            "\n" in cell and cell.count("\t") == cell.count("\n") * (len(row) - 1) > 0
            for row in csv.reader(source.lines(), strict=True, **dialect)
            for cell in row
        )
    except csv.Error:
        return False


def _split(source: Source, dialect: dict[str, Any]) -> Iterator[list[str]]:
    # Strict, since a quote that is never closed would swallow the rows below in silence.
    reader, number = csv.reader(source.lines(), strict=True, **dialect), 0
    while True:
        try:
            for row in reader:
                number += 1
                yield row
            return
        except csv.Error:
            number += 1
            source.fault(f"row {number}", "a quote is not closed, or text follows the closing one")
            yield []


def write(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[str | None]], delimiter: str = ","
) -> None:
    # Excel needs the byte-order mark to see UTF-8. Quotes keep a `;` from splitting a cell.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerow(header)
        csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(
            [cells.protect(cell or "", typed=False) for cell in row] for row in rows
        )
