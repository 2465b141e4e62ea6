"""Read and write corpus files. `docs/formats.md` describes each format."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from io import BufferedIOBase
from itertools import groupby
from pathlib import Path

from viraal_pipeline.corpus.formats.pipes import rereadable
from viraal_pipeline.corpus.formats.registry import reader_for, writer_for
from viraal_pipeline.corpus.formats.rows import ReadOptions, Row
from viraal_pipeline.corpus.formats.source import MAX_STREAMED_SIZE, Source
from viraal_pipeline.corpus.utterance import MAX_TEXT_LENGTH, Utterance, without_halves
from viraal_pipeline.errors import InputError
from viraal_pipeline.files import atomic_path

__all__ = ["ReadOptions", "Row", "iter_rows", "iter_utterances", "read_corpus", "write_corpus"]

logger = logging.getLogger(__name__)


def iter_rows(
    path: Path,
    options: ReadOptions,
    notices: Counter[str],
    keep_unusable: bool = False,
    stream: BufferedIOBase | None = None,
) -> Iterator[Row]:
    """Stream a file's rows, counting in `notices` what is left out, such as blank texts.

    Bad rows are raised together, as one InputError, after the last good one.
    With a `stream`, `path` is only its name.
    """
    source = Source(path, options, notices, keep_unusable=keep_unusable)
    cleanup = ExitStack()
    try:
        cleanup.enter_context(rereadable(source, stream))
        source.limit_size(MAX_STREAMED_SIZE)
        for row in reader_for(source)(source):
            text = row.utterance.text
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
    finally:
        cleanup.close()
    if options.keep_column and not source.has_columns:
        notices[f"files kept whole, having no column {options.keep_column}"] += 1
    if source.faults:
        raise InputError("\n".join(source.faults))


@contextmanager
def options_under(group: str) -> Iterator[None]:
    """Name a reading option by its parameter, where there is no command line to take a flag."""
    try:
        yield
    except InputError as error:
        raise InputError(re.sub(r"--[\w-]+ \((\w+)\)", rf"{group}.\1", error.message)) from None


def iter_utterances(
    path: Path,
    options: ReadOptions,
    notices: Counter[str],
    keep_unusable: bool = False,
    stream: BufferedIOBase | None = None,
) -> Iterator[Utterance]:
    """As `iter_rows`, but a task that was annotated several times gives its newest labels."""
    rows = iter_rows(path, options, notices, keep_unusable, stream)
    intents: set[str] = set()
    slots: set[str] = set()
    for _, group in groupby(rows, key=lambda row: (row.place, row.utterance.id)):
        versions = list(group)
        done = [row for row in versions if row.status == "done"]
        if len(done) > 1:
            notices["older annotations not used"] += len(done) - 1
        utterance = (done or versions)[-1].utterance
        intents.add(utterance.intent or "")
        slots.update(span.label for span in utterance.slots or ())
        yield utterance
    for names in (intents, slots):
        if twins := len(names) - len({name.casefold() for name in names}):
            notices["names that differ from another only by case, kept apart"] += twins


def read_corpus(
    path: str | Path,
    *,
    format: str | None = None,
    text_column: str | None = None,
    intent_column: str | None = None,
    encoding: str = "utf-8-sig",
    keep_column: str | None = None,
    keep_value: str | None = None,
) -> list[Utterance]:
    """The utterances of a file in any supported format. What is left out is logged.

    Raise InputError, a ValueError, with the file, place and cause of every bad row.
    """
    options = ReadOptions.parse(
        {
            "format": format,
            "text_column": text_column,
            "intent_column": intent_column,
            "encoding": encoding,
            "keep_column": keep_column,
            "keep_value": keep_value,
        }
    )
    notices: Counter[str] = Counter()
    utterances = list(iter_utterances(Path(path), options, notices))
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
