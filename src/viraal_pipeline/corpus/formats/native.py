"""The native JSON Lines."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Source
from viraal_pipeline.corpus.utterance import Span, Utterance


def read(source: Source) -> Iterator[Row]:
    for number, line in enumerate(source.lines(), 1):
        if not line.strip():
            continue
        try:
            r = json.loads(line)
            slots = r.get("slots")
            spans = (
                None if slots is None else [Span(s["start"], s["end"], s["label"]) for s in slots]
            )
            labels = (r.get("intent"), spans)
            words = r.get("words") and tuple((a, b) for a, b in r["words"])
            yield source.row(
                f"line {number}", str(r.get("id", number)), r["text"], labels.__iter__, words
            )  # type: ignore
        except ValueError as error:
            source.fault(f"line {number}", error)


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
