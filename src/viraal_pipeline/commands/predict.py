"""`viraal predict`: answers for a corpus or a pipe."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO, cast

import click

from viraal_pipeline import load_model
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.answer_options import threshold_option, top_k_option
from viraal_pipeline.commands.reading import EXISTING, read, read_options
from viraal_pipeline.corpus.formats import ReadOptions, decoding, json_files
from viraal_pipeline.corpus.formats.pipes import is_pipe
from viraal_pipeline.corpus.formats.registry import named_format
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.runtime.arrivals import HUGE_LINE, arrived_lines

_TEXTS_AT_ONCE = 1024


@click.command()
@click.argument("model", type=EXISTING)
@click.argument("file", type=click.Path(exists=True, allow_dash=True, path_type=Path), default="-")
@threshold_option
@top_k_option
@read_options
def predict(
    model: Path, file: Path, threshold: float | None, top_k: int | None, options: ReadOptions
) -> None:
    """Answer each text of a corpus, or each line of standard input, in JSON Lines."""
    loaded = load_model(model)
    for batch in _batches(file, options):
        answers = loaded.answer(batch, threshold, top_k)
        lines = (json.dumps(answer, ensure_ascii=False) for answer in answers)
        click.echo("\n".join(lines).encode())


def _batches(file: Path, options: ReadOptions) -> Iterator[list[Utterance]]:
    stdin = cast(BufferedIOBase, sys.stdin.buffer) if file == Path("-") else None
    name = Path("standard input") if stdin else file
    if (stdin or is_pipe(file)) and named_format(name, options.format) == "lines":
        if options.text_column or options.keep_column or options.records or options.columns:
            raise InputError(f"{name}: plain lines have no columns; name the format with --from")
        pipe = getattr(stdin, "raw", stdin) if stdin else file.open("rb", buffering=0)
        yield from _live_batches(name, cast(BinaryIO, pipe), options)
    else:
        rows = read(name, options.without_labels(), keep_unusable=True, stream=stdin)
        with closing(rows):
            yield from _file_batches(rows)


def _file_batches(rows: Iterable[Utterance]) -> Iterator[list[Utterance]]:
    batch: list[Utterance] = []
    for row in rows:
        batch.append(row)
        if len(batch) == _TEXTS_AT_ONCE or len(row.text) > HUGE_LINE:
            yield batch
            batch = []
    if batch:
        yield batch


def _live_batches(name: Path, pipe: BinaryIO, options: ReadOptions) -> Iterator[list[Utterance]]:
    first = 1
    for lines in arrived_lines(decoding.lines(pipe, options.encoding, name), _TEXTS_AT_ONCE):
        if first == 1 and not options.format and json_files.recognises(lines[0]):
            click.echo(f"{name}: read as plain lines; for JSON, add --from jsonl", err=True)
        yield [Utterance(str(number), line) for number, line in enumerate(lines, first)]
        first += len(lines)
