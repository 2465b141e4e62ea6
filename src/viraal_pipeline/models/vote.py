"""How much the network, the ridge, its pupil and the spotter each have to say on the intent.

The sums are logits, so the weights also set how sure an uncalibrated model is.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import entr

NAME_CUT = 0.33  # with several intents, the score from which the ridge alone would give a name
_FEW_AND_MANY = 8, 32  # common intents


class Vote(NamedTuple):
    network: float
    ridge: float
    pupil: float = 0.0
    spotter: float = 0.0
    further: float = 0.0  # added to every name but the likeliest
    bias: np.ndarray | float = 0.0  # (I,)


def on_one_intent(counts: np.ndarray, pupils_counts: np.ndarray | None) -> Vote:
    """From each intent's number of labels and, if there is a pupil, of its texts."""
    rarity = -np.log(counts)  # every voter leans to the common intents
    if pupils_counts is None:
        return Vote(network=0.5, ridge=6.0, bias=0.15 * rarity)
    n_common = float(np.exp(entr(pupils_counts / pupils_counts.sum()).sum()))
    # Where a few intents fill the pool, the pupil would give them the rare ones' texts too.
    evenness = n_common / len(pupils_counts)
    # The ridges are best at telling many topics apart, and the network at a few close ones.
    fewness = float(np.interp(np.log(n_common), np.log(_FEW_AND_MANY), (1, 0)))
    return Vote(
        network=0.4 * (1 + fewness),
        ridge=(4.5 - 3 * evenness) * (1 - 0.5 * fewness),
        pupil=5 * evenness * (1 - 0.7 * fewness),
        bias=0.3 * (1 - evenness) * rarity,
    )


def on_names(targets: np.ndarray) -> Vote:
    """With several intents. `targets` (N, I) are the labels."""
    ridge = 5.5
    # A rare name would be given too seldom, though it is as easy to spot as any.
    bias = 1.8 - 0.4 * np.log(targets.sum(0).clip(1)) - ridge * NAME_CUT
    # Where few texts ask two things, a second name is more often a mistake for the first.
    several = (np.sum(targets.sum(1) > 1) + 1) / (len(targets) + 1)
    further = 0.5 * np.log(min(1, 2 * several))
    return Vote(network=0.1, ridge=ridge, spotter=0.55, further=further, bias=bias)
