"""The known values of slots, and the other ways in which people write them."""

from collections.abc import Iterable, Iterator, Mapping

from viraal_pipeline.corpus.utterance import clean_name

Values = dict[str, dict[str, list[str]]]  # slot -> canonical value -> its synonyms
Known = tuple[str, str, Iterable[str]]  # one value: its slot, itself, its synonyms


def each_value(values: Mapping[str, Mapping[str, Iterable[str]]]) -> Iterator[Known]:
    return ((slot, *known) for slot, of_slot in values.items() for known in of_slot.items())


def gathered(known: Iterable[Known]) -> Values:
    """Where two values of a slot claim one spelling, in any case, the first has it."""
    values: Values = {}
    owners: dict[tuple[str, str], str] = {}
    for slot, value, synonyms in known:
        slot, value = clean_name(slot), clean_name(value)
        if not (slot and value):
            continue
        value = owners.setdefault((slot, value.casefold()), value)
        kept = values.setdefault(slot, {}).setdefault(value, [])
        for synonym in filter(None, map(clean_name, synonyms)):
            if (slot, synonym.casefold()) not in owners:
                owners[slot, synonym.casefold()] = value
                kept.append(synonym)
    return values
