"""The sheets that people fill in: a batch to label, and labels to check."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from viraal_pipeline.corpus.formats import markup
from viraal_pipeline.corpus.formats.columns import MORE_INTENTS
from viraal_pipeline.corpus.formats.tables import write_table
from viraal_pipeline.corpus.intents import JOINER, OUT_OF_SCOPE
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Batch, Question
from viraal_pipeline.labelling.store.scheme import Scheme

_COLUMNS = ("id", "text", "intent", "annotated", "done", "annotator")
_ONE_INTENT = f"Pick one, or type a new name. If the text fits none, pick {OUT_OF_SCOPE}."
_MORE_INTENTS = "Further intents of the same text, in any order. Clear those that are wrong."
_HOW_TO = [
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
        more = MORE_INTENTS if offered.multi_intent else ()
        guide = [
            ("kind", "name", "meaning"),
            ("column", "intent", _ONE_INTENT),
            *([("column", ", ".join(more), _MORE_INTENTS)] if more else []),
            *_HOW_TO,
            *(("intent", *described) for described in offered.choices.items()),
            *(("slot", *described) for described in offered.slots.items()),
        ]
        names = [name for name in offered.intents if name != OUT_OF_SCOPE]
        choices = {"intent": list(offered.choices), "done": ["x", "skip", "withdraw"]}
        choices |= dict.fromkeys(more, names)
        at = _COLUMNS.index("intent")
        columns = (*_COLUMNS[: at + 1], *more, *_COLUMNS[at + 1 :], *self.extra_columns)
        rows = ((*row[:at], *_spread(row[at], 1 + len(more)), *row[at + 1 :]) for row in self.rows)
        write_table(folder / self.name, columns, rows, choices, guide)


def _spread(intent: str | None, n_cells: int) -> list[str]:
    """A name in each cell. The last takes all that are left."""
    names = (intent or "").split(JOINER, n_cells - 1)
    return names + [""] * (n_cells - len(names))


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
