"""The native JSON Lines: the cells that only it has, and its writer."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from viraal_pipeline.corpus.formats.cells import as_text
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.utterance import Span, Utterance
from viraal_pipeline.runtime.words import Bounds

FORMAT_VERSION = 1
_DECODER = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) < 100 else digits)


def check_version(source: Source, version: Any) -> None:
    if as_text(version) not in ("", str(FORMAT_VERSION)):
        raise source.refusal(
            f"has format_version {as_text(version):.10}, and this release reads {FORMAT_VERSION}; "
            "upgrade viraal-pipeline"
        )


def loads(text: str) -> Any:
    """As `json.loads`, but a number with more digits than Python converts stays a text."""
    return _DECODER.decode(text)


def document(source: Source, if_empty: str = "") -> Any:
    try:
        return loads(source.whole("JSON").rstrip() or if_empty)
    except json.JSONDecodeError as error:
        raise source.refusal(f"line {error.lineno}: {syntax_fault(error)}") from None


def syntax_fault(error: json.JSONDecodeError) -> str:
    return f"not valid JSON at character {error.colno} ({error.msg.removesuffix(' at')})"


def decoded(cell: Any) -> Any:
    """CSV and xlsx hold a list or an object as JSON in a cell, or as pandas prints it."""
    if isinstance(cell, str) and cell.startswith(("[", "{")) and cell.rstrip().endswith(("]", "}")):
        with suppress(ValueError, RecursionError):
            return loads(cell)
        printed = cell if "', " in cell else re.sub(r"'\s+'", "', '", cell)  # NumPy has no commas
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(value := ast.literal_eval(printed), list | dict):
                return value
    return cell


def read_span(slot: Any) -> Span:
    """Ours, doccano's two shapes, Rasa's, and that of Label Studio's flat exports."""
    match slot:
        case (
            {"start": start, "end": end, "label": label}
            | {"start": start, "end": end, "entity": label}
            | {"start": start, "end": end, "labels": [label]}
            | {"start_offset": start, "end_offset": end, "label": label}
            | [start, end, label]
        ) if is_offset(start) and is_offset(end):
            return Span(int(start), int(end), as_text(label))
    raise ValueError("a slot needs a start and an end, as whole numbers from 0, and one label")


def is_offset(value: Any) -> bool:
    if type(value) is int:
        return 0 <= value < 10**19
    digits = "" if isinstance(value, list | dict) else as_text(value)
    return digits.isdecimal() and len(digits) < 20


def read_words(text: str, cell: Any) -> tuple[Bounds, ...] | None:
    words = decoded(cell)
    if not (isinstance(words, list) and words and all(isinstance(w, list) for w in words)):
        return None  # another tool's column of that name, such as a word count
    edges = [edge for word in words for edge in word]
    if not (
        all(isinstance(edge, int) for edge in edges)
        and all(len(word) == 2 and word[0] < word[1] for word in words)
        and all(left <= right for left, right in pairwise([0, *edges, len(text)]))
    ):
        raise ValueError("`words` must be [start, end] pairs, in order and inside the text")
    return tuple((start, end) for start, end in words)


def write(utterances: Iterable[Utterance], path: Path, notices: Counter[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for utterance in utterances:
            slots = utterance.slots and [
                {"start": span.start, "end": span.end, "label": span.label}
                for span in utterance.slots
            ]
            record = {
                "id": utterance.id,
                "text": utterance.text,
                "intent": utterance.intent,
                "slots": slots,
                **({} if utterance.tokens is None else {"words": utterance.tokens}),
            }
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
