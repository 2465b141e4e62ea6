"""`python FOLDER`: answers each line of its input in JSON Lines, or serves HTTP."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from functools import partial
from io import FileIO, TextIOWrapper
from pathlib import Path

from ..answers import Asked
from ..arrivals import arrived_lines
from ..words import without_halves
from .model import Exported

_TEXTS_AT_ONCE, _LONGEST_LINE = 1024, 10_000_000


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(f"python {folder.name}", description=__doc__)
    parser.add_argument("file", nargs="?", default="-", help="a text a line; standard input if -")
    parser.add_argument("--threshold", type=float, help="answer out_of_scope under this in_scope")
    parser.add_argument("--top-k", type=int, help="add a ranking of this many intents")
    parser.add_argument("--threads", type=int, help="by default, one for each core")
    parser.add_argument("--serve", action="store_true", help="answer over HTTP instead")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=5005)
    given = parser.parse_args()
    if given.threads is not None and given.threads < 1:
        parser.error("--threads must be at least 1")
    try:
        asked, model = Asked(given.threshold, given.top_k), Exported.load(folder, given.threads)
        if given.serve:
            from .server import serve

            serve(model, asked, given.host, given.port)
        else:
            _answer_lines(model, asked, given.file)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os._exit(1)  # an orderly exit would write to the pipe again
    except ModuleNotFoundError:
        sys.exit(f"Error: to serve, first run pip install -r {folder / 'requirements-serve.txt'}")
    except (OSError, OverflowError, ValueError) as error:
        sys.exit(f"Error: {error}")


def _answer_lines(model: Exported, asked: Asked, file: str) -> None:
    first = 1
    for lines in arrived_lines(_lines(file), _TEXTS_AT_ONCE):
        ids = map(str, range(first, first := first + len(lines)))
        answers = (json.dumps(each, ensure_ascii=False) for each in model.answer(ids, lines, asked))
        sys.stdout.buffer.write("\n".join([*answers, ""]).encode())
        sys.stdout.buffer.flush()


def _lines(file: str) -> Iterator[str]:
    name, stream = ("standard input", FileIO(0)) if file == "-" else (file, FileIO(file))
    text = TextIOWrapper(stream, "utf-8-sig", "surrogateescape", "")
    for number, line in enumerate(iter(partial(text.readline, _LONGEST_LINE + 1), ""), 1):
        if len(line) > _LONGEST_LINE:
            raise ValueError(f"{name}: line {number} is over {_LONGEST_LINE:,} characters")
        if without_halves(line) != line:
            raise ValueError(f"{name}: line {number} is not UTF-8 text")
        yield line
