"""Looking over the labels, and mending their names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.intents import JOINER, OUT_OF_SCOPE, names_of
from viraal_pipeline.corpus.names import same_name
from viraal_pipeline.corpus.utterance import Utterance, same_text
from viraal_pipeline.labelling.live.answers import Given
from viraal_pipeline.labelling.live.pool import key_of
from viraal_pipeline.labelling.live.project import Project
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Answer
from viraal_pipeline.labelling.store.scheme import Kind, Scheme
from viraal_pipeline.labelling.store.scheme_file import SchemeFile


@dataclass(frozen=True)
class Filter:
    """An empty part lets everything through."""

    q: str = ""  # words
    intent: str = ""
    slot: str = ""
    annotator: str = ""


def browse(ledger: Ledger, wanted: Filter) -> list[Utterance]:
    """Newest first."""
    words = same_text(wanted.q).split()

    def fits(key: str, row: Utterance) -> bool:
        return (
            (not wanted.intent or has_intent(row, wanted.intent))
            and (not wanted.slot or any(span.label == wanted.slot for span in row.slots or ()))
            and (not wanted.annotator or wanted.annotator in voices_on(ledger, key))
            and all(word in same_text(row.text) for word in words)
        )

    keys = [key for key, row in ledger.labels.items() if fits(key, row)]
    keys.sort(key=lambda key: ledger.standing(key)[-1].number, reverse=True)
    return [ledger.labels[key] for key in keys]


def voices_on(ledger: Ledger, key: str) -> list[str]:
    return list(dict.fromkeys(answer.voice for answer in ledger.standing(key)))


def has_intent(row: Utterance, name: str) -> bool:
    return row.intent is not None and name in (row.intent, *names_of(row.intent))


def recent(ledger: Ledger, annotator: str, n: int) -> list[Answer]:
    """This person's last answers on the page, newest first."""
    found: list[Answer] = []
    for answer in reversed(ledger.on_page.values()):
        if answer.annotator == annotator and not answer.is_undone and len(found) < n:
            found += [each for each in ledger.history[answer.key] if each.number == answer.number]
    return found


def given_up(scheme: Scheme, kind: Kind) -> dict[str, list[str]]:
    """The names that were renamed or split away, and what became of each."""
    renamings = scheme.rename_intents if kind == "intents" else scheme.rename_slots
    renamed = {old: [new] for old, new in renamings.items() if same_name(old) != same_name(new)}
    return renamed | {old: scheme.splits[old] for old in scheme.retired if kind == "intents"}


def describe(project: Project, kind: Kind, name: str, description: str | None) -> None:
    with project.book.writing():
        SchemeFile(project.setup.scheme).describe(kind, name, description)
    _record_scheme(project)


def rename(project: Project, kind: Kind, name: str, to: str) -> None:
    """To a name in use, it merges the two."""
    with project.book.writing() as ledger:
        was_renamed = ledger.scheme.present_name(kind, name) == to
        if name not in getattr(ledger.offered, kind) and not was_renamed:
            raise InputError(f"There is no {kind.removesuffix('s')} {name!r}")
        if kind == "intents" and ledger.scheme.present_name(kind, to) in ledger.scheme.retired:
            raise InputError(f"{to!r} was split and given up; choose another name")
        SchemeFile(project.setup.scheme).rename(kind, name, to)
    _record_scheme(project)


def propose_split(project: Project, intent: str, n: int) -> list[tuple[str, list[Utterance]]]:
    """A name and the texts for each part, by their meaning."""
    from viraal_pipeline.learning.groups import find_groups

    rows = browse(project.book.current(), Filter(intent=intent))
    if len(rows) < 2:
        raise InputError(f"{intent!r} has too few labels to be split")
    meanings = project.stock.encoded().features_of(rows).meanings
    groups = find_groups(meanings, [row.text for row in rows], min(n, len(rows)))
    return [(group.name, [rows[i] for i in group.members]) for group in groups]


def split(project: Project, annotator: str, intent: str, parts: Mapping[str, Sequence[str]]) -> int:
    """Gives each part's texts, by id, its name. Returns how many others will be asked again.

    The labels move first, so a kill in between leaves a split that can be made again.
    """
    ledger, moves = project.book.current(), []
    if intent == OUT_OF_SCOPE or intent not in ledger.offered.intents:
        raise InputError(f"There is no intent {intent!r} to split")
    for name, ids in parts.items():
        present = ledger.scheme.present_name("intents", name)
        if JOINER in name or present == intent != name or present in ledger.scheme.retired:
            raise InputError(f"A part cannot be named {name!r}: it holds {JOINER}, or was given up")
        for row in project.with_ids(ids):
            label = ledger.labels.get(key_of(row))
            if label and label.intent and has_intent(label, intent):
                others = [each for each in names_of(label.intent) if each != intent]
                moves.append(Given(id=row.id, intents=[name, *others]))
    project.answer(annotator, moves, "review")
    with project.book.writing():
        SchemeFile(project.setup.scheme).split(intent, parts)
    _record_scheme(project)
    return sum(intent in names_of(old) for old in project.book.ledger.to_resort.values())


def _record_scheme(project: Project) -> None:
    """In the store, so that a backup can be exported under the present names."""
    with project.book.writing():
        project.book.add([])
