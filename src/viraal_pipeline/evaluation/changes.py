"""What a new model mends and breaks, on the same rows as the old one.

A row is mended where it has fewer errors than before: labels missed, and labels made up. If the
models were equally good, a changed row would go either way like a coin, which is the sign test
(for a right or wrong intent, McNemar's exact test). Holm's method allows for making many tests.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from scipy.special import bdtr

from viraal_pipeline.corpus.utterance import Utterance, same_text
from viraal_pipeline.evaluation.by_label import KINDS, marks

BETTER, WORSE, UNCLEAR = "better", "worse", "no clear change"
_CHANCE = 0.05  # two-sided, for the tasks and again for the labels: so 5% of false alarms in all


@dataclass
class Change:
    """For all labels of a kind, or for one. It holds the positions of rows."""

    kind: str
    label: str | None
    mended: list[int] = field(default_factory=list)
    broken: list[int] = field(default_factory=list)
    p_value: float = 1.0

    @property
    def verdict(self) -> str:
        if self.p_value > _CHANCE:
            return UNCLEAR
        return WORSE if len(self.broken) > len(self.mended) else BETTER

    def as_json(self) -> dict[str, Any]:
        name = {"kind": self.kind} | ({} if self.label is None else {"label": self.label})
        counts = {"mended": len(self.mended), "broken": len(self.broken)}
        return name | counts | {"p_value": self.p_value, "verdict": self.verdict}


def compare_answers(
    gold: Sequence[Utterance], old: Sequence[Utterance], new: Sequence[Utterance]
) -> dict[str, Any] | None:
    """For JSON. None if neither model gives a kind of label that the rows have."""
    tasks, labels = _changes(gold, old, new)
    if not tasks:
        return None
    for family in tasks, labels:
        _test(family)
    labels.sort(key=lambda each: (len(each.mended) - len(each.broken), each.kind, each.label))

    def rows(direction: str) -> list[dict[str, Any]]:
        return [
            {"id": gold[row].id, "text": gold[row].text, "kind": task.kind}
            | {
                side: each[row].intent if task.kind == "intent" else _slots(each[row])
                for side, each in (("true", gold), ("old", old), ("new", new))
            }
            for task in tasks
            for row in getattr(task, direction)
        ]

    return {
        "verdict": _verdict(tasks, labels),
        "tasks": [each.as_json() for each in tasks],
        "labels": [each.as_json() for each in labels],
        "broken": rows("broken"),
        "mended": rows("mended"),
    }


def _changes(
    gold: Sequence[Utterance], old: Sequence[Utterance], new: Sequence[Utterance]
) -> tuple[list[Change], list[Change]]:
    changes: dict[tuple[str, str | None], Change] = {}
    counted: dict[str, set[Any]] = defaultdict(set)
    sides = zip(marks(gold, old), marks(gold, new), strict=True)
    for row, ((true_for_old, before), (true_for_new, after)) in enumerate(sides):
        true = true_for_old | true_for_new  # a task that only one model has is missed by the other
        gains: Counter[tuple[str, str | None]] = Counter()
        for guessed, sign in (before, 1), (after, -1):
            for mark in true | guessed:
                for label in None, mark.span.label:
                    gains[mark.kind, label] += sign * (mark not in true & guessed)
        # A text that is there twice is no more evidence than once.
        text = same_text(gold[row].text)
        kinds = {kind for kind, _ in gains if text not in counted[kind]}
        for key, gain in gains.items():
            change = changes.setdefault(key, Change(*key))
            if gain and change.kind in kinds:
                (change.mended if gain > 0 else change.broken).append(row)
            counted[change.kind].add(text)
    tasks = [changes[kind, None] for kind in KINDS if (kind, None) in changes]
    return tasks, [c for c in changes.values() if c.label is not None and (c.mended or c.broken)]


def _test(family: list[Change]) -> None:
    def sign_test(change: Change) -> float:
        counts = len(change.mended), len(change.broken)
        return min(1.0, 2 * float(bdtr(min(counts), sum(counts), 0.5)))

    highest = 0.0
    for rank, change in enumerate(sorted(family, key=sign_test)):
        change.p_value = highest = max(highest, min(1.0, (len(family) - rank) * sign_test(change)))


def _verdict(tasks: list[Change], labels: list[Change]) -> str:
    """One broken intent or slot is enough, unless the model is clearly better at its kind."""
    gained = {task.kind for task in tasks if task.verdict == BETTER}
    if any(each.verdict == WORSE and each.kind not in gained for each in (*tasks, *labels)):
        return WORSE
    return BETTER if gained else UNCLEAR


def _slots(row: Utterance) -> list[dict[str, Any]]:
    return [
        {"start": s.start, "end": s.end, "label": s.label, "value": row.text[s.start : s.end]}
        for s in row.slots or ()
    ]
