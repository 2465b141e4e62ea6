"""CoNLL columns: a word a line with its tag last, and a blank line between utterances."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from statistics import multimode

from viraal_pipeline.corpus.formats import tagged
from viraal_pipeline.corpus.formats.rows import Row
from viraal_pipeline.corpus.formats.source import Labels, Source
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.runtime.words import Bounds

Grid = list[list[str]]
_COMMENT = re.compile(r"#\s*([\w-]+)\s*[=:](.*)")


def recognises(lines: list[str]) -> bool:
    rows = [_cells(line) for line in lines if not _is_comment(line)]
    is_tagged = all(len(row) > 1 and tagged.is_tag(row[-1]) for row in rows)
    return is_tagged and len(rows) > 1 and len(set(map(len, rows))) == 1


def read(source: Source) -> Iterator[Row]:
    width = _usual_width(source)
    for count, (place, comments, block) in enumerate(_blocks(source), 1):
        rows, intent = _word_rows(block, width, comments.get("intent", comments.get("label")))
        words, text = [row[0] for row in rows], comments.get("text")
        bounds = None if text is None else tagged.locate(words, text)
        if text is None or bounds is None:
            if text is not None:
                source.notices["texts rebuilt from their words, which `# text` does not match"] += 1
            text, bounds = tagged.join_words(words)
        id, labels = comments.get("id") or str(count), partial(_labels, intent, bounds, rows)
        yield from source.row_or_fault(place, id, text, labels, bounds)


def _blocks(source: Source) -> Iterator[tuple[str, dict[str, str], Grid]]:
    """The place, comments and cells of each utterance."""
    for _, block in groupby(enumerate(source.lines(), 1), key=lambda pair: pair[1].isspace()):
        comments, rows, place = {}, [], ""
        for number, line in block:
            if _is_comment(line):
                if match := _COMMENT.match(line):
                    comments[match[1].lower()] = match[2].strip()
            elif line.strip() and not line.startswith("-DOCSTART-"):
                place = place or f"line {number}"
                rows.append(_cells(line))
        if rows:
            yield place, comments, rows


def _usual_width(source: Source) -> int | None:
    """How many columns the file has, if only spaces part them."""
    top = (line for _, _, line in islice(source.filled_lines(), 1000))
    lines = [line for line in top if not (_is_comment(line) or line.startswith("-DOCSTART-"))]
    if not lines or any("\t" in line.strip() for line in lines):
        return None
    return min(multimode(len(line.split()) for line in lines))


def _cells(line: str) -> list[str]:
    line = line.strip()
    return [cell.strip() for cell in line.split("\t" if "\t" in line else None)]


def _is_comment(line: str) -> bool:
    """`#` and a hashtag can be words too; then the line ends with a tag."""
    if not line.startswith("#") or _COMMENT.match(line):
        return line.startswith("#")
    last = line.split()[-1]
    return not (tagged.is_tag(last) or last == tagged.NOT_LABELLED)


def _word_rows(rows: Grid, width: int | None, intent: str | None) -> tuple[Grid, str | None]:
    """The rows with their word first, and the intent, which may have a column of its own."""
    if width and len(rows) > 1:
        width = max(width, min(map(len, rows)))
    extras = [max(0, len(row) - width) if width and width > 1 else 0 for row in rows]
    numbers = [row[0] for row in rows if len(row) > 2]
    if len(numbers) == len(rows) and numbers[0] in ("0", "1") and all(map(str.isdigit, numbers)):
        rows = [row[1:] for row in rows]
        if intent is None and len(rows[0]) == 3 and len({row[1] for row in rows}) == 1:
            intent = rows[0][1]
    # A row with more cells than the others has a space in its word.
    rows = [[" ".join(r[: n + 1]), *r[n + 1 :]] for r, n in zip(rows, extras, strict=True)]
    return [row for row in rows if row[0]], intent  # some corpora have a row for a space


def _labels(intent: str | None, words: tuple[Bounds, ...], rows: Grid) -> Labels:
    intent = None if intent == tagged.NOT_LABELLED else intent
    return intent, tagged.read_tags(words, [row[-1] for row in rows if len(row) > 1])


def write(utterances: Iterable[Utterance], path: Path, notices: Counter[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for utterance in utterances:
            words, tags = tagged.tagged_words(utterance, notices)
            text = _one_line(utterance.text)
            if text != utterance.text:
                notices["texts whose spacing changed"] += 1
            intent = _one_line(utterance.intent or tagged.NOT_LABELLED)
            file.write(f"# id = {_one_line(utterance.id)}\n# text = {text}\n# intent = {intent}\n")
            for number, (word, tag) in enumerate(zip(words, tags, strict=True), 1):
                file.write(f"{number}\t{word}\t{intent}\t{tag}\n")
            file.write("\n")


def _one_line(text: str) -> str:
    return re.sub(r"[\r\n\t]", " ", text).strip()
