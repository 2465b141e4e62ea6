"""What a round points out: things that went unread, and settings that the labels call for."""

import os
from collections import Counter
from collections.abc import Iterator

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.labelling.exchange.intake import Intake
from viraal_pipeline.labelling.exchange.written import finished_in_place
from viraal_pipeline.labelling.round.handout import Handout
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.round.sample import Sample
from viraal_pipeline.labelling.store.ledger import Ledger

_CATCH_ALLS = {
    *("other", "others", "none", "unknown", "irrelevant", "off_topic", "oos", "out_of_domain"),
    *("fallback", "nlu_fallback", "default fallback intent", "no_intent", "no_nodes_detected"),
}
_LIKE_A_SPLIT = 8  # conflicts that all leave one intent


def notes(plan: Plan, intake: Intake, sample: Sample | None, handout: Handout) -> Iterator[str]:
    ledger = plan.ledger
    yield from intake.warnings
    for path, n_rows in finished_in_place(handout.to_label.desk.to_label, ledger).items():
        yield (
            f"{os.path.relpath(path)} has {n_rows} finished rows, which count once it is saved in "
            f"{os.path.relpath(intake.handed_in.folder)}."
        )
    if sample:
        yield from (f"in the pool, {notice}: {count}" for notice, count in sample.notices.items())
    for typo in ledger.scheme.likely_typos(ledger.labels.values()):
        yield f"{typo}. If they are one, merge them in the label scheme."
    project = intake.project
    if project and handout.in_label_studio and not (project.has_slots or ledger.offered.slots):
        yield "Label Studio offers no slot. For slots, list them in the label scheme first."
    if ledger.to_resort:
        yield (
            f"{len(ledger.to_resort)} texts have an intent that was split. It is neither learnt "
            "nor scored until each has a new one, from the review sheet or the page."
        )
    if handout.n_outdated:
        yield (
            f"{handout.n_outdated} open rows, on which work may have begun, still guess an intent "
            "that was split. A row that is confirmed with it goes to review."
        )
    if plan.trains:
        yield from _likely_catch_alls(ledger)
        yield from _likely_splits(ledger)


def _likely_catch_alls(ledger: Ledger) -> Iterator[str]:
    intents = {row.intent or "" for row in ledger.labels.values()}
    for name in sorted(name for name in intents if name.casefold() in _CATCH_ALLS):
        yield (
            f"If {name!r} is for texts that fit no intent, set `out_of_scope: {name}` under "
            "`labelling` in conf/base/parameters.yml, so that the model can reject such texts."
        )


def _likely_splits(ledger: Ledger) -> Iterator[str]:
    """Many texts that went from one intent to names that came into use after it."""
    first: dict[str | None, int] = {}
    for answer in sorted(ledger.answers(), key=lambda answer: answer.number):
        first.setdefault(answer.utterance.intent, answer.number)
    moves = Counter[tuple[str, str]]()
    for key, label in ledger.labels.items():
        for answer in ledger.conflict(key):
            old, new = answer.utterance.intent, label.intent
            if old and new and OUT_OF_SCOPE not in (old, new) and first[new] > answer.number:
                moves[old, new] += 1
    for old in sorted({old for old, _ in moves}):
        parts = sorted(new for each, new in moves if each == old)
        if (n_moved := sum(moves[old, new] for new in parts)) >= _LIKE_A_SPLIT:
            is_kept = any(row.intent == old for row in ledger.labels.values())
            yield (
                f"{n_moved} conflicts go from {old!r} to a newer intent. If you split it, they end "
                f"with `split_intents: {{{old}: [{', '.join([old] * is_kept + parts)}]}}` in the "
                "label scheme, and you can delete their review sheet."
            )
