"""Our intents and slots, as Rasa names them."""

import re

from .intents import JOINER

_QUALIFIED = re.compile(r"@(?=[^.])(?P<role>[^.#]*)(?:#(?P<group>[^.#]+))?\.(?P<entity>.+)")


def entity_of(name: str) -> dict[str, str]:
    """The reverse of `qualified`."""
    if not (match := _QUALIFIED.fullmatch(name)):
        return {"entity": name}
    return {"entity": match["entity"]} | {
        key: match[key].replace("%2E", ".").replace("%23", "#")
        for key in ("role", "group")
        if match[key]
    }


def escaped_intent(intent: str) -> str:
    """Rasa puts `+` between intents, and allows one `/`, between two names: `faq/hours`."""
    names = intent.split(JOINER)
    if all(names) and (len(names) > 1 or all(intent.split("+"))):
        intent = "+".join(name.replace("+", "%2B") for name in names)
    head, slash, tail = intent.partition("/")
    return head + (slash if head and tail else slash and "%2F") + tail.replace("/", "%2F")
