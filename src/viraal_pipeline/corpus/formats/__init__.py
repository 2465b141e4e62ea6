"""Read and write corpus files. `docs/formats.md` describes each format."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BufferedIOBase
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.corpus.formats.pipes import rereadable
from viraal_pipeline.corpus.formats.registry import reader_for, writer_for
from viraal_pipeline.corpus.formats.rows import ReadOptions, Row
from viraal_pipeline.corpus.formats.source import MAX_STREAMED_SIZE, Source
from viraal_pipeline.corpus.names import RESPELT, Spellings
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.corpus.values import ValueLists
from viraal_pipeline.runtime.words import MAX_TEXT_LENGTH, without_halves

logger = logging.getLogger(__name__)

# Spellings are counted over this many rows at a time, so that a file of any size is streamed.
_ROWS_AT_ONCE = 20_000


def iter_rows(
    path: Path,
    options: ReadOptions,
    notices: Counter[str],
    keep_unusable: bool = False,
    stream: BufferedIOBase | None = None,
    values: ValueLists | None = None,
) -> Iterator[Row]:
    """Stream a file's rows, counting in `notices` what is left out, such as blank texts.

    Bad rows are raised together, as one InputError, after the last good one.
    With a `stream`, `path` is only its name. `values` gains the values that an export lists.
    """
    source = Source(path, options, notices, keep_unusable=keep_unusable)
    if values is not None:
        source.values = values
    try:
        with rereadable(source, stream):
            source.limit_size(MAX_STREAMED_SIZE)
            for row in reader_for(source)(source):
                source.values.place(text := row.utterance.text)
                if not text.strip() and not keep_unusable:
                    notices["blank texts skipped"] += 1
                elif len(text) > MAX_TEXT_LENGTH and not keep_unusable:
                    notices[f"texts over {MAX_TEXT_LENGTH:,} characters skipped"] += 1
                elif (whole := without_halves(text)) != text:
                    notices["texts with half a character, replaced by U+FFFD"] += 1
                    yield replace(row, utterance=replace(row.utterance, text=whole))
                else:
                    yield row
    except OSError as error:
        raise source.refusal(f"cannot be read ({error.strerror or 'it is damaged'})") from None
    except RecursionError:
        raise source.refusal("is nested too deeply to be a corpus") from None
    if options.keep_column and not source.has_columns:
        notices[f"files kept whole, having no column {options.keep_column}"] += 1
    if values is None and options.labels:
        source.count_unused("known values of slots", len(source.values))
    if source.faults:
        raise InputError("\n".join(source.faults))


def iter_utterances(
    path: Path, options: ReadOptions, notices: Counter[str], **more: Any
) -> Iterator[Utterance]:
    """As `iter_rows`, but with each task's newest labels, and one spelling for each name."""
    utterances = _newest(iter_rows(path, options, notices, **more), notices)
    if not options.labels:
        yield from utterances
    spellings = Spellings()
    while batch := list(islice(utterances, _ROWS_AT_ONCE)):
        yield from spellings.unify(batch)
    if spellings.n_respelt:
        notices[RESPELT] += spellings.n_respelt


def _newest(rows: Iterable[Row], notices: Counter[str]) -> Iterator[Utterance]:
    def task(row: Row) -> tuple[str, str]:
        # A flat export has a row, and so a place, for each dated annotation.
        return row.utterance.id, row.utterance.text if row.labelled_at else row.place

    for _, group in groupby(rows, key=task):
        versions = sorted(group, key=lambda row: row.labelled_at or "")
        done = [row for row in versions if row.status == "done"]
        if len(done) > 1:
            notices["older annotations not used"] += len(done) - 1
        yield (done or versions)[-1].utterance


def read_corpus(path: str | Path, **options: Any) -> list[Utterance]:
    """The utterances of a file in any supported format. What is left out is logged.

    `options` are the fields of `ReadOptions`, such as `text_column`, which docs/formats.md lists.
    Raise InputError, a ValueError, with the file, place and cause of every bad row.
    """
    notices: Counter[str] = Counter()
    utterances = list(iter_utterances(Path(path), ReadOptions.parse(options), notices))
    for notice, count in notices.items():
        logger.warning("%s: %s: %d", path, notice, count)
    return utterances


def write_corpus(
    utterances: Iterable[Utterance], path: Path, format: str | None = None
) -> Counter[str]:
    """Write all or nothing, and return counts of what the format could not hold."""
    write = writer_for(path, format)
    notices: Counter[str] = Counter()
    with atomic_path(path) as draft:
        write(utterances, draft, notices)
    return +notices
