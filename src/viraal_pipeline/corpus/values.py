"""The known values of slots, and the other ways in which people write them."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping

from viraal_pipeline.corpus.utterance import clean_name, text_key

Values = dict[str, dict[str, list[str]]]  # slot -> canonical value -> its synonyms
Known = tuple[str, str, Iterable[str]]  # one value: its slot, itself, its synonyms
_PRIVATE = re.compile(r"(\d\D?){4}|@")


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


class ValueLists:
    """What exports say of values. They list them by entity, and an entity may fill several slots.

    The files of one export may come in any order.
    """

    def __init__(self) -> None:
        self._listed: list[Known] = []
        self._inline: list[tuple[str, Known]] = []  # each after its text's key
        self._unplaced: list[tuple[str, str, str]] = []
        self._synonyms: list[tuple[str, list[str]]] = []
        self._slots: dict[str, dict[str, None]] = defaultdict(dict)  # by entity, in order
        self._marked: dict[str, dict[str, None]] = defaultdict(dict)  # by text, its entities
        self._met: set[Hashable] = set()

    def __len__(self) -> int:
        return len(self._listed) + len(self._inline) + len(self._synonyms)

    def is_news(self, reference: Hashable) -> bool:
        """True once, so that a list which many files refer to is read once."""
        is_new = reference not in self._met
        self._met.add(reference)
        return is_new

    def add(self, entity: str, value: str, synonyms: Iterable[str] = ()) -> None:
        self._listed.append((entity, value, list(synonyms)))

    def add_inline(self, entity: str, value: str, spelling: str) -> None:
        """From within a message. A number or an address is somebody's, and stays out of models."""
        if not _PRIVATE.search(f"{value} {spelling}"):
            self._unplaced.append((entity, value, spelling))

    def place(self, text: str) -> None:
        """Ties the inline values just read to their message, so that they are forgotten with it."""
        if found := [each for each in self._unplaced if each[2] in text]:
            self._inline += [(text_key(text), (entity, value, [s])) for entity, value, s in found]
            self._unplaced = [each for each in self._unplaced if each[2] not in text]

    def add_synonyms(self, value: str, synonyms: Iterable[str]) -> None:
        """Of no entity: they go to those that have one of these spellings, or else to all."""
        self._synonyms.append((value, list(synonyms)))

    def fills(self, entity: str, slot: str, text: str = "") -> None:
        """`text` is the value that an example marks."""
        self._slots[entity][slot] = None
        if text:
            self._marked[text.casefold()][entity] = None

    def by_slot(self, forgotten: Collection[str] = ()) -> Values:
        listed = [known for key, known in self._inline if key not in forgotten] + self._listed
        holders = defaultdict(list, {text: list(found) for text, found in self._marked.items()})
        everyone = list(dict.fromkeys(entity for found in holders.values() for entity in found))
        for entity, value, _ in listed:
            holders[value.casefold()].append(entity)
        known: list[Known] = []
        for value, synonyms in self._synonyms:
            entities = [each for text in (value, *synonyms) for each in holders[text.casefold()]]
            known += [(entity, value, synonyms) for entity in dict.fromkeys(entities or everyone)]
        # A bare entry of a list may be another value's synonym.
        known += sorted(listed, key=lambda each: not each[2])
        return gathered(
            (slot, value, synonyms)
            for entity, value, synonyms in known
            for slot in self._slots.get(entity) or [entity]
        )
