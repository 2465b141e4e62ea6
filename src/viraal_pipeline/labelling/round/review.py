"""The labels to check, and their sheet."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from viraal_pipeline.corpus.formats import markup
from viraal_pipeline.corpus.intents import names_of
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.exchange.folders import HandedIn
from viraal_pipeline.labelling.exchange.intake import Intake
from viraal_pipeline.labelling.exchange.sheets import Sheet, cells_of
from viraal_pipeline.labelling.exchange.written import next_number, pending_reviews
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Answer, row_id, text_key

_IN_A_SHEET = {
    "waiting": "an earlier answer came back",
    "conflict": "conflict",
    "orphan": "skipped, and the label's file is gone",
    "doubt": "the model disagrees",
}


class Check(NamedTuple):
    key: str
    reason: str  # a key of _IN_A_SHEET
    answers: Sequence[Answer] = ()  # that differ
    suggestion: Utterance | None = None  # the model's


def to_check(
    ledger: Ledger,
    suggestions: Iterable[Utterance],
    n_doubts: int,
    handed_in: HandedIn | None = None,
    listed: Collection[str] = (),
) -> list[Check]:
    """What waits, every conflict, then the surest doubts; but no key that is already `listed`."""
    checks = {}
    for key in ledger.history:
        if key in listed or ledger.last_heard(key).passes:
            continue
        if waiting := ledger.waiting(key):
            checks[key] = Check(key, "waiting", waiting + ledger.conflict(key))
        elif not ledger.is_held_out(key) and (answers := ledger.conflict(key)):
            checks[key] = Check(key, "conflict", answers)
        elif handed_in and _outlives_skip(key, ledger, handed_in):
            checks[key] = Check(key, "orphan", [ledger.last_heard(key)])
    limit = len(checks) + n_doubts
    for suggestion in suggestions:
        key = text_key(suggestion.text)
        is_open = key in ledger.labels and key not in listed and not ledger.last_heard(key).review
        if len(checks) < limit and is_open:
            checks.setdefault(key, Check(key, "doubt", (), suggestion))
    return list(checks.values())


def review_sheets(
    plan: Plan, intake: Intake, suggestions: Sequence[Utterance], folder: Path
) -> list[Sheet]:
    """A row starts as the label that counts."""
    ledger, settings = plan.ledger, plan.settings
    # An answer may wait for review, and change no label.
    if not (plan.trains or intake.n_new or ledger.to_resort):
        return []
    # A number of its own, or an answer in it could pass for an old copy.
    used = {int(a.review.removeprefix("review")) for a in ledger.answers() if a.review}
    number = next_number(folder, max(plan.round.number, max(used, default=0) + 1))
    # What an earlier sheet asks is not asked again, unless it has just had a new answer.
    fresh = {answer.key for answer in ledger.last_news()} if intake.n_new else set()
    listed = pending_reviews(folder, ledger).keys() - fresh
    to_resort = [key for key in ledger.to_resort if not ledger.last_heard(key).passes]
    rows = [_to_resort(key, number, ledger) for key in to_resort if key not in listed]
    for key, reason, answers, suggestion in to_check(
        ledger, suggestions, settings.review_size, intake.handed_in, listed | set(to_resort)
    ):
        shown = ledger.labels.get(key) or ledger.waiting(key)[-1].utterance
        other_view = _in_words(suggestion) if suggestion else _views(answers)
        rows.append((*cells_of(row_id(key, number), shown), None, _IN_A_SHEET[reason], other_view))
    name = f"review_{number:03}.{'csv' if settings.format == 'csv' else 'xlsx'}"
    return [Sheet(name, rows, ledger.offered, ("reason", "other_view"))] if rows else []


def _to_resort(key: str, number: int, ledger: Ledger) -> tuple[str | None, ...]:
    """With no intent, and with its slots if it has any."""
    old, splits = ledger.to_resort[key], ledger.scheme.splits
    row = ledger.labels.get(key) or ledger.last_heard(key).utterance.without_labels()
    annotated = None if row.slots is None else markup.render(row)
    parts = [part for name in names_of(old) for part in splits.get(name, ())]
    view = f"It was {old}. Choose from: {', '.join(parts)}"
    return row_id(key, number), row.text, None, annotated, None, None, "its intent was split", view


def _outlives_skip(key: str, ledger: Ledger, handed_in: HandedIn) -> bool:
    """The file that is gone may be the one that skips, saved anew under another name."""
    last, standing = ledger.last_heard(key), ledger.standing(key)
    are_gone = [
        each.voice == each.source and each.source not in handed_in.saved_at for each in standing
    ]
    return last.is_skip and last.annotator is None and bool(are_gone) and all(are_gone)


def _views(answers: Iterable[Answer]) -> str:
    said = [
        f"{each.voice}: {_in_words(each.utterance) or ('withdraw' if each.withdraws else 'skip')}"
        for each in answers
    ]
    return "\n".join(said)[:30_000]  # Excel's cells hold little more


def _in_words(row: Utterance) -> str:
    return " | ".join(filter(None, [row.intent, None if row.slots is None else markup.render(row)]))
