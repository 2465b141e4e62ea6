"""A file being read: its lines, its bad rows, and the checks that every format shares."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from io import SEEK_END, BufferedReader, RawIOBase
from pathlib import Path
from typing import IO, Any, BinaryIO
from zipfile import BadZipFile

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.formats import decoding, overlaps
from viraal_pipeline.corpus.formats.rows import ReadOptions, Row
from viraal_pipeline.corpus.utterance import Span, Utterance, clean_name
from viraal_pipeline.corpus.values import ValueLists
from viraal_pipeline.runtime.words import MAX_TEXT_LENGTH, Bounds, without_halves

Labels = tuple[str | None, Iterable[Span] | None]  # an intent and slots
Tokens = tuple[Bounds, ...] | None  # where a format brings its own words

# In megabytes. A million chat messages take 50 to 500.
MAX_STREAMED_SIZE = 4_000
MAX_UNPACKED_XLSX_SIZE = 1_000
MAX_WHOLE_SIZE = 250
MAX_YAML_SIZE = 25

ZIP_DAMAGE = (BadZipFile, zlib.error, EOFError, RuntimeError)


def is_usable(text: str) -> bool:
    return len(text) <= MAX_TEXT_LENGTH and bool(text.strip())


class NoTextColumn(InputError):
    """`columns` are those to choose from."""

    def __init__(self, message: str, columns: Iterable[str]) -> None:
        super().__init__(message)
        self.columns = [name for name in columns if name.strip()]


class _Pass(RawIOBase):
    """A position of its own in a file that has no name to be opened again by."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._file.seek(self._position)
        self._position = self._file.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        chunk = self._file.read(len(buffer))
        buffer[: len(chunk)] = chunk
        self._position += len(chunk)
        return len(chunk)


@dataclass
class Source:
    path: Path
    options: ReadOptions
    notices: Counter[str]
    faults: list[str] = field(default_factory=list)
    values: ValueLists = field(default_factory=ValueLists)
    has_columns: bool = False  # so that `keep_column` applies
    keep_unusable: bool = False  # blank texts are rows too, and so need ids of their own
    copy: IO[bytes] | None = None  # of a pipe or a file in a zip, where `path` is only a name

    def open(self) -> BinaryIO:
        """The bytes, from their start. Several passes may be under way at once."""
        return self.path.open("rb") if self.copy is None else BufferedReader(_Pass(self.copy))

    def part(self, path: Path, copy: IO[bytes] | None = None) -> "Source":
        """One file of an export, whose faults and notices are the whole's."""
        return replace(self, path=path, copy=copy)

    def text(self, at_most: int = -1) -> str:
        """For a format that is read whole, whose lines may be of any length; or only its start."""
        with self.open() as file:
            return decoding.whole(file, self.options.encoding, self.path, at_most)

    def whole(self, kind: str, megabytes: int = MAX_WHOLE_SIZE) -> str:
        self.limit_size(megabytes, what=f"the {kind} file, which is read whole,")
        return self.text()

    def lines(self) -> Iterator[str]:
        with self.open() as file:
            yield from decoding.lines(file, self.options.encoding, self.path)

    def filled_lines(self) -> Iterator[tuple[str, str, str]]:
        """(place, id, line) of each line that is not blank. Blank lines do not shift the ids."""
        filled = (pair for pair in enumerate(self.lines(), 1) if not pair[1].isspace())
        for count, (number, line) in enumerate(filled, 1):
            yield f"line {number}", str(count), line

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")

    def limit_size(self, megabytes: int, size: int | None = None, what: str = "the file") -> None:
        if size is None:
            size = self.path.stat().st_size if self.copy is None else self.copy.seek(0, SEEK_END)
        if size > megabytes * 10**6:
            raise self.refusal(
                f"{what} has {size / 10**6:,.0f} MB, over the limit of {megabytes:,} MB; split it"
            )

    def fault(self, place: str, cause: object) -> None:
        self.faults.append(f"{self.path}, {place}: {cause}")

    def count_unused(self, kind: str, count: int = 1) -> None:
        if count:
            self.notices[f"{kind} not used"] += count

    def slots(self, text: str, spans: Iterable[Span] | None) -> tuple[Span, ...] | None:
        return None if spans is None else overlaps.settled(text, spans, self.options, self.notices)

    def row_or_fault(
        self, place: str, id: str, text: str, labels: Callable[[], Labels], tokens: Tokens = None
    ) -> Iterator[Row]:
        try:
            yield self.row(place, id, text, labels, tokens)
        except ValueError as error:
            self.fault(place, error)

    def row(
        self,
        place: str,
        id: str,
        text: str,
        labels: Callable[[], Labels] | None = None,
        tokens: Tokens = None,
    ) -> Row:
        """`labels` is called only if they will be used, so that unused ones cause no fault."""
        id = without_halves(id)
        if not (labels and self.options.labels and is_usable(text)):
            return Row(Utterance(id, text, tokens=tokens), place, "open")
        intent, spans = labels()
        slots = self.slots(text, spans)
        utterance = Utterance(id, text, clean_name(intent or "") or None, slots, tokens)
        return Row(utterance, place, "done" if utterance.is_labelled else "open")
