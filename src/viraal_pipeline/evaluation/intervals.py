"""95% intervals for a score on rows drawn at random. Tallies are as `metrics.tallies` gives."""

import math
from typing import NamedTuple

import numpy as np

_Z = 1.959964


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def score_interval(tallies: np.ndarray) -> Interval | None:
    """Wilson's interval. The slots of one utterance are not independent trials, so their number
    is replaced by the one that would give the variance seen between rows."""
    tallies = tallies[tallies[:, 1] > 0]
    if not len(tallies):
        return None
    value, influences = _linearised(tallies)
    variance = np.mean(influences**2) / len(tallies)
    n = float(len(tallies))
    if variance > 1e-12:
        n = min(value * (1 - value) / variance, float(tallies[:, 1].sum()))
    centre = (value + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    margin = _Z * math.sqrt(value * (1 - value) / n + _Z**2 / (4 * n**2)) / (1 + _Z**2 / n)
    return Interval(value, max(0.0, centre - margin), min(1.0, centre + margin))


def share_interval(n_right: int, n_all: int) -> Interval | None:
    return score_interval(np.column_stack([np.arange(n_all) < n_right, np.ones(n_all)]))


def gain_interval(before: np.ndarray, after: np.ndarray) -> Interval | None:
    """The paired difference between two models on the same rows.

    One more win and one more loss are counted, so that few disagreements give no false certainty.
    """
    counted = (before[:, 1] > 0) | (after[:, 1] > 0)
    if not (before[:, 1].any() and after[:, 1].any()):
        return None
    (old, old_influences), (new, new_influences) = (
        _linearised(each[counted]) for each in (before, after)
    )
    margin = _Z * math.sqrt(np.sum((new_influences - old_influences) ** 2) + 2) / counted.sum()
    return Interval(new - old, new - old - margin, new - old + margin)


def _linearised(tallies: np.ndarray) -> tuple[float, np.ndarray]:
    """A ratio of sums, and each row's pull on it."""
    hits, chances = tallies.T
    value = float(hits.sum() / chances.sum())
    return value, (hits - value * chances) / chances.mean()
