"""A file being read: its lines, its bad rows, and the checks that every format shares."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from viraal_pipeline.corpus.formats.rows import ReadOptions, Row
from viraal_pipeline.corpus.utterance import MAX_TEXT_LENGTH, Span, Utterance, clean_spans
from viraal_pipeline.corpus.words import Bounds
from viraal_pipeline.errors import InputError

Labels = tuple[str | None, Iterable[Span] | None]  # an intent and slots


@dataclass
class Source:
    path: Path
    options: ReadOptions
    notices: Counter[str]
    faults: list[str] = field(default_factory=list)

    def lines(self) -> Iterator[str]:
        with self.path.open(encoding=self.options.encoding, newline="") as file:
            yield from file

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")

    def fault(self, place: str, cause: object) -> None:
        self.faults.append(f"{self.path}, {place}: {cause}")

    def row(
        self,
        place: str,
        id: str,
        text: str,
        labels: Callable[[], Labels] | None = None,
        tokens: tuple[Bounds, ...] | None = None,
    ) -> Row:
        """`labels` is called only if they will be used, so that unused ones cause no fault."""
        if not (labels and self.options.labels and text.strip() and len(text) <= MAX_TEXT_LENGTH):
            return Row(Utterance(id, text, tokens=tokens), place, "open")
        intent, spans = labels()
        slots = None if spans is None else clean_spans(text, spans)
        utterance = Utterance(id, text, (intent or "").strip() or None, slots, tokens)
        return Row(utterance, place, "done" if utterance.is_labelled else "open")
