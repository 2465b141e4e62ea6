"""The label scheme: the names that annotators are offered, and renamings of old ones."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import regex
import yaml
from pydantic import AfterValidator, BeforeValidator

from viraal_pipeline.corpus.utterance import Utterance, clean_name
from viraal_pipeline.errors import InputError
from viraal_pipeline.parameters import Parameters


def _described(value: Any) -> Any:
    if isinstance(value, list):  # bare names, or `- name: description`
        items = [{item: ""} if isinstance(item, str) else item for item in value]
        if all(isinstance(item, dict) for item in items):
            value = {name: text for item in items for name, text in item.items()}
    if isinstance(value, dict):
        return {clean_name(name): text for name, text in value.items() if name.strip()}
    return value or {}


def _followed_to_the_end(renamings: dict[str, str]) -> dict[str, str]:
    steps = {old: clean_name(new) for old, new in renamings.items() if clean_name(new) != old}
    final = {}
    for old, new in steps.items():
        for _ in steps:
            new = steps.get(new, new)
        if new in steps or not new:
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

    def renamed(self, utterance: Utterance) -> Utterance:
        intent, slots = utterance.intent, utterance.slots
        return replace(
            utterance,
            intent=intent and self.rename_intents.get(intent, intent),
            slots=slots
            and tuple(replace(s, label=self.rename_slots.get(s.label, s.label)) for s in slots),
        )

    def with_names_of(self, labelled: Collection[Utterance]) -> "Scheme":
        """The names to offer: the scheme's own first, then those that annotators brought in."""
        intents, slots = _name_counts(labelled)
        return Scheme(
            intents=_offered(self.intents, intents, self.rename_intents),
            slots=_offered(self.slots, slots, self.rename_slots),
        )

    def likely_typos(self, labelled: Collection[Utterance]) -> Iterator[str]:
        """Names outside the scheme that look like one in it, or like a more common one."""
        kinds = zip(
            ("intent", "slot"), (self.intents, self.slots), _name_counts(labelled), strict=True
        )
        for kind, listed, counts in kinds:
            known = list(listed)
            for name, count in counts.most_common():
                if name in listed:
                    continue
                if twin := next((other for other in known if _look_alike(name, other)), None):
                    yield f"The {kind} {name!r} (used {count}×) looks like {twin!r}"
                else:
                    known.append(name)


def _name_counts(labelled: Collection[Utterance]) -> tuple[Counter[str], Counter[str]]:
    return (
        Counter(row.intent for row in labelled if row.intent is not None),
        Counter(span.label for row in labelled for span in row.slots or ()),
    )


def _offered(
    listed: dict[str, str], used: Iterable[str], renamed: dict[str, str]
) -> dict[str, str]:
    names = [*(renamed.get(name, name) for name in listed), *sorted(used)]
    return {name: listed.get(name, "") for name in names}


def _look_alike(name: str, other: str) -> bool:
    """Equal but for case and separators, or for one slip of the fingers."""
    name, other = (regex.sub(r"[\s_-]", "", each.casefold()) for each in (name, other))
    if name == other or min(len(name), len(other)) < 4 or abs(len(name) - len(other)) > 1:
        return name == other
    swaps = (name[:i] + name[i + 1] + name[i] + name[i + 2 :] for i in range(len(name) - 1))
    return other in swaps or bool(regex.fullmatch(f"(?:{regex.escape(name)}){{e<=1}}", other))
