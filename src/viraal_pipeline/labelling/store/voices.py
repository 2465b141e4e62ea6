"""Who said what, when: how the answers on one text add up. docs/labelling.md tells it to users.

*Who* is a voice: the annotator, or else the file. *When* is the answer's own time, or else its
arrival. A voice stands by its last word, a review replaces everybody's, and the newest counts.

Nothing tells an old copy of a sheet from a change of mind. So a repeat of a standing answer agrees
with it and is no newer, and a repeat of a replaced one waits for a review. `weigh` decides that
once, on arrival, and the store keeps its verdict.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from viraal_pipeline.corpus.names import same_name
from viraal_pipeline.labelling.store.records import Answer, Opinion
from viraal_pipeline.labelling.store.scheme import Scheme


def in_order(answers: Iterable[Answer]) -> list[Answer]:
    """From order of arrival to oldest first. One that agrees is as old as what it agrees with."""
    ranked: dict[int, tuple[tuple[str, int], Answer]] = {}
    for answer in answers:
        rank = answer.labelled_at or answer.received_at, answer.number
        if answer.agrees_with in ranked:
            rank = ranked[answer.agrees_with][0]
        ranked[answer.number] = rank, answer
    return [answer for _, answer in sorted(ranked.values(), key=lambda pair: pair[0])]


def last_words(history: Sequence[Answer]) -> list[Answer]:
    """What nothing has replaced, oldest first. Skips are among it."""
    words: list[Answer] = []
    for answer in history:
        if answer.effect in ("counts", "agrees") and not answer.passes:
            words = [left for each in words if (left := _what_remains(each, answer))] + [answer]
    return words


def waiting(history: Sequence[Answer]) -> list[Answer]:
    """What waits for a review, unless one has come since, or its row has changed again."""
    return [
        answer
        for answer in history
        if answer.effect == "waits"
        and not any(
            later.number > answer.number and (later.settles or later.row == answer.row)
            for later in history
        )
    ]


def weigh(
    answer: Answer, beside: Collection[Opinion], history: Sequence[Answer], scheme: Scheme
) -> Answer:
    """The answer with its effect. `beside` is all that its file now says on the text."""
    twins = [earlier for earlier in history if _may_repeat(answer, earlier, scheme)]
    if not twins:
        return answer
    if answer.labelled_at or answer.passes:
        return replace(answer, effect="none")
    words = last_words(history)
    standing = {(word.voice, _meaning(word, scheme)) for word in words}
    if any((twin.voice, _meaning(twin, scheme)) not in standing for twin in twins):
        return replace(answer, effect="waits")
    own = [word for word in words if word.voice == answer.voice]
    if not own:
        return replace(answer, effect="agrees", agrees_with=twins[-1].number)
    said_last = {word.opinion for word in own if word.received_at == own[-1].received_at}
    return replace(answer, effect="none") if said_last == set(beside) else answer


def as_draft(answer: Answer, saved_at: str, history: Sequence[Answer]) -> Answer:
    """Dated by its file. If a later answer would replace it unseen, it waits for a review."""
    draft = replace(answer, labelled_at=saved_at)
    is_replaced = any(
        (later.labelled_at or later.received_at) > saved_at
        and _what_remains(draft, later) is not draft
        for later in history
        if later.effect == "counts" and not later.passes
    )
    return replace(answer, effect="waits") if is_replaced else draft


def _meaning(answer: Answer, scheme: Scheme) -> Opinion:
    """Its opinion, under whichever name or spelling it was given."""
    row = scheme.renamed(answer.utterance)
    slots = row.slots and tuple(replace(span, label=same_name(span.label)) for span in row.slots)
    return row.intent and same_name(row.intent), slots, answer.withdraws


def _may_repeat(answer: Answer, earlier: Answer, scheme: Scheme) -> bool:
    if earlier.effect not in ("counts", "agrees") or answer.review not in (None, earlier.review):
        return False
    if answer.labelled_at:  # a tool's own time tells a copy from a change of mind
        said = [(each.voice, each.labelled_at, each.gist) for each in (answer, earlier)]
        return said[0] == said[1]
    intent, slots, withdraws = _meaning(earlier, scheme)
    # An export leaves out the slots that were not asked for.
    repeats = (intent, slots, withdraws), (intent, slots or None, withdraws)
    if _meaning(answer, scheme) not in repeats:
        return False
    if answer.is_skip:  # it speaks for nobody else
        return answer.voice == earlier.voice
    was_signed_later = earlier.annotator is None and earlier.source == answer.source
    return answer.annotator in (None, earlier.annotator) or was_signed_later


def _what_remains(earlier: Answer, later: Answer) -> Answer | None:
    came_together = (later.source, later.received_at) == (earlier.source, earlier.received_at)
    if came_together or not (later.settles or later.voice == earlier.voice):
        return earlier
    old, new = earlier.utterance, later.utterance
    # An answer with only an intent leaves the earlier slots, and the other way round.
    left = replace(
        old,
        intent=old.intent if new.intent is None else None,
        slots=old.slots if new.slots is None else None,
    )
    return replace(earlier, utterance=left) if new.is_labelled and left.is_labelled else None
