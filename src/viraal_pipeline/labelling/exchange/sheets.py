"""The sheets that people fill in: a batch to label, and labels to check."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from viraal_pipeline.corpus.formats import markup
from viraal_pipeline.corpus.formats.tables import write_table
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Batch, Question
from viraal_pipeline.labelling.store.scheme import Scheme

_COLUMNS = ("id", "text", "intent", "annotated", "done", "annotator")
_HOW_TO = [
    ("column", "intent", "Pick one, or type a new name."),
    ("column", "annotated", "Mark each slot: fly to [Oslo](city). Leave the words as they are."),
    ("column", "done", "x confirms the row. Empty: still open."),
    ("column", "done", "skip: you cannot judge. In a review, the label stays as it is."),
    ("column", "done", "withdraw takes away the text's label, whoever gave it."),
]


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[tuple[str | None, ...]]
    offered: Scheme
    extra_columns: tuple[str, ...] = ()

    def write(self, folder: Path) -> None:
        """Never over an existing file, in which somebody may be working."""
        if (folder / self.name).exists():
            return
        offered = self.offered
        guide = [
            ("kind", "name", "meaning"),
            *_HOW_TO,
            *(("intent", *described) for described in offered.intents.items()),
            *(("slot", *described) for described in offered.slots.items()),
        ]
        choices = {"intent": list(offered.intents), "done": ["x", "skip", "withdraw"]}
        write_table(folder / self.name, _COLUMNS + self.extra_columns, self.rows, choices, guide)


def file_name_of(annotator: str) -> str:
    return re.sub(r"\W+", "-", annotator).strip("-").casefold()[:40]


def sheet_name(batch: Batch, question: Question) -> str:
    whose = f"_{file_name_of(question.annotator)}" if question.annotator else ""
    return f"batch_{batch.number:03}{whose}.{batch.format}"


def batch_sheets(questions: Iterable[tuple[Batch, Question]], ledger: Ledger) -> list[Sheet]:
    rows = defaultdict(list)
    for batch, question in questions:
        guess = ledger.scheme.renamed(question.utterance)
        if batch.offers_slots and guess.slots is None:  # the text, to mark them in
            guess = replace(guess, slots=())
        rows[sheet_name(batch, question)].append((*cells_of(guess.id, guess), question.annotator))
    return [Sheet(name, cells, ledger.offered) for name, cells in rows.items()]


def cells_of(id_: str, row: Utterance) -> tuple[str | None, ...]:
    # Confirming a row that has only an intent must not declare it free of slots.
    is_intent_only = row.intent is not None and row.slots is None
    return id_, row.text, row.intent, None if is_intent_only else markup.render(row), None
