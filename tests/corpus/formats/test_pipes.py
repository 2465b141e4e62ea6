import io
import os
import subprocess
import sys
import tempfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from click.testing import CliRunner

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.convert import convert
from viraal_pipeline.corpus.formats import decoding, pipes, read_corpus, write_corpus
from viraal_pipeline.corpus.formats.registry import WRITERS
from viraal_pipeline.runtime import arrivals
from viraal_pipeline.runtime.arrivals import arrived_lines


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
    assert not list(scratch.glob("tmp*"))  # the copy held users' text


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


def test_a_kill_leaves_no_copy_of_a_pipe(tmp_path):
    code = "from viraal_pipeline import read_corpus; read_corpus('/dev/stdin')"
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, env=environment
    ) as run:
        run.stdin.write(b"my password is hunter2\n" * 50_000)  # returns once it is being copied
        run.stdin.flush()
        run.kill()

    assert run.returncode == -9 and not list(tmp_path.iterdir())


class Trickle(io.BytesIO):
    def read1(self, size=-1):
        return super().read1(3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_lines_survive_a_read_that_ends_inside_a_character_or_an_ending(encoding):
    stream = Trickle("明天 Zoë\r\n\nold\rMac\r\r\nno ending".encode(encoding))

    batches = arrived_lines(decoding.lines(stream, encoding, "pipe"), 10)

    lines = [line for batch in batches for line in batch]
    assert lines == ["明天 Zoë", "", "old", "Mac", "", "no ending"]


@pytest.mark.parametrize(
    ("encoding", "bad"), [("utf-8", b"\xe9 "), ("cp1252", b"\x81"), ("utf-16-le", b"\x00\xdc")]
)
def test_the_lines_above_a_bad_byte_arrive_and_its_line_is_named(encoding, bad):
    stream, lines = io.BytesIO(("Zoë\n" * 3000).encode(encoding) + bad + b"more"), []

    with pytest.raises(InputError, match=f"pipe: line 3001 is not {encoding} text"):
        for batch in arrived_lines(decoding.lines(stream, encoding, "pipe"), 1024):
            lines += batch

    assert lines == ["Zoë"] * 3000


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.tsv", "a.jsonl", "a.iob", "a.conll"])
def test_a_huge_line_is_refused_without_being_held(name, save, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_LINE_LENGTH", 10_000)
    path = save(name, "text\n" + "x " * 10**7)
    tracemalloc.start()

    with pytest.raises(InputError, match="line 2 is over the limit of 10,000 characters"):
        read_corpus(path)

    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 10**6


def test_the_limit_spares_a_line_of_just_that_length_and_minified_json(read, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_LINE_LENGTH", 5)

    assert [row[0] for row in read("a.txt", "12345\r\nb")] == ["12345", "b"]
    assert read("a.json", '[{"text": "hello"}]') == [("hello", None, None)]


def test_long_lines_do_not_pile_up_in_a_batch():
    stream = io.BytesIO((b"x" * 200_000 + b"\n") * 3)

    assert [len(batch) for batch in arrived_lines(decoding.lines(stream, "utf-8", "pipe"), 9)] == [
        1,
        1,
        1,
    ]


def test_a_fast_writer_fills_batches_larger_than_its_pipe(monkeypatch):
    monkeypatch.setattr(arrivals, "_SECONDS_TO_REFILL", 60)  # however busy the machine is
    reader, writer = os.pipe()

    def write():
        with os.fdopen(writer, "wb") as file:
            file.write((b"x" * 500 + b"\n") * 2500)

    with ThreadPoolExecutor() as thread, os.fdopen(reader, "rb") as pipe:
        thread.submit(write)
        sizes = [len(batch) for batch in arrived_lines(decoding.lines(pipe, "utf-8", "pipe"), 1024)]

    assert sizes == [1024, 1024, 452]
