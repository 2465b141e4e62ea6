"""The paper's format: a line has the words, a tab, then their tags and the intent."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from viraal_pipeline.corpus.formats import tagged
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Labels, Source
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.runtime.words import Bounds


def recognises(line: str) -> bool:
    tags = line.partition("\t")[2].split()[:-1]
    return bool(tags) and all(map(tagged.is_tag, tags))


def read(source: Source) -> Iterator[Row]:
    for place, id, line in source.filled_lines():
        before, _, after = line.strip().partition("\t")
        words, labels = before.split(), after.split()
        # The original ATIS files wrap each line in BOS and EOS; the intent is the tag of EOS.
        if words[:1] == ["BOS"] and words[-1] == "EOS" and len(labels) == len(words):
            words, labels = words[1:-1], labels[1:]
        text, bounds = tagged.join_words(words)
        yield from source.row_or_fault(place, id, text, partial(_labels, bounds, labels), bounds)


def _labels(words: tuple[Bounds, ...], labels: list[str]) -> Labels:
    if not labels:
        raise ValueError("expected the words, a tab, then a tag for each word and the intent")
    if len(labels) == len(words) and tagged.is_tag(labels[-1]):
        return None, tagged.read_tags(words, labels)
    *tags, intent = labels
    return None if intent == tagged.NOT_LABELLED else intent, tagged.read_tags(words, tags)


def write(utterances: Iterable[Utterance], path: Path, notices: Counter[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for number, utterance in enumerate(utterances, 1):
            if utterance.id != str(number):
                notices["ids not written"] += 1
            words, tags = tagged.tagged_words(utterance, notices)
            text = " ".join(words)
            if text != utterance.text:
                notices["texts whose spacing changed"] += 1
            intent = tagged.unspaced(utterance.intent or tagged.NOT_LABELLED, notices)
            file.write(f"{text}\t{' '.join(tags)} {intent}\n")
