"""The sheets that people fill in: a batch to label, and labels to check."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from viraal_pipeline.corpus.formats import markup
from viraal_pipeline.corpus.formats.tables import write_table
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.ledger import Ledger
from viraal_pipeline.labelling.plan import Plan
from viraal_pipeline.labelling.records import Batch, Question, row_id, text_key
from viraal_pipeline.labelling.scheme import Scheme
from viraal_pipeline.labelling.settings import file_name_of
from viraal_pipeline.labelling.written import next_number, pending_reviews

_COLUMNS = ("id", "text", "intent", "annotated", "done", "annotator")
_HOW_TO = [
    ("column", "intent", "Pick one, or type a new name."),
    ("column", "annotated", "Mark each slot: fly to [Oslo](city). Leave the words as they are."),
    ("column", "done", "x confirms the row. skip drops the text and its label. Empty: still open."),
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
        choices = {"intent": list(offered.intents), "done": ["x", "skip"]}
        write_table(folder / self.name, _COLUMNS + self.extra_columns, self.rows, choices, guide)


def sheet_name(batch: Batch, question: Question) -> str:
    whose = f"_{file_name_of(question.annotator)}" if question.annotator else ""
    return f"batch_{batch.number:03}{whose}.{batch.format}"


def batch_sheets(questions: Iterable[tuple[Batch, Question]], ledger: Ledger) -> list[Sheet]:
    rows = defaultdict(list)
    for batch, question in questions:
        guess = ledger.scheme.renamed(question.utterance)
        rows[sheet_name(batch, question)].append((*_cells(guess.id, guess), question.annotator))
    return [Sheet(name, cells, ledger.offered) for name, cells in rows.items()]


def review_sheet(plan: Plan, suggestions: Sequence[Utterance], folder: Path) -> Sheet | None:
    """Every conflict, then the surest doubts. Each row starts out as the label that counts."""
    ledger, settings, reasons = plan.ledger, plan.settings, {}
    number = next_number(folder, plan.round.number)
    # What an earlier sheet asks is not asked again, unless it has just had a new answer.
    listed = {
        key
        for key in pending_reviews(folder, ledger)
        if max(answer.number for answer in ledger.history[key]) <= ledger.last_answer - plan.n_new
    }
    for key in (text_key(row.text) for row in ledger.training):
        if key not in listed and (answers := ledger.conflict(key)):
            said = [f"{answer.voice}: {_in_words(answer.utterance)}" for answer in answers]
            reasons[key] = "conflict", "\n".join(said)[:30_000]  # Excel's cells hold little more
    limit = len(reasons) + settings.review_size
    for suggestion in suggestions:
        key = text_key(suggestion.text)
        if len(reasons) < limit and key not in listed and not ledger.is_reviewed(key):
            reasons.setdefault(key, ("the model disagrees", _in_words(suggestion)))
    rows: list[tuple[str | None, ...]] = [
        (*_cells(row_id(key, number), ledger.labels[key]), None, *reason)
        for key, reason in reasons.items()
    ]
    name = f"review_{number:03}.{'csv' if settings.format == 'csv' else 'xlsx'}"
    return Sheet(name, rows, ledger.offered, ("reason", "other_view")) if rows else None


def _cells(id_: str, row: Utterance) -> tuple[str | None, ...]:
    # Confirming a row that has only an intent must not declare it free of slots.
    is_intent_only = row.intent is not None and row.slots is None
    return id_, row.text, row.intent, None if is_intent_only else markup.render(row), None


def _in_words(row: Utterance) -> str:
    return " | ".join(filter(None, [row.intent, None if row.slots is None else markup.render(row)]))
