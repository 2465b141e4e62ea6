"""What a ridge makes of texts that it has not learnt, and from that the scale of `in_scope`."""

from typing import NamedTuple

import numpy as np

from viraal_pipeline.corpus.intents import OUT_OF_SCOPE
from viraal_pipeline.models.calibration import fit_calibration
from viraal_pipeline.models.labels import LabelSet
from viraal_pipeline.models.vote import NAME_CUT
from viraal_pipeline.runtime.chances import chance
from viraal_pipeline.runtime.decision import fits_of

_SCOPE_SLOPE = 10.0
_STRANGERS_REJECTED = 0.75  # by a threshold of 0.5
_INTENTS_TO_TRUST = 10


class Record(NamedTuple):
    """The fits of labelled texts, each by a ridge that has not learnt it."""

    right: np.ndarray
    wrong: np.ndarray
    outside: np.ndarray  # labelled out of scope
    left_out: np.ndarray  # by a ridge that has no text of their intent
    middle: float  # the fit that most strangers stay under


def record_of(
    inverse: np.ndarray, duals: np.ndarray, targets: np.ndarray, n_labelled: int, labels: LabelSet
) -> Record:
    """A ridge without some of its rows follows from the whole one's inverse, with no new fit."""
    real = np.array([intent != OUT_OF_SCOPE for intent in labels.intents])
    alone = (targets - duals / inverse.diagonal()[:, None])[:n_labelled]
    given = alone == alone.max(1, keepdims=True)
    if labels.multi_intent:
        given |= alone > NAME_CUT
    has = targets[:n_labelled] > 0
    n_names, is_right, fits = (has & real).sum(1), (given == has).all(1), fits_of(alone, real)
    left_out = [fits[:0]]
    for column in np.flatnonzero(real) if real.sum() > 1 else ():
        out = np.flatnonzero(targets[:, column])
        # A text that has another name too would still be in scope.
        if (is_strange := np.isin(out, np.flatnonzero(n_names == 1))).any():
            scores = targets[out] - np.linalg.solve(inverse[np.ix_(out, out)], duals[out])
            left_out.append(fits_of(scores[is_strange], real))
    inside, strange = n_names > 0, np.concatenate(left_out)
    middle = _usual_middle(n_labelled, len(real))
    if n_intents := len(left_out) - 1:
        seen = np.quantile(strange, _STRANGERS_REJECTED).item()
        middle += (seen - middle) * n_intents / (n_intents + _INTENTS_TO_TRUST)
        strange += max(0, middle - seen)  # with one of a few intents gone, all fits are too low
    return Record(fits[inside & is_right], fits[inside & ~is_right], fits[~inside], strange, middle)


def _usual_middle(n_labels: int, n_intents: int) -> float:
    """As measured. The fewer the intents, the more of every text each one takes for its own."""
    return 0.33 + 0.4 * n_labels / (n_labels + 10 * n_intents) / n_intents


def scope_line(record: Record) -> np.ndarray:
    """Left-out intents show where strangers lie, and texts labelled out of scope correct that.

    Both kinds weigh the same, so that the line does not move with how many of each were asked.
    """
    line = np.array([_SCOPE_SLOPE, -_SCOPE_SLOPE * record.middle])
    fits = np.concatenate([record.right, record.wrong, record.outside])
    inside = np.arange(len(fits)) < len(fits) - len(record.outside)
    sizes = np.array([len(record.outside), inside.sum()])
    mended = fit_calibration(
        chance(line[0] * fits + line[1]), inside, sizes.min() / sizes[inside.astype(int)]
    )
    return (mended.slope * line + [0, mended.intercept]).astype(np.float32)
