"""Whether the brackets in a table's texts mark slots, or are what customers typed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from viraal_pipeline.corpus.formats.markup import is_address

_SIGN = re.compile(
    r"\[(?P<value>[^\[\]]+)\]\((?P<name>[\w@][\w.#/: -]*)\)"
    r"|\[(?P<first_name>[^\W\d][\w./-]*)(?P<colon> ?: ?)(?!//)(?P<last_value>[^\[\]]*)"
    r'|\[(?P<rasa_value>[^\[\]]+)\]\{[^{}]*"entity": ?"(?P<entity>[^"]+)"'
)
_MAY_BE_AN_ADDRESS = re.compile(r"(?i)(?:link|url|[^_]*[./][^_]*|.*:.*)$")
# Markup is clear in this share of the texts, or where one name marks this many values.
_CLEAR_SHARE = 0.2
_CLEAR_VALUES = 3


@dataclass(frozen=True)
class Sign:
    name: str
    value: str
    is_strict: bool  # `[Note: urgent]` and `[this](see above)` are more often just typed
    is_link_shaped: bool


@dataclass(frozen=True)
class Verdict:
    names: frozenset[str]  # of the slots; none if the brackets are text
    is_clear: bool = True
    n_marked: int = 0
    first_place: str = ""


def signs(text: str) -> Iterator[Sign]:
    for match in _SIGN.finditer(text):
        if name := match["first_name"]:
            yield Sign(name, match["last_value"], match["colon"] == " : ", False)
        elif name := match["entity"]:
            yield Sign(name, match["rasa_value"], True, False)
        elif not is_address(name := match["name"].strip()):
            yield Sign(name, match["value"], " " not in name.partition(":")[0], True)


def judge(texts: Iterable[tuple[str, str]]) -> Verdict:
    """From each text of a file, with its place."""
    values: dict[str, set[str]] = defaultdict(set)  # by name
    doubtful: set[str] = set()
    spaced: dict[str, set[str]] = defaultdict(set)  # as in `[Oslo](to city)`
    total = n_marked = n_strict = n_plain = 0
    first_place, has_many_values = "", False
    for place, text in texts:
        total += 1
        if "[" not in text or not (found := list(signs(text))):
            continue
        strict = [sign for sign in found if sign.is_strict]
        n_marked, n_strict = n_marked + 1, n_strict + bool(strict)
        first_place = first_place or place
        for sign in found:
            if not (sign.is_strict or sign.is_link_shaped):
                continue
            seen = values[sign.name] if sign.is_strict else spaced[sign.name]
            if len(seen) < _CLEAR_VALUES:
                seen.add(sign.value)
            if sign.is_strict and sign.is_link_shaped:
                if _MAY_BE_AN_ADDRESS.match(sign.name):
                    doubtful.add(sign.name)
                elif len(seen) == _CLEAR_VALUES:
                    has_many_values = True
        n_plain += any(sign.name not in doubtful for sign in strict)
    if not n_strict:
        is_rare = n_marked < max(2, total * _CLEAR_SHARE)
        has_no_name = all(len(each) < _CLEAR_VALUES for each in spaced.values())
        return Verdict(frozenset(), is_rare and has_no_name, n_marked, first_place)
    is_clear = has_many_values or n_plain >= total * _CLEAR_SHARE
    is_clear = is_clear and all(len(values[name]) > 1 for name in doubtful)
    return Verdict(frozenset(values if is_clear else ()), is_clear, n_marked, first_place)
