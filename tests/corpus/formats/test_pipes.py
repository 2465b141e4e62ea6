import io
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from click.testing import CliRunner

from viraal_pipeline.commands.convert import convert
from viraal_pipeline.corpus.formats import pipes, read_corpus, write_corpus
from viraal_pipeline.corpus.formats.registry import WRITERS
from viraal_pipeline.errors import InputError


@pytest.fixture
def piped(tmp_path, monkeypatch):
    """The path of a pipe that holds these bytes, as `<(command)` gives one."""
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    reader, writer = os.pipe()

    def piped(content):
        with os.fdopen(writer, "wb") as file:
            file.write(content)
        return f"/dev/fd/{reader}"

    yield piped
    os.close(reader)
    assert not list(scratch.glob("viraal-*"))  # the copy held users' text


@pytest.mark.parametrize("format", [*WRITERS, "parquet"])
def test_a_pipe_reads_as_the_file_does(format, piped, tmp_path, demo):
    path = tmp_path / "corpus"
    if format == "parquet":
        pd.DataFrame({"text": [row.text for row in demo[:5]]}).to_parquet(path)
    else:
        write_corpus(demo[:5], path, format)

    rows = read_corpus(piped(path.read_bytes()), format=format)

    assert len(rows) == 5 and rows == read_corpus(path, format=format)


def test_a_pipes_content_tells_its_format_and_its_faults_bear_its_name(piped):
    path = piped(b'{"text": "hello"}\n{"text"\n')

    with pytest.raises(InputError, match=f"^{path}, line 2: not valid JSON"):
        read_corpus(path)


def test_a_pipe_has_the_size_limit_of_a_file(piped, monkeypatch):
    monkeypatch.setattr(pipes, "MAX_STREAMED_SIZE", 0)

    with pytest.raises(InputError, match="over the limit"):
        read_corpus(piped(b"hello"))


def test_convert_puts_no_file_in_the_place_of_a_pipe(save, tmp_path):
    os.mkfifo(target := tmp_path / "out.jsonl")

    result = CliRunner().invoke(convert, [str(save("in.txt", "hello")), str(target)])

    assert "OUT is a pipe" in result.stderr and target.is_fifo()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_lines_survive_a_read_that_ends_inside_a_character(encoding, monkeypatch):
    monkeypatch.setattr(pipes, "_BYTES_AT_ONCE", 3)
    stream = io.BytesIO("明天 Zoë\r\n\nno ending".encode(encoding))

    batches = pipes.arrived_lines(stream, encoding, 10)

    assert [line for batch in batches for line in batch] == ["明天 Zoë", "", "no ending"]


def test_a_fast_writer_fills_batches_larger_than_its_pipe(monkeypatch):
    monkeypatch.setattr(pipes, "_SECONDS_TO_REFILL", 60)  # however busy the machine is
    reader, writer = os.pipe()

    def write():
        with os.fdopen(writer, "wb") as file:
            file.write((b"x" * 500 + b"\n") * 2500)

    with ThreadPoolExecutor() as thread, os.fdopen(reader, "rb") as pipe:
        thread.submit(write)
        sizes = [len(batch) for batch in pipes.arrived_lines(pipe, "utf-8", 1024)]

    assert sizes == [1024, 1024, 452]
