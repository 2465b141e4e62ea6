"""What the held-out rows say: scores, the curve so far, weak labels, and whether to go on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.intervals import Interval, gain_interval, score_interval
from viraal_pipeline.evaluation.metrics import METRICS, label_scores, tallies

MIN_HELD_OUT = 50
_WORTHWHILE_GAIN = 0.01
_MIN_GROWTH = 1.2  # between two models, for their difference to say anything of the slope
_MIN_SUPPORT = 3
_N_WEAKEST = 5


@dataclass(frozen=True)
class Assessment:
    n_held_out: int
    curve: dict[int, dict[str, Interval]]  # by number of training labels; the last is this round's
    weakest: list[dict[str, Any]]
    advice: str

    @property
    def scores(self) -> dict[str, Interval]:
        return self.curve[max(self.curve)]


def assess(
    gold: Sequence[Utterance], answers: Mapping[int, Sequence[Utterance]], n_next: int
) -> Assessment:
    """`answers` are those of each round's model, by its number of labels. A round adds `n_next`."""
    counts = {n: tallies(gold, answers[n]) for n in sorted(answers)}
    curve = {
        n: {name: found for name, rows in by_metric.items() if (found := score_interval(rows))}
        for n, by_metric in counts.items()
    }
    judged = [row for row in label_scores(gold, answers[max(answers)]) if row["f1"] < 1]
    judged.sort(key=lambda row: row["f1"])
    weakest = [
        row
        for kind in ("intent", "slot")
        for row in [r for r in judged if r["kind"] == kind and r["support"] >= _MIN_SUPPORT][
            :_N_WEAKEST
        ]
    ]
    return Assessment(len(gold), curve, weakest, _advise(counts, len(gold), n_next))


def _advise(counts: dict[int, dict[str, Any]], n_held_out: int, n_next: int) -> str:
    """Scores rise about evenly with each doubling of the labels, and ever less: so the last
    doubling's gain, carried forward, errs on the hopeful side."""
    n_now = max(counts)
    earlier = [n for n in counts if n * _MIN_GROWTH <= n_now]
    if n_held_out < MIN_HELD_OUT:
        return (
            "Too few held-out rows to tell whether another round is worth it: "
            f"{n_held_out}, where {MIN_HELD_OUT} are needed."
        )
    n_then = min(earlier, key=lambda n: abs(math.log(2 * n / n_now)), default=0)
    gains = (
        (metric, gain_interval(counts[n_then][metric], counts[n_now][metric]))
        for metric in ("frame_accuracy", "intent_accuracy", "slot_f1")
        if earlier
    )
    metric, gain = next(((metric, gain) for metric, gain in gains if gain), ("", None))
    if gain is None:
        return "Too few rounds to tell whether another is worth it: no smaller model to compare."
    ahead = math.log(1 + n_next / n_now) / math.log(n_now / n_then)
    if gain.high * ahead < _WORTHWHILE_GAIN:
        verdict = "Another round of this size is hardly worth it"
    elif gain.low > 0 and gain.value * ahead >= _WORTHWHILE_GAIN:
        verdict = "Another round is worth it"
    else:
        verdict = "The held-out rows cannot tell yet whether another round is worth it"
    return (
        f"{verdict}. {METRICS[metric]} moved by {_points(gain, 1)} from {n_then} to {n_now} "
        f"labels; at that rate {n_next} more would bring {_points(gain, ahead)}."
    )


def _points(gain: Interval, scale: float) -> str:
    value, low, high = (100 * scale * each for each in gain)
    return f"{value:+.1f} points ({low:+.1f} to {high:+.1f})"
