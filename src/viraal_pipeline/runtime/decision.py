"""The one decision on a text's intent, and on whether it has any."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .chances import Calibration, chance, softmax
from .intents import OUT_OF_SCOPE, joined
from .ridge import Read, Ridge

_OUTSIDE_WEIGHT = 0.5

Ranking = tuple[tuple[str, float], ...]


class Decision(NamedTuple):
    intent: str | None
    confidence: float  # of that intent or set of names, and then of the slots too
    in_scope: float
    ranking: Ranking


@dataclass(frozen=True)
class Decider:
    """`intents` are the network's outputs: one to choose from or, if `multi_intent`, any."""

    intents: Sequence[str]
    multi_intent: bool = False
    ridge: Ridge | None = None
    calibration: Calibration | None = None

    def __call__(
        self,
        logits: np.ndarray,  # (B, I) the network's
        read: Read,
        slots_probs: np.ndarray | None = None,  # (B,) of the best tags, if the network tags
        top_k: int = 0,
    ) -> list[Decision]:
        probs, in_scope = self._probs_and_scope(logits.astype(np.float64), read)
        given = chosen(probs, in_scope, self.multi_intent)
        raw = np.where(given, probs, 1 - probs if self.multi_intent else 1).prod(1)
        raw = raw if slots_probs is None else (raw * slots_probs).clip(max=1)
        confidences = self.calibration(raw) if self.calibration else raw
        ranked = probs
        if self.calibration and slots_probs is None and not self.multi_intent:
            ranked = _led_by(confidences, probs)
        rows = zip(given, confidences.tolist(), in_scope.tolist(), ranked, strict=True)
        return [
            Decision(self._intent(row), confidence, scope, self._ranking(shown, top_k))
            for row, confidence, scope, shown in rows
        ]

    def _probs_and_scope(self, logits: np.ndarray, read: Read) -> tuple[np.ndarray, np.ndarray]:
        real = np.array([intent != OUT_OF_SCOPE for intent in self.intents] or [True])
        to_probs = chance if self.multi_intent else softmax
        if not self.ridge:
            return (probs := to_probs(logits)), (probs * real).max(1)
        logits, scores = self.ridge(logits, read)
        return to_probs(logits), self.ridge.in_scope(fits_of(scores, real))

    def _intent(self, given: np.ndarray) -> str | None:
        if self.multi_intent:
            return joined(self.intents[i] for i in np.flatnonzero(given).tolist())
        return self.intents[int(given.argmax())] if self.intents else None

    def _ranking(self, probs: np.ndarray, top_k: int) -> Ranking:
        if not (top_k and self.intents):
            return ()
        order = np.argsort(-probs, kind="stable")[:top_k]
        return tuple((self.intents[i], probs[i].item()) for i in order)


def chosen(probs: np.ndarray, in_scope: np.ndarray, multi_intent: bool) -> np.ndarray:
    """(B, I) the likeliest intent, or every likely name. A text in scope gets at least one."""
    best = np.arange(probs.shape[1]) == probs.argmax(1)[:, None]
    return (probs > 0.5) | (best & (in_scope > 0.5)[:, None]) if multi_intent else best


def fits_of(scores: np.ndarray, real: np.ndarray) -> np.ndarray:
    """(B,) how well each text fits an intent. `real` is False in the column of `out_of_scope`."""
    return (scores * real).max(1) - _OUTSIDE_WEIGHT * scores[:, ~real].sum(1)


def _led_by(confidences: np.ndarray, probs: np.ndarray) -> np.ndarray:
    """The likeliest intent takes its calibrated confidence. The order holds, and the sum of 1 is
    not passed."""
    best = probs.max(1)
    factors = np.minimum(confidences / best, (1 - confidences) / (1 - best).clip(1e-12))
    shares = np.minimum(probs * factors[:, None], np.nextafter(confidences, 0)[:, None])
    shares[np.arange(len(probs)), probs.argmax(1)] = confidences
    return shares
