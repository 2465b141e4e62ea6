"""Input that can be read only once: standard input, `<(command)`, a named pipe."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from io import BufferedIOBase
from pathlib import Path
from tempfile import TemporaryFile

from viraal_pipeline.corpus.formats.source import MAX_STREAMED_SIZE, Source

_BYTES_AT_ONCE = 2**16


def is_pipe(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def rereadable(source: Source, stream: BufferedIOBase | None) -> Iterator[None]:
    """Readers go over a file several times, so they get a private copy of a pipe or a stream."""
    if stream is None and not is_pipe(source.path):
        yield
        return
    # It has no name, so the system frees it however this process ends.
    with TemporaryFile() as source.copy:
        with source.path.open("rb") if stream is None else nullcontext(stream) as pipe:
            while chunk := pipe.read1(_BYTES_AT_ONCE):
                source.copy.write(chunk)
                source.limit_size(MAX_STREAMED_SIZE, source.copy.tell(), "the input")
        yield
