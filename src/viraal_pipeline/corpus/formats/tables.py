"""Tables that people open in a spreadsheet program."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from viraal_pipeline.basics.files import atomic_path
from viraal_pipeline.corpus.formats import delimited, markup, xlsx
from viraal_pipeline.corpus.utterance import Utterance

Cells = Sequence[str | None]


def write_table(
    path: Path,
    columns: Sequence[str],
    rows: Iterable[Cells],
    choices: Mapping[str, Sequence[str]] | None = None,
    guide: Sequence[Sequence[str]] = (),
) -> None:
    """Write CSV or xlsx, by the suffix. Only xlsx has drop-downs (`choices`) and a guide sheet."""
    with atomic_path(path) as draft:
        if path.suffix.lower() == ".xlsx":
            xlsx.write(draft, columns, rows, choices, guide)
        else:
            delimited.write(draft, columns, rows)


def write_utterances(
    write: Callable[[Path, Sequence[str], Iterable[Cells]], None],
    utterances: Iterable[Utterance],
    path: Path,
    notices: Counter[str],
) -> None:
    def rows() -> Iterator[Cells]:
        for utterance in utterances:
            if utterance.tokens is not None:
                notices["texts written without their tokens"] += 1
            annotated = None if utterance.slots is None else markup.render(utterance)
            yield utterance.id, utterance.text, utterance.intent, annotated

    write(path, ("id", "text", "intent", "annotated"), rows())
