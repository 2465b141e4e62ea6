"""The label scheme: the names that annotators are offered, renamings, and slots' values."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import regex
import yaml
from pydantic import AfterValidator, BeforeValidator, Field
from rapidfuzz.distance import OSA

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.parameters import Parameters
from viraal_pipeline.corpus.intents import (
    OUT_OF_SCOPE,
    joined,
    names_of,
    usual_intent,
    with_each_name,
)
from viraal_pipeline.corpus.names import Spellings, same_name
from viraal_pipeline.corpus.utterance import Utterance, clean_name
from viraal_pipeline.corpus.values import Values, each_value, gathered

SCHEME = Path("conf/base/label_scheme.yml")  # in a workspace
Kind = Literal["intents", "slots"]
_AND = regex.compile("[,;+&]")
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


def _one_meaning_each(values: Values) -> Values:
    owners: dict[tuple[str, str], str] = {}
    for slot, value, synonyms in each_value(values):
        for spelling in filter(str.strip, (value, *synonyms)):
            if (owner := owners.setdefault((slot, same_name(spelling)), value)) != value:
                raise ValueError(f"in {slot}, {spelling!r} stands for {owner!r} and for {value!r}")
    return values


_List = Annotated[
    list[str], BeforeValidator(lambda one: one.split(",") if isinstance(one, str) else one)
]
_OfSlot = Annotated[dict[str, _List], BeforeValidator(_described)]
_Values = Annotated[
    dict[str, _OfSlot],
    BeforeValidator(_described),
    AfterValidator(lambda values: gathered(each_value(_one_meaning_each(values)))),
]
_Splits = Annotated[dict[str, _List], BeforeValidator(_described)]
_Names = Annotated[dict[str, str], BeforeValidator(_described)]
_Renamings = Annotated[_Names, AfterValidator(_followed_to_the_end)]


class Scheme(Parameters):
    intents: _Names = {}  # noqa: RUF012
    slots: _Names = {}  # noqa: RUF012
    rename_intents: _Renamings = {}  # noqa: RUF012
    rename_slots: _Renamings = {}  # noqa: RUF012
    split_intents: _Splits = {}  # noqa: RUF012
    values: _Values = {}  # noqa: RUF012
    multi_intent: bool = Field(default=False, exclude=True)  # a parameter: see `for_project`

    @classmethod
    def read(cls, path: Path) -> "Scheme":
        return cls.from_yaml(path.read_bytes(), path) if path.exists() else cls()

    @classmethod
    def from_yaml(cls, content: bytes, path: Path) -> "Scheme":
        try:
            # This loader keeps `no`, `on` and `1` as the names that they are.
            return cls.parse(yaml.load(content, yaml.BaseLoader) or {})
        except (yaml.YAMLError, InputError) as error:
            raise InputError(f"{path}: {error}") from None

    def for_project(self, out_of_scope: Iterable[str] = (), multi_intent: bool = False) -> "Scheme":
        """With what the parameters add: other spellings of out of scope, and several intents."""
        spellings = [clean_name(name) for name in out_of_scope]
        renamings = {old: usual_intent(new, spellings) for old, new in self.rename_intents.items()}
        renamings |= {name: OUT_OF_SCOPE for name in spellings if name != OUT_OF_SCOPE}
        if renamings.get(OUT_OF_SCOPE) == OUT_OF_SCOPE:
            del renamings[OUT_OF_SCOPE]
        return self._with(rename_intents=renamings, multi_intent=multi_intent)

    @property
    def choices(self) -> dict[str, str]:
        """The intents to pick from, with their descriptions. Out of scope is always the last."""
        named = {name: text for name, text in self.intents.items() if name != OUT_OF_SCOPE}
        return named | {OUT_OF_SCOPE: self.intents.get(OUT_OF_SCOPE) or "Fits none of the intents"}

    @property
    def renamings(self) -> list[object]:
        """All by which it changes what a stored label says."""
        return [self.rename_intents, self.rename_slots, *sorted(self.retired)]

    @cached_property
    def splits(self) -> dict[str, list[str]]:
        """Each intent that was split, and its parts, under their present names."""
        return {
            self._intent(old): [self._intent(name) for name in map(clean_name, parts) if name]
            for old, parts in self.split_intents.items()
        }

    @cached_property
    def retired(self) -> frozenset[str]:
        return frozenset(old for old, parts in self.splits.items() if old not in parts)

    def known_values(self, *imported: Values) -> Values:
        """The scheme's own, then those that exports brought, under the slots' present names."""
        known = (each for values in (self.values, *imported) for each in each_value(values))
        return gathered((self._slot(slot), value, synonyms) for slot, value, synonyms in known)

    def without_descriptions(self) -> "Scheme":
        return Scheme(
            intents=dict.fromkeys(self.intents, ""),
            slots=dict.fromkeys(self.slots, ""),
            rename_intents=self.rename_intents,
            rename_slots=self.rename_slots,
            split_intents=self.split_intents,
        )

    def renamed(self, utterance: Utterance) -> Utterance:
        return utterance.renamed(self._intent, self._slot)

    def merging_spellings(self, rows: Iterable[Utterance]) -> "Scheme":
        """Also renames `Pay_bill` to `pay_bill`: to the scheme's spelling, or the commonest."""
        renamed = [self.renamed(row) for row in rows]
        own_intents = [*map(self._intent, self.intents), *self.rename_intents.values()]
        own_intents += [name for old, parts in self.splits.items() for name in (*parts, old)]
        own_slots = [*map(self._slot, self.slots), *self.rename_slots.values()]
        spellings = Spellings(own_intents, own_slots)
        spellings.unify(renamed)
        intents, slots = name_counts(renamed, apart=True)
        names = [*own_intents, *intents]
        lists = _typed_lists([*map(spellings.intent, names)]) if self.multi_intent else {}

        def spell(name: str) -> str:
            return lists.get(usual := spellings.intent(name), usual)

        return self._with(
            rename_intents=_respelt(self.rename_intents, names, spell),
            rename_slots=_respelt(self.rename_slots, [*own_slots, *slots], spellings.slot),
        )

    def with_names_of(self, labelled: Collection[Utterance]) -> "Scheme":
        """The names to offer: the scheme's own first, then those that annotators brought in."""
        intents, slots = name_counts(labelled, apart=self.multi_intent)
        parts = [part for parts in self.splits.values() for part in parts]
        offered = _offered(self.intents, [*intents, *parts], self._intent)
        if self.multi_intent:  # one may be listed as, or renamed to, several
            offered = {name: offered.get(name, "") for each in offered for name in _names(each)}
        return Scheme.model_construct(
            intents={name: text for name, text in offered.items() if name not in self.retired},
            slots=_offered(self.slots, slots, self._slot),
            multi_intent=self.multi_intent,
        )

    def likely_typos(self, labelled: Collection[Utterance]) -> Iterator[str]:
        """Names outside the scheme that look like one in it, or like a more common one."""
        intents, slots = name_counts(labelled, apart=True)
        for kind, listed, counts in ("intent", self.choices, intents), ("slot", self.slots, slots):
            known = list(listed)
            for name, count in counts.most_common():
                if name in listed:
                    continue
                if twin := next((other for other in known if _look_alike(name, other)), None):
                    yield f"The {kind} {name!r} (used {count}×) looks like {twin!r}"
                else:
                    known.append(name)

    def present_name(self, kind: Kind, name: str) -> str:
        return self._intent(name) if kind == "intents" else self._slot(name)

    def _with(self, **changes: Any) -> "Scheme":
        # Unlike a copy, this leaves the cached renamers behind.
        fields = {name: getattr(self, name) for name in Scheme.model_fields}
        return Scheme.model_construct(**fields | changes)

    @cached_property
    def _intent(self) -> Callable[[str], str]:
        rename = _renamer(self.rename_intents)

        @cache
        def renamed(intent: str) -> str:
            whole = rename(intent)
            intent = whole if whole != intent else with_each_name(intent, rename)
            return usual_intent(intent, multi_intent=self.multi_intent)

        return renamed

    @cached_property
    def _slot(self) -> Callable[[str], str]:
        return cache(_renamer(self.rename_slots))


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


