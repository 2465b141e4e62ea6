"""Whether to label another round, and why. docs/labelling.md gives the rules."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from viraal_pipeline.evaluation.intervals import Interval, gain_interval, score_interval
from viraal_pipeline.evaluation.metrics import METRICS

_WORTHWHILE_GAIN = 0.01
_GOOD_ENOUGH = 0.9  # at the bottom of the interval: with no error, that takes 35 rows
_MIN_GROWTH = 1.2  # between two models, for their difference to say anything of the slope
_STRICTEST_FIRST = ("frame_accuracy", "intent_accuracy", "slot_f1")


class Advice(NamedTuple):
    goes_on: bool
    verdict: str
    reason: str

    def __str__(self) -> str:
        return f"{self.verdict} {self.reason}"


UNMEASURED = Advice(
    True,
    "Go on: there is no score yet.",
    "Scores need labelled held-out rows: the share of each batch, labelling.held_out_share, "
    "that is drawn at random and has no guess.",
)
UNTRIED = Advice(
    True,
    "Go on: try the model on your real messages.",
    "These scores come from the labels alone. A batch holds out a random share of the pool, "
    "labelling.held_out_share, whose score is fair and shows whether more labels help.",
)


def advise(counts: Mapping[int, Mapping[str, np.ndarray]], n_next: int) -> Advice:
    """`counts` are each model's tallies, by its number of labels. A round adds `n_next`."""
    n_now = max(counts)
    n_rows = {name: np.count_nonzero(counts[n_now][name][:, 1]) for name in _STRICTEST_FIRST}
    metric = next(name for name in n_rows if 2 * n_rows[name] >= max(n_rows.values()))
    if not (score := score_interval(counts[n_now][metric])):
        return UNMEASURED
    gloss = " (intent and slots all right)" if metric == "frame_accuracy" else ""
    standing = (
        f"{METRICS[metric]}{gloss} is {score.value:.1%} on {n_rows[metric]} held-out rows, "
        f"so on all your texts it is likely between {score.low:.1%} and {score.high:.1%}."
    )
    gains = {
        n: gain
        for n, by_metric in counts.items()
        if n * _MIN_GROWTH <= n_now
        and (gain := gain_interval(by_metric[metric], counts[n_now][metric]))
    }
    if not gains:
        return _unsure(score, f"{standing} No earlier model is small enough to show a trend.")

    n_then = min(gains, key=lambda n: abs(math.log(2 * n / n_now)))
    gain = gains[n_then]
    moved = f"{standing} It moved by {_points(gain)} from {n_then} to {n_now} labels"
    if gain.high < 0:
        return Advice(
            True,
            "Check the newer labels before you go on: the model got worse.",
            f"{moved}. Look for two names with one meaning, and for guesses confirmed unread.",
        )
    ahead = _carried_forward(gain, score, math.log(1 + n_next / n_now) / math.log(n_now / n_then))
    reason = f"{moved}; at that rate {n_next} more would bring {_points(ahead)}."
    if ahead.high < _WORTHWHILE_GAIN:
        return Advice(False, f"Stop: {n_next} more labels are hardly worth it.", reason)
    if gain.low > 0 and ahead.value >= _WORTHWHILE_GAIN:
        return Advice(True, "Go on: more labels are worth it.", reason)
    return _unsure(score, reason)


def _carried_forward(gain: Interval, score: Interval, scale: float) -> Interval:
    """Scores rise about evenly with each doubling of the labels, and ever less: so this errs on
    the hopeful side. No round can win more than the errors that are left."""
    room = 1 - score.value, 1 - score.high, 1 - score.low
    return Interval(*(min(scale * each, most) for each, most in zip(gain, room, strict=True)))


def _unsure(score: Interval, reason: str) -> Advice:
    """The trend settles nothing, so the score decides."""
    if score.low >= _GOOD_ENOUGH:
        return Advice(
            False,
            f"Stop, if {math.floor(100 * score.low)}% is good enough.",
            f"{reason} Little is left to win; go on if you need more, or need to be surer.",
        )
    return Advice(
        True,
        "Go on, for now.",
        f"{reason} These rows show neither that more labels help, nor that the score is over "
        f"{_GOOD_ENOUGH:.0%}; further labels add rows to tell by.",
    )


def _points(gain: Interval) -> str:
    value, low, high = (100 * each for each in gain)
    return f"{value:+z.1f} points ({low:+z.1f} to {high:+z.1f})"
