"""What the files say now, against what the store has heard from each."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.store import voices
from viraal_pipeline.labelling.store.records import Answer, Opinion, RowName
from viraal_pipeline.labelling.store.scheme import Scheme

_Said = dict[RowName, dict[Opinion, Answer]]  # a file may hold a text twice


@dataclass(frozen=True)
class News:
    moves: dict[str, str]  # the new names of files, by their old ones
    cut: set[int]  # the numbers of answers whose rows turn out to have been cut short
    answers: list[Answer]
    n_new: int


def find_news(
    stored: Sequence[Answer],
    arriving: Sequence[Answer],
    saved_at: Mapping[str, datetime],
    left_open: Mapping[str, Collection[str]],
    scheme: Scheme,
    is_upgrade: bool,
) -> News:
    """`arriving` is numbered and timed as if all were new. `saved_at` names every file at hand.

    `left_open` has the keys of each file's unfinished rows.
    """
    stored = [answer for answer in stored if not (answer.is_cut or answer.is_undone)]
    says = _last_said(arriving)
    moves = _moves(stored, says, saved_at)
    stored = [replace(a, source=moves[a.source]) if a.source in moves else a for a in stored]
    cut = _cut_short(stored, arriving)
    stored = [answer for answer in stored if answer.number not in cut]

    said, sources = _last_said(stored), {answer.source for answer in stored}
    by_key = defaultdict(list)
    for answer in stored:
        by_key[answer.key].append(answer)
    new_files = {source: keys for source, keys in left_open.items() if source not in sources}
    ahead = _ahead_of(new_files, [*stored, *arriving])
    news: list[Answer] = []
    n_new = 0
    for answer in arriving:
        beside = says[answer.row]
        if beside[answer.opinion] is not answer or beside.keys() == said.get(answer.row, {}).keys():
            continue
        history = voices.in_order(
            each
            for each in by_key[answer.key]
            if (each.source, each.received_at) != (answer.source, answer.received_at)
        )
        is_old = is_upgrade and _format_1_passed_over(answer, [*beside.values()][-1], history)
        if answer.effect == "counts":
            answer = voices.weigh(answer, beside, history, scheme)
        if is_old and answer.effect != "agrees" and not _may_be_lost(answer, history):
            answer = replace(answer, effect="none")
        if answer.source not in sources and _is_draft(answer, history, saved_at):
            answer = voices.as_draft(answer, saved_at[answer.source].isoformat(), history)
        if _is_behind(answer, history, ahead.get(answer.source, ())):
            answer = replace(answer, effect="waits")
        n_new += answer.effect != "none" and not is_old
        answer = replace(answer, number=arriving[0].number + len(news))
        by_key[answer.key].append(answer)
        news.append(answer)
    return News(moves, cut, news, n_new)


def _last_said(answers: Iterable[Answer]) -> _Said:
    said: _Said = {}
    for answer in answers:
        beside = said.setdefault(answer.row, {})
        if beside and next(iter(beside.values())).received_at != answer.received_at:
            beside.clear()
        beside.pop(answer.opinion, None)
        beside[answer.opinion] = answer
    return said


def _moves(
    stored: Sequence[Answer], says: _Said, saved_at: Mapping[str, datetime]
) -> dict[str, str]:
    """A new file is a missing one renamed if it says just the same, and was not saved since."""
    heard_at = {answer.source: answer.received_at for answer in stored}
    missing = _contents(_last_said(a for a in stored if a.source not in saved_at))
    moves: dict[str, str] = {}
    for new, content in _contents(says).items() if missing else ():
        if new in saved_at and new not in heard_at:
            saved = saved_at[new].isoformat()
            fits = [old for old in missing if missing[old] == content and saved <= heard_at[old]]
            if fits:
                old = min(fits, key=heard_at.__getitem__)
                moves[old] = new
                del missing[old]
    return moves


def _contents(said: _Said) -> dict[str, set[object]]:
    contents: dict[str, set[object]] = defaultdict(set)
    for (source, *row), opinions in said.items():
        contents[source].update((*row, opinion) for opinion in opinions)
    return contents


def _cut_short(stored: Sequence[Answer], arriving: Sequence[Answer]) -> set[int]:
    at = {(answer.source, answer.place): answer for answer in arriving}
    held = {(answer.source, answer.key) for answer in arriving}
    return {
        old.number
        for old in stored
        if old.may_be_cut is not False
        and (new := at.get((old.source, old.place)))
        and (old.may_be_cut if new.key == old.key else (old.source, old.key) not in held)
        and _completes(new, old)
    }


def _completes(new: Answer, old: Answer) -> bool:
    return (
        (new.row, new.opinion) != (old.row, old.opinion)
        and all(
            whole.startswith(part) for whole, part in zip(_cells(new), _cells(old), strict=True)
        )
        and (new.key != old.key or _has_first_slots_of(old.utterance, new.utterance))
        and old.is_skip == new.is_skip
    )


def _has_first_slots_of(part: Utterance, whole: Utterance) -> bool:
    if part.tokens is None:  # a cell with half its markup is refused
        return part.slots in (None, whole.slots)
    tags = {span.start: span.label for span in whole.slots or ()}
    return all(tags.get(span.start, "").startswith(span.label) for span in part.slots or ())


def _cells(answer: Answer) -> Iterator[str]:
    yield answer.utterance.text.partition("[")[0]  # half a slot's markup is read as text
    yield answer.utterance.intent or ""
    yield answer.annotator or ""


def _is_draft(answer: Answer, history: Sequence[Answer], saved_at: Mapping[str, datetime]) -> bool:
    """Was its file saved before the one with the text's last word?

    Asked only of new files: clocks are too frail to overrule an edit under a known name.
    """
    if answer.effect != "counts" or answer.labelled_at or answer.source not in saved_at:
        return False
    own = saved_at[answer.source]
    return any(own < saved_at.get(last.source, own) for last in voices.last_words(history)[-1:])


def _ahead_of(
    left_open: Mapping[str, Collection[str]], answers: Iterable[Answer]
) -> dict[str, set[tuple[str, str]]]:
    """By file: who has answered a row that it leaves open, and in which other file."""
    answered = defaultdict(set)
    for answer in answers:
        answered[answer.key].add((answer.voice, answer.source))
    return {
        source: {where for key in keys for where in answered[key] if where[1] != source}
        for source, keys in left_open.items()
    }


def _is_behind(
    answer: Answer, history: Sequence[Answer], ahead: Collection[tuple[str, str]]
) -> bool:
    """Would it replace its annotator's word in a file that had got further? Then it is a draft."""
    if answer.effect != "counts" or answer.labelled_at or answer.review:
        return False
    own = (word for word in voices.last_words(history) if word.voice == answer.voice)
    return any((word.voice, word.source) in ahead for word in own)


def _may_be_lost(answer: Answer, history: Sequence[Answer]) -> bool:
    """Format 1 dropped an agreement, so the other's skip left the text with no label."""
    words = voices.last_words(history)
    return answer.effect == "waits" and all(
        word.is_skip and word.voice != answer.voice for word in words
    )


def _format_1_passed_over(answer: Answer, last_in_file: Answer, history: Sequence[Answer]) -> bool:
    """That format stored nothing that was said before, unless its own file had said otherwise."""
    said = [each for each in history if each.row[1:] == answer.row[1:]]
    own = sorted((each for each in said if each.row == answer.row), key=lambda each: each.number)
    has_changed = bool(own) and own[-1].gist != last_in_file.gist
    return not (answer.withdraws or has_changed) and answer.gist in {each.gist for each in said}