def _typed_lists(names: Collection[str]) -> dict[str, str]:
    """`pay, cancel` or `pay + cancel`, typed in one cell, is two intents if both are known."""
    known = {same_name(name): name for name in names}
    parts = {name: [known.get(same_name(part)) for part in _AND.split(name)] for name in names}
    return {
        name: joined(filter(None, found))
        for name, found in parts.items()
        if found[1:] and all(found)
    }


def _names(intent: str) -> tuple[str, ...]:
    return names_of(intent) or (OUT_OF_SCOPE,)


def name_counts(
    labelled: Collection[Utterance], apart: bool = False
) -> tuple[Counter[str], Counter[str]]:
    """Of intents and of slots. `apart` counts each name in an intent of several."""
    intents = [row.intent for row in labelled if row.intent is not None]
    return (
        Counter((name for each in intents for name in _names(each)) if apart else intents),
        Counter(span.label for row in labelled for span in row.slots or ()),
    )


def _offered(
    listed: dict[str, str], used: Iterable[str], rename: Callable[[str], str]
) -> dict[str, str]:
    inherited = {rename(name): text for name, text in reversed(listed.items()) if text}
    names = [*map(rename, listed), *sorted(used)]
    return {name: listed.get(name) or inherited.get(name, "") for name in names}


def _look_alike(name: str, other: str) -> bool:
    """Equal but for case and separators, or for one slip of the fingers."""
    name, other = (regex.sub(r"[\s_-]", "", each.casefold()) for each in (name, other))
    if name != other and _NUMBER.sub("", name) == _NUMBER.sub("", other):
        return False  # `plan_3` and `plan_9` are told apart on purpose
    slips = 1 if min(len(name), len(other)) >= 4 else 0
    return OSA.distance(name, other, score_cutoff=slips) <= slips  # a swap counts as one
