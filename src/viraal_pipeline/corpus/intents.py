"""An intent is one string: the names of all that a text asks for, or `out_of_scope`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

from viraal_pipeline.corpus.utterance import Utterance, clean_name
from viraal_pipeline.runtime.intents import JOINER, OUT_OF_SCOPE, joined, names_of

__all__ = ["JOINER", "OUT_OF_SCOPE", "joined", "names_of"]  # defined where an export finds them


def with_each_name(intent: str, change: Callable[[str], str]) -> str:
    """In the order given. An intent none of whose names changes stays as it was written."""
    names = [name.strip() for name in intent.split(JOINER)]
    changed = list(map(change, names))
    if changed == names:
        return intent
    parts = dict.fromkeys(JOINER.join(changed).split(JOINER))
    return JOINER.join(name for name in parts if name not in ("", OUT_OF_SCOPE)) or OUT_OF_SCOPE


def usual_intent(intent: str, out_of_scope: Iterable[str] = (), multi_intent: bool = False) -> str:
    """With one spelling of out of scope and, where each name counts by itself, one order."""
    spellings = {_plain(name) for name in (OUT_OF_SCOPE, *out_of_scope)}
    intent = with_each_name(
        intent, lambda name: OUT_OF_SCOPE if _plain(name) in spellings else name
    )
    return joined(names_of(intent)) if multi_intent else intent


def with_usual_intents(
    rows: Iterable[Utterance], out_of_scope: Iterable[str] = (), multi_intent: bool = False
) -> list[Utterance]:
    spellings = tuple(out_of_scope)
    usual = cache(lambda intent: usual_intent(intent, spellings, multi_intent))
    return [replace(row, intent=usual(row.intent)) if row.intent else row for row in rows]


def _plain(name: str) -> str:
    return re.sub(r"[ _-]", "", clean_name(name.casefold()))
