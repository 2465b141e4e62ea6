"""The Markdown training data of Rasa 1 and 2."""

import re
from collections.abc import Iterator
from itertools import count

from viraal_pipeline.corpus.formats.platforms.rasa_entities import BLOCKS, row, take_block
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Source

_SECTION = re.compile(r"^[ \t]*#{2,}[ \t]*(intent|synonym|regex|lookup)[ \t]*:(.*)", re.M | re.I)
_STORY = re.compile(r"^##.*\n\* .+\n[ \t]+- ", re.M)  # as is a file of responses
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)


def recognises(text: str) -> bool:
    return _SECTION.search(text) is not None


def read(source: Source) -> Iterator[Row]:
    text = _COMMENT.sub(_without_comment, source.whole("Markdown"))
    if not recognises(text):
        if not (stories := _STORY.findall(text)):
            raise source.refusal(
                "has no `## intent:` heading, so it is not Rasa's Markdown; "
                "for a message a line, set --from (format) to lines"
            )
        source.count_unused("stories and responses", len(stories))
        return
    ids, kind, name = map(str, count(1)), "", ""
    blocks: list[tuple[str, str, list[str]]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        place = f"line {number}"
        if heading := _SECTION.match(line):
            kind, name = heading[1].lower(), heading[2]
            if kind in BLOCKS:
                blocks.append((kind, name, []))
        elif line.startswith("##") and ":" in line:  # its examples would join the intent above
            source.fault(place, "expected an intent, synonym, regex or lookup")
        elif kind == "intent" and line.startswith(("-", "*", "+")):
            yield from row(source, place, next(ids), name, line[1:].strip())
        elif kind and line.startswith(("-", "*", "+")):
            blocks[-1][2].append(line[1:].strip())
        elif line and not line.startswith("#"):
            source.notices["lines that are no examples skipped, as Rasa does"] += 1
    for block in blocks:
        take_block(source, *block)


def _without_comment(comment: re.Match[str]) -> str:
    is_closed = comment[0].endswith("-->")
    return "\n" * comment[0].count("\n") if is_closed else comment[0]  # lines keep their numbers
