"""The sheets that people fill in: a batch to label, and labels to check."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from viraal_pipeline.corpus.formats import markup
from viraal_pipeline.corpus.formats.tables import write_table
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.exchange.written import next_number, pending_reviews
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.round.settings import file_name_of
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Answer, Batch, Question, row_id, text_key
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


def sheet_name(batch: Batch, question: Question) -> str:
    whose = f"_{file_name_of(question.annotator)}" if question.annotator else ""
    return f"batch_{batch.number:03}{whose}.{batch.format}"


def batch_sheets(questions: Iterable[tuple[Batch, Question]], ledger: Ledger) -> list[Sheet]:
    rows = defaultdict(list)
    for batch, question in questions:
        guess = ledger.scheme.renamed(question.utterance)
        if batch.offers_slots and guess.slots is None:  # the text, to mark them in
            guess = replace(guess, slots=())
        rows[sheet_name(batch, question)].append((*_cells(guess.id, guess), question.annotator))
    return [Sheet(name, cells, ledger.offered) for name, cells in rows.items()]


def review_sheet(plan: Plan, suggestions: Sequence[Utterance], folder: Path) -> Sheet | None:
    """What waits, every conflict, then the surest doubts. A row starts as the label that counts."""
    ledger, settings, reasons = plan.ledger, plan.settings, {}
    # A number of its own, or an answer in it could pass for an old copy.
    used = {int(a.review.removeprefix("review")) for a in ledger.answers() if a.review}
    number = next_number(folder, max(plan.round.number, max(used, default=0) + 1))
    # What an earlier sheet asks is not asked again, unless it has just had a new answer.
    fresh = {answer.key for answer in ledger.last_news()} if plan.n_new else set()
    listed = pending_reviews(folder, ledger).keys() - fresh
    for key in ledger.history:
        if key in listed or ledger.last_heard(key).passes:
            continue
        if waiting := ledger.waiting(key):
            reasons[key] = "an earlier answer came back", _views(waiting + ledger.conflict(key))
        elif not ledger.is_held_out(key) and (answers := ledger.conflict(key)):
            reasons[key] = "conflict", _views(answers)
        elif _outlives_skip(key, plan):
            reasons[key] = "skipped, and the label's file is gone", _views([ledger.last_heard(key)])
    limit = len(reasons) + settings.review_size
    for suggestion in suggestions:
        key = text_key(suggestion.text)
        if len(reasons) < limit and key not in listed and not ledger.last_heard(key).review:
            reasons.setdefault(key, ("the model disagrees", _in_words(suggestion)))
    rows: list[tuple[str | None, ...]] = []
    for key, reason in reasons.items():
        shown = ledger.labels.get(key) or ledger.waiting(key)[-1].utterance
        rows.append((*_cells(row_id(key, number), shown), None, *reason))
    name = f"review_{number:03}.{'csv' if settings.format == 'csv' else 'xlsx'}"
    return Sheet(name, rows, ledger.offered, ("reason", "other_view")) if rows else None


def _outlives_skip(key: str, plan: Plan) -> bool:
    """The file that is gone may be the one that skips, saved anew under another name."""
    last, standing = plan.ledger.last_heard(key), plan.ledger.standing(key)
    are_gone = [
        each.voice == each.source and each.source not in plan.handed_in.saved_at
        for each in standing
    ]
    return last.is_skip and last.annotator is None and bool(are_gone) and all(are_gone)


def _cells(id_: str, row: Utterance) -> tuple[str | None, ...]:
    # Confirming a row that has only an intent must not declare it free of slots.
    is_intent_only = row.intent is not None and row.slots is None
    return id_, row.text, row.intent, None if is_intent_only else markup.render(row), None


def _views(answers: Iterable[Answer]) -> str:
    said = [
        f"{each.voice}: {_in_words(each.utterance) or ('withdraw' if each.withdraws else 'skip')}"
        for each in answers
    ]
    return "\n".join(said)[:30_000]  # Excel's cells hold little more


def _in_words(row: Utterance) -> str:
    return " | ".join(filter(None, [row.intent, None if row.slots is None else markup.render(row)]))
