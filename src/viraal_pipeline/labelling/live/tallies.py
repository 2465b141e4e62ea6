"""Counts over the labels: by name, by person, and how often people agree."""

from collections import Counter, defaultdict
from functools import lru_cache

from viraal_pipeline.corpus.intents import names_of
from viraal_pipeline.evaluation.intervals import Interval, share_interval
from viraal_pipeline.labelling.store.ledger import Ledger


@lru_cache(maxsize=1)
def by_annotator(ledger: Ledger) -> Counter[str]:
    named = ({each.annotator for each in ledger.standing(key)} for key in ledger.labels)
    return Counter(name for names in named for name in names if name)


@lru_cache(maxsize=1)
def n_held_out(ledger: Ledger) -> int:
    return len(ledger.held_out)


def slots_by_intent(ledger: Ledger) -> dict[str, list[str]]:
    """The commonest first."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in ledger.labels.values():
        for name in {row.intent, *names_of(row.intent)} if row.intent and row.slots else ():
            counts[name].update(span.label for span in row.slots or ())
    return {name: [slot for slot, _ in found.most_common()] for name, found in counts.items()}


def agreement(ledger: Ledger) -> tuple[Interval | None, int]:
    """On the intent, of the first two people who gave a text one, and how many texts that is.

    What a review settled later does not count, or they would seem to have agreed all along.
    """
    pairs = []
    for history in ledger.history.values():
        said: dict[str, str] = {}
        for answer in history:
            if answer.review:
                break
            if answer.annotator and answer.utterance.intent:
                said[answer.annotator] = answer.utterance.intent
        pairs += [list(said.values())[:2]] if len(said) > 1 else []
    pairs = [pair for pair in pairs if ledger.scheme.retired.isdisjoint(pair)]
    return share_interval(sum(first == second for first, second in pairs), len(pairs)), len(pairs)
