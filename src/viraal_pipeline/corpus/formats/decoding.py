"""Bytes as text, the same from a file and from a pipe."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO

from viraal_pipeline.basics.errors import InputError

MAX_LINE_LENGTH = 10_000_000  # characters

# A strict decoder fails a whole block, good lines and all. This one marks the bad byte's place
# with half a character, which no valid text decodes to.
_BAD = "\udcff"
codecs.register_error("viraal_mark", lambda error: (_BAD, error.end))


def lines(stream: BinaryIO, encoding: str, name: Path) -> Iterator[str]:
    """Each with its ending: LF, CRLF or CR. All lines above a bad one are given."""
    with _decoded(stream, encoding, name) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_LENGTH + 2), ""), 1):
            if _BAD in line:
                raise _undecodable(name, f"line {number}", encoding)
            if len(line) > MAX_LINE_LENGTH and len(line.rstrip("\r\n")) > MAX_LINE_LENGTH:
                raise InputError(
                    f"{name}: line {number} is over the limit of {MAX_LINE_LENGTH:,} characters; "
                    "split it or remove it"
                )
            yield line


def whole(stream: BinaryIO, encoding: str, name: Path, at_most: int = -1) -> str:
    """Every line ends in LF."""
    with _decoded(stream, encoding, name, newline=None) as file:
        text = file.read(at_most)
    if _BAD in text:
        number = text.count("\n", 0, text.index(_BAD)) + 1
        raise _undecodable(name, f"line {number}", encoding)
    return text


@contextmanager
def _decoded(
    stream: BinaryIO, encoding: str, name: Path, newline: str | None = ""
) -> Iterator[TextIOWrapper]:
    try:
        with TextIOWrapper(stream, encoding, "viraal_mark", newline) as file:
            yield file
    except UnicodeError:  # UTF-16 without its byte-order mark
        raise _undecodable(name, "it", encoding) from None


def _undecodable(name: Path, place: str, encoding: str) -> InputError:
    return InputError(
        f"{name}: {place} is not {encoding.removesuffix('-sig')} text; name the file's encoding "
        "with --encoding (encoding), such as cp1252 for Excel's CSV on Windows, or utf-16"
    )
