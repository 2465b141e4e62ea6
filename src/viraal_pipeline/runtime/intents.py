"""An intent is one string: the names of all that a text asks for, or `out_of_scope`."""

from collections.abc import Iterable

OUT_OF_SCOPE = "out_of_scope"
JOINER = "#"  # as in ATIS


def names_of(intent: str) -> tuple[str, ...]:
    names = {name.strip() for name in intent.split(JOINER)}
    return tuple(sorted(names - {"", OUT_OF_SCOPE}))


def joined(names: Iterable[str]) -> str:
    return JOINER.join(sorted(set(names) - {OUT_OF_SCOPE})) or OUT_OF_SCOPE
