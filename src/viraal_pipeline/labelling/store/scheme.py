"""The label scheme: the names that annotators are offered, and renamings of old ones."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import regex
import yaml
from pydantic import AfterValidator, BeforeValidator
from rapidfuzz.distance import OSA

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.parameters import Parameters
from viraal_pipeline.corpus.names import Spellings, same_name
from viraal_pipeline.corpus.utterance import Utterance, clean_name

SCHEME = Path("conf/base/label_scheme.yml")  # in a workspace
_NUMBER = regex.compile(r"\d+")


def _described(value: Any) -> Any:
    if isinstance(value, list):  # bare names, or `- name: description`
        items = [{item: ""} if isinstance(item, str) else item for item in value]
        if all(isinstance(item, dict) for item in items):
            value = {name: text for item in items for name, text in item.items()}
    if isinstance(value, dict):
        return {clean_name(name): text for name, text in value.items() if name.strip()}
    return value or {}


def _renamer(renamings: dict[str, str]) -> Callable[[str], str]:
    in_any_case = {same_name(old): new for old, new in renamings.items()}
    return lambda name: renamings.get(name, in_any_case.get(same_name(name), name))


def _followed_to_the_end(renamings: dict[str, str]) -> dict[str, str]:
    steps = {old: clean_name(new) for old, new in renamings.items() if clean_name(new) != old}
    step, final = _renamer(steps), {}
    for old, new in steps.items():
        for _ in steps:
            new = step(new)
        if step(new) != new or not new:
            raise ValueError(f"{old!r} is renamed {'in a circle' if new else 'to nothing'}")
        final[old] = new
    return final


_Names = Annotated[dict[str, str], BeforeValidator(_described)]
_Renamings = Annotated[_Names, AfterValidator(_followed_to_the_end)]


class Scheme(Parameters):
    intents: _Names = {}  # noqa: RUF012
    slots: _Names = {}  # noqa: RUF012
    rename_intents: _Renamings = {}  # noqa: RUF012
    rename_slots: _Renamings = {}  # noqa: RUF012

    @classmethod
    def read(cls, path: Path) -> "Scheme":
        if not path.exists():
            return cls()
        try:
            # This loader keeps `no`, `on` and `1` as the names that they are.
            return cls.parse(yaml.load(path.read_bytes(), yaml.BaseLoader) or {})
        except (yaml.YAMLError, InputError) as error:
            raise InputError(f"{path}: {error}") from None

    def without_descriptions(self) -> "Scheme":
        return Scheme(
            intents=dict.fromkeys(self.intents, ""),
            slots=dict.fromkeys(self.slots, ""),
            rename_intents=self.rename_intents,
            rename_slots=self.rename_slots,
        )

    def renamed(self, utterance: Utterance) -> Utterance:
        if not (self.rename_intents or self.rename_slots):
            return utterance
        intent, slots = utterance.intent, utterance.slots
        return replace(
            utterance,
            intent=intent and self._intent(intent),
            slots=slots and tuple(replace(span, label=self._slot(span.label)) for span in slots),
        )

    def merging_spellings(self, rows: Iterable[Utterance]) -> "Scheme":
        """Also renames `Pay_bill` to `pay_bill`: to the scheme's spelling, or the commonest."""
        renamed = [self.renamed(row) for row in rows]
        own_intents = [*map(self._intent, self.intents), *self.rename_intents.values()]
        own_slots = [*map(self._slot, self.slots), *self.rename_slots.values()]
        spellings = Spellings(own_intents, own_slots)
        spellings.unify(renamed)
        intents, slots = name_counts(renamed)
        return Scheme.model_construct(
            intents=self.intents,
            slots=self.slots,
            rename_intents=_respelt(
                self.rename_intents, [*own_intents, *intents], spellings.intent
            ),
            rename_slots=_respelt(self.rename_slots, [*own_slots, *slots], spellings.slot),
        )

    def with_names_of(self, labelled: Collection[Utterance]) -> "Scheme":
        """The names to offer: the scheme's own first, then those that annotators brought in."""
        intents, slots = name_counts(labelled)
        return Scheme(
            intents=_offered(self.intents, intents, self._intent),
            slots=_offered(self.slots, slots, self._slot),
        )

    def likely_typos(self, labelled: Collection[Utterance]) -> Iterator[str]:
        """Names outside the scheme that look like one in it, or like a more common one."""
        intents, slots = name_counts(labelled)
        for kind, listed, counts in ("intent", self.intents, intents), ("slot", self.slots, slots):
            known = list(listed)
            for name, count in counts.most_common():
                if name in listed:
                    continue
                if twin := next((other for other in known if _look_alike(name, other)), None):
                    yield f"The {kind} {name!r} (used {count}×) looks like {twin!r}"
                else:
                    known.append(name)

    @cached_property
    def _intent(self) -> Callable[[str], str]:
        return _renamer(self.rename_intents)

    @cached_property
    def _slot(self) -> Callable[[str], str]:
        return _renamer(self.rename_slots)


def workspace_around(path: Path) -> Path | None:
    return next((up for up in path.absolute().parents if (up / SCHEME.parent).is_dir()), None)


def scheme_around(path: Path) -> Scheme | None:
    """That of the workspace which holds this path."""
    workspace = workspace_around(path)
    return Scheme.read(workspace / SCHEME) if workspace else None


def _respelt(
    renamings: dict[str, str], names: Iterable[str], spell: Callable[[str], str]
) -> dict[str, str]:
    variants = {name: spell(name) for name in names if spell(name) != name}
    return variants | {old: spell(new) for old, new in renamings.items()}


def name_counts(labelled: Collection[Utterance]) -> tuple[Counter[str], Counter[str]]:
    return (
        Counter(row.intent for row in labelled if row.intent is not None),
        Counter(span.label for row in labelled for span in row.slots or ()),
    )


def _offered(
    listed: dict[str, str], used: Iterable[str], rename: Callable[[str], str]
) -> dict[str, str]:
    names = [*map(rename, listed), *sorted(used)]
    return {name: listed.get(name, "") for name in names}


def _look_alike(name: str, other: str) -> bool:
    """Equal but for case and separators, or for one slip of the fingers."""
    name, other = (regex.sub(r"[\s_-]", "", each.casefold()) for each in (name, other))
    if name != other and _NUMBER.sub("", name) == _NUMBER.sub("", other):
        return False  # `plan_3` and `plan_9` are told apart on purpose
    slips = 1 if min(len(name), len(other)) >= 4 else 0
    return OSA.distance(name, other, score_cutoff=slips) <= slips  # a swap counts as one
