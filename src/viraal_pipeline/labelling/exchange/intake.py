"""Handed-in rows against what the store knows: what to refuse, and what to point out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.intents import names_of
from viraal_pipeline.labelling.exchange.folders import HandedIn
from viraal_pipeline.labelling.exchange.label_studio import Project
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Answer, parse_row_id
from viraal_pipeline.labelling.store.scheme import Scheme

_PLACES_SHOWN = 5


@dataclass(frozen=True)
class Intake:
    ledger: Ledger
    n_new: int
    n_withdrawn: int
    warnings: list[str]
    handed_in: HandedIn
    pulled: HandedIn
    project: Project | None = None  # if Label Studio takes part
    n_given_up: int = 0


def take_answers(
    store: LabelStore, scheme: Scheme, handed_in: HandedIn, pulled: HandedIn
) -> Intake:
    """Store what is new in the labels folder, and in what was pulled from Label Studio."""
    before = Ledger(store, scheme)
    _refuse_unconfirmed(handed_in, before)
    last_number = store.progress()["answers"]
    arriving = [*pulled.answers, *_without_exports(handed_in, before)]
    n_new = store.add_answers(arriving, handed_in.saved_at, scheme, handed_in.left_open)
    ledger = Ledger(store, scheme)
    fresh = [a for a in ledger.answers() if a.number > last_number and a.effect != "none"]
    warnings = [*handed_in.warnings, *pulled.warnings, *_surprises(fresh, ledger)]
    withdrawn = (before.labels.keys() - ledger.labels.keys()) & ledger.history.keys()
    return Intake(ledger, n_new, len(withdrawn), warnings, handed_in, pulled)


def _refuse_unconfirmed(handed_in: HandedIn, ledger: Ledger) -> None:
    """A sheet of ours that lost its `done` column would pass off every guess as a label."""
    awaited = {q.key for batch in ledger.batches for q in batch.questions} - ledger.history.keys()
    sources = {a.source for a in handed_in.unconfirmed if a.key in awaited or a.review}
    if sources:
        cause = "has no column named `done`, so labels cannot be told from guesses; put it back"
        lines = [f"{handed_in.folder / source}: {cause}" for source in sorted(sources)]
        raise InputError("\n".join([*lines, "Nothing was taken in."]))


def _without_exports(handed_in: HandedIn, ledger: Ledger) -> Iterator[Answer]:
    """A table that was exported from the store is nobody's second opinion."""
    exported = {
        (answer.row, answer.opinion)
        for answer in handed_in.unconfirmed
        if (label := ledger.labels.get(answer.key))
        and (label.intent, label.slots) == (answer.utterance.intent, answer.utterance.slots)
    }
    for answer in handed_in.answers:
        yield replace(answer, effect="none") if (answer.row, answer.opinion) in exported else answer


def _surprises(fresh: Sequence[Answer], ledger: Ledger) -> Iterator[str]:
    """Where the store now holds something else than the annotator would expect."""
    labels = ledger.labels
    last_words = [ledger.standing(key)[-1] for key in labels]
    needs_intent = any(row.intent for row in labels.values()) or not any(
        row.slots for row in labels.values()
    )
    notes = {
        "an earlier answer came back, perhaps in an old copy, so nothing changed. "
        "If you mean it, give it in the review sheet.": [
            a for a in fresh if a.effect == "waits" and a in ledger.waiting(a.key)
        ],
        "older than an answer that was taken in before, which still counts.": [
            a for a in fresh if a.effect == "counts" and _is_outdated(a, ledger)
        ],
        "replaces what its annotator said in another file. If this one is an old draft, "
        "correct it.": [a for a in fresh if _overrules_own_file(a, ledger)],
        "skipped, but another answer still counts. To take it away, write `withdraw`.": [
            a for a in fresh if a.is_skip and a.effect == "counts" and a.key in labels
        ],
        "confirmed without an intent.": [
            a
            for a in last_words
            if needs_intent and labels[a.key].intent is None and parse_row_id(a.utterance.id)[0]
        ],
        "several intents, which are learnt as one new intent unless model.multi_intent is true.": [
            a
            for a in fresh
            if not ledger.scheme.multi_intent and names_of(a.utterance.intent or "")[1:]
        ],
        "held out, and labelled otherwise elsewhere. The newest counts.": [
            a for a in last_words if ledger.is_held_out(a.key) and ledger.conflict(a.key)
        ],
    }
    for note, answers in notes.items():
        if answers:
            yield f"{_where(sorted(answers, key=lambda answer: answer.number))}: {note}"


def _is_outdated(answer: Answer, ledger: Ledger) -> bool:
    last = next(each for each in reversed(ledger.history[answer.key]) if each.effect == "counts")
    return last.received_at != answer.received_at and last.opinion != answer.opinion


def _overrules_own_file(answer: Answer, ledger: Ledger) -> bool:
    """A file with no date of its own may be the older, and nothing else would tell."""
    if answer.effect != "counts" or answer.labelled_at or answer.review:
        return False
    own = [
        each
        for each in ledger.history[answer.key]
        if each.voice == answer.voice and each.effect == "counts" and each.number < answer.number
    ]
    return any(
        last.source != answer.source and last.utterance.is_labelled and last.gist != answer.gist
        for last in own[-1:]
    )


def _where(answers: Iterable[Answer]) -> str:
    places = [f"{answer.source}, {answer.place}" for answer in answers]
    more = len(places) - _PLACES_SHOWN
    return "; ".join(places[:_PLACES_SHOWN]) + (f"; and {more} more" if more > 0 else "")
