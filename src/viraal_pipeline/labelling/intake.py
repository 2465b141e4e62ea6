"""Handed-in rows against what the store knows: what to refuse, and what to point out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from viraal_pipeline.errors import InputError
from viraal_pipeline.labelling.folders import HandedIn
from viraal_pipeline.labelling.ledger import Ledger
from viraal_pipeline.labelling.records import Answer, parse_row_id
from viraal_pipeline.labelling.scheme import Scheme
from viraal_pipeline.labelling.store import LabelStore

_PLACES_SHOWN = 5


@dataclass(frozen=True)
class Intake:
    ledger: Ledger
    n_new: int
    n_withdrawn: int
    warnings: list[str]


def take_answers(
    store: LabelStore, scheme: Scheme, handed_in: HandedIn, pulled: HandedIn
) -> Intake:
    """Store what is new in the labels folder, and in what was pulled from Label Studio."""
    before = Ledger(store, scheme)
    refuse_unconfirmed(handed_in, before)
    n_new = store.add_answers([*pulled.answers, *with_drafts_dated(handed_in, before)])
    ledger = Ledger(store, scheme)
    warnings = [*late_arrivals(before, ledger), *surprises(handed_in, ledger)]
    return Intake(ledger, n_new, len(before.labels.keys() - ledger.labels.keys()), warnings)


def refuse_unconfirmed(handed_in: HandedIn, ledger: Ledger) -> None:
    """A sheet of ours that lost its `done` column would pass off every guess as a label."""
    awaited = {q.key for batch in ledger.batches for q in batch.questions} - ledger.history.keys()
    sources = {a.source for a in handed_in.unconfirmed if a.key in awaited or a.review}
    if sources:
        cause = "has no column named `done`, so labels cannot be told from guesses; put it back"
        lines = [f"{handed_in.folder / source}: {cause}" for source in sorted(sources)]
        raise InputError("\n".join([*lines, "Nothing was taken in."]))


def with_drafts_dated(handed_in: HandedIn, ledger: Ledger) -> Iterator[Answer]:
    """A new file that was saved before the one with a text's last answer ranks by its own time.

    File times are too frail to order all answers: a correction under a known name always wins.
    """
    known = {answer.source for history in ledger.history.values() for answer in history}
    for answer in handed_in.answers:
        history, saved_at = ledger.history.get(answer.key), handed_in.saved_at[answer.source]
        is_draft = (
            history
            and answer.source not in known
            and saved_at < handed_in.saved_at.get(history[-1].source, saved_at)
        )
        needs_time = is_draft and not answer.labelled_at
        yield replace(answer, labelled_at=saved_at.isoformat()) if needs_time else answer


def late_arrivals(before: Ledger, ledger: Ledger) -> Iterator[str]:
    late = [
        answer
        for *earlier, last in ledger.history.values()
        for answer in earlier
        if last.number <= before.last_answer < answer.number
    ]
    if late:
        yield f"{_where(late)}: older than an answer that was taken in before, which still counts."


def surprises(handed_in: HandedIn, ledger: Ledger) -> Iterator[str]:
    """Where the store now holds something else than the annotator would expect."""
    for source, answers in _overruled(handed_in, ledger).items():
        yield (
            f"{_where(answers)}: the label from {source} still counts. "
            f"To change it, save your sheet under that name."
        )
    labels = ledger.labels
    needs_intent = any(row.intent for row in labels.values()) or not any(
        row.slots for row in labels.values()
    )
    newest = [ledger.history[key][-1] for key, row in labels.items() if row.intent is None]
    if needs_intent and (asked := [a for a in newest if parse_row_id(a.utterance.id)[0]]):
        yield f"{_where(asked)}: confirmed without an intent."
    if disputed := [
        said[-1] for key in labels if ledger.is_held_out(key) and (said := ledger.conflict(key))
    ]:
        yield f"{_where(disputed)}: held out, and labelled otherwise elsewhere. The newest counts."


def _overruled(handed_in: HandedIn, ledger: Ledger) -> dict[str, list[Answer]]:
    """Rows of a renamed sheet that change nothing: a return to an earlier label looks like an old
    copy, and a skip without a name like another person's."""
    overruled = defaultdict(list)
    for answer in handed_in.answers:
        standing = ledger.standing(answer.key)
        if not standing or answer.source in {each.source for each in standing}:
            continue
        counts, says = standing[-1], ledger.scheme.renamed(answer.utterance)
        history = ledger.history[answer.key]
        was_ignored = all(each.source != answer.source for each in history)
        is_last_skip = not says.is_labelled and history[-1].source == answer.source
        label = ledger.labels[answer.key]
        differs = says.intent not in (None, label.intent) or says.slots not in (None, label.slots)
        is_same_hand = answer.annotator == counts.annotator and not counts.review
        if is_same_hand and (is_last_skip or (was_ignored and differs)):
            overruled[counts.source].append(answer)
    return overruled


def _where(answers: Iterable[Answer]) -> str:
    places = [f"{answer.source}, {answer.place}" for answer in answers]
    more = len(places) - _PLACES_SHOWN
    return "; ".join(places[:_PLACES_SHOWN]) + (f"; and {more} more" if more > 0 else "")
