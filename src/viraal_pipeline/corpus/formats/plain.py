"""Plain text: an utterance a line, taken as it is."""

from collections.abc import Iterator

from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.utterance import Utterance


def read(source: Source) -> Iterator[Row]:
    count = 0
    for number, line in enumerate(source.lines(), 1):
        count += source.keep_unusable or not line.isspace()
        yield Row(Utterance(str(count), line.rstrip("\r\n")), f"line {number}", "open")
