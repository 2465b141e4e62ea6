"""The keys, clicks and drags that a faultless person needs on the Label screen.

A simulation: it counts actions, and says nothing of the time that reading takes.
"""

from collections.abc import Sequence
from typing import Any

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.corpus.utterance import Span, Utterance

N_NUMBERED = 9


def n_actions(
    question: dict[str, Any], gold: Utterance, scheme: dict[str, Any], guesses: bool = True
) -> int:
    """`question` and `scheme` are as the routes give them. For one intent a text."""
    assert gold.intent is not None
    if gold.intent == OUT_OF_SCOPE:
        return 1
    shown = question if guesses else {}
    n = 1  # Enter
    if shown.get("intent") != gold.intent:
        likely = [shown.get("intent"), *(each["intent"] for each in shown.get("ranking") or [])]
        commonest = sorted(scheme["intents"], key=lambda each: -each["count"])
        n += _to_pick(gold.intent, [*likely, *(each["name"] for each in commonest)])

    usual = [e.get("slots", []) for e in scheme["intents"] if e["name"] == gold.intent]
    types = [*(usual[0] if usual else []), *(each["name"] for each in scheme["slots"])]
    marked = [Span(s["start"], s["end"], s["label"]) for s in shown.get("slots") or []]
    for slot in gold.slots or ():
        if slot in marked:
            continue
        under = [each for each in marked if each.start < slot.end and slot.start < each.end]
        kinds = {each.label for each in under}
        is_in_place = [(each.start, each.end) for each in under] == [(slot.start, slot.end)]
        n += 1  # a drag, or a click
        if len(kinds) == 1 and not is_in_place:  # the drag moves that slot's bounds
            n += 0 if kinds == {slot.label} else _to_pick(slot.label, types)
            rests = []
        else:
            n += _to_pick(slot.label, types)
            rests = [Span(e.start, slot.start, e.label) for e in under if e.start < slot.start]
            rests += [Span(slot.end, e.end, e.label) for e in under if e.end > slot.end]
        marked = [*(each for each in marked if each not in under), *rests, slot]
        types.append(slot.label)
    return n + len(set(marked) - set(gold.slots or ()))  # a click removes each false slot


def _to_pick(name: str, offered: Sequence[str | None]) -> int:
    """Its number key, or else letters until it heads the list, and Enter."""
    names = [each for each in dict.fromkeys(offered) if each and each != OUT_OF_SCOPE]
    if name in names[:N_NUMBERED]:
        return 1
    names[N_NUMBERED:] = sorted(names[N_NUMBERED:], key=str.lower)
    for n_letters in range(1, len(name)):
        typed = name[:n_letters].lower()
        if next((each for each in names if each.lower().startswith(typed)), None) == name:
            return n_letters + 1
    return len(name) + 1
